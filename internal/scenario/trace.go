package scenario

import (
	"cmp"
	"fmt"
	"iter"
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
	// named has the nodes of each cell of the draft that have had a part in the trace. The
	// rest are any of its class that are not taken.
	named [][]place
	taken map[int]bool
	added map[int]int
	steps []Step
}

// A place is a node of the model or, if copy is not 0, one that a group has added.
type place struct{ node, copy int32 }

func (w *witness) replay() *tracer {
	t := &tracer{play: w.arena.newPlay(w.act), taken: map[int]bool{}, added: map[int]int{}}
	t.draft = draft{view: t.view, cells: slices.Clone(w.opening.before), tracer: t}
	t.steps = make([]Step, 0, t.scope.MostPods/2+len(w.moves)+2)
	t.nameNodes(w.opening)
	t.recordStart()
	t.open(&t.draft, w.opening)
	for _, mv := range w.moves {
		t.apply(&t.draft, mv)
	}
	return t
}

// nameNodes names the nodes that hold pods or were added. The drained node goes where the
// draft will split it off.
func (t *tracer) nameNodes(o opening) {
	t.named = make([][]place, len(t.draft.cells))
	if t.outage.Condition == scheduler.Cordoned {
		t.named[t.draft.find(o.drained)], t.taken[t.outage.Target] = []place{{node: int32(t.outage.Target)}}, true
	}
	for i, cell := range t.draft.cells {
		if len(cell.Load.Entries) > 0 || t.view.Classes[cell.Class].Headroom > 0 {
			t.name(i, int(cell.Nodes))
		}
	}
}

// name names nodes of cell i until so many are.
func (t *tracer) name(i, count int) {
	class := t.draft.cells[i].Class
	for standIn := &t.view.Classes[class]; standIn.Headroom > 0 && len(t.named[i]) < count; {
		t.named[i] = append(t.named[i], t.addNode(standIn.Example))
	}
	for node := range t.view.NodesOf(class) {
		if len(t.named[i]) >= count {
			break
		}
		if !t.taken[node] {
			t.named[i], t.taken[node] = append(t.named[i], place{node: int32(node)}), true
		}
	}
}

// nodes returns the nodes of cell i. Only one cell of a class has any that are not named.
func (t *tracer) nodes(i int) iter.Seq[place] {
	named, taken, cell := t.named[i], t.taken, t.draft.cells[i]
	rest := t.view.NodesOf(cell.Class)
	return func(yield func(place) bool) {
		for _, at := range named {
			if !yield(at) {
				return
			}
		}
		for node := range rest {
			if len(named) == int(cell.Nodes) || !taken[node] && !yield(place{node: int32(node)}) {
				return
			}
		}
	}
}

// example returns a node of cell i.
func (t *tracer) example(i int) place {
	t.name(i, 1)
	return t.named[i][0]
}

func (t *tracer) addNode(standIn int) place {
	t.added[standIn]++
	at := place{int32(standIn), int32(t.added[standIn])}
	t.steps = append(t.steps, Step{Action: NodeAdded, Node: t.nodeName(at), Zone: t.zoneName(standIn)})
	return at
}

func (w *world) nodeName(at place) string {
	if at.copy == 0 {
		return w.model.NodeName(int(at.node))
	}
	return w.model.NodeName(int(at.node)) + "-" + strconv.Itoa(int(at.copy))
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
	t.named = append(t.named, []place{t.example(i)})
	t.named[i] = t.named[i][1:]
}

func (t *tracer) grow(cell scheduler.Cell) {
	t.named = append(t.named, []place{t.addNode(t.nodeOf(cell))})
}

// record writes down what happens to one pod on each node of cell i.
func (t *tracer) record(i int, slot int32, what Action, isGone bool) {
	t.name(i, int(t.draft.cells[i].Nodes))
	actions := []Action{what}
	if isGone && what != Gone {
		actions = append(actions, Gone)
	}
	for _, action := range actions {
		for _, at := range t.named[i] {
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
	var places [][]iter.Seq[place]
	for i, r := range refusals {
		if w.cell >= 0 && i != w.cell {
			continue
		}
		reason := t.view.Reason(int(w.slot), t.draft.cells[i], r)
		at := slices.IndexFunc(step.Refusals, func(known Refusal) bool { return known.Reason == reason })
		if at < 0 {
			at, step.Refusals, places = len(places), append(step.Refusals, Refusal{Filter: r.Filter, Reason: reason}), append(places, nil)
		}
		step.Refusals[at].Count += int(t.draft.cells[i].Nodes)
		places[at] = append(places[at], t.nodes(i))
	}
	for i := range step.Refusals {
		r := &step.Refusals[i]
		if r.Nodes = t.names(places[i]); r.Count == 1 {
			r.Reason = english.Singular(r.Reason)
		}
	}
	slices.SortStableFunc(step.Refusals, func(a, b Refusal) int { return cmp.Compare(a.Filter, b.Filter) })
	t.steps = append(t.steps, step)
}

func (w *world) names(places []iter.Seq[place]) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, some := range places {
			for at := range some {
				if !yield(w.nodeName(at)) {
					return
				}
			}
		}
	}
}

// tellBreach adds the breach that w shows to r.
func (w *witness) tellBreach(r *Result, s *subject) {
	w.arena.Lock()
	defer w.arena.Unlock()
	b := w.breach
	r.Breach = &Breach{Field: s.PodSpecPath().Key(b.Field...), TopologyKey: b.Key, Hard: b.Hard, Counts: b.Counts}
	r.Trace = w.replay().steps
}
