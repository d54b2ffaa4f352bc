package scheduler

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// Zones are twins if their classes match one for one. Whatever can follow from a layout
// can then follow, mirrored, from the one with the contents of two twins swapped, so a
// search need visit only one of them.
//
// The classes of a zone are numbered in a row, and those of twins in the same order.
type zoneClasses struct {
	zone         int
	first, count int32
	// family is the same for twins.
	family int
}

// maxMirrored is a number of classes beyond which twins are too unlikely to look for.
const maxMirrored = 64

// orderByZone puts the classes with the given numbers in a new order, and finds the twins.
func (v *View) orderByZone(classes []Class, numbers []int32) []int32 {
	if len(numbers) > maxMirrored {
		return numbers
	}
	byZone := make([][]int32, len(v.model.zones.values)+1)
	for _, class := range numbers {
		zone := v.model.ZoneOf(classes[class].Example)
		byZone[zone+1] = append(byZone[zone+1], class)
	}
	alike := func(a, b int32) bool {
		return classes[a].role == classes[b].role && classes[a].Size == classes[b].Size && classes[a].Headroom == classes[b].Headroom
	}
	numbers = numbers[:0]
	for i, own := range byZone {
		slices.SortStableFunc(own, func(a, b int32) int { return cmp.Compare(classes[a].role, classes[b].role) })
		z := zoneClasses{zone: i - 1, first: int32(len(numbers)), count: int32(len(own)), family: i}
		// A layout cannot show that a zone without nodes is lost, so such a one has no twin.
		if i > 0 && slices.ContainsFunc(own, func(class int32) bool { return classes[class].Headroom == 0 }) {
			z.family = 1 + slices.IndexFunc(byZone[1:], func(other []int32) bool { return slices.EqualFunc(own, other, alike) })
		}
		v.zones, v.hasTwins, numbers = append(v.zones, z), v.hasTwins || z.family != i, append(numbers, own...)
	}
	return numbers
}

// Twins returns the zones that are interchangeable with one, itself included.
func (v *View) Twins(zone int) []int {
	if !v.hasTwins {
		return []int{zone}
	}
	var twins []int
	for _, z := range v.zones {
		if z.family == v.zones[zone+1].family {
			twins = append(twins, z.zone)
		}
	}
	return twins
}

// Mirror returns cells with the contents of two twin zones swapped.
func (v *View) Mirror(cells []Cell, a, b int) []Cell {
	if a == b {
		return cells
	}
	from, to := v.zones[a+1], v.zones[b+1]
	mirrored := slices.Clone(cells)
	for i, cell := range mirrored {
		if cell.Class >= from.first && cell.Class < from.first+from.count {
			mirrored[i].Class += to.first - from.first
		} else if cell.Class >= to.first && cell.Class < to.first+to.count {
			mirrored[i].Class += from.first - to.first
		}
	}
	slices.SortFunc(mirrored, CompareCells)
	return mirrored
}

// AppendKey adds bytes that are equal for two layouts, whose cells are in order, if and
// only if they are the same but for the order of twins.
func (v *View) AppendKey(key []byte, cells []Cell) []byte {
	if !v.hasTwins {
		return appendCells(key, cells, 0)
	}
	spelt, parts := v.scratch.key[:0], v.scratch.parts[:0]
	for _, z := range v.zones {
		n := 0
		for n < len(cells) && cells[n].Class < z.first+z.count {
			n++
		}
		start := len(spelt)
		spelt = appendCells(append(spelt, byte(z.family), byte(n), byte(n>>8)), cells[:n], z.first)
		parts, cells = append(parts, spelt[start:]), cells[n:]
	}
	v.scratch.key, v.scratch.parts = spelt, parts
	slices.SortFunc(parts, bytes.Compare)
	for _, part := range parts {
		key = append(key, part...)
	}
	return key
}

func appendCells(key []byte, cells []Cell, firstClass int32) []byte {
	for i := range cells {
		cell := &cells[i]
		key = binary.AppendUvarint(key, uint64(cell.Class-firstClass)<<2|uint64(cell.Condition))
		key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(cell.Load.ID)), uint64(cell.Nodes))
	}
	return key
}
