package scheduler

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/kubestow/kubestow/internal/source"
)

// Reason says why the nodes of a cell refuse a pod, in words that follow a count of
// nodes: "3 " + "fail pod anti-affinity".
func (v *View) Reason(slot int, cell Cell, r Refusal) string {
	p := v.pods[slot]
	switch r.Filter {
	case FilterNodeName:
		return "are not the node it names"
	case FilterCordon:
		return "are cordoned"
	case FilterTaint:
		if cell.Condition == Unreachable {
			return "are unreachable"
		}
		return "have the taint " + p.untoleratedTaint(v.nodeOf(cell))
	case FilterNodeAffinity:
		return "fail its node rules"
	case FilterHostPort:
		return "have host port " + r.rule.subject + " taken"
	case FilterResources:
		return "have too little " + strings.Replace(v.subject(p, r), "pods", "room for pods", 1)
	case FilterVolume:
		return "cannot serve its claim"
	case FilterSpreadLabel:
		return "lack the label " + r.rule.subject
	case FilterSpread:
		return "would exceed maxSkew"
	case FilterAffinity:
		return "fail pod affinity"
	case FilterAntiAffinity:
		return "fail pod anti-affinity"
	default:
		return "fail another pod's anti-affinity"
	}
}

func (v *View) nodeOf(cell Cell) *node { return &v.model.nodes[v.Classes[cell.Class].Example] }

func (p *Pod) untoleratedTaint(n *node) string {
	taint, _ := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), n.Spec.Taints, slices.Concat(p.spec.Tolerations, defaultTolerations),
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, false)
	return taint.Key
}

func (v *View) subject(p *Pod, r Refusal) string {
	switch {
	case r.rule != nil:
		return r.rule.subject
	case r.claim != nil:
		return r.claim.name
	case r.Filter != FilterResources:
		return ""
	case r.resource < 0:
		return string(p.lacking)
	}
	return string(v.model.resources[r.resource])
}

// An Obstacle is the detail of a Refusal.
type Obstacle struct {
	// Field leads from the pod's spec to the setting at fault. It is nil for a claim
	// that comes from a StatefulSet's template.
	Field source.Path
	// Subject is the topology key, port, resource or claim.
	Subject string
	// Blocker is a pod that is in the way, where there is one.
	Blocker *Pod
	// Requested is how much of a resource the pod asks for in all.
	Requested quantity

	// Unbindable says why a claim gets no volume, and Bound that it has one elsewhere.
	Unbindable string
	Bound      bool

	// Of a spread constraint: its settings, how many domains it counts, their lowest
	// count, and a cell of a domain that has it.
	MaxSkew, MinDomains, Domains, Least int
	Emptiest                            int
}

// Obstacle returns the detail of r, the refusal of one of cells.
func (v *View) Obstacle(slot int, cells []Cell, cell int, r Refusal) Obstacle {
	p := v.pods[slot]
	o := Obstacle{Subject: v.subject(p, r), Bound: r.bound}
	c := &cycle{view: v, pod: p, plan: v.plans[slot], cells: cells}
	switch {
	case r.claim != nil:
		o.Field, o.Unbindable = r.claim.field, r.claim.unbindable
	case r.rule != nil:
		c.describeRule(&o, r.rule, cell)
	case r.Filter == FilterNodeName:
		o.Field = source.Path{"nodeName"}
	case r.Filter == FilterNodeAffinity:
		o.Field = p.nodeRuleField(v.nodeOf(cells[cell]))
	case r.Filter == FilterResources:
		name := corev1.ResourceName(o.Subject)
		o.Field, o.Requested = p.requestField(name), resourcehelper.PodRequests(&corev1.Pod{Spec: *p.spec}, resourcehelper.PodResourcesOptions{})[name]
		if i := slices.IndexFunc(cells[cell].Load.Entries, Entry.IsPod); i >= 0 {
			o.Blocker = v.pods[cells[cell].Load.Entries[i].Slot]
		}
	default:
		o.Field = source.Path{"tolerations"}
	}
	return o
}

func (c *cycle) describeRule(o *Obstacle, rule *tally, cell int) {
	var t *counter
	for t = range c.plan.counters {
		if t.tally == rule {
			break
		}
	}
	o.Field = t.field
	if t.field == nil {
		o.Field = source.Path{}
	}
	if t.constraint == nil {
		o.Blocker = c.blocker(t, cell)
		return
	}
	counts, least, domains := c.countSpread(t)
	o.MaxSkew, o.MinDomains, o.Domains, o.Least = int(t.constraint.maxSkew), int(t.constraint.minDomains), int(domains), int(least)
	for i := range c.cells {
		if c.counts(t, i) && counts[i] == least {
			o.Emptiest = i
		}
	}
}

// blocker returns a pod that t counts in a cell's domain.
func (c *cycle) blocker(t *counter, cell int) *Pod {
	for i, other := range c.cells {
		for _, e := range other.Load.Entries {
			if e.IsPod() && t.weights[e.Slot] > 0 && c.sameDomain(t.topology, i, cell) {
				return c.view.pods[e.Slot]
			}
		}
	}
	for _, h := range t.residents {
		if t.topology.domain[h.node] == c.domain(t, cell) {
			return h.pod
		}
	}
	return nil
}

// requestField returns the resources of the container that requests most of one.
func (p *Pod) requestField(name corev1.ResourceName) source.Path {
	if p.spec.Resources != nil {
		if _, ok := p.spec.Resources.Requests[name]; ok {
			return source.Path{"resources"}
		}
	}
	field, most := source.Path{}, quantity{}
	for list, containers := range map[string][]corev1.Container{"containers": p.spec.Containers, "initContainers": p.spec.InitContainers} {
		for i := range containers {
			request, at := containers[i].Resources.Requests[name], source.Path{list}.Index(i).Key("resources")
			if cmp.Or(request.Cmp(most), slices.Compare(field, at)) > 0 {
				field, most = at, request
			}
		}
	}
	return field
}

// DomainName returns a node's value of a topology key that some pod uses, if it has one.
func (m *Model) DomainName(node int, key string) string {
	if t := m.topology(key); t.domain[node] >= 0 {
		return t.values[t.domain[node]]
	}
	return ""
}
