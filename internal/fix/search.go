package fix

import (
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
)

// Bounds on the search for one finding.
const (
	maxChanges = 5
	maxTrials  = 96
)

// A search looks for the cheapest combination of changes that makes one finding
// go. Each failed trial is extended by the changes that its own problems call for.
type search struct {
	solver *solver
	target *report.Finding
	id     findingID
	before *standing

	queue  []*trial
	seen   map[string]bool
	trials int
	// trial is the one being tried or, once fix is set, the one that worked.
	trial   *trial
	fix     *report.Fix
	weakens bool
}

// A trial is a combination of changes, and the workload with them made.
type trial struct {
	edited
	changes []change
	cost    int
}

func (s *solver) newSearch(base *summary, target *report.Finding, id findingID) *search {
	x := &search{solver: s, target: target, id: id, before: base.workloads[id.workload], seen: map[string]bool{}}
	x.extend(&trial{edited: edited{index: id.workload, written: s.state.written[id.workload], placed: s.state.placed[id.workload]}}, target)
	return x
}

// extend queues parent with each of the changes that might mend a problem.
func (x *search) extend(parent *trial, problem *report.Finding) {
	if len(parent.changes) == maxChanges {
		return
	}
	// A rule that did nothing guaranteed nothing, so it may be mended and softened in one go.
	mayWeaken := x.solver.in.MayWeaken || x.target.Severity == lint.Error || x.target.Result == nil
	for _, c := range candidates(x.solver.state.cluster, problem, x.before.outcome.Replicas) {
		if !x.solver.canMake(c) || c.cost >= costLoosen && !mayWeaken ||
			slices.ContainsFunc(parent.changes, func(made change) bool { return made.text == c.text }) {
			continue
		}
		child := &trial{edited: parent.edited, changes: append(slices.Clip(parent.changes), c), cost: parent.cost + c.cost}
		key := strings.Join(slices.Sorted(slices.Values(child.texts())), "\n")
		if !x.seen[key] && x.make(child, c) {
			x.seen[key] = true
			x.queue = append(x.queue, child)
		}
	}
}

// make makes a trial's latest change, and reports whether it could.
func (x *search) make(t *trial, c change) bool {
	if c.part == budgetPart {
		t.budgets = slices.Concat(t.budgets, []cluster.Budget{*c.budget})
		return true
	}
	if t.written = clone(t.written); !c.edit(t.written) {
		return false
	}
	var err error
	t.placed, err = x.solver.in.Place(t.written)
	return err == nil // a change that conflicts with a policy is no fix
}

// advance picks the cheapest trial left, and reports whether the search goes on.
func (x *search) advance() bool {
	if x.fix != nil || len(x.queue) == 0 || x.trials == maxTrials {
		return false
	}
	x.trials++
	slices.SortStableFunc(x.queue, func(a, b *trial) int { return a.cost - b.cost })
	x.trial, x.queue = x.queue[0], x.queue[1:]
	return true
}

// observe takes the check of the current trial.
func (x *search) observe(after *summary, harmsOthers bool) {
	now := after.workloads[x.id.workload]
	if !harmsOthers && x.mendedIn(after) {
		x.fix = x.trial.describe(checked(x.target, now))
		x.weakens = slices.ContainsFunc(x.trial.changes, func(c change) bool { return c.cost >= costLoosen })
		return
	}
	for _, problem := range now.newProblems(x.before, x.target) {
		x.extend(x.trial, problem)
	}
}

func (x *search) mendedIn(after *summary) bool {
	return after.workloads[x.id.workload].mends(x.before, x.target)
}

// mends reports whether a finding has gone, and nothing about the workload is worse.
func (s *standing) mends(before *standing, target *report.Finding) bool {
	if s.verdictWorse(before) || len(s.newProblems(before, target)) > 0 {
		return false
	}
	switch s.verdictOn(target) {
	case scenario.Completes:
		return true
	case scenario.Unknown:
		return false
	}
	// A drain that now only waits for room is mended of its error.
	return target.Severity == lint.Error && target.Rule != lint.InstallStuck || !target.Result.Verdict.Hangs()
}

func checked(target *report.Finding, now *standing) string {
	if target.Result != nil && target.Result.Verdict.Hangs() && now.verdictOn(target) == scenario.Completes {
		return "completes in every order"
	}
	return "the finding goes, and no scenario gets worse"
}

func (t *trial) texts() []string {
	texts := make([]string, len(t.changes))
	for i, c := range t.changes {
		texts[i] = c.text
	}
	return texts
}

func (t *trial) describe(checked string) *report.Fix {
	var tradeOffs []string
	for _, c := range t.changes {
		if c.tradeOff != "" && !slices.Contains(tradeOffs, c.tradeOff) {
			tradeOffs = append(tradeOffs, c.tradeOff)
		}
	}
	return &report.Fix{Change: english.List(t.texts()), Checked: checked, TradeOff: strings.Join(tradeOffs, "; ")}
}
