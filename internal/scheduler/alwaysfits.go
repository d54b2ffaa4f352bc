package scheduler

import (
	"math"
	"slices"
)

// AlwaysFits reports whether counting shows that q.Pod has a node in every layout that
// q describes, from the filters alone. False proves nothing.
//
// It takes the side of an adversary who places the other pods, and finds that shutting
// out every node would take more pods than there are.
func (m *Model) AlwaysFits(q *Question) bool {
	p := q.Pod
	if p.reach.unscorable || q.Outage.Condition != Healthy && p.Tolerates(q.Outage.Condition) {
		return false
	}
	r := m.reckon(q)
	r.refusing, r.hardSpread = slices.DeleteFunc(r.refusing, r.isRestored), slices.DeleteFunc(r.hardSpread, r.isRestored)
	within, ok := r.confinement()
	if !ok {
		return false
	}
	if within != nil {
		return r.fitsInEachDomain(within)
	}
	fitsUnder := func(perNode bool) bool {
		return slices.ContainsFunc(r.hardSpread, func(t *tally) bool { return t.topology.perNode == perNode && r.fitsUnder(t) })
	}
	return fitsUnder(false) || r.fitsSomewhere() || fitsUnder(true)
}

// isRestored reports whether a volume takes the pod back to a zone where a rule held with
// it. Refilling one zone up to its old count never exceeds the old skew.
func (r *reckoning) isRestored(t *tally) bool {
	if !r.Restores || t.topology != r.model.zones || len(r.model.zoneNodes) == 0 || len(t.residents) > 0 || weighed(t, r.Others) > 0 {
		return false
	}
	volumes := &r.Pod.volumes
	if !slices.ContainsFunc(volumes.unbound, func(c *claim) bool { return c.holds == t.topology }) &&
		(volumes.nodes == nil || !slices.ContainsFunc(r.model.zoneNodes, volumes.nodes.within)) {
		return false
	}
	counts := make([]int, len(t.topology.values))
	for _, resident := range r.model.residents[r.Pod.Owner] {
		if d := t.topology.domain[resident.Node]; d >= 0 {
			counts[d]++
		}
	}
	if t.constraint == nil {
		return slices.Max(counts) <= 1
	}
	domains, existing := r.domainsOf(t)
	least := plenty
	for _, d := range domains {
		least = min(least, counts[t.topology.domain[d.members[0]]])
	}
	return existing == len(domains) && existing >= int(t.constraint.minDomains) && slices.Max(counts)-least <= int(t.constraint.maxSkew)
}

// confinement returns the topology to one unknown domain of which volumes or partners
// tie the pod, if there is one. It fails where counting cannot follow them.
func (r *reckoning) confinement() (within *topology, ok bool) {
	var ties []*topology
	for _, c := range r.Pod.volumes.unbound {
		if c.pool != nil {
			return nil, false
		}
		if r.Replaces || c.field != nil {
			ties = append(ties, c.holds)
		}
	}
	for _, t := range r.near {
		hasPartner := r.Pod.wantsNear(r.Pod) ||
			slices.ContainsFunc(r.Others, func(g Group) bool { return r.Pod.wantsNear(g.Pod) && r.Settled(g.Pod) })
		if !hasPartner || !t.topology.covers(r.model.whole.labelled) {
			return nil, false
		}
		ties = append(ties, t.topology)
	}
	if ties = slices.Compact(ties); len(ties) == 1 {
		return ties[0], true
	}
	return nil, len(ties) == 0
}

func (r *reckoning) fitsSomewhere() bool {
	s, ok := r.siege(nil, r.model.whole, r.FamilySize+1)
	return ok && s.cost(r.model.whole.members[0]) > r.FamilySize
}

func (r *reckoning) fitsInEachDomain(within *topology) bool {
	s, ok := r.siege(nil, within, r.FamilySize+1)
	if !ok || !within.covers(r.Pod.reach.open) {
		return false
	}
	possible := 0
	for _, members := range within.members {
		// A volume is made only where the pod was once placed; a partner goes where it likes.
		if len(r.near) > 0 || slices.ContainsFunc(members, func(n int32) bool { return r.Pod.Wants(int(n)) }) {
			possible++
			if s.cost(members) <= r.FamilySize {
				return false
			}
		}
	}
	return possible > 0
}

// fitsUnder follows one hard constraint exactly. It always lets the pod into a domain
// with the lowest count, so that domain must be shut by other means, and each of the
// rest must be shut too or hold maxSkew more.
func (r *reckoning) fitsUnder(t *tally) bool {
	family := weighed(t, r.Family)
	counted := min(family, r.FamilySize) + weighed(t, r.Others)
	uncounted := min(total(r.Family)-family, r.FamilySize)
	s, ok := r.siege(t, t.topology, counted+uncounted+1)
	if !ok {
		return false
	}
	domains, existing := r.domainsOf(t)
	// Cordoning an unknown node may take its pods, or its whole domain, out of the count.
	unsure := t.constraint.honorsTaints && r.Outage == Outage{Cordoned, AnyNode}
	if unsure && slices.ContainsFunc(domains, func(d spreadDomain) bool { return d.nodes == 1 }) {
		existing--
	}
	costs, least := make([]int, len(domains)), plenty
	for i, d := range domains {
		costs[i] = max(0, s.cost(d.members)-uncounted)
		least = min(least, d.residents+costs[i])
	}
	if existing < int(t.constraint.minDomains) || unsure && len(t.residents) > 0 {
		least = 0
	}
	needed := 0
	for i, d := range domains {
		if d.nodes > 0 {
			needed += max(0, min(costs[i], least+int(t.constraint.maxSkew)-d.residents))
		}
	}
	return needed > counted
}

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

// AlwaysFitsEach is AlwaysFits for the pods of a DaemonSet, each of which has only its
// own node. It asks about the nodes that are picked, which hold FamilySize pods of the
// family each. Where the pod takes the place of a resident, leaving says which.
func (m *Model) AlwaysFitsEach(q *Question, picked func(node int) bool, leaving func(node int) *Pod) bool {
	r := m.reckon(q)
	if q.Pod.LooksBeyondNode() || slices.ContainsFunc(r.refusing, func(t *tally) bool {
		return weighed(t, q.Others) > 0 || q.FamilySize > 0 && weighed(t, q.Family) > 0
	}) {
		return false
	}
	more := usage{requested: make(amounts, len(m.resources))}
	for i := range m.Nodes() {
		if !q.Pod.Wants(i) || !picked(i) {
			continue
		}
		copy(more.requested, q.Crowd.onOneNode.requested)
		if old := leaving(i); old != nil {
			more.add(&old.usage, q.FamilySize-1)
		} else {
			more.add(&q.Pod.usage, q.FamilySize)
		}
		if n := &m.nodes[i]; !r.open.has(i) || shortOf(q.Pod.usage.requested, n.allocatable, n.used.requested, more.requested) >= 0 {
			return false
		}
	}
	return true
}
