package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A rule is a value that remembers where it was written. The value may share
// memory with the inputs, so it is replaced, never changed in depth.
type rule[T any] struct {
	value T
	from  Origin
}

type label struct{ key, value string }

// podTerms are the terms of pod affinity or anti-affinity. Required terms have weight 0.
type podTerms struct {
	required, preferred []rule[corev1.WeightedPodAffinityTerm]
}

// A ruleSet is a pod's placement, or one block's, taken apart into rules.
type ruleSet struct {
	nodeSelector    []rule[label]
	tolerations     []rule[corev1.Toleration]
	requiredNodes   []nodeTerm
	preferredNodes  []rule[corev1.PreferredSchedulingTerm]
	podAffinity     podTerms
	podAntiAffinity podTerms
	constraints     []rule[corev1.TopologySpreadConstraint]
}

// A part is what one replace takes as a whole.
type part uint8

const (
	nodeSelectorPart part = iota
	tolerationsPart
	nodeAffinityPart
	podAffinityPart
	podAntiAffinityPart
	constraintsPart

	partCount
)

func (f Field) part() part {
	return [fieldCount]part{
		NodeSelector:              nodeSelectorPart,
		Tolerations:               tolerationsPart,
		RequiredNodeAffinity:      nodeAffinityPart,
		PreferredNodeAffinity:     nodeAffinityPart,
		RequiredPodAffinity:       podAffinityPart,
		PreferredPodAffinity:      podAffinityPart,
		RequiredPodAntiAffinity:   podAntiAffinityPart,
		PreferredPodAntiAffinity:  podAntiAffinityPart,
		TopologySpreadConstraints: constraintsPart,
	}[f]
}

// named reports which parts f gives, be it as {} or [].
func named(f *v1alpha1.Fields) [partCount]bool {
	a := affinityOf(f)
	return [partCount]bool{
		f.NodeSelector != nil, f.Tolerations != nil,
		a.NodeAffinity != nil, a.PodAffinity != nil, a.PodAntiAffinity != nil,
		f.TopologySpreadConstraints != nil,
	}
}

func affinityOf(f *v1alpha1.Fields) corev1.Affinity {
	if f.Affinity == nil {
		return corev1.Affinity{}
	}
	return *f.Affinity
}

// FieldsOf returns the placement fields of spec, sharing memory with it.
func FieldsOf(spec *corev1.PodSpec) v1alpha1.Fields {
	return v1alpha1.Fields{
		NodeSelector:              spec.NodeSelector,
		Tolerations:               spec.Tolerations,
		Affinity:                  spec.Affinity,
		TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}
}

// SetFields makes f the placement of spec.
func SetFields(spec *corev1.PodSpec, f v1alpha1.Fields) {
	spec.NodeSelector, spec.Tolerations = f.NodeSelector, f.Tolerations
	spec.Affinity, spec.TopologySpreadConstraints = f.Affinity, f.TopologySpreadConstraints
}

// takeApart returns the rules of f, which was written in the given block.
func takeApart(f *v1alpha1.Fields, block Origin) ruleSet {
	s := ruleSet{
		tolerations: rulesOf(f.Tolerations, block, Tolerations),
		constraints: rulesOf(f.TopologySpreadConstraints, block, TopologySpreadConstraints),
	}
	if len(f.NodeSelector) > 0 {
		s.nodeSelector = make([]rule[label], 0, len(f.NodeSelector))
		for key, value := range f.NodeSelector {
			s.nodeSelector = append(s.nodeSelector, rule[label]{label{key, value}, block.atKey(NodeSelector, key)})
		}
		sortLabels(s.nodeSelector)
	}
	a := affinityOf(f)
	if n := a.NodeAffinity; n != nil {
		s.requiredNodes = nodeTermsOf(n.RequiredDuringSchedulingIgnoredDuringExecution, block)
		s.preferredNodes = rulesOf(n.PreferredDuringSchedulingIgnoredDuringExecution, block, PreferredNodeAffinity)
	}
	s.podAffinity = podTermsOf(a.PodAffinity, block, RequiredPodAffinity, PreferredPodAffinity)
	s.podAntiAffinity = podTermsOf((*corev1.PodAffinity)(a.PodAntiAffinity), block, RequiredPodAntiAffinity, PreferredPodAntiAffinity)
	return s
}

func rulesOf[T any](values []T, block Origin, f Field) []rule[T] {
	if len(values) == 0 {
		return nil
	}
	rules := make([]rule[T], len(values))
	for i := range values {
		rules[i] = rule[T]{values[i], block.at(f, i)}
	}
	return rules
}

func podTermsOf(a *corev1.PodAffinity, block Origin, required, preferred Field) podTerms {
	if a == nil {
		return podTerms{}
	}
	terms := podTerms{preferred: rulesOf(a.PreferredDuringSchedulingIgnoredDuringExecution, block, preferred)}
	for i, term := range a.RequiredDuringSchedulingIgnoredDuringExecution {
		terms.required = append(terms.required,
			rule[corev1.WeightedPodAffinityTerm]{corev1.WeightedPodAffinityTerm{PodAffinityTerm: term}, block.at(required, i)})
	}
	return terms
}

func (t *podTerms) empty() bool { return len(t.required)+len(t.preferred) == 0 }

// move takes one part from src, leaving src without it.
func (s *ruleSet) move(p part, src *ruleSet) {
	switch p {
	case nodeSelectorPart:
		s.nodeSelector, src.nodeSelector = src.nodeSelector, nil
	case tolerationsPart:
		s.tolerations, src.tolerations = src.tolerations, nil
	case nodeAffinityPart:
		s.requiredNodes, src.requiredNodes = src.requiredNodes, nil
		s.preferredNodes, src.preferredNodes = src.preferredNodes, nil
	case podAffinityPart:
		s.podAffinity, src.podAffinity = src.podAffinity, podTerms{}
	case podAntiAffinityPart:
		s.podAntiAffinity, src.podAntiAffinity = src.podAntiAffinity, podTerms{}
	case constraintsPart:
		s.constraints, src.constraints = src.constraints, nil
	}
}

// assemble puts s together again. A part that says what it said in before is
// before's own, so that it is written as it was; a part that differs shares
// no memory with any input.
func (s *ruleSet) assemble(before *v1alpha1.Fields) (after v1alpha1.Fields, changed [partCount]bool) {
	after = *before
	if selector := labelMap(s.nodeSelector); !maps.Equal(selector, before.NodeSelector) {
		after.NodeSelector, changed[nodeSelectorPart] = selector, true
	}
	if !holds(s.tolerations, before.Tolerations, identicalTolerations) {
		after.Tolerations, changed[tolerationsPart] = copies(s.tolerations), true
	}
	if !holds(s.constraints, before.TopologySpreadConstraints, identicalConstraints) {
		after.TopologySpreadConstraints, changed[constraintsPart] = copies(s.constraints), true
	}

	a := affinityOf(before)
	if n := s.nodeAffinity(); !identicalNodeAffinity(n, a.NodeAffinity) {
		a.NodeAffinity, changed[nodeAffinityPart] = n, true
	}
	if !s.podAffinity.are(a.PodAffinity) {
		a.PodAffinity, changed[podAffinityPart] = s.podAffinity.assemble(), true
	}
	if !s.podAntiAffinity.are((*corev1.PodAffinity)(a.PodAntiAffinity)) {
		a.PodAntiAffinity, changed[podAntiAffinityPart] = (*corev1.PodAntiAffinity)(s.podAntiAffinity.assemble()), true
	}
	if a != affinityOf(before) {
		after.Affinity = nil
		if a != (corev1.Affinity{}) {
			after.Affinity = new(a)
		}
	}
	return after, changed
}

func labelMap(rules []rule[label]) map[string]string {
	if len(rules) == 0 {
		return nil
	}
	m := make(map[string]string, len(rules))
	for _, r := range rules {
		m[r.value.key] = r.value.value
	}
	return m
}

func holds[T any](rules []rule[T], values []T, identical func(a, b T) bool) bool {
	return slices.EqualFunc(rules, values, func(r rule[T], v T) bool { return identical(r.value, v) })
}

func copies[T any, P interface {
	*T
	DeepCopyInto(*T)
}](rules []rule[T]) []T {
	if len(rules) == 0 {
		return nil
	}
	values := make([]T, len(rules))
	for i := range rules {
		P(&rules[i].value).DeepCopyInto(&values[i])
	}
	return values
}

func (s *ruleSet) nodeAffinity() *corev1.NodeAffinity {
	if len(s.requiredNodes)+len(s.preferredNodes) == 0 {
		return nil
	}
	n := &corev1.NodeAffinity{PreferredDuringSchedulingIgnoredDuringExecution: copies(s.preferredNodes)}
	if len(s.requiredNodes) > 0 {
		terms := make([]corev1.NodeSelectorTerm, len(s.requiredNodes))
		for i, t := range s.requiredNodes {
			terms[i] = t.assemble()
		}
		n.RequiredDuringSchedulingIgnoredDuringExecution = &corev1.NodeSelector{NodeSelectorTerms: terms}
	}
	return n
}

func (t *podTerms) are(a *corev1.PodAffinity) bool {
	if a == nil {
		return t.empty()
	}
	return holds(t.preferred, a.PreferredDuringSchedulingIgnoredDuringExecution, identicalWeightedTerms) &&
		slices.EqualFunc(t.required, a.RequiredDuringSchedulingIgnoredDuringExecution,
			func(r rule[corev1.WeightedPodAffinityTerm], term corev1.PodAffinityTerm) bool {
				return identicalPodTerms(&r.value.PodAffinityTerm, &term)
			})
}

func (t *podTerms) assemble() *corev1.PodAffinity {
	if t.empty() {
		return nil
	}
	a := &corev1.PodAffinity{PreferredDuringSchedulingIgnoredDuringExecution: copies(t.preferred)}
	for _, term := range copies(t.required) {
		a.RequiredDuringSchedulingIgnoredDuringExecution = append(a.RequiredDuringSchedulingIgnoredDuringExecution, term.PodAffinityTerm)
	}
	return a
}
