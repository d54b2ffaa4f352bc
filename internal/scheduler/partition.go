package scheduler

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"sync"
)

// A Class is a set of interchangeable nodes.
type Class struct {
	// Example is one of its nodes, and Size how many there are.
	Example, Size int
	// Headroom is how many nodes the cluster may add to it. Such a class starts empty, and
	// has the group's stand-in for its one node.
	Headroom int
	// Start is the load that its nodes start with.
	Start *Load

	// nodes also has, for a class of plain nodes, those that are special in this View.
	nodes []int32
	plain bool
	used  *usage
	// role says what the class is like, apart from its zone.
	role string
}

// A partition sorts nodes into classes.
type partition struct {
	classes []Class
	numbers map[string]int32
	key     []byte
}

// add puts a node in its class, and returns that. special is nil for a plain node.
func (p *partition) add(m *Model, f *features, node int, special *specialNode) int32 {
	n := &m.nodes[node]
	class := Class{Example: node, plain: special == nil, used: &n.used}
	key := binary.AppendVarint(p.key[:0], int64(m.ZoneOf(node)))
	if m.isStandIn(node) {
		class.Headroom = n.copies
		key = binary.AppendUvarint(key, uint64(node+1))
	}
	key = append(key, 0)
	role := len(key)
	if special != nil && special.used != nil {
		class.used = special.used
	}
	key = f.appendRoom(f.appendTo(key, node), node, n.allocatable, class.used)
	if special != nil {
		if class.Start = special.start; class.Start != nil {
			key = binary.AppendUvarint(key, uint64(class.Start.ID))
		}
		key = append(append(key, 0), special.tallies...)
	}
	number, known := p.numbers[string(key)]
	if !known {
		number, class.role = int32(len(p.classes)), string(key[role:])
		p.numbers[string(key)], p.classes = number, append(p.classes, class)
	}
	p.classes[number].nodes, p.key = append(p.classes[number].nodes, int32(node)), key
	p.classes[number].Size++
	return number
}

// plainClasses sorts all nodes as if none were special.
type plainClasses struct {
	classes []Class
	classOf []int32
}

// partitions remembers plainClasses, so that a View of a large cluster costs what its pods
// touch, and not a pass over all nodes.
type partitions struct {
	sync.Mutex
	known map[string]func() *plainClasses
}

// maxPartitions bounds the memory that they take.
const maxPartitions = 1024

func (m *Model) plainClasses(f *features) *plainClasses {
	sort := func() *plainClasses {
		p, classOf := partition{numbers: map[string]int32{}}, make([]int32, len(m.nodes))
		for node := range m.nodes {
			classOf[node] = p.add(m, f, node, nil)
		}
		return &plainClasses{p.classes, classOf}
	}
	if !f.filtersOnly {
		return sort()
	}
	key := f.identity()
	m.partitions.Lock()
	if m.partitions.known[key] == nil {
		if len(m.partitions.known) == 0 || len(m.partitions.known) == maxPartitions {
			m.partitions.known = map[string]func() *plainClasses{}
		}
		m.partitions.known[key] = sync.OnceValue(sort)
	}
	sort = m.partitions.known[key]
	m.partitions.Unlock()
	return sort()
}

// classify gives v its classes: the plain ones, less the special nodes, which get their own.
func (v *View) classify() {
	f := v.gatherFeatures()
	v.plain, v.special = v.model.plainClasses(f), make(map[int]int32, len(f.special))
	p := partition{classes: append(make([]Class, 0, len(v.plain.classes)+len(f.special)), v.plain.classes...), numbers: map[string]int32{}}
	for _, node := range slices.Sorted(maps.Keys(f.special)) {
		p.classes[v.plain.classOf[node]].Size--
		v.special[node] = p.add(v.model, f, node, f.special[node])
	}
	var order []int32
	for i := range p.classes {
		if p.classes[i].Size > 0 {
			order = append(order, int32(i))
		}
	}
	v.Classes, v.renumbered = make([]Class, len(order)), make([]int32, len(p.classes))
	for i, old := range v.orderByZone(p.classes, order) {
		c := &v.Classes[i]
		if *c, v.renumbered[old] = p.classes[old], int32(i); c.Start == nil {
			c.Start = v.empty
		}
		for c.Example = range v.NodesOf(int32(i)) {
			break
		}
		// Nodes of one class may have the same room left of different sizes.
		if c.plain {
			c.used = &v.model.nodes[c.Example].used
		}
	}
}

// ClassOf returns the class of a node.
func (v *View) ClassOf(node int) int32 {
	if class, ok := v.special[node]; ok {
		return v.renumbered[class]
	}
	return v.renumbered[v.plain.classOf[node]]
}

// NodesOf returns the nodes of a class, in order.
func (v *View) NodesOf(class int32) iter.Seq[int] {
	c, special := &v.Classes[class], v.special
	nodes, skips := c.nodes, c.plain && c.Size < len(c.nodes)
	return func(yield func(int) bool) {
		for _, node := range nodes {
			if skips {
				if _, skip := special[int(node)]; skip {
					continue
				}
			}
			if !yield(int(node)) {
				return
			}
		}
	}
}
