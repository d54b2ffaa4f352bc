package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// injected reports whether t is one of the two tolerations that the
// DefaultTolerationSeconds admission plugin gives every pod.
func injected(t corev1.Toleration) bool {
	return (t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable) &&
		t.Operator == corev1.TolerationOpExists && t.Effect == corev1.TaintEffectNoExecute &&
		t.TolerationSeconds != nil && *t.TolerationSeconds == 300
}

// WithoutInjected returns a copy of a pod's tolerations, less the two that the API server injects.
func WithoutInjected(tolerations []corev1.Toleration) []corev1.Toleration {
	return slices.DeleteFunc(slices.Clone(tolerations), injected)
}

// setAsideInjected removes the injected tolerations and returns them.
func (s *ruleSet) setAsideInjected() (aside []rule[corev1.Toleration]) {
	s.tolerations = slices.DeleteFunc(s.tolerations, func(t rule[corev1.Toleration]) bool {
		if injected(t.value) {
			aside = append(aside, t)
		}
		return injected(t.value)
	})
	return aside
}

// restoreInjected puts back, each where it was, those that the plugin would
// have injected had the pod come with its new tolerations.
func (s *ruleSet) restoreInjected(aside []rule[corev1.Toleration]) {
	for _, t := range aside {
		covered := slices.ContainsFunc(s.tolerations, func(other rule[corev1.Toleration]) bool {
			o := &other.value
			return (o.Key == t.value.Key || o.Key == "") && (o.Effect == corev1.TaintEffectNoExecute || o.Effect == "")
		})
		if !covered {
			s.tolerations = slices.Insert(s.tolerations, min(int(t.from.Index), len(s.tolerations)), t)
		}
	}
}
