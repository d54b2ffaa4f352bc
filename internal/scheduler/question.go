package scheduler

import (
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
)

// plenty is more pods than any workload has.
const plenty = cluster.Unlimited

// A Question describes every layout in which Pod might have to be scheduled, by how
// many other pods can be bound at the time. No pod is terminating in any of them:
// those only delay the answer.
type Question struct {
	Pod *Pod
	// Family are the pods of its own workload, of which at most FamilySize are bound.
	Family     []Group
	FamilySize int
	// Others are the pods of linked workloads. Their room must be in Crowd too.
	Others []Group
	Crowd  *Crowd
	Outage Outage
	// Replaces is true if Pod takes over the volumes of one that has gone.
	Replaces bool
	// Restores is true if, moreover, the whole family was in place and the missing
	// pods were all in one zone.
	Restores bool
	// Swaps is true if the family was placed under Pod's own rules, and since then has only
	// ever lacked one pod, which Pod replaces.
	Swaps bool
	// Settled reports whether some pod like other is sure to be bound.
	Settled func(other *Pod) bool
}

// An Outage is a cordoned node or an unreachable zone. The zero value is neither.
type Outage struct {
	Condition Condition
	// Target numbers the node or the zone.
	Target int
}

// AnyNode is the Target of an Outage that cordons one node, whichever it is.
const AnyNode = -1

// Hits reports whether a node is known to be in the outage.
func (m *Model) Hits(o Outage, node int) bool {
	return o.Condition == Cordoned && o.Target == node || o.Condition == Unreachable && o.Target == m.ZoneOf(node)
}

// A reckoning is the work on one Question.
type reckoning struct {
	*Question
	*rules
	model *Model
	// open is the nodes that neither an outage nor a resident keeps Pod from.
	open nodeSet
	// near are the required affinity terms whose partners may be anywhere.
	near []*tally
}

func (m *Model) reckon(q *Question) *reckoning {
	peers := make([]*Pod, 0, 1+len(q.Family)+len(q.Others))
	peers = append(peers, q.Pod)
	for _, g := range slices.Concat(q.Family, q.Others) {
		peers = append(peers, g.Pod)
	}
	b := ruleBuilder{model: m, pod: q.Pod, peers: peers, leftOut: ownedByAny(peers)}
	r := &reckoning{Question: q, rules: b.build(), model: m, open: slices.Clone(q.Pod.reach.open)}
	if q.Pod.volumes.nodes != nil {
		r.open.keep(*q.Pod.volumes.nodes)
	}
	if q.Pod.lacking != "" {
		clear(r.open)
	}
	r.removeOutage(r.open)
	for _, t := range r.hardSpread {
		r.open.keep(t.topology.labelled)
	}
	for _, t := range r.refusing {
		r.open.drop(r.domainsOfResidents(t))
	}
	for _, t := range r.affinity {
		r.open.keep(t.topology.labelled)
		if slices.ContainsFunc(peers, q.Pod.wantsNear) {
			r.near = append(r.near, t)
		} else {
			r.open.keep(r.domainsOfResidents(t))
		}
	}
	return r
}

func (r *reckoning) removeOutage(nodes nodeSet) {
	switch {
	case r.Outage.Condition == Cordoned && r.Outage.Target != AnyNode:
		nodes.remove(r.Outage.Target)
	case r.Outage.Condition == Unreachable:
		nodes.drop(r.model.zoneNodes[r.Outage.Target])
	}
}

// lost reports whether a resident goes with its zone.
func (r *reckoning) lost(h hit) bool {
	return r.Outage.Condition == Unreachable && r.model.Hits(r.Outage, int(h.node))
}

func (r *reckoning) domainsOfResidents(t *tally) nodeSet {
	nodes := r.model.noNodes()
	for _, h := range t.residents {
		if d := t.topology.domain[h.node]; d >= 0 && !nodes.has(int(h.node)) && !r.lost(h) {
			for _, n := range t.topology.members[d] {
				nodes.add(int(n))
			}
		}
	}
	return nodes
}

// A spreadDomain is one domain that a hard constraint counts, or would once the
// cluster had grown into it.
type spreadDomain struct {
	members   []int32
	residents int
	// nodes is how many of its counted nodes exist.
	nodes int
}

// domainsOf returns the domains of a hard constraint, and how many of them exist.
func (r *reckoning) domainsOf(t *tally) (domains []spreadDomain, existing int) {
	counted := slices.Clone(r.Pod.counted(t.constraint, r.model.whole.labelled))
	if t.constraint.honorsTaints {
		r.removeOutage(counted)
	}
	all := make([]spreadDomain, len(t.topology.members))
	for _, h := range t.residents {
		if counted.has(int(h.node)) && !r.lost(h) {
			all[t.topology.domain[h.node]].residents++
		}
	}
	domains = all[:0]
	for d, members := range t.topology.members {
		domain, grows := spreadDomain{members: members, residents: all[d].residents}, false
		for _, n := range members {
			switch {
			case !counted.has(int(n)):
			case r.model.isStandIn(int(n)):
				grows = true
			default:
				domain.nodes++
			}
			// Whether there are none, one or more is all that matters.
			if domain.nodes > 1 {
				break
			}
		}
		if domain.nodes > 0 || grows {
			domains = append(domains, domain)
		}
		existing += min(domain.nodes, 1)
	}
	return domains, existing
}

// weighed returns how many pods of groups add to t.
func weighed(t *tally, groups []Group) (n int) {
	for _, g := range groups {
		if t.weigh(g.Pod) > 0 {
			n += g.Count
		}
	}
	return n
}

func total(groups []Group) (n int) {
	for _, g := range groups {
		n += g.Count
	}
	return n
}
