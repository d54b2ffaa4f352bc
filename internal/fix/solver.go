package fix

import (
	"context"
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

// A solver tries changes on a state. Each check costs at least a look at the whole
// cluster, so all workloads with a finding try their next change in the same one.
type solver struct {
	ctx context.Context
	in  Input
	// reach is nil if any change will do.
	reach        *Reach
	effort       int
	nodeSearches int

	state state
	base  *summary
}

func newSolver(ctx context.Context, in Input, effort int) (*solver, error) {
	in.Options.Progress = nil
	if in.Place == nil {
		in.Place = func(w *workload.Workload) (*workload.Workload, error) { return w, nil }
	}
	s := &solver{ctx: ctx, in: in, effort: effort}
	s.state = state{cluster: in.Cluster, written: in.Workloads, placed: make([]*workload.Workload, len(in.Workloads))}
	for i, w := range in.Workloads {
		var err error
		if s.state.placed[i], err = in.Place(w); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// A wave is changes to different workloads that hold together.
type wave struct {
	solved []*search
	state  state
	after  *summary
}

// eachWave searches once for a change for each finding, and calls found with
// those that hold. found may move the solver on to the wave's state.
func (s *solver) eachWave(found func(*wave)) error {
	width := len(s.state.placed)
	tried := map[findingID]bool{}
	for {
		searches := s.nextSearches(tried, width)
		if len(searches) == 0 {
			return nil
		}
		w, err := s.solve(searches)
		switch {
		case err != nil:
			return err
		case w == nil:
			// The changes got in each other's way, or in that of another workload.
			width = len(searches) / 2
			continue
		case len(w.solved) > 0:
			found(w)
			width *= 2
		}
		for _, x := range searches {
			tried[x.id] = true
		}
		width = min(width, len(s.state.placed))
	}
}

// nextSearches takes the most severe untried finding of up to width workloads.
func (s *solver) nextSearches(tried map[findingID]bool, width int) []*search {
	var searches []*search
	taken := map[int]bool{}
	for i := range s.base.report.Findings {
		f := &s.base.report.Findings[i]
		if !worthFixing(*f) || len(searches) == width {
			continue
		}
		if id := s.base.identify(f); !tried[id] && !taken[id.workload] {
			taken[id.workload] = true
			searches = append(searches, s.newSearch(f, id))
		}
	}
	return searches
}

// solve runs searches side by side. It returns nil if there are several, and what
// they found does not hold for the input as a whole.
func (s *solver) solve(searches []*search) (*wave, error) {
	for {
		if err := s.run(searches); err != nil {
			return nil, err
		}
		w := &wave{solved: slices.DeleteFunc(slices.Clone(searches), func(x *search) bool { return x.fix == nil })}
		if len(w.solved) == 0 {
			return w, nil
		}
		holds, err := s.confirm(w)
		switch {
		case holds || err != nil:
			return w, err
		case len(searches) > 1:
			return nil, nil
		}
		searches[0].fix = nil // and on to its next trial
	}
}

// run goes on until each search has a fix or nothing left to try. Most trials
// fail, which a glance at the finding's own scenario is enough to show.
func (s *solver) run(searches []*search) error {
	for active := slices.Clone(searches); ; {
		if active = slices.DeleteFunc(active, func(x *search) bool { return !x.advance() }); len(active) == 0 {
			return nil
		}
		names := []scenario.Name{scenario.Install}
		for _, x := range active {
			names = append(names, scenariosOf(x.target)...)
		}
		st, indexes := s.withTrials(active)
		seen, err := s.glance(st, indexes, slices.Compact(slices.Sorted(slices.Values(names))))
		if err != nil {
			return err
		}
		promising := slices.DeleteFunc(slices.Clone(active), func(x *search) bool { return !x.promising(seen) })
		if len(promising) == 0 {
			continue
		}
		if seen, err = s.evaluate(s.withTrials(promising)); err != nil {
			return err
		}
		for _, x := range promising {
			x.conclude(seen)
		}
	}
}

// withTrials returns the state with the searches' trials made, and the workloads that they change.
func (s *solver) withTrials(searches []*search) (state, []int) {
	edits, indexes := make([]edited, len(searches)), make([]int, len(searches))
	for i, x := range searches {
		edits[i], indexes[i] = x.trial.edited, x.id.workload
	}
	return s.state.with(edits...), indexes
}

// confirm checks the whole input with a wave's changes made.
func (s *solver) confirm(w *wave) (holds bool, err error) {
	var changed []int
	w.state, changed = s.withTrials(w.solved)
	if w.after, err = s.evaluate(w.state, nil); err != nil {
		return false, err
	}
	return w.after.noWorse(s.base, changed) && !slices.ContainsFunc(w.solved, func(x *search) bool { return !x.mendedIn(w.after) }), nil
}

func (s *solver) canMake(c change) bool {
	switch {
	case s.reach == nil:
		return true
	case c.part == placementPart:
		return s.reach.Placement
	case c.part == strategyPart:
		return s.reach.Strategy
	}
	return slices.ContainsFunc(s.reach.Budgets, func(b cluster.Budget) bool { return b.Namespace == c.budget.Namespace && b.Name == c.budget.Name })
}
