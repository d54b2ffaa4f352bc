package scenario

import (
	"cmp"
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// An inquiry is an act and how hard to look at it: either a search of so many states,
// or so many walks.
type inquiry struct {
	act
	states, walks int
}

// A survey is what an inquiry found.
type survey struct {
	// exhaustive is true if it saw every order.
	exhaustive bool
	// ends are the layouts in which the act can come to rest.
	ends []layout
	// evidence is by member.
	evidence []evidence
}

// evidence is what a survey found of one workload.
type evidence struct {
	completes    bool
	hang, breach *witness
	worst        Worst
}

// A witness is one order of an act.
type witness struct {
	arena   *arena
	act     act
	opening opening
	moves   []move
	breach  *scheduler.Breach
	// holdsDrain is true if it ends with a pod of the workload on the drained node.
	holdsDrain bool
}

// merge adds what another survey found, and keeps the graver or else the shorter witnesses.
func (e *evidence) merge(other evidence) {
	better := func(a, b *witness) *witness {
		switch {
		case a == nil || b == nil:
			return cmp.Or(a, b)
		case a.holdsDrain == b.holdsDrain && len(b.moves) < len(a.moves), b.holdsDrain && !a.holdsDrain:
			return b
		}
		return a
	}
	e.completes = e.completes || other.completes
	e.hang, e.breach = better(e.hang, other.hang), better(e.breach, other.breach)
	e.worst.widen(other.worst)
}

func (w *Worst) widen(other Worst) { w.Node, w.Zone = max(w.Node, other.Node), max(w.Zone, other.Zone) }

// survey answers an inquiry, and first the one that it starts from.
func (a *arena) survey(q inquiry) *survey {
	if known := a.known[q]; known != nil {
		return known
	}
	before := &survey{exhaustive: true, ends: []layout{a.view.Start()}}
	switch previous := q; {
	case q.peak > 0:
		previous.act = act{focus: q.focus, replicas: q.peak}
		before = a.survey(previous)
	case q.act != act{}:
		previous.act = act{}
		before = a.survey(previous)
	}
	p := a.newPlay(q.act)
	var openings []opening
	for _, end := range before.ends {
		openings = append(openings, p.openings(end)...)
	}
	s := &survey{evidence: make([]evidence, len(a.members))}
	if q.walks > 0 {
		p.walk(s, openings, q.walks)
	} else if before.exhaustive {
		p.search(s, openings, q.states)
	}
	a.known[q] = s
	return s
}

// concerns reports whether the act's outcome for m is of interest.
func (p *play) concerns(m *member) bool { return p.focus == nil || p.focus == m.subject }

// noteEnd adds to e a layout in which m's pods can end. path returns how it is reached.
func (p *play) noteEnd(e *evidence, l layout, m *member, done bool, path func() *witness) {
	e.worst.widen(p.crowding(l, m))
	e.completes = e.completes || done
	// No rule can be expected to hold while a node or zone is away.
	if !done || e.breach != nil || p.outage.Condition != scheduler.Healthy {
		return
	}
	slot := m.currentSlot
	if p.isRolling(m) {
		slot = m.updatedSlot
	}
	// Where the scheduler samples, the model allows for far worse luck than is likely.
	if b := p.view.Breach(int(slot), l); b != nil && (b.Hard || !p.isSampled()) {
		e.breach = path()
		e.breach.breach = b
	}
}

func (p *play) newWitness(o opening, moves []move) *witness {
	return &witness{arena: p.arena, act: p.act, opening: o, moves: slices.Clone(moves)}
}

// holdsDrain reports whether a pod of m is still on the drained node. That is worse than a
// replacement that waits while the node is away.
func (p *play) holdsDrain(l layout, m *member) bool {
	return p.outage.Condition == scheduler.Cordoned && slices.ContainsFunc(l, func(cell scheduler.Cell) bool {
		return cell.Condition == scheduler.Cordoned && p.podsOn(&cell, m) > 0
	})
}
