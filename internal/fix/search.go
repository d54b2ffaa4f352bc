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
	maxChanges  = 5
	maxTrials   = 96
	maxChecks   = 16
	maxDoubtful = 2
)

// A search looks for the cheapest combination of changes that makes one finding
// go. Each failed trial is extended by the changes that its own problems call for.
type search struct {
	solver *solver
	target *report.Finding
	id     findingID
	before *standing

	queue []*trial
	seen  map[string]bool
	// trials counts those glanced at, checks those that then got a full check, and
	// doubtful those that the glance left undecided.
	trials, checks, doubtful int
	// trial is the one being tried or, once fix is set, the one that worked.
	trial *trial
	fix   *report.Fix
}

// A trial is a combination of changes, and the workload with them made.
type trial struct {
	edited
	changes []change
	cost    int
	waited  bool
}

func (s *solver) newSearch(target *report.Finding, id findingID) *search {
	x := &search{solver: s, target: target, id: id, before: s.base.workloads[id.workload], seen: map[string]bool{}}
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
		if !x.solver.canMake(c) || c.cost >= costLoosen && !mayWeaken || slices.ContainsFunc(parent.changes, c.excludes) {
			continue
		}
		child := &trial{edited: parent.edited, changes: append(slices.Clip(parent.changes), c), cost: parent.cost + c.cost}
		if key := child.key(); !x.seen[key] && x.make(child, c) {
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
	if x.fix != nil || len(x.queue) == 0 || x.trials == maxTrials || x.checks == maxChecks {
		return false
	}
	x.trials++
	slices.SortStableFunc(x.queue, func(a, b *trial) int { return a.cost - b.cost })
	x.trial, x.queue = x.queue[0], x.queue[1:]
	return true
}

// failsIn reports whether a check shows that the current trial is no fix, and if
// so queues what might make it one.
func (x *search) failsIn(seen *summary) bool {
	now := seen.workloads[x.id.workload]
	problems := now.newProblems(x.before, x.target)
	// A drain that now only waits for room is mended of its error.
	mustComplete := x.target.Severity < lint.Error || x.target.Rule == lint.InstallStuck
	stillHangs := mustComplete && hangs(x.target) && now.verdictOn(x.target).Hangs()
	if stillHangs && len(problems) == 0 {
		problems = slices.DeleteFunc(slices.Clone(now.problems), func(f *report.Finding) bool { return f.Rule != x.target.Rule })
	}
	for _, problem := range problems {
		x.extend(x.trial, problem)
	}
	return stillHangs || len(problems) > 0
}

// promising takes a glance at the current trial, and reports whether it deserves a
// full check now. One that a glance cannot decide is dear to check, so it waits
// until a few more changes have had the chance to make the case a plain one.
func (x *search) promising(seen *summary) bool {
	if x.failsIn(seen) {
		return false
	}
	t, now := x.trial, seen.workloads[x.id.workload]
	if now.verdictOn(x.target) != scenario.Unknown {
		return true
	}
	if t.waited {
		x.doubtful++
		return x.doubtful <= maxDoubtful
	}
	again := *x.target
	again.Workload = t.placed
	x.extend(t, &again)
	t.waited, t.cost = true, t.cost+2*costPace
	x.queue = append(x.queue, t)
	return false
}

// conclude takes the full check of the current trial.
func (x *search) conclude(seen *summary) {
	if x.checks++; x.mendedIn(seen) {
		x.fix = x.trial.describe(checked(x.target, seen.workloads[x.id.workload]))
	}
}

// mendedIn reports whether the finding has gone, and nothing about the workload is worse.
func (x *search) mendedIn(seen *summary) bool {
	now := seen.workloads[x.id.workload]
	return !x.failsIn(seen) && !now.verdictWorse(x.before) && now.verdictOn(x.target) != scenario.Unknown
}

func (t *trial) weakens() bool {
	return slices.ContainsFunc(t.changes, func(c change) bool { return c.cost >= costLoosen })
}

func hangs(f *report.Finding) bool { return f.Result != nil && f.Result.Verdict.Hangs() }

func checked(target *report.Finding, now *standing) string {
	switch {
	case !hangs(target):
		return "the finding goes, and no scenario gets worse"
	case now.verdictOn(target) == scenario.Completes:
		return "completes in every order"
	}
	return "this cause goes, but " + string(target.Result.Scenario) + " can still hang for another"
}

// key is the same for the same changes in any order.
func (t *trial) key() string {
	texts := make([]string, len(t.changes))
	for i, c := range t.changes {
		texts[i] = c.String()
	}
	slices.Sort(texts)
	return strings.Join(texts, "\n")
}

func (t *trial) describe(checked string) *report.Fix {
	var texts, tradeOffs []string
	for i, c := range t.changes {
		// Changes to one term name it once, after the last.
		if i+1 < len(t.changes) && t.changes[i+1].where == c.where {
			c.where = ""
		}
		texts = append(texts, c.String())
		if c.tradeOff != "" && !slices.Contains(tradeOffs, c.tradeOff) {
			tradeOffs = append(tradeOffs, c.tradeOff)
		}
	}
	return &report.Fix{Change: english.List(texts), Checked: checked, TradeOff: strings.Join(tradeOffs, "; ")}
}
