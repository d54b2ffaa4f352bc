package scheduler

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"strings"
)

// Zones are twins if their classes match one for one. Whatever can follow from a layout
// can then follow, mirrored, from the one with the contents of two twins swapped, so a
// search need visit only one of them.
//
// The classes of a zone are numbered in a row, and those of twins in the same order.
type zoneClasses struct {
	zone         int
	first, count int32
	// family numbers the sets of twins.
	family int
}

// maxMirrored is a number of classes beyond which twins are too unlikely to look for.
const maxMirrored = 250

// findTwins renumbers the classes. roles says what each is like, apart from its zone.
func (v *View) findTwins(roles []string) {
	if len(v.Classes) > maxMirrored {
		return
	}
	zoneOf := func(class int) int { return v.model.ZoneOf(v.Classes[class].Nodes[0]) }
	byZone := make([][]int, len(v.model.zones.values)+1)
	for class := range v.Classes {
		byZone[zoneOf(class)+1] = append(byZone[zoneOf(class)+1], class)
	}
	var families []string
	sorted := make([]Class, 0, len(v.Classes))
	for i, classes := range byZone {
		slices.SortStableFunc(classes, func(a, b int) int { return cmp.Compare(roles[a], roles[b]) })
		z := zoneClasses{zone: i - 1, first: int32(len(sorted)), count: int32(len(classes))}
		var likeness strings.Builder
		exists := false
		for _, class := range classes {
			c := v.Classes[class]
			likeness.Write(binary.AppendUvarint(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(len(c.Nodes))), uint64(c.Headroom)), uint64(len(roles[class]))))
			likeness.WriteString(roles[class])
			sorted, exists = append(sorted, c), exists || c.Headroom == 0
		}
		// A layout cannot show that a zone without nodes is lost, so such a one has no twin.
		if z.family = slices.Index(families, likeness.String()); z.family < 0 || !exists {
			z.family, families = len(families), append(families, likeness.String())
		}
		if i == 0 {
			families[0] = "no zone"
		}
		v.zones = append(v.zones, z)
	}
	v.Classes = sorted
	for class := range sorted {
		for _, node := range sorted[class].Nodes {
			v.classOf[node] = int32(class)
		}
	}
	v.hasTwins = len(families) < len(v.zones)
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
