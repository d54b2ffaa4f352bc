package scenario

import (
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// crowds holds the pods whose nodes a scenario does not know in advance: those of fresh
// workloads always, and running ones when their node or zone goes.
type crowds struct {
	installed, disrupted scheduler.Census
	// anyRunning is false if no running pod ever moves.
	anyRunning bool
	byZone     []scheduler.Census
	byNode     []*scheduler.Crowd
	anyNode    *scheduler.Crowd
	// unsettled lists the fresh workloads under the zero Outage, and the running ones under
	// each outage that takes a pod of theirs.
	unsettled map[scheduler.Outage][]*subject
}

func (w *world) addCrowds() {
	m, c := w.model, &w.crowds
	c.byZone, c.byNode, c.anyNode = make([]scheduler.Census, len(m.Zones())), make([]*scheduler.Crowd, m.Nodes()), m.NewCrowd()
	c.unsettled = map[scheduler.Outage][]*subject{}
	note := func(s *subject, o scheduler.Outage) {
		if list := c.unsettled[o]; len(list) == 0 || list[len(list)-1] != s {
			c.unsettled[o] = append(list, s)
		}
	}
	for _, s := range w.subjects {
		if !s.competes {
			continue
		}
		if s.isFresh() {
			s.installed, s.disrupted = w.freshGroup(s, scheduler.Installed), w.freshGroup(s, scheduler.Disrupted)
			m.Enrol(&c.installed, s.installed)
			m.Enrol(&c.disrupted, s.disrupted)
			note(s, scheduler.Outage{})
		}
		if s.isFresh() || !s.moves() {
			continue
		}
		c.anyRunning = true
		for zone := range c.byZone {
			s.replacements = append(s.replacements, w.replacementsAfterLoss(s, zone))
			m.Enrol(&c.byZone[zone], s.replacements[zone])
		}
		for _, r := range s.residents {
			if c.byNode[r.Node] == nil {
				c.byNode[r.Node] = m.NewCrowd()
			}
			m.Add(c.byNode[r.Node], s.group(s.current[0], 1), 1)
			note(s, scheduler.Outage{Condition: scheduler.Cordoned, Target: r.Node})
			note(s, scheduler.Outage{Condition: scheduler.Unreachable, Target: m.ZoneOf(r.Node)})
		}
	}
	for _, crowd := range c.byNode {
		if crowd != nil {
			c.anyNode.Widen(crowd)
		}
	}
}

func (w *world) freshGroup(s *subject, h scheduler.History) scheduler.Group {
	g := s.group(s.current[0], s.replicas)
	// Pods take no room in an assumed cluster.
	if s.Kind != workload.DaemonSet && w.cluster.Source != cluster.Assumed {
		g.OnOneNode, g.InOneZone = w.bounds(s, s.replicas, h)
	}
	return g
}

// replacementsAfterLoss returns the pods of a running workload that can find another node
// when a zone is lost.
func (w *world) replacementsAfterLoss(s *subject, zone int) scheduler.Group {
	o := scheduler.Outage{Condition: scheduler.Unreachable, Target: zone}
	g := s.group(s.current[0], 0)
	for _, r := range s.residents {
		if w.model.Hits(o, r.Node) && (s.Kind != workload.StatefulSet || !w.model.IsHeldIn(s.current[s.ordinalOf(r)], zone)) {
			g.Count++
		}
	}
	// Linked pods could raise the lowest count of a spread constraint.
	if g.Count > 0 && !s.hasHardLinks() {
		g.Count, g.InOneZone = w.model.Intake(g.Pod, g.Count, zone)
	}
	return g
}

// displaced counts the running pods of s that an outage takes.
func (w *world) displaced(s *subject, o scheduler.Outage) (n int) {
	for _, r := range s.residents {
		if s.moves() && w.model.Hits(o, r.Node) {
			n++
		}
	}
	return n
}

// isUnsettled reports whether some pod of s may be anywhere during an outage, or none.
func (w *world) isUnsettled(s *subject, o scheduler.Outage) bool {
	if s.isFresh() {
		return s.replicas > 0
	}
	return o == anyNode && s.moves() || w.displaced(s, o) > 0
}

var anyNode = scheduler.Outage{Condition: scheduler.Cordoned, Target: scheduler.AnyNode}

// crowdAround returns the room that workloads other than members may take from them.
func (w *world) crowdAround(members []*subject, o scheduler.Outage) *scheduler.Crowd {
	m, crowd := w.model, w.model.NewCrowd()
	var pods []*scheduler.Pod
	var fresh, displaced []scheduler.Group
	for _, s := range members {
		pods = append(pods, s.current[0])
		if s = w.byRef[s.ref]; !s.competes {
			continue
		}
		switch {
		case s.isFresh() && o.Condition == scheduler.Healthy:
			fresh = append(fresh, s.installed)
		case s.isFresh():
			fresh = append(fresh, s.disrupted)
		case o.Condition == scheduler.Unreachable && s.moves():
			displaced = append(displaced, s.replacements[o.Target])
		case o.Condition == scheduler.Cordoned:
			displaced = append(displaced, s.group(s.current[0], w.displaced(s, o)))
		}
	}
	if o.Condition == scheduler.Healthy {
		m.Gather(crowd, &w.crowds.installed, pods, fresh)
	} else {
		m.Gather(crowd, &w.crowds.disrupted, pods, fresh)
	}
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
