package scheduler

import (
	"cmp"
	"math"
	"slices"
)

// A Crowd is the room that pods may take when nothing is known of where they go.
type Crowd struct {
	// total is all of it. The pods' own rules may keep them from all being in one zone,
	// or on one node.
	total, inOneZone, onOneNode mass
}

type mass struct {
	usage
	// weight adds up each pod's largest share of an average node's cpu, memory or pods,
	// in millionths.
	weight int64
}

const million = 1e6

// NewCrowd returns a crowd of no pods.
func (m *Model) NewCrowd() *Crowd {
	c, n := &Crowd{}, len(m.resources)
	all := make(amounts, 3*n)
	for i, part := range c.parts() {
		part.requested = all[i*n : (i+1)*n]
	}
	return c
}

func (c *Crowd) parts() [3]*mass { return [...]*mass{&c.total, &c.inOneZone, &c.onOneNode} }

// A Group is a number of like pods that may be anywhere.
type Group struct {
	Pod   *Pod
	Count int
	// InOneZone and OnOneNode, unless they are 0, are the most that can be there.
	InOneZone, OnOneNode int
}

// Add adds g to c if sign is 1, and takes it out again if sign is -1.
func (m *Model) Add(c *Crowd, g Group, sign int) {
	inOneZone, onOneNode := cmp.Or(g.InOneZone, g.Count), min(cmp.Or(g.OnOneNode, g.Count), g.Count)
	if g.Pod.avoidsItself() {
		onOneNode = min(onOneNode, 1)
	}
	weight := int64(math.Ceil(million * m.largestShare(g.Pod.usage.requested[:podCount+1])))
	for i, n := range [...]int{g.Count, inOneZone, onOneNode} {
		part := c.parts()[i]
		part.add(&g.Pod.usage, sign*n)
		part.weight += int64(sign*n) * weight
	}
}

// Join adds other to c.
func (c *Crowd) Join(other *Crowd) {
	for i, part := range c.parts() {
		part.add(&other.parts()[i].usage, 1)
		part.weight += other.parts()[i].weight
	}
}

// Widen makes c at least as large as other in every way.
func (c *Crowd) Widen(other *Crowd) {
	for i, part := range c.parts() {
		part.widen(other.parts()[i])
	}
}

// IsEmpty reports whether c takes no room.
func (c *Crowd) IsEmpty() bool { return c.total.requested[podCount] == 0 }

func (u *mass) widen(other *mass) {
	u.weight = max(u.weight, other.weight)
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
func (m *Model) weightAgainst(c *mass, request amounts) float64 {
	var common, rare float64
	for r, amount := range request {
		switch {
		case amount == 0 || m.scale[r] == 0:
		case r <= podCount:
			common += float64(c.requested[r]) / m.scale[r]
		default:
			rare += float64(c.requested[r]) / m.scale[r]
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

// Reach returns a number that pods with the same node rules and tolerations share.
func (p *Pod) Reach() int { return p.reach.serial }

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
