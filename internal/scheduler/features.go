package scheduler

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"

	"github.com/kubestow/kubestow/internal/workload"
)

// features lists what the pods of a View can see of a node. Nodes that agree in all
// of it are interchangeable.
type features struct {
	sets       []nodeSet
	numbers    [][]int32
	topologies []*topology
	// open is the nodes that some pod could use. Of the others, room does not matter.
	open nodeSet
	// request is the most that any pod requests, and sameSize whether all request that.
	request  amounts
	sameSize bool
	// mostPods is a number of pods that the View never puts on one node.
	mostPods    int64
	filtersOnly bool
	// special holds the few nodes that have more to them. The rest are plain.
	special map[int]*specialNode
}

type specialNode struct {
	start *Load
	// used is the node's usage less the residents that the View leaves out.
	used *usage
	// tallies spells out what its residents add to each counter.
	tallies []byte
}

func (f *features) at(node int) *specialNode {
	if f.special[node] == nil {
		f.special[node] = &specialNode{}
	}
	return f.special[node]
}

func addDistinct[T any](list *[][]T, more ...[]T) {
	for _, m := range more {
		if len(m) > 0 && !slices.ContainsFunc(*list, func(known []T) bool { return &known[0] == &m[0] }) {
			*list = append(*list, m)
		}
	}
}

func (f *features) addSets(sets ...nodeSet) {
	for _, s := range sets {
		if !slices.ContainsFunc(f.sets, func(known nodeSet) bool { return slices.Equal(known, s) }) {
			f.sets = append(f.sets, s)
		}
	}
}

func (f *features) addTopology(t *topology) {
	if t.perNode {
		f.addSets(t.labelled)
	} else if !slices.Contains(f.topologies, t) {
		f.topologies = append(f.topologies, t)
	}
}

func (v *View) gatherFeatures() *features {
	m := v.model
	f := &features{open: m.noNodes(), request: slices.Clone(v.pods[0].usage.requested), sameSize: true, special: map[int]*specialNode{}}
	// Rounding up lets more Views share a partition.
	f.mostPods, f.filtersOnly = 1<<bits.Len(uint(v.scope.MostPods)), v.scope.FiltersOnly
	f.addTopology(m.zones)
	for _, p := range v.pods {
		f.addPod(p, !v.scope.FiltersOnly)
	}
	for _, c := range v.claims {
		f.addTopology(c.holds)
		if c.pool != nil {
			addDistinct(&f.numbers, c.pool.assortment)
		}
	}
	var serial uint64
	for _, p := range v.distinctPlans {
		addDistinct(&f.numbers, p.images)
		for t := range p.counters {
			f.addTopology(t.topology)
			serial++
			f.addResidents(serial, t.residents)
		}
	}
	for _, p := range v.scope.Placed {
		n := f.at(p.Node)
		if n.start == nil {
			n.start = v.empty
		}
		n.start = v.Change(n.start, Entry{Slot: int32(p.Slot), Status: p.Status, Count: 1})
	}
	v.vacate(f)
	return f
}

func (f *features) addPod(p *Pod, scores bool) {
	for r, amount := range p.usage.requested {
		f.sameSize = f.sameSize && amount == f.request[r]
		f.request[r] = max(f.request[r], amount)
	}
	r := p.reach
	if r == nil {
		return
	}
	f.addSets(r.named, r.uncordoned, r.tolerated, r.selected)
	for i := range f.open {
		f.open[i] |= r.open[i]
	}
	if p.volumes.nodes != nil {
		f.addSets(*p.volumes.nodes)
	}
	if scores {
		addDistinct(&f.numbers, r.preference, r.softTaints)
	}
}

func (f *features) addResidents(counter uint64, residents []hit) {
	sums := map[int32]int64{}
	for _, h := range residents {
		sums[h.node] += int64(h.weight)
	}
	for node, sum := range sums {
		n := f.at(int(node))
		n.tallies = binary.AppendVarint(binary.AppendUvarint(n.tallies, counter), sum)
	}
}

// vacate gives back the room of the residents that the View leaves out.
func (v *View) vacate(f *features) {
	m := v.model
	leave := func(p *Pod, node int) {
		n := f.at(node)
		if n.used == nil {
			n.used = new(m.nodes[node].used.clone())
		}
		n.used.add(&p.usage, -1)
	}
	followed := map[workload.Ref]bool{}
	for _, p := range v.pods {
		if !followed[p.Owner] {
			followed[p.Owner] = true
			for _, r := range m.residents[p.Owner] {
				leave(r.Pod, r.Node)
			}
		}
	}
	if v.scope.Preemptor == nil {
		return
	}
	for _, p := range m.residentIndex.all {
		if !followed[p.Owner] && p.Priority < v.scope.Preemptor.Priority {
			for _, node := range p.homes {
				leave(p, int(node))
			}
		}
	}
}

func (f *features) appendTo(key []byte, node int) []byte {
	for _, set := range f.sets {
		key = append(key, byte(set[node>>6]>>(node&63)&1))
	}
	for _, numbers := range f.numbers {
		key = binary.AppendVarint(key, int64(numbers[node]))
	}
	// The first topology is the zones, which a partition spells out.
	for _, t := range f.topologies[1:] {
		key = binary.AppendVarint(key, int64(t.domain[node]))
	}
	return key
}

// appendRoom spells out as much of a node's resources as can make a difference.
func (f *features) appendRoom(key []byte, node int, allocatable amounts, used *usage) []byte {
	if !f.open.has(node) {
		return key
	}
	if f.filtersOnly && f.sameSize {
		return binary.AppendVarint(key, min(f.mostPods, int64(slots(f.request, allocatable, used.requested, nil))))
	}
	for r, request := range f.request {
		free := allocatable[r] - used.requested[r]
		if f.filtersOnly || r > memory {
			key = binary.AppendVarint(key, max(0, min(free, request*f.mostPods)))
			continue
		}
		for _, n := range [...]int64{allocatable[r], free, used.scored[r]} {
			key = binary.AppendVarint(key, n)
		}
	}
	return key
}

// identity returns a string that is the same for features that sort the plain nodes alike.
func (f *features) identity() string {
	key := fmt.Appendf(nil, "%v %v %v %v", f.request, f.sameSize, f.mostPods, f.filtersOnly)
	for _, t := range f.topologies {
		key = fmt.Appendf(key, " %p", t)
	}
	for _, numbers := range f.numbers {
		key = fmt.Appendf(key, " %p", numbers)
	}
	for _, set := range append(slices.Clip(f.sets), f.open) {
		for _, word := range set {
			key = binary.LittleEndian.AppendUint64(key, word)
		}
	}
	return string(key)
}
