package scenario

import (
	"math/rand/v2"
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// walk follows a number of single orders to their end. They are random but seeded, so
// every run takes the same ones. A walk can show a hang or a breach, never their absence.
func (p *play) walk(s *survey, openings []opening, walks int) {
	if len(openings) == 0 {
		return
	}
	random := rand.New(rand.NewPCG(uint64(walks), 0))
	// Each opening of a drain holds other pods, and the fullest is the likeliest to hang.
	slices.SortStableFunc(openings, func(a, b opening) int { return b.exposure() - a.exposure() })
	for i := 0; i < walks && !p.cancelled(); i++ {
		o := openings[i%len(openings)]
		if i == 1 {
			o = openings[len(openings)-1]
		}
		end, path, rests := p.walkFrom(p.opened(o), random)
		if !rests {
			continue
		}
		s.ends = append(s.ends, end)
		witness := func() *witness { return p.newWitness(o, path) }
		for i, r := range p.callRoll(end) {
			m := p.members[i]
			if !p.concerns(m) {
				continue
			}
			done := p.isDone(end, m, &r)
			p.noteEnd(&s.evidence[i], end, m, done, witness)
			if !done {
				hang := witness()
				hang.holdsDrain = p.holdsDrain(end, m)
				s.evidence[i].merge(evidence{hang: hang})
			}
		}
	}
}

func (o opening) exposure() int {
	if o.drained.Load == nil {
		return 0
	}
	return len(o.drained.Load.Entries)
}

// walkFrom makes moves until none is left. It gives up on what looks like a cycle.
func (p *play) walkFrom(l layout, random *rand.Rand) (end layout, path []move, rests bool) {
	moves, path := make([]move, 0, len(l)), make([]move, 0, 2*p.scope.MostPods)
	for len(path) < 8*(p.scope.MostPods+len(p.view.Classes)) && (len(path)%256 > 0 || !p.cancelled()) {
		rolls, first := p.callRoll(l), random.IntN(len(p.members))
		moves = moves[:0]
		for i := 0; i < len(rolls) && len(moves) == 0; i++ {
			m := p.members[(first+i)%len(rolls)]
			moves = p.appendMoves(moves, l, m, &rolls[m.index])
		}
		if len(moves) == 0 {
			return l, path, true
		}
		mv := p.pick(l, moves, random)
		path, l = append(path, mv), append(l[:0], p.after(l, mv)...)
	}
	return nil, nil, false
}

// pick takes a kind of move first, so that a choice among many nodes does not crowd out
// the rest. Where scores are left out, it leans to what they would have done.
func (p *play) pick(l layout, moves []move, random *rand.Rand) move {
	var kinds []moveKind
	for _, mv := range moves {
		if !slices.Contains(kinds, mv.kind) {
			kinds = append(kinds, mv.kind)
		}
	}
	kind := kinds[random.IntN(len(kinds))]
	moves = slices.DeleteFunc(moves, func(mv move) bool { return mv.kind != kind })
	if p.scope.FiltersOnly && (kind == schedule || kind == deleteOne) {
		moves = p.likeliest(l, moves)
	}
	return moves[random.IntN(len(moves))]
}

// likeliest keeps the placements on the emptiest nodes and zones, or the deletions from
// the fullest nodes.
func (p *play) likeliest(l layout, moves []move) []move {
	m := p.slots[moves[0].slot].member
	zones := make([]int, len(p.model.Zones())+1)
	zoneOf := func(cell scheduler.Cell) int { return p.model.ZoneOf(p.nodeOf(cell)) + 1 }
	for i := range l {
		zones[zoneOf(l[i])] += p.podsOn(&l[i], m) * int(l[i].Nodes)
	}
	cost := func(mv move) int {
		if mv.kind == deleteOne {
			return -p.podsOn(&mv.at, m)
		}
		return p.podsOn(&mv.at, m)*maxReplicas + zones[zoneOf(mv.at)]
	}
	least := cost(slices.MinFunc(moves, func(a, b move) int { return cost(a) - cost(b) }))
	return slices.DeleteFunc(moves, func(mv move) bool { return cost(mv) > least })
}
