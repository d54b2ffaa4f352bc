package scheduler

import "slices"

// A nodeSet has a bit for each node of a Model.
type nodeSet []uint64

func (m *Model) noNodes() nodeSet { return make(nodeSet, (len(m.nodes)+63)/64) }

func (m *Model) nodesWhere(holds func(n *node) bool) nodeSet {
	set := m.noNodes()
	for i := range m.nodes {
		if holds(&m.nodes[i]) {
			set.add(i)
		}
	}
	return set
}

func (s nodeSet) has(node int) bool { return s[node>>6]&(1<<(node&63)) != 0 }
func (s nodeSet) add(node int)      { s[node>>6] |= 1 << (node & 63) }
func (s nodeSet) remove(node int)   { s[node>>6] &^= 1 << (node & 63) }

// intersect returns a new set of the nodes that are in both.
func (s nodeSet) intersect(other nodeSet) nodeSet {
	both := slices.Clone(s)
	both.keep(other)
	return both
}

func (s nodeSet) keep(other nodeSet) {
	for i := range s {
		s[i] &= other[i]
	}
}

func (s nodeSet) drop(other nodeSet) {
	for i := range s {
		s[i] &^= other[i]
	}
}

func (s nodeSet) overlaps(other nodeSet) bool {
	for i := range s {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

func (s nodeSet) within(other nodeSet) bool {
	for i := range s {
		if s[i]&^other[i] != 0 {
			return false
		}
	}
	return true
}
