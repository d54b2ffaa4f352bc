package cluster

import (
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// trimPod returns nil for a pod that has finished, since it holds no room on its node.
func trimPod(p *corev1.Pod) *corev1.Pod {
	if p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed {
		return nil
	}
	kept := &corev1.Pod{ObjectMeta: trimMeta(&p.ObjectMeta), Spec: trimPodSpec(&p.Spec), Status: trimPodStatus(p)}
	infeasible := slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodResizePending && c.Reason == corev1.PodReasonInfeasible
	})
	settleResize(kept.Spec.Containers, p.Status.ContainerStatuses, infeasible)
	settleResize(kept.Spec.InitContainers, p.Status.InitContainerStatuses, infeasible)
	return kept
}

var (
	readyCondition   = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	unreadyCondition = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
)

// trimPodStatus keeps the phase and readiness. A bound pod that gives neither is
// running and ready.
func trimPodStatus(p *corev1.Pod) corev1.PodStatus {
	if p.Spec.NodeName == "" {
		return corev1.PodStatus{Phase: corev1.PodPending, NominatedNodeName: p.Status.NominatedNodeName}
	}
	kept := corev1.PodStatus{Phase: p.Status.Phase, Conditions: unreadyCondition}
	if kept.Phase == "" {
		kept.Phase = corev1.PodRunning
	}
	if isReady(p) || len(p.Status.Conditions) == 0 && kept.Phase == corev1.PodRunning {
		kept.Conditions = readyCondition
	}
	return kept
}

func isReady(p *corev1.Pod) bool {
	return slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// settleResize sets the requests of containers that are being resized in place to
// what the scheduler charges: the most of what is asked for, allocated and in use.
// A request that the kubelet has found infeasible does not count.
func settleResize(containers []corev1.Container, statuses []corev1.ContainerStatus, infeasible bool) {
	for _, status := range statuses {
		i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == status.Name })
		if i < 0 || status.Resources == nil {
			continue
		}
		requests := &containers[i].Resources.Requests
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			held := status.Resources.Requests[name]
			if allocated := status.AllocatedResources[name]; allocated.Cmp(held) > 0 {
				held = allocated
			}
			if order := held.Cmp((*requests)[name]); order > 0 || order < 0 && infeasible {
				*requests = merged(*requests, corev1.ResourceList{name: held})
			}
		}
	}
}

func trimTemplate(t *corev1.PodTemplateSpec) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: t.Labels, Annotations: trimAnnotations(t.Annotations)},
		Spec:       trimPodSpec(&t.Spec),
	}
}

func trimPodSpec(s *corev1.PodSpec) corev1.PodSpec {
	return corev1.PodSpec{
		NodeName:                  s.NodeName,
		NodeSelector:              s.NodeSelector,
		Affinity:                  s.Affinity,
		Tolerations:               s.Tolerations,
		TopologySpreadConstraints: s.TopologySpreadConstraints,
		SchedulerName:             s.SchedulerName,
		SchedulingGates:           s.SchedulingGates,
		SchedulingGroup:           s.SchedulingGroup,
		EvictionResponders:        s.EvictionResponders,
		PriorityClassName:         s.PriorityClassName,
		Priority:                  s.Priority,
		PreemptionPolicy:          s.PreemptionPolicy,
		RuntimeClassName:          s.RuntimeClassName,
		OS:                        s.OS,
		HostNetwork:               s.HostNetwork,
		Overhead:                  s.Overhead,
		Resources:                 s.Resources,
		ResourceClaims:            s.ResourceClaims,
		InitContainers:            trimContainers(s.InitContainers, s.HostNetwork),
		Containers:                trimContainers(s.Containers, s.HostNetwork),
		Volumes:                   trimPodVolumes(s.Volumes),
	}
}

func trimContainers(containers []corev1.Container, hostNetwork bool) []corev1.Container {
	kept := slices.Grow([]corev1.Container(nil), len(containers))
	for i := range containers {
		c := &containers[i]
		var ports []corev1.ContainerPort
		for _, p := range c.Ports {
			if p.HostPort != 0 || hostNetwork {
				ports = append(ports, corev1.ContainerPort{ContainerPort: p.ContainerPort, HostPort: p.HostPort, HostIP: p.HostIP, Protocol: p.Protocol})
			}
		}
		kept = append(kept, corev1.Container{Name: c.Name, Image: c.Image, Resources: c.Resources, RestartPolicy: c.RestartPolicy, Ports: ports})
	}
	return kept
}

// trimPodVolumes keeps the volumes that can tie or draw a pod to a node.
func trimPodVolumes(volumes []corev1.Volume) []corev1.Volume {
	var kept []corev1.Volume
	for i := range volumes {
		v := &volumes[i]
		switch {
		case v.PersistentVolumeClaim != nil:
			kept = append(kept, corev1.Volume{Name: v.Name, VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: v.PersistentVolumeClaim}})
		case v.Image != nil:
			kept = append(kept, corev1.Volume{Name: v.Name, VolumeSource: corev1.VolumeSource{Image: v.Image}})
		case v.Ephemeral != nil && v.Ephemeral.VolumeClaimTemplate != nil:
			template := &corev1.PersistentVolumeClaimTemplate{Spec: trimClaimSpec(&v.Ephemeral.VolumeClaimTemplate.Spec)}
			kept = append(kept, corev1.Volume{Name: v.Name, VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{VolumeClaimTemplate: template}}})
		}
	}
	return kept
}

// shareWith makes p use the memory of sibling wherever the two are equal. Maps and
// lists are most of a pod's size, and replicas differ in few of them.
func shareWith(p, sibling *corev1.Pod) {
	share(&p.Labels, sibling.Labels)
	share(&p.Annotations, sibling.Annotations)
	share(&p.OwnerReferences, sibling.OwnerReferences)
	share(&p.Spec.NodeSelector, sibling.Spec.NodeSelector)
	share(&p.Spec.Affinity, sibling.Spec.Affinity)
	share(&p.Spec.Tolerations, sibling.Spec.Tolerations)
	share(&p.Spec.TopologySpreadConstraints, sibling.Spec.TopologySpreadConstraints)
	share(&p.Spec.InitContainers, sibling.Spec.InitContainers)
	share(&p.Spec.Containers, sibling.Spec.Containers)
	share(&p.Spec.Volumes, sibling.Spec.Volumes)
}

func share[T any](own *T, other T) {
	if reflect.DeepEqual(*own, other) {
		*own = other
	}
}
