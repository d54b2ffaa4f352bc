package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// A graph holds the layouts that an act can reach, in the order in which a breadth-first
// search meets them. Of layouts that mirror each other it keeps the first.
type graph struct {
	view    *scheduler.View
	states  []state
	numbers map[string]int32
	// edges lists the successors of each state in turn.
	edges    []int32
	openings []opening
	key      []byte
	// store is where layouts are allocated, many at a time.
	store layout
}

type state struct {
	layout layout
	// parent is the state that move leads from or, for a first one, ^ its opening.
	parent int32
	move   move
	// edgesEnd is where its successors end in edges.
	edgesEnd int32
	// done has a bit for each member that has reached its goal.
	done uint64
}

// maxSearched is the most workloads that one search can follow.
const maxSearched = 64

// search tries every order, unless that takes more than budget states.
func (p *play) search(s *survey, openings []opening, budget int) {
	// A layout of many cells costs as much as several states.
	budget /= 1 + len(p.view.Classes)/16
	g := &graph{view: p.view, numbers: map[string]int32{}, openings: openings}
	for i, o := range openings {
		g.add(p.opened(o), ^int32(i), move{})
	}
	var moves []move
	expanded := 0
	for ; expanded < len(g.states) && len(g.states) <= budget && (expanded%1024 > 0 || !p.cancelled()); expanded++ {
		l, done := g.states[expanded].layout, uint64(0)
		moves = moves[:0]
		for i, rolls := 0, p.callRoll(l); i < len(rolls); i++ {
			if p.isDone(l, p.members[i], &rolls[i]) {
				done |= 1 << i
			}
			moves = p.appendMoves(moves, l, p.members[i], &rolls[i])
		}
		for _, mv := range moves {
			g.edges = append(g.edges, g.add(p.after(l, mv), int32(expanded), mv))
		}
		g.states[expanded].done, g.states[expanded].edgesEnd = done, int32(len(g.edges))
	}
	s.exhaustive = expanded == len(g.states)
	for i := range expanded {
		if len(g.successors(i)) == 0 {
			s.ends = append(s.ends, g.states[i].layout)
		}
	}
	hopeful := g.hopeful(expanded)
	for i, m := range p.members {
		if p.concerns(m) {
			s.evidence[i] = p.weigh(g, expanded, hopeful, m)
		}
	}
}

func (g *graph) add(l layout, parent int32, mv move) int32 {
	g.key = g.view.AppendKey(g.key[:0], l)
	number, known := g.numbers[string(g.key)]
	if known {
		return number
	}
	if cap(g.store)-len(g.store) < len(l) {
		g.store = make(layout, 0, len(l)*(8+len(g.states)/2))
	}
	g.store = append(g.store, l...)
	number = int32(len(g.states))
	g.numbers[string(g.key)] = number
	g.states = append(g.states, state{layout: slices.Clip(g.store[len(g.store)-len(l):]), parent: parent, move: mv})
	return number
}

func (g *graph) successors(i int) []int32 {
	if i == 0 {
		return g.edges[:g.states[0].edgesEnd]
	}
	return g.edges[g.states[i-1].edgesEnd:g.states[i].edgesEnd]
}

// hopeful returns, for each state, the members whose goal is not known to be out of reach.
func (g *graph) hopeful(expanded int) []uint64 {
	hopeful := make([]uint64, len(g.states))
	for i := expanded; i < len(hopeful); i++ {
		hopeful[i] = ^uint64(0)
	}
	// Most edges lead to later states, so few passes are needed.
	for changed := true; changed; {
		changed = false
		for i := expanded - 1; i >= 0; i-- {
			reaches := g.states[i].done
			for _, next := range g.successors(i) {
				reaches |= hopeful[next]
			}
			changed, hopeful[i] = changed || reaches != hopeful[i], reaches
		}
	}
	return hopeful
}

// weigh reads off what the graph says of one member.
func (p *play) weigh(g *graph, expanded int, hopeful []uint64, m *member) (e evidence) {
	bit := uint64(1) << m.index
	// A hang is shown where all has come to rest or, in a cycle, where a pod has come back.
	rests, returns, last, holdsDrain := -1, -1, -1, false
	for i := range expanded {
		s := &g.states[i]
		done, isEnd := s.done&bit != 0, len(g.successors(i)) == 0
		if done || isEnd {
			p.noteEnd(&e, s.layout, m, done, func() *witness { return p.pathTo(g, i) })
		}
		if hopeful[i]&bit != 0 {
			continue
		}
		if last = i; isEnd && (rests < 0 || !holdsDrain && p.holdsDrain(s.layout, m)) {
			rests, holdsDrain = i, p.holdsDrain(s.layout, m)
		}
		for _, mv := range p.returnsOf(g, i, m) {
			e.worst.widen(p.crowding(p.after(s.layout, mv), m))
			if returns < 0 {
				returns, e.hang = i, p.pathTo(g, i)
				e.hang.moves = append(e.hang.moves, mv)
			}
		}
	}
	if rests >= 0 {
		e.hang = p.pathTo(g, rests)
		e.hang.holdsDrain = holdsDrain
	} else if returns < 0 && last >= 0 {
		e.hang = p.pathTo(g, last)
	}
	return e
}

// returnsOf returns the moves that put a pod of m back on the drained node.
func (p *play) returnsOf(g *graph, i int, m *member) []move {
	if !m.mayReturn(p.outage) {
		return nil
	}
	l := g.states[i].layout
	return slices.DeleteFunc(p.appendMoves(nil, l, m, &p.callRoll(l)[m.index]), func(mv move) bool {
		return mv.kind != schedule || mv.at.Condition != scheduler.Cordoned
	})
}

func (p *play) pathTo(g *graph, i int) *witness {
	var moves []move
	at := int32(i)
	for ; g.states[at].parent >= 0; at = g.states[at].parent {
		moves = append(moves, g.states[at].move)
	}
	slices.Reverse(moves)
	return p.newWitness(g.openings[^g.states[at].parent], moves)
}
