package scheduler

import "slices"

// A History says how a layout came about, and so how far spread constraints bound it.
type History uint8

// The histories.
const (
	// Unsettled layouts may have been skewed by deletions, or by other workloads' pods.
	Unsettled History = iota
	// Installed layouts were made by adding pods to an empty, healthy cluster.
	Installed
	// Disrupted layouts were installed, and then lost one node or zone.
	Disrupted
)

// Bounds returns the most of a number of pods like p that its required rules let
// share a node and a zone.
func (m *Model) Bounds(p *Pod, replicas int, h History) (node, zone int) {
	node, zone = replicas, replicas
	if p.avoidsItself() {
		node = min(node, 1)
	}
	if slices.ContainsFunc(p.terms, func(t *term) bool {
		return t.kind == requiredAntiAffinity && t.topology == m.zones && t.selects(p)
	}) {
		zone = min(zone, 1)
	}
	for _, c := range p.spread {
		holds := h == Installed || h == Disrupted && c.topology == m.zones
		if !holds || !c.hard || c.self == 0 || c.selectsNothing() || len(m.residentIndex.selectedBy(&c.selection)) > 0 {
			continue
		}
		domains := m.countedDomains(p, c)
		if h == Disrupted {
			domains--
		}
		domains = max(domains, 1)
		most := min(replicas, (replicas+(domains-1)*int(c.maxSkew))/domains)
		if node = min(node, most); c.topology == m.zones {
			zone = min(zone, most)
		}
	}
	if m.zones.covers(p.reach.open) {
		node = min(node, zone)
	} else if len(m.zones.values) == 0 {
		zone = 0
	}
	return node, zone
}

func (m *Model) countedDomains(p *Pod, c *constraint) (n int) {
	counted := p.counted(c, m.whole.labelled)
	for _, members := range c.topology.members {
		if slices.ContainsFunc(members, func(n int32) bool { return counted.has(int(n)) && !m.isStandIn(int(n)) }) {
			n++
		}
	}
	return n
}

// FewestNodes returns how many nodes the required rules of p need, at the least, for
// it to be bound along with a number of pods like beside.
func (p *Pod) FewestNodes(beside *Pod, number int) int {
	apart := len(p.ports) > 0 || slices.ContainsFunc(p.terms, func(t *term) bool {
		return t.kind == requiredAntiAffinity && t.selects(beside)
	})
	if apart {
		return number + 1
	}
	nodes := 1
	for _, c := range p.spread {
		if c.hard && c.selects(beside) {
			nodes = max(nodes, min(int(c.minDomains), number/int(max(c.maxSkew, 1))+1))
		}
	}
	return nodes
}

// MayEndSkewed reports whether one of p's hard constraints also counts pods like old,
// and has too few domains for each of a number of pods to get its own.
func (m *Model) MayEndSkewed(p, old *Pod, pods int) bool {
	return slices.ContainsFunc(p.spread, func(c *constraint) bool {
		return c.hard && c.self == 1 && c.selects(old) && m.countedDomains(p, c) < pods
	})
}

// Mentions reports whether one of p's own rules looks at a pod label.
func (p *Pod) Mentions(key string) bool {
	return slices.ContainsFunc(watchersOf(p), func(w watcher) bool { return w.mentions(key) })
}

// CanPreempt reports whether some running pod has a lower priority than p.
func (m *Model) CanPreempt(p *Pod) bool {
	return p.preempts && m.lowestPriority < p.Priority
}

// Outranks reports whether p may preempt other.
func (p *Pod) Outranks(other *Pod) bool { return p.preempts && p.Priority > other.Priority }

// LooksBeyondNode reports whether a required rule of p looks at the pods of other nodes.
func (p *Pod) LooksBeyondNode() bool {
	return len(p.exclusive)+len(p.volumes.unbound) > 0 || slices.ContainsFunc(p.terms, func(t *term) bool {
		return t.kind == requiredAffinity || t.kind == requiredAntiAffinity && !t.topology.perNode
	})
}

// LargestZone returns the most nodes that p's node rules allow in any one zone.
func (m *Model) LargestZone(p *Pod) (most int) {
	for _, members := range m.zones.members {
		nodes := 0
		for _, n := range members {
			if p.Wants(int(n)) && !m.isStandIn(int(n)) {
				nodes++
			}
		}
		most = max(most, nodes)
	}
	return most
}

// Intake returns how many of the replacements for a number of running pods, which go with
// their zone, can be placed at all and in any one zone. p is what they will be like.
func (m *Model) Intake(p *Pod, lost, zone int) (all, inOneZone int) {
	all, inOneZone = lost, lost
	isOthers := func(other *Pod) bool { return other.Owner != p.Owner }
	for _, c := range p.spread {
		if !c.hard || c.topology != m.zones || c.self == 0 || c.selectsNothing() || len(m.nodes) > m.Nodes() ||
			p.Tolerates(Unreachable) || slices.ContainsFunc(m.residentIndex.selectedBy(&c.selection), isOthers) {
			continue
		}
		counted, counts := p.counted(c, m.whole.labelled), make([]int, len(m.zoneNodes))
		for _, r := range m.residents[p.Owner] {
			if counted.has(r.Node) && c.selects(r.Pod) {
				counts[m.ZoneOf(r.Node)]++
			}
		}
		living, pods, least := 0, lost, plenty
		for z, nodes := range m.zoneNodes {
			if z != zone && nodes.overlaps(counted) {
				living, pods, least = living+1, pods+counts[z], min(least, counts[z])
			}
		}
		level := int(c.maxSkew)
		if countsAsEmpty := !c.honorsTaints && m.zoneNodes[zone].overlaps(counted); !countsAsEmpty && living >= int(c.minDomains) {
			level = (pods + (living-1)*level) / living
		}
		inOneZone = min(inOneZone, max(0, level-least))
		all = min(all, living*inOneZone)
	}
	return all, inOneZone
}
