package check

import (
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A joiner gathers findings, and folds each into an earlier one of the same cause.
type joiner struct {
	findings   []report.Finding
	ofWorkload map[*workload.Workload][]int
	// ofBudget has the budgets that let no pod go, whichever workload it belongs to.
	ofBudget map[[2]string]int
	// emptied has the outages that leave no node to use, which every workload suffers alike.
	emptied map[scenario.Name]int
}

func budgetKey(b *cluster.Budget) [2]string { return [2]string{b.Namespace, b.Name} }

// join returns the static findings and those of the scenarios, one for each cause.
func join(static []lint.Finding, outcomes []scenario.Outcome) []report.Finding {
	j := joiner{ofWorkload: map[*workload.Workload][]int{}, ofBudget: map[[2]string]int{}, emptied: map[scenario.Name]int{}}
	for _, f := range static {
		if f.Rule == lint.BudgetBlocksEviction {
			j.ofBudget[budgetKey(f.Budget)] = len(j.findings)
		}
		j.add(report.Finding{Finding: f})
	}
	for _, o := range outcomes {
		for i := range o.Results {
			if f, found := judge(o.Workload, &o.Results[i]); found {
				j.fold(f)
			}
		}
	}
	return j.findings
}

func (j *joiner) add(f report.Finding) {
	j.ofWorkload[f.Workload] = append(j.ofWorkload[f.Workload], len(j.findings))
	j.findings = append(j.findings, f)
}

func (j *joiner) fold(f report.Finding) {
	candidates := j.ofWorkload[f.Workload]
	if f.Budget != nil {
		if i, ok := j.ofBudget[budgetKey(f.Budget)]; ok {
			candidates = append(slices.Clip(candidates), i)
		}
	}
	for _, i := range candidates {
		earlier := &j.findings[i]
		switch {
		case earlier.Result == nil && explains(&earlier.Finding, &f):
			absorb(earlier, f)
		case earlier.Result != nil && repeats(earlier, &f):
			if earlier.Workload == f.Workload && !cannotStart(&f) {
				earlier.Also = append(earlier.Also, f.Result.Scenario)
			}
		default:
			continue
		}
		return
	}
	if f.Rule == lint.NoSpareRoom && leavesNoNode(f.Result) {
		if i, known := j.emptied[f.Result.Scenario]; known {
			j.findings[i].Help = "no node is left for the other workloads either; add one elsewhere if they must stay up"
			return
		}
		j.emptied[f.Result.Scenario] = len(j.findings)
	}
	j.add(f)
}

// leavesNoNode reports whether no node came as far as to be asked for room.
func leavesNoNode(r *scenario.Result) bool {
	return r.Cause.Filter == scheduler.FilterCordon || r.Cause.Filter == scheduler.FilterTaint && r.Scenario == scenario.ZoneLoss
}

// absorb gives a static finding the evidence of the scenario in which it shows.
// If that is the more severe it also gives the name, so that to accept a mild
// rule never hides a hang.
func absorb(static *report.Finding, f report.Finding) {
	static.Result, static.Cause = f.Result, static.Rule
	if f.Severity > static.Severity {
		static.Rule, static.Severity, static.Title = f.Rule, f.Severity, f.Title
	}
}

func cannotStart(f *report.Finding) bool {
	return f.Result.Cause != nil && f.Result.Cause.Kind == scenario.NotInstalled
}

// explains reports whether a static finding is the cause of a scenario's.
func explains(static *lint.Finding, f *report.Finding) bool {
	cause := f.Result.Cause
	switch {
	case static.Refused:
		return true
	case f.Result.Verdict == scenario.Unknown:
		return false
	case cause == nil:
		// One spoilt constraint can switch the others off, so any may be to blame.
		switchesOff := static.Rule == lint.DefaultSpreadLost || static.Rule == lint.TopologyKeyUnknown || static.Rule == lint.TopologyKeyPartial
		return static.Severity > lint.Note && static.Rule != lint.DuplicateSpreadKey && static.Rule != lint.DeprecatedLabel &&
			(static.Concerns(f.Field) || switchesOff && !f.Result.Breach.Hard)
	}
	switch static.Rule {
	case lint.BudgetBlocksEviction, lint.BudgetsOverlap:
		return cause.Kind == scenario.EvictionRefused
	case lint.ToleratesCordon:
		return cause.Kind == scenario.PodReturns
	case lint.NodeRuleUnsatisfiable, lint.NoNodeMatches, lint.AffinityContradiction:
		return static.Severity == lint.Error && (f.Rule == lint.InstallStuck || cause.Kind == scenario.NoNodeFits)
	case lint.SelectorCatchesOthers:
		return static.Concerns(f.Field) && (cause.Other != nil || cause.Filter == scheduler.FilterSpread && static.Severity > lint.Note)
	case lint.TopologyKeyUnknown, lint.TopologyKeyUniform, lint.TopologyKeyPartial,
		lint.SelectorMissing, lint.SelectorMatchesNothing, lint.SelectorMissesOwnPods, lint.MisplacedField, lint.MisspeltField:
		return static.Concerns(f.Field)
	}
	return false
}

// repeats reports whether a scenario's finding only says again what an earlier one said.
func repeats(earlier, f *report.Finding) bool {
	was, is := earlier.Result, f.Result
	switch {
	case cannotStart(f):
		return was.Verdict.Hangs() && (was.Scenario == scenario.Install || cannotStart(earlier))
	case was.Verdict == scenario.Unknown || is.Verdict == scenario.Unknown:
		return was.Verdict == is.Verdict && was.Reason == is.Reason
	case earlier.Severity < f.Severity:
		return false
	case earlier.Cause != nil:
		static := earlier.Finding
		static.Rule = earlier.Cause
		return explains(&static, f)
	case was.Scenario == scenario.Install && was.Cause != nil && is.Cause != nil:
		// An install that only sometimes hangs lets the others start, and hang on the same rule.
		return slices.Equal(earlier.Field, f.Field) && is.Cause.Kind == scenario.NoNodeFits
	case earlier.Rule == lint.DrainStuck && was.Cause.Kind == scenario.NoNodeFits && is.Cause != nil:
		// Only a budget makes a drain worse than the loss of a zone.
		return slices.Equal(earlier.Field, f.Field) && is.Cause.Kind == scenario.NoNodeFits
	case was.Cause != nil && is.Cause != nil && was.Cause.Kind == scenario.PodReturns:
		return is.Cause.Kind == scenario.PodReturns
	case was.Breach != nil && was.Cause == nil && is.Cause == nil:
		return slices.Equal(earlier.Field, f.Field) || earlier.Rule == f.Rule && f.Severity == lint.Note
	}
	return earlier.Rule == f.Rule && (slices.Equal(earlier.Field, f.Field) || f.Severity == lint.Note)
}
