package scenario

import (
	"encoding/binary"
	"slices"
	"sync"

	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// An arena is a few workloads whose pods are followed together, and what is known of
// them so far. Hold its lock to use it.
type arena struct {
	sync.Mutex
	*world
	members []*member
	slots   []slot
	scope   scheduler.Scope
	view    *scheduler.View
	// healthyAtStart is the members' part of each budget's healthy pods.
	healthyAtStart map[*budget]int
	known          map[inquiry]*survey
}

// A member is a workload in an arena.
type member struct {
	*subject
	index int
	// currentSlot and updatedSlot are those of its first pod of each revision.
	currentSlot, updatedSlot int32
	// ordinals says which of a running StatefulSet's pods exist.
	ordinals []bool
}

// A slot is a kind of pod that an arena follows.
type slot struct {
	*scheduler.Pod
	member  *member
	ordinal int
	updated bool
	lingers bool
	budgets []*budget
}

type arenaKey struct {
	members     string
	filtersOnly bool
	// outage is anyNode where one crowd serves for all.
	outage scheduler.Outage
}

// arenaFor returns the arena of subjects, from those in cache if it is there.
func (w *world) arenaFor(cache map[arenaKey]*arena, subjects []*subject, o scheduler.Outage, filtersOnly bool) *arena {
	var serials []byte
	for _, s := range subjects {
		serials = binary.AppendUvarint(serials, uint64(s.serial))
	}
	if !w.crowds.anyRunning || filtersOnly {
		o = anyNode
	}
	key := arenaKey{members: string(serials), filtersOnly: filtersOnly, outage: o}
	if len(subjects) > 1 {
		w.arenasLock.Lock()
		defer w.arenasLock.Unlock()
		cache = w.arenas
	}
	if cache[key] == nil {
		scope := scheduler.Scope{FiltersOnly: filtersOnly}
		if !filtersOnly {
			scope.Crowd = w.crowdAround(subjects, o)
		}
		cache[key] = w.newArena(subjects, scope)
	}
	return cache[key]
}

func (w *world) newArena(subjects []*subject, scope scheduler.Scope) *arena {
	a := &arena{world: w, scope: scope, healthyAtStart: map[*budget]int{}, known: map[inquiry]*survey{}}
	for i, s := range subjects {
		m := &member{subject: s, index: i, currentSlot: int32(len(a.slots)), updatedSlot: int32(len(a.slots) + len(s.current))}
		a.members = append(a.members, m)
		for ordinal, p := range s.current {
			a.addSlot(slot{Pod: p, member: m, ordinal: ordinal})
		}
		for ordinal, p := range s.updated {
			a.addSlot(slot{Pod: p, member: m, ordinal: ordinal, updated: true})
		}
		a.addResidents(m)
		// Old pods may all be terminating still when the new ones are in place.
		a.scope.MostPods += max(s.most, len(s.residents)) + s.startsWith()
		for _, b := range s.budgets {
			if s.isFresh() {
				a.healthyAtStart[b] += s.replicas
			}
		}
	}
	a.view = w.model.NewView(a.scope)
	for i := range a.slots {
		a.slots[i].lingers = a.view.Lingers(i)
	}
	return a
}

func (a *arena) addSlot(s slot) {
	for _, b := range s.member.budgets {
		if b.covers(s.Pod) {
			s.budgets = append(s.budgets, b)
		}
	}
	a.slots, a.scope.Pods = append(a.slots, s), append(a.scope.Pods, s.Pod)
}

func (a *arena) addResidents(m *member) {
	first := len(a.slots)
	if m.Kind == workload.StatefulSet {
		m.ordinals = make([]bool, len(m.current))
	}
	for _, r := range m.residents {
		s := slot{Pod: r.Pod, member: m}
		if m.ordinals != nil {
			s.ordinal = m.ordinalOf(r)
			m.ordinals[s.ordinal] = true
		}
		i := slices.IndexFunc(a.slots[first:], func(known slot) bool { return known.Pod == s.Pod && known.ordinal == s.ordinal })
		if i < 0 {
			i = len(a.slots) - first
			a.addSlot(s)
		}
		placed := scheduler.Placed{Slot: first + i, Node: r.Node, Status: scheduler.Unready}
		if r.Object.Ready {
			placed.Status = scheduler.Running
			for _, b := range a.slots[placed.Slot].budgets {
				a.healthyAtStart[b]++
			}
		}
		a.scope.Placed = append(a.scope.Placed, placed)
	}
}

func (a *arena) memberFor(s *subject) *member {
	return a.members[slices.IndexFunc(a.members, func(m *member) bool { return m.subject == s })]
}

// nodeOf returns a node that stands for those of a cell.
func (a *arena) nodeOf(cell scheduler.Cell) int { return a.view.Classes[cell.Class].Example }
