package scheduler

import "slices"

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
	if q.Swaps && r.fitsWhereItWas() {
		return true
	}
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

// fitsWhereItWas reports whether the node that a pod has left is sure to take its successor.
// Under maxSkew 1 a swap keeps an even layout even; under more, or as nodes are added, it may not.
func (r *reckoning) fitsWhereItWas() bool {
	tellsRevisionsApart := func(t *tally) bool { return weighed(t, r.Family) > 0 && !r.countsWholeFamily(t) }
	mayTilt := func(t *tally) bool {
		return t.constraint.maxSkew > 1 || !r.countsWholeFamily(t) || len(t.residents) > 0 || len(r.model.nodes) > r.model.Nodes()
	}
	return len(r.Others) == 0 && r.Crowd.IsEmpty() && len(r.affinity) == 0 &&
		!slices.ContainsFunc(r.refusing, tellsRevisionsApart) && !slices.ContainsFunc(r.hardSpread, mayTilt)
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
	uncounted := min(r.uncountedInOneDomain(t), r.FamilySize)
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

// uncountedInOneDomain bounds the pods of the family that are in a domain and do not add to t.
func (r *reckoning) uncountedInOneDomain(t *tally) (n int) {
	for _, g := range r.Family {
		switch {
		case t.weigh(g.Pod) > 0:
		case t.topology == r.model.zones && g.InOneZone > 0:
			n += min(g.Count, g.InOneZone)
		default:
			n += g.Count
		}
	}
	return n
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
