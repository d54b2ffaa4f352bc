package fix

import (
	"errors"
	"slices"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

const (
	// glanceStates is the budget of a search that need only find a hang if that is easy.
	glanceStates = 500
	// quickStates caps the budget of the other searches where effort is bounded.
	quickStates = 20_000
	// The searches of one check share their budget, which caps what they cost.
	maxSearchCost, maxGlanceCost = 200, 40
)

var errSpent = errors.New("no effort is left")

// evaluate checks a state in every scenario, judging the workloads at the given
// indexes or, with nil, all.
func (s *solver) evaluate(st state, indexes []int) (*summary, error) {
	opts := s.judging(st, indexes)
	r, err := s.check(st, opts, maxSearchCost)
	if err != nil {
		return nil, err
	}
	return s.complete(r, st, opts)
}

// glance is a quick check of some scenarios. What it finds is there, but it may miss things.
func (s *solver) glance(st state, indexes []int, scenarios []scenario.Name) (*summary, error) {
	opts := s.judging(st, indexes)
	opts.Scenarios, opts.Budget = scenarios, glanceStates
	if !slices.Contains(scenarios, scenario.Drain) && !slices.Contains(scenarios, scenario.ZoneLoss) {
		opts.Target = ""
	}
	r, err := s.check(st, opts, maxGlanceCost)
	if err != nil {
		return nil, err
	}
	return summarize(r, st), nil
}

// complete plays the scenarios that a check with opts left out.
func (s *solver) complete(r *report.Report, st state, opts check.Options) (*summary, error) {
	all, played := summarize(r, st), opts.Scenarios
	opts.Target = ""
	opts.Scenarios = slices.DeleteFunc(slices.Clone(scenario.All), func(name scenario.Name) bool {
		return len(played) == 0 || slices.Contains(played, name)
	})
	if len(opts.Scenarios) == 0 {
		return all, nil
	}
	rest, err := s.check(st, opts, maxSearchCost)
	if err == nil {
		all.include(rest)
	}
	return all, err
}

func (s *solver) judging(st state, indexes []int) check.Options {
	opts := s.in.Options
	if indexes != nil {
		judged := make(map[*workload.Workload]bool, len(indexes))
		for _, i := range indexes {
			judged[st.placed[i]] = true
		}
		opts.Only = func(w *workload.Workload) bool { return judged[w] }
	}
	return opts
}

func (s *solver) check(st state, opts check.Options, searchCost int) (*report.Report, error) {
	if s.effort -= cost(st, opts, searchCost); s.effort < 0 {
		return nil, errSpent
	}
	return check.Run(s.ctx, st.cluster, st.placed, opts)
}

// cost estimates the work of a check. Rules are compared in pairs, and searches grow with replicas and hard rules.
func cost(st state, opts check.Options, searchCost int) int {
	judged, searching := 0, 0
	for _, w := range st.placed {
		if opts.Only != nil && !opts.Only(w) {
			continue
		}
		terms := lint.Terms(w)
		judged += 1 + len(terms)*len(terms)/25
		if w.Replicas != nil && searching < searchCost {
			hard := len(slices.DeleteFunc(terms, func(t lint.Term) bool { return !t.Hard }))
			searching += int(max(0, *w.Replicas)) * (1 + 4*hard) / 2
		}
	}
	return (len(st.placed)+len(st.cluster.Nodes))/4 + len(st.cluster.Pods)/50 + judged + min(searching, searchCost)
}
