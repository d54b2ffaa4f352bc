package fix

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/policy"
)

// AsPolicy returns a policy that makes an edit's changes to placement, and
// outranks the policies that already match the workload.
func (e Edit) AsPolicy(others []*policy.Policy) policy.Definition {
	ref := lint.Subject(e.After)
	d := policy.Definition{Namespace: ref.Namespace, Name: strings.TrimSuffix("fix-"+strings.ToLower(string(ref.Kind))+"-"+ref.Name, "-")}
	d.Spec.Match = &v1alpha1.Match{Kinds: []string{string(ref.Kind)}, Names: []string{ref.Name}}
	d.Spec.Replace = changedFields(&e.Before.Template.Spec, &e.After.Template.Spec)
	for _, other := range others {
		d.Spec.Priority = max(d.Spec.Priority, other.Spec.Priority+1)
	}
	if slices.ContainsFunc(others, func(other *policy.Policy) bool { return !other.Namespaced() }) {
		d.Namespace, d.Name, d.Spec.Match.Namespaces = "", d.Name+"-in-"+ref.Namespace, []string{ref.Namespace}
	}
	if slices.ContainsFunc(lint.Terms(e.After), func(t lint.Term) bool { return *t.Selector == nil }) {
		d.Spec.MissingSelectors = v1alpha1.KeepSelectors
	}
	return d
}

// changedFields returns the parts of after that differ from before. One that
// has gone is empty, which a policy reads as "clear it".
func changedFields(before, after *corev1.PodSpec) *v1alpha1.Fields {
	differs := func(a, b any) bool { return !equality.Semantic.DeepEqual(a, b) }
	var f v1alpha1.Fields
	if differs(before.NodeSelector, after.NodeSelector) {
		f.NodeSelector = after.NodeSelector
	}
	if differs(before.Tolerations, after.Tolerations) {
		f.Tolerations = append([]corev1.Toleration{}, after.Tolerations...)
	}
	if differs(before.TopologySpreadConstraints, after.TopologySpreadConstraints) {
		f.TopologySpreadConstraints = append([]corev1.TopologySpreadConstraint{}, after.TopologySpreadConstraints...)
	}
	was, now := cmp.Or(before.Affinity, &corev1.Affinity{}), cmp.Or(after.Affinity, &corev1.Affinity{})
	var changed corev1.Affinity
	if differs(was.NodeAffinity, now.NodeAffinity) {
		changed.NodeAffinity = now.NodeAffinity
	}
	if differs(was.PodAffinity, now.PodAffinity) {
		changed.PodAffinity = now.PodAffinity
	}
	if differs(was.PodAntiAffinity, now.PodAntiAffinity) {
		changed.PodAntiAffinity = now.PodAntiAffinity
	}
	if changed != (corev1.Affinity{}) {
		f.Affinity = &changed
	}
	return &f
}
