package scheduler

import (
	"cmp"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/source"
)

// A constraint is one topology spread constraint of a pod.
type constraint struct {
	selection
	key                 string
	topology            *topology
	maxSkew, minDomains int32
	hard                bool
	// builtIn marks the two that the scheduler gives a pod which has none.
	builtIn                      bool
	honorsAffinity, honorsTaints bool
	// self is 1 if the selector picks the constraint's own pod.
	self  int32
	field source.Path
}

func (m *Model) spreadConstraints(p *Pod, siblings *metav1.LabelSelector) []*constraint {
	if len(p.spec.TopologySpreadConstraints) == 0 {
		return m.builtInConstraints(p, siblings)
	}
	var all []*constraint
	for i, written := range p.spec.TopologySpreadConstraints {
		c := m.newConstraint(p, written.TopologyKey, written.MaxSkew, parseSelector(written.LabelSelector, p.Labels, written.MatchLabelKeys, nil))
		c.minDomains = ptr.Deref(written.MinDomains, 1)
		c.hard = written.WhenUnsatisfiable == corev1.DoNotSchedule
		c.honorsAffinity = ptr.Deref(written.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor
		c.honorsTaints = ptr.Deref(written.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
		c.field = source.Path{"topologySpreadConstraints"}.Index(i)
		all = append(all, c)
	}
	return all
}

func (m *Model) newConstraint(p *Pod, key string, maxSkew int32, selector labels.Selector) *constraint {
	c := &constraint{key: key, topology: m.topology(key), maxSkew: maxSkew, honorsAffinity: true}
	c.selection = selection{selector: selector, namespaces: []string{p.Owner.Namespace}}
	c.self = oneIf(c.selects)(p)
	if selector.Empty() {
		// The scheduler counts no pod for an empty selector, though it matches all.
		c.selector = labels.Nothing()
	}
	return c
}

// builtInConstraints spread the pods that share p's controller and Services.
func (m *Model) builtInConstraints(p *Pod, siblings *metav1.LabelSelector) []*constraint {
	merged := *cmp.Or(siblings, &metav1.LabelSelector{})
	selector := parseSelector(&merged, p.Labels, m.serviceSelectors.keysFor(p), nil)
	if selector.Empty() {
		return nil
	}
	host, zone := m.newConstraint(p, corev1.LabelHostname, 3, selector), m.newConstraint(p, corev1.LabelTopologyZone, 5, selector)
	host.builtIn, zone.builtIn = true, true
	return []*constraint{host, zone}
}

// serviceIndex files each Service's selector under each of its labels.
type serviceIndex map[label][]map[string]string

func indexServices(services []*corev1.Service) serviceIndex {
	index := serviceIndex{}
	for _, s := range services {
		// One label is enough: a pod that lacks it is not selected.
		var rarest label
		for key, value := range s.Spec.Selector {
			if l := (label{s.Namespace, key, value}); rarest.key == "" || len(index[l]) < len(index[rarest]) {
				rarest = l
			}
		}
		if rarest.key != "" {
			index[rarest] = append(index[rarest], s.Spec.Selector)
		}
	}
	return index
}

// keysFor returns the labels by which Services select p.
func (index serviceIndex) keysFor(p *Pod) []string {
	var keys []string
	for key, value := range p.Labels {
		for _, selector := range index[label{p.Owner.Namespace, key, value}] {
			if labels.SelectorFromValidatedSet(selector).Matches(labels.Set(p.Labels)) {
				for key := range selector {
					keys = append(keys, key)
				}
			}
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func (b *ruleBuilder) addSpread() {
	for _, c := range b.pod.spread {
		if !c.hard && !b.scores {
			continue
		}
		t := &tally{filter: FilterSpread, field: c.field, subject: c.key, topology: c.topology, constraint: c, weigh: oneIf(c.selects)}
		b.count(t, b.model.residentIndex.selectedBy(&c.selection))
		if c.hard {
			b.hardSpread = append(b.hardSpread, t)
		} else {
			b.softSpread = append(b.softSpread, t)
		}
	}
}

// counted returns the nodes whose pods and domains c takes into account. They must
// have the keys of all of p's constraints that are as hard as c.
func (p *Pod) counted(c *constraint, all nodeSet) nodeSet {
	for _, other := range p.spread {
		if other.hard == c.hard && !c.builtIn {
			all = all.intersect(other.topology.labelled)
		}
	}
	if c.honorsAffinity {
		all = all.intersect(p.reach.selected)
	}
	if c.honorsTaints {
		all = all.intersect(p.reach.tolerated)
	}
	return all
}

// counts reports whether a constraint takes the nodes of a cell into account.
func (c *cycle) counts(t *counter, cell int) bool {
	return t.counted.has(c.node(cell)) && (!t.constraint.honorsTaints || c.pod.reach.tolerates[c.cells[cell].Condition])
}

// countSpread returns the count of each cell's domain, the smallest count that the
// constraint compares them with, and how many domains there are.
func (c *cycle) countSpread(t *counter) (counts []int32, least, domains int32) {
	counts = c.count(t, func(cell int) bool { return c.counts(t, cell) })
	least = math.MaxInt32
	seen := c.domainSet(t)
	for i, cell := range c.cells {
		if !c.counts(t, i) {
			continue
		}
		least = min(least, counts[i])
		if d := c.domain(t, i); t.topology.perNode {
			domains += cell.Nodes
		} else if !seen[d] {
			seen[d] = true
			domains++
		}
	}
	return counts, least, domains
}

func (c *cycle) filterSpread() {
	for _, t := range c.plan.hardSpread {
		counts, least, domains := c.countSpread(t)
		if domains < t.constraint.minDomains {
			least = 0
		}
		for i := range c.cells {
			if c.refusals[i].Filter == FilterSpread || c.refusals[i].Filter == FilterSpreadLabel {
				continue
			}
			if c.domain(t, i) < 0 {
				c.refuse(i, FilterSpreadLabel, t.tally)
			} else if counts[i]+t.constraint.self-least > t.constraint.maxSkew {
				c.refuse(i, FilterSpread, t.tally)
			}
		}
	}
}

func (c *cycle) scoreSpread() {
	soft := c.plan.softSpread
	if len(soft) == 0 {
		return
	}
	// A node that lacks the key of a written constraint scores 0, below all others.
	scored := c.view.scratch.scored[:0]
	for _, i := range c.feasible {
		if soft[0].constraint.builtIn || !slices.ContainsFunc(soft, func(t *counter) bool { return c.domain(t, i) < 0 }) {
			scored = append(scored, i)
		}
	}
	c.view.scratch.scored = scored
	sums := resize(&c.view.scratch.sums, len(c.cells))
	for _, t := range soft {
		c.addSpreadScore(t, scored, sums)
	}
	least, most := int64(math.MaxInt64), int64(0)
	for _, i := range scored {
		sums[i] = math.Round(sums[i])
		least, most = min(least, int64(sums[i])), max(most, int64(sums[i]))
	}
	for _, i := range scored {
		c.scores[i].Spread = maxScore
		if most > 0 {
			c.scores[i].Spread = maxScore * (most + least - int64(sums[i])) / most
		}
	}
}

func (c *cycle) addSpreadScore(t *counter, scored []int, sums []float64) {
	byHost := t.topology.key == corev1.LabelHostname
	var counts []int32
	if byHost {
		counts = c.countOnNodes(t)
	} else {
		counts = c.count(t, func(cell int) bool { return c.counts(t, cell) })
	}
	var domains int32
	seen, unlabelled := c.domainSet(t), int32(0)
	for _, i := range scored {
		switch d := c.domain(t, i); {
		case byHost || d >= 0 && t.topology.perNode:
			domains += c.cells[i].Nodes
		case d < 0:
			unlabelled = 1
		case !seen[d]:
			seen[d] = true
			domains++
		}
	}
	weight := math.Log(float64(domains + unlabelled + 2))
	for _, i := range scored {
		if c.domain(t, i) >= 0 {
			// The conversion keeps the product from being fused with the sum.
			sums[i] += float64(float64(counts[i])*weight) + float64(t.constraint.maxSkew-1)
		}
	}
}
