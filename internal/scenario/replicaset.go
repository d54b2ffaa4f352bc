package scenario

import (
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// replicaSets mirrors the Deployment and ReplicaSet controllers, and stands in for any
// other whose pods are alike.
//
// Readiness is not part of a layout. All it does is let the controller delete old pods,
// so a deletion may come at any time after the new pod that allows it is bound.
type replicaSets struct{}

func (replicaSets) appendWants(wants []want, p *play, _ layout, m *member, r *roll) []want {
	n := p.desired(m)
	switch old := r.current + r.doomed; {
	case !p.isRolling(m):
		if old < n {
			return append(wants, want{m.currentSlot, -1})
		}
	case m.Strategy.Type == workload.Recreate && old > 0:
	case r.updated < min(n, n+m.pace.surge-old):
		return append(wants, want{m.updatedSlot, -1})
	}
	return wants
}

func (replicaSets) appendDeletions(moves []move, p *play, l layout, m *member, r *roll) []move {
	if p.focus != m.subject {
		return moves
	}
	// The controller keeps at most first old pods from the start, and at least floor for now.
	n := p.desired(m)
	first, floor := r.current, n
	switch {
	case !p.updates:
	case m.Strategy.Type == workload.Recreate, m.Strategy.Type == workload.BlueGreen && r.updated == n:
		if r.current > 0 {
			moves = append(moves, move{kind: deleteOld, slot: m.currentSlot})
		}
		return moves
	case m.Strategy.Type != workload.BlueGreen:
		first = n - m.pace.unavailable
		floor = max(0, first-r.updated)
	}
	if r.doomed > 0 && r.current <= first {
		moves = append(moves, move{kind: deleteDoomed, slot: m.currentSlot})
	}
	if r.current > floor {
		moves = p.appendVictims(moves, l, m)
	}
	return moves
}

// appendVictims adds the old pods that a ReplicaSet could delete next: unready ones
// first, then those that share their node with most pods of the workload. A batch is
// ranked once, so its doomed pods still count. Ties in age go either way.
func (p *play) appendVictims(moves []move, l layout, m *member) []move {
	kind, start, best := doom, len(moves), 0
	if p.scope.FiltersOnly {
		kind = deleteOne
	}
	for i := range l {
		for _, e := range l[i].Load.Entries {
			if e.Status >= scheduler.Doomed || p.slots[e.Slot].member != m || p.slots[e.Slot].updated {
				continue
			}
			rank := p.podsOn(&l[i], m)
			if e.Status == scheduler.Unready {
				rank += maxReplicas
			}
			if rank > best && kind == doom {
				moves, best = moves[:start], rank
			}
			if rank >= best {
				moves = append(moves, move{kind: kind, at: l[i], slot: e.Slot, from: e.Status})
			}
		}
	}
	return moves
}

func (replicaSets) isDone(p *play, _ layout, m *member, r *roll) bool {
	if p.isRolling(m) {
		return r.current == 0 && r.updated == p.desired(m)
	}
	return r.current == p.desired(m)
}
