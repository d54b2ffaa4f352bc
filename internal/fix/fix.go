// Package fix looks in a short catalogue for the smallest changes that make
// findings go, and offers only those that the check confirms.
package fix

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

// An Input is what was checked.
type Input struct {
	Cluster *cluster.Cluster
	// Workloads are what changes are made to.
	Workloads []*workload.Workload
	// Place, if set, applies policies to a workload before it is checked.
	Place   func(*workload.Workload) (*workload.Workload, error)
	Options check.Options
	// MayWeaken lets a change loosen a hard rule for the sake of a warning. For
	// an error it always may, once nothing else helps.
	MayWeaken bool
}

// A Plan is changes that were checked together.
type Plan struct {
	// Edits has the workloads that changed.
	Edits []Edit
	// Budgets are those that changed.
	Budgets []cluster.Budget
	// Fixed has the findings that went, each with its Fix.
	Fixed []report.Finding
	// Rest is the check of the result. Its findings have the Fix that is out of
	// reach, if there is one.
	Rest *report.Report
}

// An Edit is a workload of the Input, and what it is to become.
type Edit struct{ Before, After *workload.Workload }

// Reach says which changes the caller is able to make.
type Reach struct {
	Placement, Strategy bool
	// Budgets lists the budgets it can change.
	Budgets []cluster.Budget
}

// Apply makes changes until no error or warning is left that one within reach
// can mend, so that to apply it to its own result changes nothing.
func Apply(ctx context.Context, in Input, reach Reach) (*Plan, error) {
	s, err := newSolver(ctx, in, unbounded)
	if err != nil {
		return nil, err
	}
	s.reach = &reach
	if s.base, err = s.evaluate(s.state, nil); err != nil {
		return nil, err
	}
	// What is out of reach may keep a guarantee that the change within reach gives up.
	if reach.Placement && !reach.Strategy {
		if _, err := Suggest(ctx, s.placedInput(), s.base.report, unbounded); err != nil {
			return nil, err
		}
	}
	outOfReach := s.base
	plan := &Plan{}
	// A change can bring a finding to light, or make one mendable.
	for mended := true; mended; {
		mended = false
		err := s.eachWave(func(w *wave) {
			s.state, s.base, mended = w.state, w.after, true
			for _, solved := range w.solved {
				f := *solved.target
				f.Fix = solved.fix
				if better := outOfReach.fixFor(solved.id); better != nil && better.Change != f.Fix.Change && solved.trial.weakens() {
					f.Fix.TradeOff += "; a policy cannot make the smaller change: " + better.Change
				}
				plan.Fixed = append(plan.Fixed, f)
			}
		})
		if err != nil {
			return nil, err
		}
	}
	for i, w := range s.state.written {
		if w != in.Workloads[i] {
			plan.Edits = append(plan.Edits, Edit{in.Workloads[i], w})
		}
	}
	for i, b := range s.state.cluster.Budgets {
		if b.PodDisruptionBudget != in.Cluster.Budgets[i].PodDisruptionBudget {
			plan.Budgets = append(plan.Budgets, b)
		}
	}
	plan.Rest = s.base.report
	_, err = Suggest(ctx, s.placedInput(), plan.Rest, unbounded)
	return plan, err
}

// placedInput returns the solver's state as an input in which every rule can be
// changed, wherever it came from.
func (s *solver) placedInput() Input {
	in := s.in
	in.Cluster, in.Workloads, in.Place = s.state.cluster, s.state.placed, nil
	return in
}

// unbounded is an effort that never runs out.
const unbounded = math.MaxInt

// Suggest sets the Fix of each error and warning in r that one can be found for,
// be it a change or more nodes. Effort is counted in about the work of checking one small workload, so that
// results are the same on every machine. It returns false if the effort ran out.
func Suggest(ctx context.Context, in Input, r *report.Report, effort int) (bool, error) {
	if !slices.ContainsFunc(r.Findings, worthFixing) {
		return true, nil
	}
	s, err := newSolver(ctx, in, effort)
	if err != nil {
		return false, err
	}
	if 2*cost(s.state, in.Options, maxSearchCost) > effort {
		return false, nil // too little to try a change and then confirm it
	}
	if effort < unbounded {
		s.in.Options.Budget = min(quickStates, scenario.DefaultBudget(len(r.Outcomes)))
	}
	if err = s.suggest(r); errors.Is(err, errSpent) {
		return false, nil
	}
	return true, err
}

func (s *solver) suggest(r *report.Report) (err error) {
	if s.base, err = s.complete(r, s.state, s.in.Options); err != nil {
		return err
	}
	for i := range r.Findings {
		r.Findings[i].Fix = nil
	}
	keepsRules := map[*report.Finding]bool{}
	err = s.eachWave(func(w *wave) {
		for _, x := range w.solved {
			x.target.Fix, keepsRules[x.target] = x.fix, !x.trial.weakens()
		}
	})
	for i := range r.Findings {
		if f := &r.Findings[i]; err == nil && worthFixing(*f) && !keepsRules[f] {
			err = s.suggestNodes(f)
		}
	}
	return err
}

func worthFixing(f report.Finding) bool { return f.Severity >= lint.Warning && f.Workload != nil }
