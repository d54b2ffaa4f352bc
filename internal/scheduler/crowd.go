package scheduler

import (
	"math"
	"slices"
)

// A Crowd is the room that pods may take when nothing is known of where they go.
type Crowd struct {
	total, onOneNode usage
	// weight adds up each pod's largest share of an average node's cpu, memory or
	// pods, in millionths.
	weight int64
}

const million = 1e6

// NewCrowd returns a crowd of no pods.
func (m *Model) NewCrowd() *Crowd {
	both := make(amounts, 2*len(m.resources))
	return &Crowd{total: usage{requested: both[:len(m.resources)]}, onOneNode: usage{requested: both[len(m.resources):]}}
}

// A Group is a number of like pods that may be anywhere.
type Group struct {
	Pod   *Pod
	Count int
	// OnePerNode is true if the controller never puts two on a node.
	OnePerNode bool
}

// Add adds g to c if sign is 1, and takes it out again if sign is -1.
func (m *Model) Add(c *Crowd, g Group, sign int) {
	together := g.Count
	if g.OnePerNode || g.Pod.avoidsItself() {
		together = min(together, 1)
	}
	c.total.add(&g.Pod.usage, sign*g.Count)
	c.onOneNode.add(&g.Pod.usage, sign*together)
	c.weight += int64(sign*g.Count) * int64(math.Ceil(million*m.largestShare(g.Pod.usage.requested[:podCount+1])))
}

// Join adds other to c.
func (c *Crowd) Join(other *Crowd) {
	c.total.add(&other.total, 1)
	c.onOneNode.add(&other.onOneNode, 1)
	c.weight += other.weight
}

// Widen makes c at least as large as other in every way.
func (c *Crowd) Widen(other *Crowd) {
	c.total.widen(&other.total)
	c.onOneNode.widen(&other.onOneNode)
	c.weight = max(c.weight, other.weight)
}

// IsEmpty reports whether c takes no room.
func (c *Crowd) IsEmpty() bool { return c.total.requested[podCount] == 0 }

func (u *usage) widen(other *usage) {
	for r, amount := range other.requested {
		u.requested[r] = max(u.requested[r], amount)
	}
	u.scored = [2]int64{max(u.scored[cpu], other.scored[cpu]), max(u.scored[memory], other.scored[memory])}
}

func (m *Model) largestShare(request amounts) (share float64) {
	for r, amount := range request {
		if amount > 0 && m.scale[r] > 0 {
			share = max(share, float64(amount)/m.scale[r])
		}
	}
	return share
}

// weightAgainst bounds the sum, over all nodes, of the largest share that c takes there
// of any resource in request.
func (m *Model) weightAgainst(c *Crowd, request amounts) float64 {
	var common, rare float64
	for r, amount := range request {
		switch {
		case amount == 0 || m.scale[r] == 0:
		case r <= podCount:
			common += float64(c.total.requested[r]) / m.scale[r]
		default:
			rare += float64(c.total.requested[r]) / m.scale[r]
		}
	}
	return min(common, float64(c.weight)/million) + rare
}

// avoidsItself reports whether two pods like p never share a node.
func (p *Pod) avoidsItself() bool {
	return len(p.ports) > 0 || p.reach != nil && !p.reach.bound && slices.ContainsFunc(p.terms, func(t *term) bool {
		return t.kind == requiredAntiAffinity && t.topology.covers(p.reach.open) && t.selects(p)
	})
}

// A Census sorts pods by the nodes that they can use, so that those which can never
// meet are not counted against each other. The zero value is empty.
type Census struct {
	reaches []*reach
	crowds  map[*reach]*Crowd
}

// Enrol adds g to c.
func (m *Model) Enrol(c *Census, g Group) {
	if g.Pod.usage.requested[podCount] == 0 {
		return
	}
	r := g.Pod.reach
	if c.crowds[r] == nil {
		if c.crowds == nil {
			c.crowds = map[*reach]*Crowd{}
		}
		c.reaches, c.crowds[r] = append(c.reaches, r), m.NewCrowd()
	}
	m.Add(c.crowds[r], g, 1)
}

// Gather adds to crowd the pods of c that could share a node with one of pods, except
// for the given groups, which were enrolled in c.
func (m *Model) Gather(crowd *Crowd, c *Census, pods []*Pod, except []Group) {
	meets := func(r *reach) bool {
		return slices.ContainsFunc(pods, func(p *Pod) bool { return p.reach.open.overlaps(r.open) })
	}
	for _, r := range c.reaches {
		if meets(r) {
			crowd.Join(c.crowds[r])
		}
	}
	for _, g := range except {
		if c.crowds[g.Pod.reach] != nil && meets(g.Pod.reach) {
			m.Add(crowd, g, -1)
		}
	}
}

// Meets reports whether some node is open to both pods.
func (p *Pod) Meets(other *Pod) bool { return p.reach.open.overlaps(other.reach.open) }

// ReachesLike reports whether both pods have the same node rules and tolerations.
func (p *Pod) ReachesLike(other *Pod) bool { return p.reach == other.reach }

// Pressure returns the largest share that the crowd wants of what is free on p's nodes.
func (m *Model) Pressure(p *Pod, crowd *Crowd, o Outage) (pressure float64) {
	free := make(amounts, len(m.resources))
	for i := range m.Nodes() {
		if p.Wants(i) && !m.Hits(o, i) {
			for r, amount := range m.nodes[i].allocatable {
				free[r] += amount - m.nodes[i].used.requested[r]
			}
		}
	}
	for r, amount := range crowd.total.requested {
		if p.usage.requested[r] > 0 {
			pressure = max(pressure, float64(amount)/float64(max(free[r], 1)))
		}
	}
	return pressure
}

// Contests reports whether the crowd could leave too little room on a node for the
// groups, which would otherwise have had it.
func (m *Model) Contests(crowd *Crowd, groups []Group) bool {
	if crowd.IsEmpty() {
		return false
	}
	own := m.NewCrowd()
	for _, g := range groups {
		m.Add(own, g, 1)
	}
	for i := range m.nodes {
		n := &m.nodes[i]
		if shortOf(own.onOneNode.requested, n.allocatable, n.used.requested, crowd.onOneNode.requested) >= 0 &&
			slices.ContainsFunc(groups, func(g Group) bool { return g.Pod.Wants(i) }) {
			return true
		}
	}
	return false
}
