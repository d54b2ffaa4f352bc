package scheduler

import (
	"cmp"
	"encoding/binary"
	"hash/fnv"
	"slices"
)

// A Status is how far a bound pod is in its life.
type Status uint8

// The scheduler tells only Terminating from the rest: spread ignores such a pod,
// while affinity, ports and resources do not.
const (
	Running Status = iota
	// Unready pods do not count as healthy for a disruption budget.
	Unready
	// Doomed pods have been picked for deletion, but still run.
	Doomed
	Terminating
	// claimed marks where a claim got its volume. Its Slot numbers the claim.
	claimed
)

// An Entry counts the pods on a node that have one slot of the View and one status.
type Entry struct {
	Slot   int32
	Count  int32
	Status Status
}

// IsPod is false for the entries that record where a volume is.
func (e Entry) IsPod() bool { return e.Status != claimed }

// A Load is what one node holds beyond its residents. A View has one Load for each
// content, so they compare by pointer.
type Load struct {
	Entries []Entry
	// ID numbers the loads of a View.
	ID uint32
	// order sorts loads in the same way whenever they were made.
	order uint64
	usage usage
	next  []transition
}

type transition struct {
	change Entry
	to     *Load
}

// A Cell is a number of interchangeable nodes that hold the same load.
type Cell struct {
	Load      *Load
	Class     int32
	Nodes     int32
	Condition Condition
}

// CompareCells orders cells, and returns 0 for two that could be merged.
func CompareCells(a, b Cell) int {
	if a.Class != b.Class || a.Condition != b.Condition {
		return cmp.Or(cmp.Compare(a.Class, b.Class), cmp.Compare(a.Condition, b.Condition))
	}
	if a.Load.order != b.Load.order {
		return cmp.Compare(a.Load.order, b.Load.order)
	}
	return cmp.Compare(a.Load.ID, b.Load.ID)
}

// Empty returns the load of a node that holds only its residents.
func (v *View) Empty() *Load { return v.empty }

// Change returns l with change.Count more pods, or fewer if that is negative.
func (v *View) Change(l *Load, change Entry) *Load {
	for i := range l.next {
		if l.next[i].change == change {
			return l.next[i].to
		}
	}
	entries := slices.Clone(l.Entries)
	at, found := slices.BinarySearchFunc(entries, change, func(a, b Entry) int {
		return cmp.Or(cmp.Compare(a.Slot, b.Slot), cmp.Compare(a.Status, b.Status))
	})
	if !found {
		entries = slices.Insert(entries, at, change)
	} else if entries[at].Count += change.Count; entries[at].Count == 0 {
		entries = slices.Delete(entries, at, at+1)
	}
	to := v.intern(entries)
	if len(l.next) < maxTransitions {
		l.next = append(l.next, transition{change, to})
	}
	return to
}

// maxTransitions keeps the search through a load's known changes short.
const maxTransitions = 32

// Bind returns the load of a node once a pod of the given slot has landed on it, and
// its claims that have no volume among cells have got one there.
func (v *View) Bind(slot int, l *Load, cells []Cell) *Load {
	for _, c := range v.pods[slot].volumes.unbound {
		if v.homeOf(c, cells) < 0 {
			l = v.Change(l, Entry{Slot: v.claimSlots[c.id], Status: claimed, Count: 1})
		}
	}
	return v.Change(l, Entry{Slot: int32(slot), Status: Running, Count: 1})
}

// homeOf returns the cell where a claim got its volume, or -1.
func (v *View) homeOf(c *claim, cells []Cell) int {
	marker := Entry{Slot: v.claimSlots[c.id], Status: claimed, Count: 1}
	return slices.IndexFunc(cells, func(cell Cell) bool { return slices.Contains(cell.Load.Entries, marker) })
}

func (v *View) intern(entries []Entry) *Load {
	key := v.scratch.key[:0]
	for _, e := range entries {
		key = append(binary.AppendUvarint(binary.AppendUvarint(key, uint64(e.Slot)), uint64(e.Count)), byte(e.Status))
	}
	v.scratch.key = key
	if l := v.loads[string(key)]; l != nil {
		return l
	}
	l := &Load{Entries: entries, ID: uint32(len(v.loads)), usage: usage{requested: make(amounts, len(v.model.resources))}}
	for _, e := range entries {
		if e.IsPod() {
			l.usage.add(&v.pods[e.Slot].usage, int(e.Count))
		}
	}
	if len(entries) > 0 {
		hash := fnv.New64a()
		hash.Write(key)
		l.order = hash.Sum64()
	}
	v.loads[string(key)] = l
	return l
}
