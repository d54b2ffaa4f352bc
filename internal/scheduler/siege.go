package scheduler

import (
	"math"
	"slices"
)

// A siege works out how many pods of the family it takes to shut the pod out of nodes.
type siege struct {
	*reckoning
	// node is about rules on single nodes, and domain about those on the one other
	// topology, inner, that counting can take on.
	node, domain level
	inner        *topology
	crowd        *Crowd
	crowdWeight  float64
	// enough is a cost beyond which the caller needs no figure.
	enough int
	// single takes a group that grows as one added node.
	single bool
}

type level struct {
	// cost is how many pods of the family shut one node or domain by a rule.
	cost int
	// shut is how many are shut at no cost, by other workloads or an outage.
	shut int
}

// siege takes every hard constraint but the followed one to shut a domain that holds
// maxSkew pods. It will be asked about one domain of outer at a time. It fails if the rules
// use more topologies than it can handle.
func (r *reckoning) siege(followed *tally, outer *topology, enough int) (*siege, bool) {
	s := &siege{reckoning: r, node: level{cost: plenty}, domain: level{cost: plenty}, crowd: r.Crowd, enough: enough, single: outer.perNode}
	if r.Outage == (Outage{Cordoned, AnyNode}) {
		s.node.shut++
	}
	shuts := make([]*level, len(r.Others))
	for _, t := range slices.Concat(r.refusing, r.hardSpread) {
		if t != followed && !s.addRule(t, shuts) {
			return nil, false
		}
	}
	for i, l := range shuts {
		if l != nil {
			l.shut += r.Others[i].Count
		}
	}
	request := r.Pod.usage.requested
	for _, g := range r.Family {
		if !slices.Equal(g.Pod.usage.requested, request) {
			more := r.model.NewCrowd()
			more.Join(s.crowd)
			r.model.Add(more, g, 1)
			s.crowd = more
		}
	}
	within := &s.crowd.total
	if outer == r.model.zones || s.inner == r.model.zones {
		within = &s.crowd.inOneZone
	}
	s.crowdWeight = r.model.weightAgainst(within, request)
	return s, true
}

// addRule notes in shuts, for each of the other workloads' groups, the widest level at
// which its pods refuse this one.
func (s *siege) addRule(t *tally, shuts []*level) bool {
	cost, residents := 1, 0
	if t.constraint != nil {
		cost, residents = int(t.constraint.maxSkew), len(t.residents)
	}
	family := weighed(t, s.Family)
	if family+weighed(t, s.Others)+residents == 0 {
		return true
	}
	l := &s.node
	if !t.topology.perNode {
		if s.inner != nil && s.inner != t.topology {
			return false
		}
		l, s.inner = &s.domain, t.topology
	}
	if family > 0 {
		l.cost = min(l.cost, cost)
	}
	l.shut += residents
	for i, g := range s.Others {
		if t.weigh(g.Pod) > 0 && shuts[i] != &s.domain {
			shuts[i] = l
		}
	}
	return true
}

// cost returns a number of the family's pods that must be on nodes, which are in
// order, for none of them to fit.
func (s *siege) cost(nodes []int32) int {
	if s.inner == nil {
		return s.costOfNodes(nodes)
	}
	sum, most := 0, 0
	for _, n := range nodes {
		d := s.inner.domain[n]
		if d < 0 || s.inner.members[d][0] != n {
			continue
		}
		// A domain that reaches beyond nodes could be shut from outside.
		members := s.inner.members[d]
		if len(nodes) < len(s.inner.domain) && !isSubset(members, nodes) {
			continue
		}
		cost := min(s.domain.cost, s.costOfNodes(members))
		sum, most = sum+cost, max(most, cost)
	}
	return max(0, sum-s.domain.shut*most)
}

func isSubset(part, whole []int32) bool {
	return !slices.ContainsFunc(part, func(n int32) bool { _, found := slices.BinarySearch(whole, n); return !found })
}

// costOfNodes takes the better of two bounds. One counts whole pods, as if all of the
// crowd were on every node at once. The other shares the crowd out, and so has to
// measure room in fractions of an average node.
func (s *siege) costOfNodes(nodes []int32) int {
	m, request, spares := s.model, s.Pod.usage.requested, s.Pod.room.spare()
	var pods, mostPods int
	var room, mostRoom float64
	share, shut := m.largestShare(request), float64(s.node.shut)
	// No node with less than this to spare has room for the whole crowd.
	roomy := s.smallestShare()
	bound := func() int {
		best := max(0, pods-s.node.shut*mostPods)
		if left := room - shut*mostRoom - s.crowdWeight; s.crowdWeight > 0 && left > 0 {
			best = max(best, int(math.Ceil(left/max(mostRoom/float64(s.node.cost), share)-1e-6)))
		}
		return min(best, s.enough)
	}
	for _, i := range nodes {
		spare, copies := spares[i], 1
		if spare < 0 || !s.open.has(int(i)) {
			continue
		}
		if m.isStandIn(int(i)) && !s.single {
			if copies = m.nodes[i].copies; copies == plenty {
				return s.enough
			}
		}
		if room += float64(copies) * spare; spare > mostRoom {
			mostRoom = spare
		}
		if spare >= roomy {
			n := &m.nodes[i]
			fit := min(slots(request, n.allocatable, n.used.requested, s.crowd.onOneNode.requested), s.node.cost, s.enough)
			pods, mostPods = pods+copies*fit, max(mostPods, fit)
		}
		if (pods >= s.enough || room > s.crowdWeight) && bound() == s.enough {
			break
		}
	}
	return bound()
}

// smallestShare returns the least that the crowd could take of an average node, among the
// resources that the pod requests, if all of it were there.
func (s *siege) smallestShare() float64 {
	least := math.MaxFloat64
	for r, amount := range s.Pod.usage.requested {
		if amount > 0 {
			least = min(least, float64(s.crowd.onOneNode.requested[r])/s.model.scale[r])
		}
	}
	return least
}
