package scenario

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// tellHang adds the trace and the cause of the hang that w shows to r. If the scheduler
// could end that hang by preemption, which the model lacks, the verdict becomes Unknown.
func (w *witness) tellHang(r *Result, s *subject) {
	w.arena.Lock()
	defer w.arena.Unlock()
	t, m := w.replay(), w.arena.memberFor(s)
	l := t.draft.cells
	roll := &t.callRoll(l)[m.index]
	wants := slices.Clone(t.wants(l, m, roll))
	// Only a cycle leaves a hang with a pod that could still be placed.
	wants = slices.DeleteFunc(wants, func(w want) bool { return len(t.appendPlacements(nil, l, []want{w})) > 0 })
	switch {
	case s.current[0].Refused != "":
		r.Cause = &Cause{Kind: Refused, Field: s.PodSpecPath(), Explanation: "The API server refuses its pods: " + s.current[0].Refused + "."}
		t.block(m, "no pod of "+s.ref.Name+" is created")
	case len(wants) > 0 && t.couldPreempt(wants[0]):
		r.Verdict, r.Reason = Unknown, "a pod fits only if pods of lower priority are evicted for it"
		return
	case len(wants) > 0:
		r.Cause = t.pending(m, wants[0])
		if b, e := t.heldBack(m); b != nil {
			t.blockEviction(m, e)
			r.Cause.Budget = b.Budget
			r.Cause.Explanation += fmt.Sprintf(" The budget %s waits for that pod, so the node never empties.", b.Name)
		}
	case roll.exposed > 0:
		r.Cause = t.exposed(m)
	default:
		r.Cause = &Cause{Kind: NotReplaced, Explanation: "It is a bare pod, so nothing creates it again."}
		t.block(m, "nothing replaces "+s.ref.Name)
	}
	if prelude := w.arena.newPlay(act{}); w.act != (act{}) && !prelude.isDone(w.opening.before, m, &prelude.callRoll(w.opening.before)[m.index]) {
		r.Cause = &Cause{Kind: NotInstalled, Field: r.Cause.Field, Explanation: "It cannot start, because install hangs."}
	}
	r.Trace = t.steps
}

func (t *tracer) block(m *member, note string) {
	t.steps = append(t.steps, Step{Action: Blocked, Workload: m.ref, Note: note})
}

// couldPreempt reports whether a Pending pod would fit without the pods that it outranks.
func (t *tracer) couldPreempt(w want) bool {
	pod := t.slots[w.slot].Pod
	if !t.model.CanPreempt(pod) && !slices.ContainsFunc(t.scope.Pods, pod.Outranks) {
		return false
	}
	scope := scheduler.Scope{Pods: t.scope.Pods, FiltersOnly: true, MostPods: t.scope.MostPods, Preemptor: pod}
	refusals := t.view.Filter(int(w.slot), t.draft.cells)
	var candidates []int
	for i, cell := range t.draft.cells {
		for at := range t.nodes(i) {
			if at.copy == 0 && refusals[i].Filter.YieldsToPreemption() && (w.cell < 0 || w.cell == i) {
				candidates = append(candidates, int(at.node))
			}
			for _, e := range cell.Load.Entries {
				for n := int32(0); at.copy == 0 && e.IsPod() && n < e.Count && !pod.Outranks(t.slots[e.Slot].Pod); n++ {
					scope.Placed = append(scope.Placed, scheduler.Placed{Slot: int(e.Slot), Node: int(at.node), Status: e.Status})
				}
			}
		}
	}
	view := t.model.NewView(scope)
	cells := view.Start()
	for i, cell := range cells {
		if t.outage.Condition == scheduler.Unreachable && t.model.Hits(t.outage, view.Classes[cell.Class].Example) {
			cells[i].Condition = scheduler.Unreachable
		}
	}
	refusals = view.Filter(int(w.slot), cells)
	return slices.ContainsFunc(candidates, func(node int) bool { return refusals[view.ClassOf(node)].Filter == 0 })
}

// exposed explains a pod that stays on the drained node or has landed in the lost zone.
func (t *tracer) exposed(m *member) *Cause {
	returns := &Cause{Kind: PodReturns, Field: m.PodSpecPath().Key("tolerations")}
	if m.Template.Spec.NodeName != "" {
		returns.Field = m.PodSpecPath().Key("nodeName")
	}
	if t.outage.Condition == scheduler.Unreachable {
		t.block(m, "a pod on an unreachable node never starts")
		returns.Explanation = "Its pods tolerate unreachable nodes, so a replacement can land in the lost zone."
		return returns
	}
	if b, e := t.heldBack(m); b != nil && (!t.hasReturned(m) || !b.allows(e.Status, 0)) {
		t.blockEviction(m, e)
		return &Cause{Kind: EvictionRefused, Budget: b.Budget, Explanation: b.refusal(t.slots[e.Slot].budgets)}
	}
	t.block(m, "it is evicted again, and the node never empties")
	returns.Explanation = "The cordon does not stop its pods, so each replacement returns to the drained node."
	return returns
}

// heldBack returns a pod of m that a budget keeps on the drained node, and that budget.
func (t *tracer) heldBack(m *member) (*budget, scheduler.Entry) {
	for _, cell := range t.draft.cells {
		for _, e := range cell.Load.Entries {
			if cell.Condition != scheduler.Cordoned || e.Status >= scheduler.Doomed || t.slots[e.Slot].member != m {
				continue
			}
			if b := t.refusingBudget(t.draft.cells, e); b != nil {
				return b, e
			}
		}
	}
	return nil, scheduler.Entry{}
}

func (t *tracer) blockEviction(m *member, e scheduler.Entry) {
	t.block(m, fmt.Sprintf("the eviction of %s from %s is refused", cmp.Or(t.stepOf(e.Slot, Blocked).Pod, m.ref.Name), t.nameOf(t.outage)))
}

func (t *tracer) hasReturned(m *member) bool {
	return slices.ContainsFunc(t.steps, func(s Step) bool {
		return s.Action == Scheduled && s.Workload == m.ref && s.Node == t.nameOf(t.outage)
	})
}

func (b *budget) refusal(all []*budget) string {
	switch {
	case len(all) > 1:
		return fmt.Sprintf("The budgets %s and %s both cover its pods, and the eviction API refuses any pod that has two.", all[0].Name, all[1].Name)
	case b.expected == 0:
		return fmt.Sprintf("The budget %s has no count of pods to go by, so it allows no eviction.", b.Name)
	case b.allows(scheduler.Running, 0):
		return fmt.Sprintf("The budget %s also covers a pod that cannot be placed again, and so allows no further eviction.", b.Name)
	}
	return fmt.Sprintf("The budget %s needs %d of %s, so it allows no eviction.", b.Name, b.desired, english.Count(b.healthy, "ready pod"))
}

// pending explains a pod that no node fits, by the nodes that it came closest to.
func (t *tracer) pending(m *member, w want) *Cause {
	l := t.draft.cells
	refusals := slices.Clone(t.view.Filter(int(w.slot), l))
	if len(l) == 0 {
		t.recordPending(w, refusals)
		return &Cause{Kind: NoNodeFits, Field: m.PodSpecPath(), Explanation: "The cluster has no nodes."}
	}
	closest := w.cell
	if closest < 0 {
		closest = t.closest(m, w.slot, refusals)
	}
	d := deadEnd{tracer: t, member: m, want: w, refusals: refusals, closest: closest}
	d.Obstacle = t.view.Obstacle(int(w.slot), l, closest, refusals[closest])
	waitsForOld := t.isRolling(m) && t.fitsWithoutOldPods(m, w)
	if t.isRolling(m) && !waitsForOld && d.isOwn() && refusals[closest].Filter == scheduler.FilterResources {
		d.Blocker = nil
	}
	c := &Cause{Kind: NoNodeFits, Filter: refusals[closest].Filter, Field: m.PodSpecPath().Key(d.Field...), Explanation: d.explain()}
	// This comes after the explanation, which may name one more node.
	t.recordPending(w, refusals)
	if c.Filter == scheduler.FilterAntiAffinity || c.Filter == scheduler.FilterRepelled {
		c.TopologyKey = d.Subject
	}
	if d.Field == nil {
		c.Field = source.Path{"spec", "volumeClaimTemplates"}
	}
	if others, _ := d.inTheWay(); len(others) > 0 {
		c.Other = &others[0]
	}
	if waitsForOld && m.pace.unavailable == 0 {
		c.Explanation += "; " + m.whyNoneStops()
		t.block(m, "no old pod may stop first")
	}
	c.Explanation += "."
	return c
}

// fitsWithoutOldPods reports whether it is only its own old pods that keep a new one out.
func (t *tracer) fitsWithoutOldPods(m *member, w want) bool {
	d := draft{view: t.view, cells: slices.Clone(t.draft.cells)}
	t.removeAll(&d, m, Gone, func(e scheduler.Entry) bool { return !t.slots[e.Slot].updated })
	return len(t.appendPlacements(nil, d.cells, []want{w})) > 0
}

// closest returns a cell that passed most filters and, if it can, one that holds a pod of
// m: what m does to itself is what its author can mend.
func (t *tracer) closest(m *member, slot int32, refusals []scheduler.Refusal) (cell int) {
	l := t.draft.cells
	for i, r := range refusals {
		if cmp.Or(cmp.Compare(r.Filter, refusals[cell].Filter), t.podsOn(&l[i], m)-t.podsOn(&l[cell], m)) > 0 {
			cell = i
		}
	}
	var device corev1.ResourceName
	if refusals[cell].Filter == scheduler.FilterResources {
		device = corev1.ResourceName(t.view.Obstacle(int(slot), l, cell, refusals[cell]).Subject)
	}
	hasDevice := func(cell scheduler.Cell) bool {
		node := t.nodeOf(cell)
		return node < t.model.Nodes() && !t.cluster.Nodes[node].Status.Allocatable.Name(device, resource.DecimalSI).IsZero()
	}
	for i, r := range refusals {
		if r.Filter > scheduler.FilterNodeAffinity && (device == "" || hasDevice(l[i])) {
			return cell
		}
	}
	// The nodes that its rules pick, or that have its device, may all be tainted, which is
	// then the thing to mend.
	for i, r := range refusals {
		if r.Filter == scheduler.FilterTaint && l[i].Condition == scheduler.Healthy && t.slots[slot].Selects(t.nodeOf(l[i])) &&
			(device == "" || hasDevice(l[i])) {
			return i
		}
	}
	return cell
}

func (s *subject) whyNoneStops() string {
	written := intstr.ValueOrDefault(s.Strategy.MaxUnavailable, quarter)
	switch {
	case s.Strategy.Type == workload.BlueGreen:
		return "blue-green keeps every old pod until all new ones run"
	case s.Kind == workload.DaemonSet:
		return "with maxSurge, the old pod stays until the new one runs"
	case written.Type == intstr.String && written.StrVal != "0%":
		return fmt.Sprintf("maxUnavailable %s of %d rounds down to 0", written, s.replicas)
	}
	return "maxUnavailable is 0"
}
