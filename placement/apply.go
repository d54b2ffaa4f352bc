package placement

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A Workload is a built-in object with a pod template. For other kinds use [Merge].
type Workload interface {
	*appsv1.Deployment | *appsv1.StatefulSet | *appsv1.DaemonSet | *appsv1.ReplicaSet | *batchv1.Job | *batchv1.CronJob
}

// Apply returns a copy of w with the user's placement, and then the operator's
// defaults, merged into its pod template. The copy is shallow: it shares with w
// all that did not change.
//
// Build w afresh in each reconcile. A workload read back from the cluster already
// has the earlier rules, which would then count as its own.
func Apply[W Workload](w W, user v1alpha1.Placement, defaults v1alpha1.Rules) (W, error) {
	placed, _, target := shallowCopy(w)
	r, err := mergeInto(&target, user, &defaults)
	if err != nil {
		return nil, err
	}
	SetFields(&target.Template.Spec, r.Fields)
	return placed, nil
}

// Explain returns how [Apply] arrives at its result: where each rule came from,
// and which were skipped and why.
func Explain[W Workload](w W, user v1alpha1.Placement, defaults v1alpha1.Rules) (*Result, error) {
	_, _, target := shallowCopy(w)
	return mergeInto(&target, user, &defaults)
}

func mergeInto(target *Target, user v1alpha1.Placement, defaults *v1alpha1.Rules) (*Result, error) {
	layers := []*Layer{{Name: "placement", Placement: user}, {Name: "the operator's", Defaults: defaults}}
	return Merge(target, Layers{Overrides: layers[:1], Defaults: layers[1:]})
}

// shallowCopy returns a copy of w, with pointers into the copy.
func shallowCopy[W Workload](w W) (W, *metav1.ObjectMeta, Target) {
	target := func(c any, meta *metav1.ObjectMeta, kind string, s *metav1.LabelSelector, t *corev1.PodTemplateSpec) (W, *metav1.ObjectMeta, Target) {
		return c.(W), meta, Target{Kind: kind, Namespace: meta.Namespace, Selector: s, Template: t}
	}
	switch w := any(w).(type) {
	case *appsv1.Deployment:
		c := *w
		return target(&c, &c.ObjectMeta, "Deployment", c.Spec.Selector, &c.Spec.Template)
	case *appsv1.StatefulSet:
		c := *w
		return target(&c, &c.ObjectMeta, "StatefulSet", c.Spec.Selector, &c.Spec.Template)
	case *appsv1.DaemonSet:
		c := *w
		return target(&c, &c.ObjectMeta, "DaemonSet", c.Spec.Selector, &c.Spec.Template)
	case *appsv1.ReplicaSet:
		c := *w
		return target(&c, &c.ObjectMeta, "ReplicaSet", c.Spec.Selector, &c.Spec.Template)
	case *batchv1.Job:
		c := *w
		return target(&c, &c.ObjectMeta, "Job", nil, &c.Spec.Template)
	}
	c := *any(w).(*batchv1.CronJob)
	return target(&c, &c.ObjectMeta, "CronJob", nil, &c.Spec.JobTemplate.Spec.Template)
}
