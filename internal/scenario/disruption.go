package scenario

import (
	"cmp"
	"slices"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A budget is a PodDisruptionBudget with the figures of its status worked out.
type budget struct {
	*cluster.Budget
	selector labels.Selector
	covered  []*subject
	// healthy counts its pods that are ready once the input is installed, and desired
	// how many of them it needs.
	healthy, desired int
	// expected is 0 for a budget that its controller cannot work out, which allows nothing.
	expected int
	// unscalable is true if it covers pods whose controller has no count of replicas.
	unscalable bool
}

func (w *world) addBudgets() {
	if !w.options.plays(Drain) {
		return
	}
	for i := range w.cluster.Budgets {
		b := &budget{Budget: &w.cluster.Budgets[i]}
		var err error
		if b.selector, err = metav1.LabelSelectorAsSelector(b.Spec.Selector); err != nil {
			continue
		}
		seen := map[workload.Ref]bool{}
		scale := 0
		for _, p := range slices.Concat(w.index.Select(b.Namespace, b.selector), w.model.ResidentIndex().Select(b.Namespace, b.selector)) {
			if !seen[p.Owner] {
				seen[p.Owner] = true
				scale += w.cover(b, p.Owner)
			}
		}
		b.settle(scale)
		slices.SortFunc(b.covered, func(a, b *subject) int { return cmp.Compare(a.serial, b.serial) })
	}
}

// cover counts the pods of a workload into b, and returns the replicas that they add to
// what b's percentages are of.
func (w *world) cover(b *budget, owner workload.Ref) (scale int) {
	for _, r := range w.model.Residents(owner) {
		if b.covers(r.Pod) && r.Object.Ready {
			b.healthy++
		}
	}
	// A Job's pods count even once they have finished. A CronJob may have none yet.
	b.unscalable = b.unscalable || owner.Kind == workload.DaemonSet || owner.Kind == workload.Job ||
		owner.Kind == workload.CronJob && len(w.model.Residents(owner)) > 0
	s := w.byRef[owner]
	if s == nil || s.finishes() {
		return 0
	}
	b.covered, s.budgets = append(b.covered, s), append(s.budgets, b)
	if s.isFresh() {
		b.healthy += s.replicas
	}
	if s.Kind == workload.Pod {
		return 0
	}
	return max(s.replicas, len(s.residents))
}

func (b *budget) settle(scale int) {
	if b.unscalable {
		scale = 0
	}
	scaled := func(value *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, scale, true)
		return n
	}
	switch spec := &b.Spec; {
	case spec.MaxUnavailable != nil:
		b.expected, b.desired = scale, max(0, scale-scaled(spec.MaxUnavailable))
	case spec.MinAvailable != nil && spec.MinAvailable.Type == intstr.Int:
		b.expected, b.desired = max(b.healthy, 1), spec.MinAvailable.IntValue()
	case spec.MinAvailable != nil:
		b.expected, b.desired = scale, scaled(spec.MinAvailable)
	}
}

func (b *budget) covers(p *scheduler.Pod) bool {
	return p.Owner.Namespace == b.Namespace && b.selector.Matches(labels.Set(p.Labels))
}

// overlaps reports whether some pod of b's has another budget. The disruption controller
// then recounts only one of the two when that pod changes.
func (b *budget) overlaps() bool {
	return slices.ContainsFunc(b.covered, func(s *subject) bool { return len(s.budgets) > 1 })
}

// allows reports whether a pod may be evicted while so many of b's are missing.
func (b *budget) allows(status scheduler.Status, missing int) bool {
	healthy := b.healthy - missing
	if status == scheduler.Unready {
		if policy := b.Spec.UnhealthyPodEvictionPolicy; policy != nil && *policy == policyv1.AlwaysAllow {
			return true
		}
		if healthy >= b.desired && b.desired > 0 {
			return true
		}
	}
	return b.expected > 0 && healthy > b.desired
}

// refusingBudget returns the budget that keeps a pod from being evicted now, or nil.
// The eviction API refuses any pod that has two.
func (p *play) refusingBudget(cells []scheduler.Cell, e scheduler.Entry) *budget {
	budgets := p.slots[e.Slot].budgets
	switch {
	case len(budgets) == 0:
		return nil
	case len(budgets) > 1:
		return budgets[1]
	}
	b, missing := budgets[0], p.healthyAtStart[budgets[0]]
	for _, cell := range cells {
		for _, other := range cell.Load.Entries {
			if other.Status == scheduler.Running && slices.Contains(p.slots[other.Slot].budgets, b) {
				missing -= int(other.Count * cell.Nodes)
			}
		}
	}
	if b.allows(e.Status, missing) {
		return nil
	}
	return b
}

// appendEvictions adds the evictions of m's pods that their budgets allow.
func (p *play) appendEvictions(moves []move, cells []scheduler.Cell, m *member) []move {
	for _, cell := range cells {
		// A drain waits for the pods that it evicted to go before it evicts those that came back.
		isLeaving := func(e scheduler.Entry) bool { return e.Status == scheduler.Terminating && p.slots[e.Slot].member == m }
		if cell.Condition != scheduler.Cordoned || m.mayReturn(p.outage) && slices.ContainsFunc(cell.Load.Entries, isLeaving) {
			continue
		}
		for _, e := range cell.Load.Entries {
			if e.Status < scheduler.Doomed && p.slots[e.Slot].member == m && p.refusingBudget(cells, e) == nil {
				moves = append(moves, move{kind: evict, at: cell, slot: e.Slot, from: e.Status})
			}
		}
	}
	return moves
}
