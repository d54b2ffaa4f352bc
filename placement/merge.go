package placement

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// Layers are the settings that apply to one workload.
type Layers struct {
	// Overrides give replace, merge, renameTopologyKeys and disableDefaults. The last wins.
	Overrides []*Layer
	// Defaults give defaults. The first to fill a gap wins.
	Defaults []*Layer
}

// A merger holds the rules of one workload while layers are applied to them.
type merger struct {
	target *Target
	ruleSet
	// replacedBy holds, for each part, the last replace that names it.
	replacedBy [partCount]Origin
	renames    map[string]rule[string]
	// companions are the required spreads that have yet to bring the soft node rule.
	companions []Origin
	// dropped is the contradiction in a required node term that a merge has dropped.
	dropped    []requirement
	result     *Result
	layerCount int
}

// Merge applies layers to the placement of target's pods. An error is a
// [*ConflictError], a [*TooManyTermsError] or a [*RenameError].
func Merge(target *Target, layers Layers) (*Result, error) {
	before := FieldsOf(&target.Template.Spec)
	m := merger{target: target, ruleSet: takeApart(&before, Origin{}), result: &Result{}, layerCount: len(layers.Overrides) + len(layers.Defaults)}
	var aside []rule[corev1.Toleration]
	if target.Admitted {
		aside = m.setAsideInjected()
	}
	if err := m.collectRenames(layers.Overrides); err != nil {
		return nil, err
	}
	m.rename(&m.ruleSet)
	if err := m.override(layers.Overrides); err != nil {
		return nil, err
	}
	m.fillGaps(layers)
	m.restoreInjected(aside)

	sortLabels(m.nodeSelector)
	r := m.result
	r.rules = m.ruleSet
	r.Fields, r.changed = m.assemble(&before)
	return r, nil
}

func (m *merger) override(layers []*Layer) error {
	for _, l := range layers {
		if l.Replace == nil {
			continue
		}
		for p, ok := range named(l.Replace) {
			if ok {
				m.replacedBy[p] = Origin{Layer: l, Block: ReplaceBlock, Slot: part(p).slot()}
			}
		}
	}
	// Rules for a part that a later layer replaces are never merged: they could
	// raise a conflict that the result does not have.
	var doomed [partCount]bool
	for p, by := range m.replacedBy {
		doomed[p] = by.Layer != nil
	}
	for _, l := range layers {
		if l.Replace != nil {
			m.replace(l, &doomed)
		}
		if l.Merge != nil {
			if err := m.merge(l, &doomed); err != nil {
				return err
			}
		}
	}
	m.bringCompanions()
	if err := nodeConflict(m.nodeSelector, m.requiredNodes, m.dropped); err != nil {
		return err
	}
	return nil
}

func (m *merger) replace(l *Layer, doomed *[partCount]bool) {
	block := m.prepare(l.Replace, Origin{Layer: l, Block: ReplaceBlock})
	for p := range partCount {
		if by := m.replacedBy[p]; by.Layer == l {
			m.dropPart(&m.ruleSet, p, Replaced, by)
			m.move(p, &block)
			doomed[p] = false
		} else if doomed[p] {
			m.dropPart(&block, p, Replaced, by)
		}
	}
}

func (m *merger) merge(l *Layer, doomed *[partCount]bool) error {
	from := Origin{Layer: l, Block: MergeBlock}
	block := m.prepare(&l.Merge.Fields, from)
	if err := m.mergeSet(&block, doomed); err != nil {
		return err
	}
	if len(l.Merge.Architectures) > 0 {
		block = architectureRules(l.Merge.Architectures, from)
		if err := m.mergeSet(&block, doomed); err != nil {
			return err
		}
	}
	for i := range l.Merge.Spread {
		block = m.spreadRules(&l.Merge.Spread[i], from.at(Spread, i))
		if len(block.constraints) > 0 && !doomed[constraintsPart] {
			if doomed[podAntiAffinityPart] {
				m.skip(from.at(Spread, i), companionRule{}, Replaced, m.replacedBy[podAntiAffinityPart])
			} else {
				m.companions = append(m.companions, from.at(Spread, i))
			}
		}
		if err := m.mergeSet(&block, doomed); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) mergeSet(block *ruleSet, doomed *[partCount]bool) (err error) {
	for p := range partCount {
		if doomed[p] {
			m.dropPart(block, p, Replaced, m.replacedBy[p])
		}
	}
	m.mergeNodeSelector(block.nodeSelector)
	m.tolerations = addUnlessPresent(m, m.tolerations, block.tolerations, sameToleration, nil)
	m.preferredNodes = addUnlessPresent(m, m.preferredNodes, block.preferredNodes,
		func(a, b corev1.PreferredSchedulingTerm) bool { return sameNodeTerm(a.Preference, b.Preference) },
		func(t *corev1.PreferredSchedulingTerm) *int32 { return &t.Weight })
	m.mergePodTerms(&m.podAffinity, &block.podAffinity)
	m.mergePodTerms(&m.podAntiAffinity, &block.podAntiAffinity)
	m.mergeConstraints(block.constraints)
	return m.mergeRequiredNodes(block.requiredNodes)
}

func sortLabels(labels []rule[label]) {
	slices.SortFunc(labels, func(a, b rule[label]) int { return strings.Compare(a.value.key, b.value.key) })
}

func (m *merger) selectorIndex(key string) int {
	return slices.IndexFunc(m.nodeSelector, func(l rule[label]) bool { return l.value.key == key })
}

func (m *merger) mergeNodeSelector(labels []rule[label]) {
	for _, l := range labels {
		switch i := m.selectorIndex(l.value.key); {
		case i < 0:
			m.nodeSelector = append(m.nodeSelector, l)
		case m.nodeSelector[i].value == l.value:
			m.skip(l.from, l.value, Present, m.nodeSelector[i].from)
		default:
			m.skip(m.nodeSelector[i].from, m.nodeSelector[i].value, Overridden, l.from)
			m.nodeSelector[i] = l
		}
	}
}

// addUnlessPresent adds to have those of add that have no twin there. Where
// rules have a weight, a twin takes the new one.
func addUnlessPresent[T any](m *merger, have, add []rule[T], twins func(a, b T) bool, weight func(*T) *int32) []rule[T] {
	for i := range add {
		r := &add[i]
		j := slices.IndexFunc(have, func(h rule[T]) bool { return twins(h.value, r.value) })
		switch {
		case j < 0:
			have = append(slices.Grow(have, len(add)-i), *r)
		case weight == nil || *weight(&have[j].value) == *weight(&r.value):
			m.skip(r.from, r.value, Present, have[j].from)
		default:
			m.skip(have[j].from, have[j].value, Overridden, r.from)
			*weight(&have[j].value), have[j].from = *weight(&r.value), r.from
		}
	}
	return have
}

func (m *merger) twinTerms(a, b corev1.WeightedPodAffinityTerm) bool {
	return m.target.pod().samePodTerm(a.PodAffinityTerm, b.PodAffinityTerm)
}

func (m *merger) mergePodTerms(have, add *podTerms) {
	have.required = addUnlessPresent(m, have.required, add.required, m.twinTerms, nil)
	have.preferred = addUnlessPresent(m, have.preferred, add.preferred, m.twinTerms,
		func(t *corev1.WeightedPodAffinityTerm) *int32 { return &t.Weight })
}

func (m *merger) mergeRequiredNodes(want []nodeTerm) error {
	if len(want) == 0 {
		return nil
	}
	terms, dropped, err := andTerms(m.requiredNodes, want)
	if err != nil {
		return err
	}
	if dropped != nil {
		m.dropped = dropped
	}
	for _, t := range m.requiredNodes {
		if !slices.ContainsFunc(terms, func(kept nodeTerm) bool { return kept.from == t.from }) {
			m.skip(t.from, t, Narrowed, want[0].from)
		}
	}
	if slices.EqualFunc(terms, m.requiredNodes, nodeTerm.same) {
		for _, t := range want {
			m.skip(t.from, t, Present, terms[0].from)
		}
	}
	m.requiredNodes = terms
	return nil
}

// mergeConstraints puts the constraints on each key where the first existing
// one on that key stood.
func (m *merger) mergeConstraints(add []rule[corev1.TopologySpreadConstraint]) {
	for i, c := range add {
		key := c.value.TopologyKey
		if constraintIndex(add, key) < i {
			continue
		}
		group := constraintsOn(add, key)
		at := constraintIndex(m.constraints, key)
		if at < 0 {
			m.constraints = append(m.constraints, group...)
			continue
		}
		old := constraintsOn(m.constraints, key)
		if slices.EqualFunc(old, group, func(a, b rule[corev1.TopologySpreadConstraint]) bool {
			return m.target.pod().sameConstraint(a.value, b.value)
		}) {
			for j, g := range group {
				m.skip(g.from, g.value, Present, old[j].from)
			}
			continue
		}
		for _, o := range old {
			reason := Overridden
			if hard(o) && !slices.ContainsFunc(group, hard) {
				reason = Softened
			}
			m.skip(o.from, o.value, reason, c.from)
		}
		m.constraints = slices.DeleteFunc(m.constraints, func(o rule[corev1.TopologySpreadConstraint]) bool { return o.value.TopologyKey == key })
		m.constraints = slices.Insert(m.constraints, at, group...)
	}
}

func hard(c rule[corev1.TopologySpreadConstraint]) bool {
	return c.value.WhenUnsatisfiable == corev1.DoNotSchedule
}

func constraintIndex(all []rule[corev1.TopologySpreadConstraint], key string) int {
	return slices.IndexFunc(all, func(c rule[corev1.TopologySpreadConstraint]) bool { return c.value.TopologyKey == key })
}

func constraintsOn(all []rule[corev1.TopologySpreadConstraint], key string) []rule[corev1.TopologySpreadConstraint] {
	return slices.DeleteFunc(slices.Clone(all), func(c rule[corev1.TopologySpreadConstraint]) bool { return c.value.TopologyKey != key })
}

// defaultWeight is for preferred terms that Go callers leave at 0, which is not a valid weight.
const defaultWeight = 100

// prepare takes a block apart and fits its rules to the target.
func (m *merger) prepare(f *v1alpha1.Fields, from Origin) ruleSet {
	s := takeApart(f, from)
	for i := range s.preferredNodes {
		t := &s.preferredNodes[i].value
		t.Weight = cmp.Or(t.Weight, defaultWeight)
	}
	for _, terms := range [...][]rule[corev1.WeightedPodAffinityTerm]{s.podAffinity.preferred, s.podAntiAffinity.preferred} {
		for i := range terms {
			terms[i].value.Weight = cmp.Or(terms[i].value.Weight, defaultWeight)
		}
	}
	m.fitSelectors(&s, from.Layer)
	m.rename(&s)
	return s
}
