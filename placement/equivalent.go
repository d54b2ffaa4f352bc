package placement

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Equivalent reports whether a and b place a pod with the given labels by the
// same rules, in whatever order and form. A key in matchLabelKeys equals its
// value written into the selector, and the two tolerations that the API server
// injects count as absent.
func Equivalent(a, b *corev1.PodSpec, podLabels map[string]string) bool {
	if !maps.Equal(a.NodeSelector, b.NodeSelector) ||
		!sameSet(WithoutInjected(a.Tolerations), WithoutInjected(b.Tolerations), sameToleration) {
		return false
	}
	p := pod(podLabels)
	aFields, bFields := FieldsOf(a), FieldsOf(b)
	x, y := affinityOf(&aFields), affinityOf(&bFields)
	xRequired, xPreferred := nodeAffinityTerms(x.NodeAffinity)
	yRequired, yPreferred := nodeAffinityTerms(y.NodeAffinity)
	return sameSet(a.TopologySpreadConstraints, b.TopologySpreadConstraints, p.sameConstraint) &&
		sameSet(xRequired, yRequired, sameNodeTerm) &&
		sameSet(xPreferred, yPreferred, func(a, b corev1.PreferredSchedulingTerm) bool {
			return a.Weight == b.Weight && sameNodeTerm(a.Preference, b.Preference)
		}) &&
		p.samePodAffinity(x.PodAffinity, y.PodAffinity) &&
		p.samePodAffinity((*corev1.PodAffinity)(x.PodAntiAffinity), (*corev1.PodAffinity)(y.PodAntiAffinity))
}

func sameSet[T any](a, b []T, same func(a, b T) bool) bool {
	within := func(a, b []T) bool {
		for _, x := range a {
			if !slices.ContainsFunc(b, func(y T) bool { return same(x, y) }) {
				return false
			}
		}
		return true
	}
	return within(a, b) && within(b, a)
}

func sameStrings(a, b []string) bool { return sameSet(a, b, func(a, b string) bool { return a == b }) }

func sameToleration(a, b corev1.Toleration) bool {
	a.Operator, b.Operator = cmp.Or(a.Operator, corev1.TolerationOpEqual), cmp.Or(b.Operator, corev1.TolerationOpEqual)
	return identicalTolerations(a, b)
}

func sameNodeRequirement(a, b corev1.NodeSelectorRequirement) bool {
	return a.Key == b.Key && a.Operator == b.Operator && sameStrings(a.Values, b.Values)
}

func sameNodeTerm(a, b corev1.NodeSelectorTerm) bool {
	return sameSet(a.MatchExpressions, b.MatchExpressions, sameNodeRequirement) && sameSet(a.MatchFields, b.MatchFields, sameNodeRequirement)
}

// A pod is the labels that give matchLabelKeys their meaning.
type pod map[string]string

// A podSelector is a label selector together with its label keys.
type podSelector struct {
	selector        *metav1.LabelSelector
	match, mismatch []string
}

func selectorOfTerm(t *corev1.PodAffinityTerm) podSelector {
	return podSelector{t.LabelSelector, t.MatchLabelKeys, t.MismatchLabelKeys}
}

func selectorOfConstraint(c *corev1.TopologySpreadConstraint) podSelector {
	return podSelector{selector: c.LabelSelector, match: c.MatchLabelKeys}
}

// requirements lists what s asks of other pods, as the API server would write
// it. A key that the pod lacks gives a requirement with no values, since a
// controller may yet add that label to a template's.
func (p pod) requirements(s podSelector) []metav1.LabelSelectorRequirement {
	all := slices.Clone(s.selector.MatchExpressions)
	for key, value := range s.selector.MatchLabels {
		all = append(all, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	add := func(keys []string, op metav1.LabelSelectorOperator) {
		for _, key := range keys {
			r := metav1.LabelSelectorRequirement{Key: key, Operator: op}
			if value, ok := p[key]; ok {
				r.Values = []string{value}
			}
			all = append(all, r)
		}
	}
	add(s.match, metav1.LabelSelectorOpIn)
	add(s.mismatch, metav1.LabelSelectorOpNotIn)
	return all
}

func (p pod) sameSelector(a, b podSelector) bool {
	if a.selector == nil || b.selector == nil {
		return a.selector == b.selector
	}
	return sameSet(p.requirements(a), p.requirements(b), func(a, b metav1.LabelSelectorRequirement) bool {
		return a.Key == b.Key && a.Operator == b.Operator && sameStrings(a.Values, b.Values)
	})
}

func (p pod) samePodTerm(a, b corev1.PodAffinityTerm) bool {
	if a.TopologyKey != b.TopologyKey {
		return false
	}
	return identicalPodTerms(&a, &b) || sameStrings(a.Namespaces, b.Namespaces) &&
		p.sameSelector(podSelector{selector: a.NamespaceSelector}, podSelector{selector: b.NamespaceSelector}) &&
		p.sameSelector(selectorOfTerm(&a), selectorOfTerm(&b))
}

func (p pod) samePodAffinity(a, b *corev1.PodAffinity) bool {
	var none corev1.PodAffinity
	a, b = cmp.Or(a, &none), cmp.Or(b, &none)
	return sameSet(a.RequiredDuringSchedulingIgnoredDuringExecution, b.RequiredDuringSchedulingIgnoredDuringExecution, p.samePodTerm) &&
		sameSet(a.PreferredDuringSchedulingIgnoredDuringExecution, b.PreferredDuringSchedulingIgnoredDuringExecution,
			func(a, b corev1.WeightedPodAffinityTerm) bool {
				return a.Weight == b.Weight && p.samePodTerm(a.PodAffinityTerm, b.PodAffinityTerm)
			})
}

func (p pod) sameConstraint(a, b corev1.TopologySpreadConstraint) bool {
	aSelector, bSelector := selectorOfConstraint(&a), selectorOfConstraint(&b)
	a.LabelSelector, a.MatchLabelKeys = b.LabelSelector, b.MatchLabelKeys
	return identicalConstraints(a, b) && p.sameSelector(aSelector, bSelector)
}

// selectedBy reports whether s selects the pod itself.
func (p pod) selectedBy(s podSelector) bool {
	if s.selector == nil {
		return false
	}
	for key, want := range s.selector.MatchLabels {
		if value, ok := p[key]; !ok || value != want {
			return false
		}
	}
	for _, r := range s.selector.MatchExpressions {
		value, ok := p[r.Key]
		// Label selectors have a subset of node selectors' operators.
		if !accepts(&corev1.NodeSelectorRequirement{Operator: corev1.NodeSelectorOperator(r.Operator), Values: r.Values}, value, ok) {
			return false
		}
	}
	return !slices.ContainsFunc(s.mismatch, p.has)
}

func (p pod) has(key string) bool {
	_, ok := p[key]
	return ok
}
