package scheduler

import "slices"

// NeverFit reports whether counting shows that q.Pod and FamilySize pods of its family
// cannot all be bound, in any order. False proves nothing. The family must have no
// residents.
func (m *Model) NeverFit(q *Question) bool {
	r := m.reckon(q)
	capacity := r.capacities()
	ceiling := sumOver(capacity, m.whole.members[0])
	for _, t := range r.refusing {
		if r.countsWholeFamily(t) && !t.topology.perNode {
			ceiling = min(ceiling, onePerDomain(t.topology, capacity))
		}
	}
	for _, t := range r.hardSpread {
		if !r.countsWholeFamily(t) || weighed(t, r.Others) > 0 {
			continue
		}
		if r.Outage.Condition == Healthy {
			ceiling = min(ceiling, r.spreadCeiling(t, capacity))
		} else if r.strands(t) {
			return true
		}
	}
	return ceiling <= q.FamilySize
}

func (r *reckoning) countsWholeFamily(t *tally) bool {
	return t.weigh(r.Pod) > 0 && weighed(t, r.Family) == total(r.Family)
}

// capacities returns the most pods of the family that each node can hold.
func (r *reckoning) capacities() []int {
	m, request := r.model, r.Pod.usage.requested
	capacity := make([]int, len(m.nodes))
	exclusive := slices.DeleteFunc(slices.Clone(r.refusing), func(t *tally) bool { return !r.countsWholeFamily(t) })
	for i := range m.nodes {
		if n := &m.nodes[i]; r.open.has(i) {
			// A linked workload that moves leaves its room behind only on nodes that are shut.
			capacity[i] = min(slots(request, n.allocatable, n.used.requested, nil), r.FamilySize+1)
			if slices.ContainsFunc(exclusive, func(t *tally) bool { return t.topology.domain[i] >= 0 }) {
				capacity[i] = min(capacity[i], 1)
			}
			capacity[i] *= min(n.copies, r.FamilySize+1)
		}
	}
	return capacity
}

func sumOver(capacity []int, nodes []int32) (sum int) {
	for _, n := range nodes {
		sum += capacity[n]
	}
	return sum
}

func onePerDomain(t *topology, capacity []int) (ceiling int) {
	for _, members := range t.members {
		ceiling += min(1, sumOver(capacity, members))
	}
	for n, d := range t.domain {
		if d < 0 {
			ceiling += capacity[n]
		}
	}
	return ceiling
}

// spreadCeiling lets each domain hold maxSkew more than the one that can hold least.
func (r *reckoning) spreadCeiling(t *tally, capacity []int) (ceiling int) {
	domains, existing := r.domainsOf(t)
	least := plenty
	for _, d := range domains {
		if d.nodes > 0 {
			least = min(least, d.residents+sumOver(capacity, d.members))
		}
	}
	if existing < len(domains) && t.topology.perNode {
		return plenty
	}
	if len(domains) < int(t.constraint.minDomains) {
		least = 0
	}
	for _, d := range domains {
		ceiling += max(0, min(sumOver(capacity, d.members), least+int(t.constraint.maxSkew)-d.residents))
	}
	return ceiling
}

// strands reports whether the loss of a zone always leaves a pod Pending under t. The
// lost domains held their share, and now count as empty, so no other domain may go
// beyond maxSkew.
func (r *reckoning) strands(t *tally) bool {
	healthy := *r
	healthy.Question = new(*r.Question)
	healthy.Outage = Outage{}
	domains, existing := healthy.domainsOf(t)
	lost := 0
	for _, d := range domains {
		if !slices.ContainsFunc(d.members, func(n int32) bool { return !r.model.Hits(r.Outage, int(n)) }) {
			lost++
		}
	}
	countsAsEmpty := !t.constraint.honorsTaints || existing-lost < int(t.constraint.minDomains)
	if lost == 0 || !countsAsEmpty || existing < len(domains) || len(t.residents) > 0 || r.Pod.Tolerates(Unreachable) {
		return false
	}
	replicas, skew := r.FamilySize+1, int(t.constraint.maxSkew)
	fewest := max(0, (replicas-(existing-1)*skew+existing-1)/existing)
	return lost*fewest > (existing-lost)*max(0, skew-fewest)
}
