package scenario

import (
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// An act is one stretch of a scenario, in which what the controllers want is fixed. The
// zero act creates the fresh workloads; all others start where it ends.
type act struct {
	// focus is the workload that rolls, or that is resized to replicas.
	focus    *subject
	updates  bool
	replicas int
	// peak, if it is not 0, is the size that focus is resized from.
	peak   int
	outage scheduler.Outage
}

// A play is the step function of one act: the moves that a layout allows, and what
// they do to it.
type play struct {
	*arena
	act
	rolls []roll
	draft draft
	// wanted and grown are scratch space.
	wanted []want
	grown  layout
}

func (a *arena) newPlay(of act) *play {
	return &play{arena: a, act: of, rolls: make([]roll, len(a.members)), draft: draft{view: a.view}}
}

type moveKind uint8

const (
	// schedule binds a pod to a node, and grow to one that is added for it.
	schedule moveKind = iota
	grow
	// doom picks a pod for a batch that a ReplicaSet is about to delete, and deleteDoomed
	// deletes the batch. The scheduler may act in between.
	doom
	deleteDoomed
	// deleteOne and deleteOld delete one pod, and all that are not updated.
	deleteOne
	deleteOld
	// deleteOrdinals deletes as many of a StatefulSet's pods as count says, highest first.
	deleteOrdinals
	evict
	// vanish ends the termination of one pod, and vanishAll that of all a member's.
	vanish
	vanishAll
)

// A move is one thing that a controller, a kubelet or the scheduler does.
type move struct {
	at scheduler.Cell
	// slot is that of the pod or, for a move on several, any of the member's.
	slot  int32
	count int32
	kind  moveKind
	from  scheduler.Status
}

// A want is a pod that its controller has created and that has no node yet.
type want struct {
	slot int32
	// cell is the only one that a DaemonSet's pod may go to, or -1.
	cell int
}

// A controller decides for the workloads of one kind which pods exist.
type controller interface {
	appendWants(wants []want, p *play, l layout, m *member, r *roll) []want
	appendDeletions(moves []move, p *play, l layout, m *member, r *roll) []move
	isDone(p *play, l layout, m *member, r *roll) bool
}

func (s *subject) controller() controller {
	switch s.Kind {
	case workload.StatefulSet:
		return statefulSets{}
	case workload.DaemonSet:
		return daemonSets{}
	}
	return replicaSets{}
}

// desired returns how many pods m's controller wants.
func (p *play) desired(m *member) int {
	if p.focus == m.subject {
		return p.replicas
	}
	return m.startsWith()
}

func (p *play) isRolling(m *member) bool { return p.updates && p.focus == m.subject }

// isDone reports whether the act has reached its goal for m.
func (p *play) isDone(l layout, m *member, r *roll) bool {
	return r.doomed == 0 && (r.exposed == 0 || !m.moves()) && m.controller().isDone(p, l, m, r)
}

// wants returns m's Pending pods. The result is valid until the next call.
func (p *play) wants(l layout, m *member, r *roll) []want {
	p.wanted = p.wanted[:0]
	isReplaced := m.Kind != workload.Pod || p.outage.Condition == scheduler.Healthy
	if isReplaced && m.current[0].Refused == "" {
		p.wanted = m.controller().appendWants(p.wanted, p, l, m, r)
	}
	return p.wanted
}

// appendMoves adds all that can happen next to the pods of m.
func (p *play) appendMoves(moves []move, l layout, m *member, r *roll) []move {
	start := len(moves)
	wants := p.wants(l, m, r)
	moves = p.appendPlacements(moves, l, wants)
	moves = m.controller().appendDeletions(moves, p, l, m, r)
	if r.exposed > 0 && p.outage.Condition == scheduler.Cordoned && m.moves() {
		moves = p.appendEvictions(moves, l, m)
	}
	if r.terminating == 0 {
		return moves
	}
	// When a ReplicaSet's pod goes matters only to a pod that is Pending then, so the
	// orders in which it goes sooner need not be told apart.
	if _, isReplicaSet := m.controller().(replicaSets); isReplicaSet && len(wants) == 0 && len(p.members) == 1 {
		if len(moves) == start {
			moves = append(moves, move{kind: vanishAll, slot: m.currentSlot})
		}
		return moves
	}
	for _, cell := range l {
		for _, e := range cell.Load.Entries {
			if e.Status == scheduler.Terminating && p.slots[e.Slot].member == m {
				moves = append(moves, move{kind: vanish, at: cell, slot: e.Slot, from: e.Status})
			}
		}
	}
	return moves
}

func (p *play) appendPlacements(moves []move, l layout, wants []want) []move {
	if len(wants) > 0 && wants[0].cell >= 0 {
		return p.appendDaemonPlacements(moves, l, wants)
	}
	for _, w := range wants {
		best := p.view.Best(int(w.slot), l)
		for _, i := range best {
			moves = append(moves, move{kind: schedule, at: l[i], slot: w.slot})
		}
		if len(best) == 0 {
			moves = p.appendGrowth(moves, l, w.slot)
		}
	}
	return moves
}

// appendGrowth adds a node from each group in which a new one would let the pod in.
func (p *play) appendGrowth(moves []move, l layout, slot int32) []move {
	for class := range p.view.Classes {
		headroom := p.view.Classes[class].Headroom
		if headroom == 0 {
			continue
		}
		added := scheduler.Cell{Class: int32(class), Load: p.view.Empty(), Nodes: 1}
		for _, cell := range l {
			if cell.Class == added.Class {
				headroom -= int(cell.Nodes)
			}
		}
		if headroom <= 0 || p.outage.Condition == scheduler.Unreachable && p.model.Hits(p.outage, p.nodeOf(added)) {
			continue
		}
		p.grown = append(append(p.grown[:0], l...), added)
		if p.view.Filter(int(slot), p.grown)[len(l)].Filter == 0 {
			moves = append(moves, move{kind: grow, at: added, slot: slot})
		}
	}
	return moves
}

// apply makes a move in d.
func (p *play) apply(d *draft, mv move) {
	m := p.slots[mv.slot].member
	switch mv.kind {
	case schedule:
		d.change(d.single(d.find(mv.at)), mv.slot, absent, scheduler.Running, Scheduled)
	case grow:
		d.cells = append(d.cells, mv.at)
		if d.tracer != nil {
			d.tracer.grow(mv.at)
		}
		d.change(len(d.cells)-1, mv.slot, absent, scheduler.Running, Scheduled)
	case doom:
		d.change(d.single(d.find(mv.at)), mv.slot, mv.from, scheduler.Doomed, "")
	case deleteOne:
		d.change(d.single(d.find(mv.at)), mv.slot, mv.from, p.afterDeletion(mv.slot), Stopping)
	case evict:
		d.change(d.single(d.find(mv.at)), mv.slot, mv.from, p.afterDeletion(mv.slot), Evicted)
	case vanish:
		d.change(d.single(d.find(mv.at)), mv.slot, mv.from, absent, Gone)
	case deleteDoomed:
		p.removeAll(d, m, Stopping, func(e scheduler.Entry) bool { return e.Status == scheduler.Doomed })
	case deleteOld:
		p.removeAll(d, m, Stopping, func(e scheduler.Entry) bool { return e.Status < scheduler.Terminating && !p.slots[e.Slot].updated })
	case vanishAll:
		p.removeAll(d, m, Gone, func(e scheduler.Entry) bool { return e.Status == scheduler.Terminating })
	case deleteOrdinals:
		for _, victim := range p.nextOrdinals(m, &p.callRoll(d.cells)[m.index], int(mv.count)) {
			p.removeAll(d, m, Stopping, func(e scheduler.Entry) bool { return e == victim })
		}
	}
}

// afterDeletion skips the termination of a pod where no Pending one could notice it.
func (p *play) afterDeletion(slot int32) scheduler.Status {
	s := &p.slots[slot]
	if !s.lingers || p.peak > 0 || p.updates && s.member.Strategy.Type == workload.Recreate {
		return absent
	}
	return scheduler.Terminating
}

// removeAll deletes the pods of m that are picked, or lets them vanish.
func (p *play) removeAll(d *draft, m *member, what Action, picked func(scheduler.Entry) bool) {
	for i := range d.cells {
		for _, e := range d.cells[i].Load.Entries {
			if !e.IsPod() || p.slots[e.Slot].member != m || !picked(e) {
				continue
			}
			to := absent
			if what == Stopping {
				to = p.afterDeletion(e.Slot)
			}
			for range e.Count {
				d.change(i, e.Slot, e.Status, to, what)
			}
		}
	}
}

// after returns the layout that a move leads to. It is valid until the next call.
func (p *play) after(l layout, mv move) layout {
	p.draft.reset(l)
	p.apply(&p.draft, mv)
	return p.draft.settle()
}
