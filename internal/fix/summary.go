package fix

import (
	"cmp"
	"slices"

	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

// A summary is a report arranged by the workloads' places in the input, which
// stay the same from one state to the next.
type summary struct {
	report    *report.Report
	index     map[*workload.Workload]int
	workloads map[int]*standing
}

// A standing is how one workload came out of a check, in every scenario: those
// that the user left out must not get worse either.
type standing struct {
	outcome *scenario.Outcome
	// problems are its errors and warnings.
	problems []*report.Finding
}

func summarize(r *report.Report, st state) *summary {
	s := &summary{report: r, index: make(map[*workload.Workload]int, len(st.placed)), workloads: make(map[int]*standing, len(r.Outcomes))}
	for i, w := range st.placed {
		s.index[w] = i
	}
	for _, o := range r.Outcomes {
		s.workloads[s.index[o.Workload]] = &standing{outcome: &o}
	}
	s.addProblems(r, worthFixing)
	return s
}

// include adds the check of the scenarios that the report left out.
func (s *summary) include(rest *report.Report) {
	for _, o := range rest.Outcomes {
		outcome := s.workloads[s.index[o.Workload]].outcome
		outcome.Results = slices.Concat(outcome.Results, o.Results)
	}
	s.addProblems(rest, func(f report.Finding) bool { return worthFixing(f) && f.Result != nil && f.Rule != f.Cause })
}

func (s *summary) addProblems(r *report.Report, counts func(report.Finding) bool) {
	for i, f := range r.Findings {
		if counts(f) {
			w := s.workloads[s.index[f.Workload]]
			w.problems = append(w.problems, &r.Findings[i])
		}
	}
}

// A findingID tells a finding from the others of one report.
type findingID struct {
	workload     int
	rule         *lint.Rule
	field, title string
}

func (s *summary) identify(f *report.Finding) findingID {
	return findingID{s.index[f.Workload], f.Rule, f.Field.String(), f.Title}
}

// fixFor returns the Fix of the finding that has the given identity, or nil.
func (s *summary) fixFor(id findingID) *report.Fix {
	for _, f := range s.workloads[id.workload].problems {
		if s.identify(f) == id {
			return f.Fix
		}
	}
	return nil
}

// noWorse reports whether every workload but those given stands as well as before.
func (s *summary) noWorse(before *summary, except []int) bool {
	excepted := map[int]bool{}
	for _, i := range except {
		excepted[i] = true
	}
	for i, now := range s.workloads {
		if !excepted[i] && (now.verdictWorse(before.workloads[i]) || len(now.newProblems(before.workloads[i], nil)) > 0) {
			return false
		}
	}
	return true
}

var verdictOrder = []scenario.Verdict{scenario.Completes, scenario.Unknown, scenario.MayStick, scenario.Stuck}

func (s *standing) verdictWorse(before *standing) bool {
	return slices.ContainsFunc(s.outcome.Results, func(now scenario.Result) bool {
		was := report.ResultOf(before.outcome, now.Scenario)
		return was != nil && slices.Index(verdictOrder, now.Verdict) > slices.Index(verdictOrder, was.Verdict)
	})
}

// newProblems returns the problems that were not there before, and those like
// target if there are as many as before. A change moves fields about, so problems
// are told apart by rule alone.
func (s *standing) newProblems(before *standing, target *report.Finding) []*report.Finding {
	allowed := map[*lint.Rule]int{}
	for _, f := range before.problems {
		if f != target {
			allowed[f.Rule]++
		} else if f.Cause != f.Rule {
			allowed[f.Cause]++ // the hang may go, and the mild fault behind it stay
		}
	}
	var found []*report.Finding
	for _, f := range s.problems {
		// No change makes a budget block. Its finding goes to whichever of its workloads is judged.
		if cmp.Or(f.Cause, f.Rule) == lint.BudgetBlocksEviction && (target == nil || target.Budget == nil) {
			continue
		}
		if count(s.problems, f.Rule) > allowed[f.Rule] && !before.hid(f) {
			found = append(found, f)
		}
	}
	return found
}

func count(findings []*report.Finding, rule *lint.Rule) (n int) {
	for _, f := range findings {
		if f.Rule == rule {
			n++
		}
	}
	return n
}

// hid reports whether a later finding lay behind a worse one: its scenario
// could not start, or hung with an error where there is now a warning.
func (s *standing) hid(later *report.Finding) bool {
	if later.Result == nil || later.Cause != nil {
		return false
	}
	was := report.ResultOf(s.outcome, later.Result.Scenario)
	if was == nil || !was.Verdict.Hangs() {
		return false
	}
	if was.Cause.Kind == scenario.NotInstalled {
		return later.Rule != lint.InstallStuck
	}
	return later.Severity < lint.Error && slices.ContainsFunc(s.problems, func(f *report.Finding) bool {
		return f.Severity == lint.Error && slices.Contains(scenariosOf(f), was.Scenario)
	})
}

// scenariosOf returns the scenarios in which a finding shows.
func scenariosOf(f *report.Finding) []scenario.Name {
	if f.Result == nil {
		return nil
	}
	return append([]scenario.Name{f.Result.Scenario}, f.Also...)
}

// verdictOn returns the worst verdict of the scenarios in which a finding showed.
func (s *standing) verdictOn(f *report.Finding) scenario.Verdict {
	worst := 0
	for _, name := range scenariosOf(f) {
		if r := report.ResultOf(s.outcome, name); r != nil {
			worst = max(worst, slices.Index(verdictOrder, r.Verdict))
		}
	}
	return verdictOrder[worst]
}
