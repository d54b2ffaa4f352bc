package scheduler

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
)

// A Condition is what a scenario has done to a node.
type Condition uint8

// The conditions.
const (
	Healthy Condition = iota
	Cordoned
	Unreachable
	conditions
)

var conditionTaints = [conditions][]corev1.Taint{
	Cordoned: {{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}},
	Unreachable: {
		// Every pod tolerates the NoExecute twin of this taint for a while.
		{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoSchedule},
	},
}

// defaultTolerations are what the DefaultTolerationSeconds admission plugin adds.
var defaultTolerations = []corev1.Toleration{
	{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
	{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute},
}

func (m *Model) addTaints(r *reach, tolerations []corev1.Toleration) {
	tolerations = slices.Concat(tolerations, defaultTolerations)
	untolerated := func(taints []corev1.Taint, effect corev1.TaintEffect) (n int32) {
		for i := range taints {
			if taints[i].Effect == effect && !corev1helpers.TolerationsTolerateTaint(klog.Background(), tolerations, &taints[i], false) {
				n++
			}
		}
		return n
	}
	// Only NoExecute taints stop a pod that skips the scheduler.
	allow := func(taints []corev1.Taint) bool {
		return untolerated(taints, corev1.TaintEffectNoExecute) == 0 && (r.bound || untolerated(taints, corev1.TaintEffectNoSchedule) == 0)
	}
	for condition, taints := range conditionTaints {
		r.tolerates[condition] = allow(taints)
	}
	r.uncordoned = m.nodesWhere(func(n *node) bool { return !n.Spec.Unschedulable || r.tolerates[Cordoned] })
	r.tolerated = m.nodesWhere(func(n *node) bool { return allow(n.Spec.Taints) })
	for i := range m.nodes {
		if n := untolerated(m.nodes[i].Spec.Taints, corev1.TaintEffectPreferNoSchedule); n > 0 {
			if r.softTaints == nil {
				r.softTaints = make([]int32, len(m.nodes))
			}
			r.softTaints[i] = n
		}
	}
}

// Tolerates reports whether p can be placed on a node in the given condition.
func (p *Pod) Tolerates(condition Condition) bool { return p.reach.tolerates[condition] }
