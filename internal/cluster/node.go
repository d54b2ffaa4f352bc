package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// roomy is what a hand-written node has of each resource that it does not mention:
// enough that the resource is not what decides a check.
func roomy() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:              *resource.NewQuantity(64, resource.DecimalSI),
		corev1.ResourceMemory:           *resource.NewQuantity(256<<30, resource.BinarySI),
		corev1.ResourceEphemeralStorage: *resource.NewQuantity(1<<40, resource.BinarySI),
		corev1.ResourcePods:             *resource.NewQuantity(110, resource.DecimalSI),
	}
}

// allocatable returns what n offers to pods. A real node that reports nothing has nothing.
func allocatable(n *corev1.Node) corev1.ResourceList {
	switch {
	case handWritten(n):
		return merged(roomy(), n.Status.Capacity, n.Status.Allocatable)
	case n.Status.Allocatable == nil:
		return n.Status.Capacity
	}
	return n.Status.Allocatable
}

// settledNode returns n as it is once its kubelet has registered it and the node
// controller has caught up with its conditions.
func settledNode(n *corev1.Node) *corev1.Node {
	settled := *n
	if handWritten(n) {
		settled.Labels = merged(kubeletLabels(), map[string]string{corev1.LabelHostname: n.Name}, n.Labels)
	}
	if !slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady }) {
		settled.Status.Conditions = slices.Concat(n.Status.Conditions, nodeReady)
	}
	var due []corev1.Taint
	for _, c := range n.Status.Conditions {
		due = append(due, conditionTaints(c)...)
	}
	if n.Spec.Unschedulable {
		due = append(due, corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule})
	}
	for _, taint := range due {
		if !slices.ContainsFunc(settled.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
			settled.Spec.Taints = append(slices.Clip(settled.Spec.Taints), taint)
		}
	}
	return &settled
}

// readyNode returns a healthy node with no name.
func readyNode(labels map[string]string, taints []corev1.Taint, allocatable corev1.ResourceList) *corev1.Node {
	n := &corev1.Node{Spec: corev1.NodeSpec{Taints: taints}, Status: corev1.NodeStatus{Allocatable: allocatable, Conditions: nodeReady}}
	n.Labels = labels
	return n
}

var nodeReady = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}

// kubeletLabels are those that every node has besides its hostname, with their usual values.
func kubeletLabels() map[string]string {
	return map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
}

// conditionTaints mirrors the node lifecycle controller.
func conditionTaints(c corev1.NodeCondition) []corev1.Taint {
	evicting := func(key string) []corev1.Taint {
		return []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}, {Key: key, Effect: corev1.TaintEffectNoExecute}}
	}
	switch {
	case c.Type == corev1.NodeReady && c.Status == corev1.ConditionFalse:
		return evicting(corev1.TaintNodeNotReady)
	case c.Type == corev1.NodeReady && c.Status == corev1.ConditionUnknown:
		return evicting(corev1.TaintNodeUnreachable)
	case c.Status != corev1.ConditionTrue:
		return nil
	}
	var key string
	switch c.Type {
	case corev1.NodeMemoryPressure:
		key = corev1.TaintNodeMemoryPressure
	case corev1.NodeDiskPressure:
		key = corev1.TaintNodeDiskPressure
	case corev1.NodePIDPressure:
		key = corev1.TaintNodePIDPressure
	case corev1.NodeNetworkUnavailable:
		key = corev1.TaintNodeNetworkUnavailable
	default:
		return nil
	}
	return []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
}

// merged returns a new map with the entries of all the layers, the last winning.
func merged[M ~map[K]V, K comparable, V any](layers ...M) M {
	all := M{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
