package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A tracer plays a witness again on named nodes, and writes down its steps.
type tracer struct {
	*play
	draft draft
	// nodes has those of each cell of the draft.
	nodes [][]place
	added map[int]int
	steps []Step
}

// A place is a node of the model or, if copy is not 0, one that a group has added.
type place struct{ node, copy int32 }

func (w *witness) replay() *tracer {
	t := &tracer{play: w.arena.newPlay(w.act), added: map[int]int{}}
	t.draft = draft{view: t.view, cells: slices.Clone(w.opening.before), tracer: t}
	t.nameNodes(w.opening)
	t.recordStart()
	t.open(&t.draft, w.opening)
	for _, mv := range w.moves {
		t.apply(&t.draft, mv)
	}
	return t
}

// nameNodes hands out the nodes of each class to its cells, those with pods first. The
// drained node goes where the draft will split it off.
func (t *tracer) nameNodes(o opening) {
	cells := t.draft.cells
	t.nodes = make([][]place, len(cells))
	next := make([]int, len(t.view.Classes))
	isDrained := func(node int) bool { return t.outage.Condition == scheduler.Cordoned && t.outage.Target == node }
	for i, cell := range slices.Backward(cells) {
		class := &t.view.Classes[cell.Class]
		t.nodes[i] = make([]place, 0, cell.Nodes)
		if cell == o.drained {
			t.nodes[i] = append(t.nodes[i], place{node: int32(t.outage.Target)})
		}
		for len(t.nodes[i]) < int(cell.Nodes) {
			if class.Headroom > 0 {
				t.nodes[i] = append(t.nodes[i], t.addNode(class.Nodes[0]))
				continue
			}
			node := class.Nodes[next[cell.Class]]
			if next[cell.Class]++; !isDrained(node) {
				t.nodes[i] = append(t.nodes[i], place{node: int32(node)})
			}
		}
	}
}

func (t *tracer) addNode(standIn int) place {
	t.added[standIn]++
	at := place{int32(standIn), int32(t.added[standIn])}
	t.steps = append(t.steps, Step{Action: NodeAdded, Node: t.nodeName(at), Zone: t.zoneName(standIn)})
	return at
}

func (t *tracer) nodeName(at place) string {
	if at.copy == 0 {
		return t.model.NodeName(int(at.node))
	}
	return t.model.NodeName(int(at.node)) + "-" + strconv.Itoa(int(at.copy))
}

// recordStart writes down where the pods are, and what sets the act off.
func (t *tracer) recordStart() {
	first := len(t.steps)
	for i, cell := range t.draft.cells {
		for _, e := range cell.Load.Entries {
			for n := int32(0); e.IsPod() && n < e.Count; n++ {
				t.record(i, e.Slot, Runs, false)
			}
		}
	}
	slices.SortStableFunc(t.steps[first:], func(a, b Step) int {
		return cmp.Or(cmp.Compare(a.Workload.Name, b.Workload.Name), cmp.Compare(len(a.Pod), len(b.Pod)), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Node, b.Node))
	})
	switch target := t.nameOf(t.outage); {
	case t.outage.Condition == scheduler.Cordoned:
		t.steps = append(t.steps, Step{Action: Cordoned, Node: target, Zone: t.zoneName(t.outage.Target)})
	case t.outage.Condition == scheduler.Unreachable:
		t.steps = append(t.steps, Step{Action: ZoneLost, Zone: target})
	case t.focus != nil && !t.updates && t.focus.Kind != workload.DaemonSet:
		note := fmt.Sprintf("%s is scaled to %s", t.focus.ref.Name, english.Count(t.replicas, "replica"))
		t.steps = append(t.steps, Step{Action: Scaled, Workload: t.focus.ref, Note: note})
	}
}

// split follows the draft, which has made a new last cell of one node of cell i.
func (t *tracer) split(i int) {
	t.nodes = append(t.nodes, t.nodes[i][:1])
	t.nodes[i] = t.nodes[i][1:]
}

func (t *tracer) grow(cell scheduler.Cell) {
	t.nodes = append(t.nodes, []place{t.addNode(t.nodeOf(cell))})
}

// record writes down what happens to one pod on each node of cell i.
func (t *tracer) record(i int, slot int32, what Action, isGone bool) {
	actions := []Action{what}
	if isGone && what != Gone {
		actions = append(actions, Gone)
	}
	for _, action := range actions {
		for _, at := range t.nodes[i] {
			if action != "" {
				step := t.stepOf(slot, action)
				step.Node, step.Zone = t.nodeName(at), t.zoneName(int(at.node))
				t.steps = append(t.steps, step)
			}
		}
	}
}

func (t *tracer) stepOf(slot int32, action Action) Step {
	s := &t.slots[slot]
	step := Step{Action: action, Workload: s.member.ref}
	if s.member.Kind == workload.StatefulSet {
		step.Pod = s.member.podName(s.ordinal)
	}
	if t.isRolling(s.member) {
		step.Revision = Old
		if s.updated {
			step.Revision = New
		}
	}
	return step
}

// recordPending writes down why each node turns a pod away.
func (t *tracer) recordPending(w want, refusals []scheduler.Refusal) {
	step := t.stepOf(w.slot, Pending)
	for i, r := range refusals {
		if w.cell >= 0 && i != w.cell {
			continue
		}
		reason := t.view.Reason(int(w.slot), t.draft.cells[i], r)
		at := slices.IndexFunc(step.Refusals, func(known Refusal) bool { return known.Reason == reason })
		if at < 0 {
			at, step.Refusals = len(step.Refusals), append(step.Refusals, Refusal{Filter: r.Filter, Reason: reason})
		}
		nodes := slices.Grow(step.Refusals[at].Nodes, len(t.nodes[i]))
		for _, node := range t.nodes[i] {
			nodes = append(nodes, t.nodeName(node))
		}
		step.Refusals[at].Nodes = nodes
	}
	for i, r := range step.Refusals {
		if len(r.Nodes) == 1 {
			step.Refusals[i].Reason = inSingular(r.Reason)
		}
	}
	slices.SortStableFunc(step.Refusals, func(a, b Refusal) int { return cmp.Compare(a.Filter, b.Filter) })
	t.steps = append(t.steps, step)
}

// tellBreach adds the breach that w shows to r.
func (w *witness) tellBreach(r *Result, s *subject) {
	w.arena.Lock()
	defer w.arena.Unlock()
	b := w.breach
	r.Breach = &Breach{Field: s.PodSpecPath().Key(b.Field...), TopologyKey: b.Key, Hard: b.Hard, Counts: b.Counts}
	r.Trace = w.replay().steps
}
