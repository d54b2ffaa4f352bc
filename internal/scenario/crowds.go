package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// crowds holds the pods whose nodes a scenario does not know in advance: those of fresh
// workloads always, and running ones when their node or zone goes.
type crowds struct {
	fresh scheduler.Census
	// anyRunning is false if no running pod ever moves.
	anyRunning bool
	byZone     []scheduler.Census
	byNode     []*scheduler.Crowd
	anyNode    *scheduler.Crowd
}

// competes reports whether other workloads have to reckon with s.
func (w *world) competes(s *subject) bool { return w.byRef[s.ref] == s && !s.finishes() }

func (w *world) addCrowds() {
	m, c := w.model, &w.crowds
	c.byZone, c.byNode, c.anyNode = make([]scheduler.Census, len(m.Zones())), make([]*scheduler.Crowd, m.Nodes()), m.NewCrowd()
	for _, s := range w.subjects {
		if !w.competes(s) {
			continue
		}
		if s.isFresh() {
			m.Enrol(&c.fresh, s.group(s.current[0], s.replicas))
		}
		if s.isFresh() || !s.moves() {
			continue
		}
		c.anyRunning = true
		for zone := range c.byZone {
			m.Enrol(&c.byZone[zone], w.displaced(s, scheduler.Outage{Condition: scheduler.Unreachable, Target: zone}))
		}
		for _, r := range s.residents {
			if c.byNode[r.Node] == nil {
				c.byNode[r.Node] = m.NewCrowd()
			}
			m.Add(c.byNode[r.Node], s.group(s.current[0], 1), 1)
		}
	}
	for _, crowd := range c.byNode {
		if crowd != nil {
			c.anyNode.Widen(crowd)
		}
	}
}

// displaced returns the replacements for the running pods of s that an outage takes.
func (w *world) displaced(s *subject, o scheduler.Outage) scheduler.Group {
	g := s.group(s.current[0], 0)
	for _, r := range s.residents {
		if s.moves() && w.model.Hits(o, r.Node) {
			g.Count++
		}
	}
	return g
}

// isUnsettled reports whether some pod of s may be anywhere during an outage, or none.
func (w *world) isUnsettled(s *subject, o scheduler.Outage) bool {
	if s.isFresh() {
		return s.replicas > 0
	}
	return o == anyNode && s.moves() || w.displaced(s, o).Count > 0
}

var anyNode = scheduler.Outage{Condition: scheduler.Cordoned, Target: scheduler.AnyNode}

// crowdAround returns the room that workloads other than members may take from them.
func (w *world) crowdAround(members []*subject, o scheduler.Outage) *scheduler.Crowd {
	m, crowd := w.model, w.model.NewCrowd()
	var pods []*scheduler.Pod
	var fresh, displaced []scheduler.Group
	for _, s := range members {
		pods = append(pods, s.current[0])
		if s = w.byRef[s.ref]; !w.competes(s) {
			continue
		}
		if s.isFresh() {
			fresh = append(fresh, s.group(s.current[0], s.replicas))
		} else {
			displaced = append(displaced, w.displaced(s, o))
		}
	}
	m.Gather(crowd, &w.crowds.fresh, pods, fresh)
	switch {
	case o == anyNode:
		crowd.Join(w.crowds.anyNode)
	case o.Condition == scheduler.Unreachable:
		m.Gather(crowd, &w.crowds.byZone[o.Target], pods, displaced)
	case o.Condition == scheduler.Cordoned && w.crowds.byNode[o.Target] != nil:
		crowd.Join(w.crowds.byNode[o.Target])
		for _, g := range displaced {
			for range g.Count {
				m.Add(crowd, scheduler.Group{Pod: g.Pod, Count: 1}, -1)
			}
		}
	}
	return crowd
}

// ties says which links count when workloads are gathered for one search.
type ties int

const (
	hardLinks ties = iota
	allLinks
	// linksAndRoom adds every workload whose pods look for a node at the same time.
	linksAndRoom
)

// neighbours returns the workloads that s is linked to and whose pods are not sure to
// stay where they are.
func (w *world) neighbours(s *subject, o scheduler.Outage, by ties) []*subject {
	var found []*subject
	add := func(other *subject) {
		if other.ref != s.ref && w.competes(other) && w.isUnsettled(other, o) {
			found = append(found, other)
		}
	}
	for _, l := range s.links() {
		if l.hard || by != hardLinks {
			add(l.subject)
		}
	}
	return found
}

// gather returns s and all that are tied to it, directly or not, in the order of the
// input. It fails if those are more than limit.
func (w *world) gather(s *subject, o scheduler.Outage, by ties, limit int) ([]*subject, bool) {
	members, seen := []*subject{s}, map[*subject]bool{s: true, w.byRef[s.ref]: true}
	add := func(others []*subject) {
		for _, other := range others {
			if !seen[other] && len(members) <= limit && w.competes(other) && w.isUnsettled(other, o) {
				seen[other], members = true, append(members, other)
			}
		}
	}
	if by == linksAndRoom {
		add(w.subjects)
	}
	for i := 0; i < len(members) && len(members) <= limit; i++ {
		add(w.neighbours(members[i], o, by))
		for _, b := range members[i].budgets {
			add(b.covered)
		}
	}
	slices.SortFunc(members, func(a, b *subject) int { return a.serial - b.serial })
	return members, len(members) <= limit
}
