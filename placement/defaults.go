package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

func (m *merger) fillGaps(layers Layers) {
	disabled := m.target.Template.Annotations[v1alpha1.DisableDefaultsAnnotation] == "true"
	var disabledBy Origin
	for _, l := range layers.Overrides {
		if l.DisableDefaults {
			disabled, disabledBy = true, Origin{Layer: l, Block: DisableBlock}
		}
	}
	for _, l := range layers.Defaults {
		if l.Defaults == nil {
			continue
		}
		from := Origin{Layer: l, Block: DefaultsBlock}
		if disabled {
			m.skip(from, nil, Disabled, disabledBy)
			continue
		}
		m.defaultFields(&l.Defaults.Fields, from)
		m.defaultArchitectures(l.Defaults.Architectures, from)
		for i := range l.Defaults.Spread {
			m.defaultSpread(&l.Defaults.Spread[i], from.at(Spread, i))
		}
		m.bringCompanions()
	}
}

func (m *merger) defaultFields(f *v1alpha1.Fields, from Origin) {
	block := m.prepare(f, from)
	for p := range partCount {
		if by := m.replacedBy[p]; by.Layer != nil {
			m.dropPart(&block, p, NoGap, by)
		}
	}
	m.nodeSelector = append(m.nodeSelector, gaps(m, block.nodeSelector, func(l *label) (Origin, bool) {
		return m.namesNodeLabel(func(key string) bool { return key == l.key })
	})...)
	m.tolerations = append(m.tolerations, gaps(m, block.tolerations, m.tolerates)...)
	m.constraints = append(m.constraints, gaps(m, block.constraints, func(c *corev1.TopologySpreadConstraint) (Origin, bool) {
		return m.constrains(c.TopologyKey)
	})...)
	if f.Affinity == nil {
		return
	}
	for _, p := range [...]part{nodeAffinityPart, podAffinityPart, podAntiAffinityPart} {
		if by, ok := m.firstOf(p); ok {
			m.dropPart(&block, p, NoGap, by)
		} else if c := nodeConflict(m.nodeSelector, block.requiredNodes, nil); p == nodeAffinityPart && c != nil {
			// A default yields where a merge would fail.
			m.dropPart(&block, p, Contradicted, c.Sides[0].From)
		} else {
			m.move(p, &block)
		}
	}
}

// gaps returns the defaults for which taken finds no existing rule.
func gaps[T any](m *merger, defaults []rule[T], taken func(*T) (Origin, bool)) []rule[T] {
	open := defaults[:0]
	for i := range defaults {
		d := &defaults[i]
		if by, ok := taken(&d.value); ok {
			m.skip(d.from, d.value, NoGap, by)
		} else {
			open = append(open, *d)
		}
	}
	return open
}

// namesNodeLabel finds a node selector entry or required node term on a label.
func (m *merger) namesNodeLabel(is func(key string) bool) (Origin, bool) {
	for _, l := range m.nodeSelector {
		if is(l.value.key) {
			return l.from, true
		}
	}
	for _, t := range m.requiredNodes {
		for _, r := range t.requirements {
			if !r.onField && is(r.Key) {
				return r.from, true
			}
		}
	}
	return Origin{}, false
}

// tolerates finds a toleration with the key of want, or one for all keys that covers its effect.
func (m *merger) tolerates(want *corev1.Toleration) (Origin, bool) {
	for _, t := range m.tolerations {
		if v := &t.value; v.Key == want.Key || v.Key == "" && (v.Effect == "" || v.Effect == want.Effect) {
			return t.from, true
		}
	}
	return Origin{}, false
}

func (m *merger) constrains(key string) (Origin, bool) {
	if i := constraintIndex(m.constraints, key); i >= 0 {
		return m.constraints[i].from, true
	}
	return Origin{}, false
}

// prefersNodeLabel finds a preferred node term on a label.
func (m *merger) prefersNodeLabel(is func(key string) bool) (Origin, bool) {
	on := func(r corev1.NodeSelectorRequirement) bool { return is(r.Key) }
	for _, t := range m.preferredNodes {
		if p := &t.value.Preference; slices.ContainsFunc(p.MatchExpressions, on) || slices.ContainsFunc(p.MatchFields, on) {
			return t.from, true
		}
	}
	return Origin{}, false
}

func (m *merger) defaultArchitectures(architectures []string, from Origin) {
	if len(architectures) == 0 {
		return
	}
	block := architectureRules(architectures, from)
	required := block.requiredNodes[0]
	by, taken := m.namesNodeLabel(isArchitecture)
	if replaced := m.replacedBy[nodeAffinityPart]; replaced.Layer != nil {
		by, taken = replaced, true
	}
	if taken {
		m.skip(required.from, required, NoGap, by)
		return
	}
	// No term names the architecture, so adding it to each cannot contradict.
	for i, t := range m.requiredNodes {
		if len(t.requirements) > 0 {
			m.requiredNodes[i] = t.and(required)
		}
	}
	if len(m.requiredNodes) == 0 {
		m.requiredNodes = block.requiredNodes
	}
	m.preferredNodes = append(m.preferredNodes, gaps(m, block.preferredNodes, func(*corev1.PreferredSchedulingTerm) (Origin, bool) {
		return m.prefersNodeLabel(isArchitecture)
	})...)
}

func (m *merger) defaultSpread(s *v1alpha1.Spread, from Origin) {
	if reason, by, ok := m.spreadObstacle(s); ok && m.target.hasReplicas() {
		m.skip(from, *s, reason, by)
		return
	}
	rules := m.spreadRules(s, from)
	m.mergePodTerms(&m.podAntiAffinity, &rules.podAntiAffinity)
	if len(rules.constraints) > 0 {
		m.constraints = append(m.constraints, rules.constraints...)
		m.companions = append(m.companions, from)
	}
}

// spreadObstacle finds the reason, if any, why a default spread has no gap to fill.
func (m *merger) spreadObstacle(s *v1alpha1.Spread) (Reason, Origin, bool) {
	key, p := m.renamed(s.TopologyKey()), podAntiAffinityPart
	if s.Required {
		p = constraintsPart
	}
	if by := m.replacedBy[p]; by.Layer != nil {
		return NoGap, by, true
	}
	if by, ok := m.keepsApart(key); ok {
		return AlreadyApart, by, true
	}
	if s.Required {
		by, ok := m.constrains(key)
		return NoGap, by, ok
	}
	by, ok := m.prefersNodeLabel(func(key string) bool { return !isArchitecture(key) })
	return WouldOutweigh, by, ok
}
