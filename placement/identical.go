package placement

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Two rules are identical if they are written alike. These functions do what
// apimachinery's Semantic.DeepEqual does, which alone would take longer than a
// whole merge.

func identicalPointers[T comparable](a, b *T) bool {
	return a == b || a != nil && b != nil && *a == *b
}

func identicalTolerations(a, b corev1.Toleration) bool {
	return a.MatchToleration(&b) && identicalPointers(a.TolerationSeconds, b.TolerationSeconds)
}

func identicalSelectors(a, b *metav1.LabelSelector) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return maps.Equal(a.MatchLabels, b.MatchLabels) &&
		slices.EqualFunc(a.MatchExpressions, b.MatchExpressions, func(a, b metav1.LabelSelectorRequirement) bool {
			return a.Key == b.Key && a.Operator == b.Operator && slices.Equal(a.Values, b.Values)
		})
}

func identicalConstraints(a, b corev1.TopologySpreadConstraint) bool {
	return a.TopologyKey == b.TopologyKey && a.MaxSkew == b.MaxSkew && a.WhenUnsatisfiable == b.WhenUnsatisfiable &&
		identicalPointers(a.MinDomains, b.MinDomains) &&
		identicalPointers(a.NodeAffinityPolicy, b.NodeAffinityPolicy) &&
		identicalPointers(a.NodeTaintsPolicy, b.NodeTaintsPolicy) &&
		slices.Equal(a.MatchLabelKeys, b.MatchLabelKeys) && identicalSelectors(a.LabelSelector, b.LabelSelector)
}

func identicalPodTerms(a, b *corev1.PodAffinityTerm) bool {
	return a.TopologyKey == b.TopologyKey && slices.Equal(a.Namespaces, b.Namespaces) &&
		slices.Equal(a.MatchLabelKeys, b.MatchLabelKeys) && slices.Equal(a.MismatchLabelKeys, b.MismatchLabelKeys) &&
		identicalSelectors(a.LabelSelector, b.LabelSelector) && identicalSelectors(a.NamespaceSelector, b.NamespaceSelector)
}

func identicalWeightedTerms(a, b corev1.WeightedPodAffinityTerm) bool {
	return a.Weight == b.Weight && identicalPodTerms(&a.PodAffinityTerm, &b.PodAffinityTerm)
}

func identicalNodeTerms(a, b corev1.NodeSelectorTerm) bool {
	identical := func(a, b corev1.NodeSelectorRequirement) bool {
		return a.Key == b.Key && a.Operator == b.Operator && slices.Equal(a.Values, b.Values)
	}
	return slices.EqualFunc(a.MatchExpressions, b.MatchExpressions, identical) && slices.EqualFunc(a.MatchFields, b.MatchFields, identical)
}

func identicalNodeAffinity(a, b *corev1.NodeAffinity) bool {
	aRequired, aPreferred := nodeAffinityTerms(a)
	bRequired, bPreferred := nodeAffinityTerms(b)
	return slices.EqualFunc(aRequired, bRequired, identicalNodeTerms) &&
		slices.EqualFunc(aPreferred, bPreferred, func(a, b corev1.PreferredSchedulingTerm) bool {
			return a.Weight == b.Weight && identicalNodeTerms(a.Preference, b.Preference)
		})
}

func nodeAffinityTerms(n *corev1.NodeAffinity) (required []corev1.NodeSelectorTerm, preferred []corev1.PreferredSchedulingTerm) {
	if n == nil {
		return nil, nil
	}
	if s := n.RequiredDuringSchedulingIgnoredDuringExecution; s != nil {
		required = s.NodeSelectorTerms
	}
	return required, n.PreferredDuringSchedulingIgnoredDuringExecution
}
