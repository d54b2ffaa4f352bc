package scheduler

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/source"
)

const (
	requiredField  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredField = "preferredDuringSchedulingIgnoredDuringExecution"
)

type termKind uint8

const (
	requiredAffinity termKind = iota
	requiredAntiAffinity
	preferredTerm
)

// A term is one rule of pod affinity or anti-affinity.
type term struct {
	selection
	kind     termKind
	key      string
	topology *topology
	// weight is negative for anti-affinity. A required affinity term has weight 1
	// in the score of the pods that it selects.
	weight int32
	field  source.Path
}

func hasPodTerms(a *corev1.Affinity) bool {
	return a != nil && (a.PodAffinity != nil || a.PodAntiAffinity != nil)
}

func (m *Model) affinityTerms(p *Pod) []*term {
	if !hasPodTerms(p.spec.Affinity) {
		return nil
	}
	var terms []*term
	add := func(part string, kind termKind, sign int32, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			terms = append(terms, m.newTerm(p, &required[i], kind, max(sign, 0), source.Path{"affinity", part, requiredField}.Index(i)))
		}
		for i, t := range preferred {
			terms = append(terms, m.newTerm(p, &t.PodAffinityTerm, preferredTerm, sign*t.Weight, source.Path{"affinity", part, preferredField}.Index(i)))
		}
	}
	if a := p.spec.Affinity.PodAffinity; a != nil {
		add("podAffinity", requiredAffinity, 1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := p.spec.Affinity.PodAntiAffinity; a != nil {
		add("podAntiAffinity", requiredAntiAffinity, -1, a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

func (m *Model) newTerm(p *Pod, written *corev1.PodAffinityTerm, kind termKind, weight int32, field source.Path) *term {
	t := &term{kind: kind, key: written.TopologyKey, topology: m.topology(written.TopologyKey), weight: weight, field: field}
	t.selector = parseSelector(written.LabelSelector, p.Labels, written.MatchLabelKeys, written.MismatchLabelKeys)
	t.namespaces = written.Namespaces
	if written.NamespaceSelector != nil {
		t.namespaceSelector = parseSelector(written.NamespaceSelector, nil, nil, nil)
	} else if len(t.namespaces) == 0 {
		t.namespaces = []string{p.Owner.Namespace}
	}
	return t
}

// wantsNear reports whether other meets p's required affinity. One pod has to match
// all of the terms.
func (p *Pod) wantsNear(other *Pod) bool {
	return !slices.ContainsFunc(p.terms, func(t *term) bool { return t.kind == requiredAffinity && !t.selects(other) })
}

func (b *ruleBuilder) addPodAffinity() {
	for _, t := range b.pod.terms {
		own := &tally{topology: t.topology, field: t.field, subject: t.key}
		list := &b.attraction
		switch {
		case t.kind == requiredAffinity:
			own.filter, own.weigh, list = FilterAffinity, oneIf(b.pod.wantsNear), &b.affinity
		case t.kind == requiredAntiAffinity:
			own.filter, own.weigh, list = FilterAntiAffinity, oneIf(t.selects), &b.refusing
		case b.scores:
			own.weigh = func(other *Pod) int32 { return t.weight * oneIf(t.selects)(other) }
		default:
			continue
		}
		*list = append(*list, b.count(own, b.model.residentIndex.selectedBy(&t.selection)))
	}
	b.addTermsOfOthers()
}

// addTermsOfOthers adds the other direction: terms of placed pods that select b.pod.
// There is one tally for each topology that repels it, and one for each that scores.
func (b *ruleBuilder) addTermsOfOthers() {
	type use struct {
		topology *topology
		repels   bool
	}
	var uses []use
	residents := map[use][]*Pod{}
	note := func(t *term, resident *Pod) {
		u := use{t.topology, t.kind == requiredAntiAffinity}
		if !u.repels && !b.scores {
			return
		}
		if !slices.Contains(uses, u) {
			uses = append(uses, u)
		}
		if resident != nil {
			residents[u] = append(residents[u], resident)
		}
	}
	for _, peer := range b.peers {
		for _, t := range peer.terms {
			if t.selects(b.pod) {
				note(t, nil)
			}
		}
	}
	for _, w := range b.model.residentIndex.watching(b.pod) {
		if !b.leftOut(w.pod) {
			note(w.term, w.pod)
		}
	}
	slices.SortFunc(uses, func(a, b use) int { return cmp.Compare(a.topology.key, b.topology.key) })
	for _, u := range uses {
		t := &tally{filter: FilterRepelled, topology: u.topology, subject: u.topology.key, weigh: b.pod.seenBy(u.topology, u.repels)}
		slices.SortFunc(residents[u], func(a, b *Pod) int { return cmp.Compare(a.serial, b.serial) })
		b.count(t, slices.Compact(residents[u]))
		if u.repels {
			b.refusing = append(b.refusing, t)
		} else {
			b.attraction = append(b.attraction, t)
		}
	}
}

// seenBy weighs another pod by its terms on a topology that select p.
func (p *Pod) seenBy(over *topology, repels bool) func(*Pod) int32 {
	return func(other *Pod) (weight int32) {
		for _, t := range other.terms {
			if t.topology != over || (t.kind == requiredAntiAffinity) != repels || !t.selects(p) {
				continue
			}
			if repels {
				return 1
			}
			weight += t.weight
		}
		return weight
	}
}

// filterAffinity refuses the cells with no wanted pod in their domain. The first of a
// group of pods that want each other may go anywhere.
func (c *cycle) filterAffinity() {
	if len(c.plan.affinity) == 0 {
		return
	}
	first := c.pod.wantsNear(c.pod)
	for _, t := range c.plan.affinity {
		counts := c.count(t, nil)
		for i := range c.cells {
			first = first && counts[i] <= 0
		}
	}
	for _, t := range c.plan.affinity {
		for i, n := range c.count(t, nil) {
			if c.domain(t, i) < 0 || n == 0 && !first {
				c.refuse(i, FilterAffinity, t.tally)
			}
		}
	}
}

func (c *cycle) scoreAffinity() {
	if len(c.plan.attraction) == 0 {
		return
	}
	raw := c.rawScores()
	for _, t := range c.plan.attraction {
		for i, n := range c.count(t, nil) {
			raw[i] += int64(n)
		}
	}
	least, most := c.span(raw)
	for _, i := range c.feasible {
		if most > least {
			c.scores[i].PodAffinity = int64(maxScore * (float64(raw[i]-least) / float64(most-least)))
		}
	}
}

func (t *term) equal(other *term) bool {
	return t == other || t.kind == other.kind && t.topology == other.topology && slices.Equal(t.namespaces, other.namespaces) &&
		fmt.Sprint(t.selector, t.namespaceSelector) == fmt.Sprint(other.selector, other.namespaceSelector)
}
