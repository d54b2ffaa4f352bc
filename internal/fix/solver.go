package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/workload"
)

// fewWorkloads is the most for which every trial judges them all. With more,
// many workloads try a change at once, and only the outcome is judged whole.
const fewWorkloads = 16

var errSpent = errors.New("no effort is left")

// A solver tries changes on a state.
type solver struct {
	ctx context.Context
	in  Input
	// reach is nil if any change will do.
	reach  *Reach
	effort int

	state  state
	report *report.Report
	// weakened marks the findings whose fix gives up a guarantee.
	weakened map[*report.Finding]bool
}

func newSolver(ctx context.Context, in Input) (*solver, error) {
	in.Options.Progress = nil
	if in.Place == nil {
		in.Place = func(w *workload.Workload) (*workload.Workload, error) { return w, nil }
	}
	s := &solver{ctx: ctx, in: in, effort: unbounded, weakened: map[*report.Finding]bool{}}
	s.state = state{cluster: in.Cluster, written: in.Workloads, placed: make([]*workload.Workload, len(in.Workloads))}
	for i, w := range in.Workloads {
		var err error
		if s.state.placed[i], err = in.Place(w); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// cost estimates the work of a check that judges some workloads, or with nil all.
func (s *solver) cost(only map[*workload.Workload]bool) int {
	c := s.state.cluster
	cost := (len(s.state.placed)+len(c.Nodes))/4 + len(c.Pods)/50
	for _, w := range s.state.placed {
		if only == nil && (s.in.Options.Only == nil || s.in.Options.Only(w)) || only[w] {
			cost++
			if w.Replicas != nil {
				cost += int(max(0, *w.Replicas)) / 4
			}
		}
	}
	return cost
}

// evaluate checks a state, judging the workloads at the given indexes, or with nil all.
func (s *solver) evaluate(st state, indexes []int) (*report.Report, error) {
	opts := s.in.Options
	var before map[*workload.Workload]bool
	if indexes != nil {
		before = map[*workload.Workload]bool{}
		after := map[*workload.Workload]bool{}
		for _, i := range indexes {
			before[s.state.placed[i]], after[st.placed[i]] = true, true
		}
		opts.Only = func(w *workload.Workload) bool { return after[w] }
	}
	if s.effort -= s.cost(before); s.effort < 0 {
		return nil, errSpent
	}
	return check.Run(s.ctx, st.cluster, st.placed, opts)
}

// A wave is changes to different workloads that hold together.
type wave struct {
	solved []*search
	state  state
	report *report.Report
}

// eachWave searches once for a change for each finding, and calls found with
// those that hold. found may move the solver on to the wave's state.
func (s *solver) eachWave(found func(*wave)) error {
	width := len(s.state.placed)
	if width <= fewWorkloads {
		width = 1
	}
	tried := map[findingID]bool{}
	for {
		base := summarize(s.report, s.state)
		searches := s.nextSearches(base, tried, width)
		if len(searches) == 0 {
			return nil
		}
		w, err := s.solve(base, searches, width == 1)
		switch {
		case err != nil:
			return err
		case w == nil:
			// The changes got in each other's way, or in that of a workload that was not judged.
			width = (len(searches) + 1) / 2
			continue
		case len(w.solved) > 0:
			found(w)
		}
		for _, search := range searches {
			tried[search.id] = true
		}
	}
}

// nextSearches takes the most severe untried finding of up to width workloads.
func (s *solver) nextSearches(base *summary, tried map[findingID]bool, width int) []*search {
	var searches []*search
	taken := map[int]bool{}
	for i := range s.report.Findings {
		f := &s.report.Findings[i]
		if !worthFixing(*f) || len(searches) == width {
			continue
		}
		if id := base.identify(f); !tried[id] && !taken[id.workload] {
			taken[id.workload] = true
			searches = append(searches, s.newSearch(base, f, id))
		}
	}
	return searches
}

// solve runs searches side by side, one check for a trial of each. It returns nil
// if what they found does not hold for the input as a whole.
func (s *solver) solve(base *summary, searches []*search, judgeAll bool) (*wave, error) {
	w := &wave{}
	for active := slices.Clone(searches); ; {
		if active = slices.DeleteFunc(active, func(x *search) bool { return !x.advance() }); len(active) == 0 {
			break
		}
		var indexes []int
		edits := make([]edited, len(active))
		for i, x := range active {
			if edits[i] = x.trial.edited; !judgeAll {
				indexes = append(indexes, x.id.workload)
			}
		}
		w.state = s.state.with(edits...)
		var err error
		if w.report, err = s.evaluate(w.state, indexes); err != nil {
			return nil, err
		}
		after := summarize(w.report, w.state)
		for _, x := range active {
			if x.observe(after, judgeAll && !after.noWorse(base, x.id.workload)); x.fix != nil {
				w.solved = append(w.solved, x)
			}
		}
	}
	if judgeAll || len(w.solved) == 0 {
		return w, nil
	}
	return s.confirm(base, w.solved)
}

func (s *solver) confirm(base *summary, solved []*search) (*wave, error) {
	edits, changed := make([]edited, len(solved)), make([]int, len(solved))
	for i, x := range solved {
		edits[i], changed[i] = x.trial.edited, x.id.workload
	}
	w := &wave{solved: solved, state: s.state.with(edits...)}
	var err error
	if w.report, err = s.evaluate(w.state, nil); err != nil {
		return nil, err
	}
	after := summarize(w.report, w.state)
	if !after.noWorse(base, changed...) || slices.ContainsFunc(solved, func(x *search) bool { return !x.mendedIn(after) }) {
		return nil, nil
	}
	return w, nil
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
