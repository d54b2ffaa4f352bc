package controller

import (
	"cmp"
	"iter"
	"maps"
	"slices"

	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/workload"
)

// A ledger sums up surveys by policy. Posting a workload again takes back what it
// added before, so one pod's change costs one workload's survey.
type ledger struct {
	accounts map[inventory.PolicyName]*account
	// entries leaves out the workloads that add nothing.
	entries   map[workload.Ref]entry
	stalePods int32
}

type entry struct {
	stalePods int32
	shares    []share
}

// A share is what one workload has added to one account's counts.
type share struct {
	account         *account
	workloads, pods int32
}

// An account holds all that one policy's status is made of.
type account struct {
	policy          *inventory.Policy
	workloads, pods int32
	stalePods       map[workload.Ref]int32
	problems        map[workload.Ref]*problem
	// doubts are the workloads whose pods do not show that they fit the policy's hard rules.
	doubts map[workload.Ref]bool
	// fits outlast doubts, so that a CronJob is not checked again after each run.
	fits map[workload.Ref]datedFit
	// touched says that the stored status may differ.
	touched bool
}

// A datedFit holds until the cluster's epoch moves on, and stands in until it is replaced.
type datedFit struct {
	fit
	epoch int
}

func newLedger(policies []*inventory.Policy) *ledger {
	l := &ledger{accounts: map[inventory.PolicyName]*account{}, entries: map[workload.Ref]entry{}}
	for _, p := range policies {
		l.accounts[p.Key()] = &account{
			policy: p, touched: true,
			stalePods: map[workload.Ref]int32{}, problems: map[workload.Ref]*problem{},
			doubts: map[workload.Ref]bool{}, fits: map[workload.Ref]datedFit{},
		}
	}
	return l
}

// post replaces a workload's survey. If the workload itself has changed, and not just
// its pods, what was found about its fit is out of date.
func (l *ledger) post(ref workload.Ref, s survey, changed bool) {
	old := l.entries[ref]
	l.stalePods += s.stalePods - old.stalePods
	for _, share := range old.shares {
		share.withdraw(ref, s.standings[share.account.policy.Key()], changed)
	}
	e := entry{stalePods: s.stalePods}
	for name, standing := range s.standings {
		if a := l.accounts[name]; a != nil {
			e.shares = append(e.shares, a.deposit(ref, standing))
		}
	}
	if e.stalePods == 0 && len(e.shares) == 0 {
		delete(l.entries, ref)
	} else {
		l.entries[ref] = e
	}
}

// withdraw makes way for next, which is nil if the policy has done with the workload.
func (s share) withdraw(ref workload.Ref, next *standing, changed bool) {
	a := s.account
	a.workloads, a.pods, a.touched = a.workloads-s.workloads, a.pods-s.pods, true
	delete(a.stalePods, ref)
	delete(a.problems, ref)
	if next == nil {
		delete(a.doubts, ref)
		delete(a.fits, ref)
	} else if f, ok := a.fits[ref]; ok && changed {
		f.epoch = 0
		a.fits[ref] = f
	}
}

func (a *account) deposit(ref workload.Ref, s *standing) share {
	added := share{account: a, pods: s.pods}
	if s.matched {
		added.workloads = 1
	}
	a.workloads, a.pods, a.touched = a.workloads+added.workloads, a.pods+added.pods, true
	if s.stalePods > 0 {
		a.stalePods[ref] = s.stalePods
	}
	if s.problem != nil {
		a.problems[ref] = s.problem
	}
	// A pod that is about to be scheduled neither raises a doubt nor settles one.
	if s.binds && (s.doubtful || s.waiting && a.doubts[ref]) {
		a.doubts[ref] = true
	} else {
		delete(a.doubts, ref)
	}
	return added
}

// doubted returns the workloads that decide the Schedulable condition.
func (a *account) doubted() iter.Seq[workload.Ref] {
	if a.workloads == 0 && a.policy.Compiled != nil {
		return slices.Values([]workload.Ref{anyPod})
	}
	return maps.Keys(a.doubts)
}

// maxChecked bounds the doubted workloads that are checked for one policy.
const maxChecked = 1000

// due returns the doubted workloads whose fit is older than epoch, oldest first.
func (a *account) due(epoch int) (refs []workload.Ref) {
	var unchecked []workload.Ref
	room := maxChecked
	for ref := range a.doubted() {
		f, checked := a.fits[ref]
		if checked {
			room--
		}
		if checked && f.epoch < epoch {
			refs = append(refs, ref)
		} else if !checked && len(unchecked) < maxChecked {
			unchecked = append(unchecked, ref)
		}
	}
	refs = append(refs, unchecked[:max(0, min(room, len(unchecked)))]...)
	slices.SortFunc(refs, func(x, y workload.Ref) int { return cmp.Or(a.fits[x].epoch-a.fits[y].epoch, compareRefs(x, y)) })
	return refs
}
