package scenario

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// statefulSets mirrors the StatefulSet controller. A pod is created again only once its
// namesake has gone.
type statefulSets struct{}

func (m *member) isOrdered() bool { return m.Strategy.PodManagement != appsv1.ParallelPodManagement }

// shouldExist reports whether the controller wants the pod with an ordinal. A running
// set that is not the focus keeps the pods that it has.
func (p *play) shouldExist(m *member, ordinal int) bool {
	if p.focus != m.subject && !m.isFresh() {
		return m.ordinals[ordinal]
	}
	return ordinal < p.desired(m)
}

func (p *play) shouldUpdate(m *member, ordinal int) bool {
	return p.isRolling(m) && ordinal >= int(m.Strategy.Partition)
}

func (statefulSets) appendWants(wants []want, p *play, _ layout, m *member, r *roll) []want {
	for ordinal, pod := range r.ordinals {
		if pod.Status < scheduler.Terminating || !p.shouldExist(m, ordinal) {
			continue
		}
		if pod.Status == absent && p.shouldUpdate(m, ordinal) {
			wants = append(wants, want{m.updatedSlot + int32(ordinal), -1})
		} else if pod.Status == absent {
			wants = append(wants, want{m.currentSlot + int32(ordinal), -1})
		}
		if m.isOrdered() {
			break
		}
	}
	return wants
}

func (statefulSets) appendDeletions(moves []move, p *play, _ layout, m *member, r *roll) []move {
	if p.focus != m.subject {
		return moves
	}
	unavailable, surplus := 0, 0
	for ordinal, pod := range r.ordinals {
		switch exists := pod.Status < scheduler.Terminating; {
		case exists && !p.shouldExist(m, ordinal):
			surplus++
		case !exists && p.shouldExist(m, ordinal):
			unavailable++
		}
	}
	fewest, most := surplus, surplus
	switch {
	case m.isOrdered() && unavailable > 0:
		return moves
	case surplus == 0:
		// The controller deletes as many as it may. With parallel pods that depends on
		// how many have become ready.
		most = len(p.nextOrdinals(m, r, m.pace.unavailable-unavailable))
		if fewest = most; !m.isOrdered() && r.updated > 0 {
			fewest = 1
		}
	}
	for count := max(fewest, 1); count <= most; count++ {
		moves = append(moves, move{kind: deleteOrdinals, slot: m.currentSlot, count: int32(count)})
	}
	return moves
}

// nextOrdinals returns up to count pods that are surplus or outdated, highest first.
func (p *play) nextOrdinals(m *member, r *roll, count int) []scheduler.Entry {
	var pods []scheduler.Entry
	for ordinal := len(r.ordinals) - 1; ordinal >= 0 && len(pods) < count; ordinal-- {
		pod := r.ordinals[ordinal]
		if pod.Status < scheduler.Terminating && (!p.shouldExist(m, ordinal) || p.shouldUpdate(m, ordinal) && !p.slots[pod.Slot].updated) {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (statefulSets) isDone(p *play, _ layout, m *member, r *roll) bool {
	for ordinal, pod := range r.ordinals {
		exists := pod.Status < scheduler.Terminating
		if exists != p.shouldExist(m, ordinal) || exists && p.shouldUpdate(m, ordinal) && !p.slots[pod.Slot].updated {
			return false
		}
	}
	return true
}
