package scheduler

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A Pod stands for any number of pods that the scheduler cannot tell apart.
type Pod struct {
	Owner    workload.Ref
	Labels   map[string]string
	Priority int32
	// Refused says why the API server would not create the pod.
	Refused string
	// Doubt says why the pod may fail to fit where the model finds that it does.
	Doubt string
	// Unmodelled says why the model can tell nothing of where the pod goes.
	Unmodelled string

	spec            *corev1.PodSpec
	namespaceLabels map[string]string
	usage           usage
	ports           []port
	terms           []*term
	// exclusive names its ReadWriteOncePod claims.
	exclusive []string
	// homes has the node of each Resident that this Pod stands for.
	homes []int32
	// serial orders the residents' Pods.
	serial int

	// The rest is set only for pods that are yet to be scheduled.
	reach *reach
	room  *room
	// lacking is a resource that it requests and no node has.
	lacking  corev1.ResourceName
	spread   []*constraint
	volumes  volumes
	preempts bool
}

// A Template is what a controller sends to the API server.
type Template struct {
	Owner  workload.Ref
	Labels map[string]string
	Spec   *corev1.PodSpec
	// Siblings is the selector of the pod's ReplicaSet or StatefulSet, if it has one.
	Siblings *metav1.LabelSelector
}

// NewPod returns the pod that the API server would make of t.
func (m *Model) NewPod(t Template) *Pod {
	p := &Pod{Owner: t.Owner, Labels: t.Labels}
	spec := m.admit(p, t.Spec)
	m.describe(p, spec)
	p.Unmodelled = unmodelled(spec)
	p.preempts = spec.PreemptionPolicy == nil || *spec.PreemptionPolicy != corev1.PreemptNever
	p.reach, p.room = m.reachOf(spec), m.roomFor(p.usage.requested)
	if slices.Contains(m.cluster.DeviceResources, p.lacking) {
		p.Unmodelled = "a DeviceClass backs " + string(p.lacking)
	}
	if spec.NodeName == "" {
		p.spread = m.spreadConstraints(p, t.Siblings)
	}
	m.addVolumes(p)
	return p
}

// describe fills in what other pods see of p.
func (m *Model) describe(p *Pod, spec *corev1.PodSpec) {
	p.spec = spec
	p.namespaceLabels = m.labelsOfNamespace(p.Owner.Namespace)
	p.usage, p.lacking = m.usageOf(spec)
	p.ports = hostPorts(spec)
	p.terms = m.affinityTerms(p)
	p.exclusive = m.storage.exclusiveClaims(p.Owner.Namespace, spec)
}

// residentPod returns the Pod for a running one, shared with its siblings as far as
// they are alike. The cluster package has made equal parts share their memory.
func (m *Model) residentPod(running *cluster.Pod, siblings []Resident) *Pod {
	spec := &running.Spec
	var like *Pod
	for _, s := range siblings[max(0, len(siblings)-4):] {
		if !sharesSpec(s.Pod.spec, spec) {
			continue
		}
		like = s.Pod
		if maps.Equal(like.Labels, running.Labels) && sameMemory(like.spec.Volumes, spec.Volumes) {
			return like
		}
	}
	p := &Pod{Owner: running.Owner, Labels: running.Labels, Priority: m.admission.priority(spec)}
	if like == nil {
		m.describe(p, spec)
		return p
	}
	p.spec, p.namespaceLabels, p.usage, p.ports, p.terms = spec, like.namespaceLabels, like.usage, like.ports, like.terms
	p.exclusive = m.storage.exclusiveClaims(p.Owner.Namespace, spec)
	return p
}

func sharesSpec(a, b *corev1.PodSpec) bool {
	return sameMemory(a.Containers, b.Containers) && sameMemory(a.InitContainers, b.InitContainers) &&
		a.Resources == b.Resources && a.HostNetwork == b.HostNetwork && a.PriorityClassName == b.PriorityClassName &&
		len(a.Overhead) == len(b.Overhead) && (a.Affinity == b.Affinity || !hasPodTerms(a.Affinity) && !hasPodTerms(b.Affinity))
}

func sameMemory[T any](a, b []T) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}

// unmodelled returns why the default scheduler's placement of a pod cannot be told.
func unmodelled(spec *corev1.PodSpec) string {
	switch {
	case spec.NodeName != "":
		return ""
	case spec.SchedulerName != "" && spec.SchedulerName != corev1.DefaultSchedulerName:
		return "its pods go to another scheduler, " + spec.SchedulerName
	case len(spec.ResourceClaims) > 0:
		return "its pods claim devices"
	case len(spec.SchedulingGates) > 0:
		return "its pods wait for the scheduling gate " + spec.SchedulingGates[0].Name
	case spec.SchedulingGroup != nil:
		return "the model lacks schedulingGroup"
	case len(spec.EvictionResponders) > 0:
		return "the model lacks evictionResponders"
	case slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
		return t.Operator == corev1.TolerationOpLt || t.Operator == corev1.TolerationOpGt
	}):
		return "the model lacks Lt and Gt tolerations"
	}
	return ""
}

func (p *Pod) doubt(reason string) {
	if p.Doubt == "" {
		p.Doubt = reason
	}
}

// GoesLike reports whether the same nodes suit p and other, in the same way.
func (p *Pod) GoesLike(other *Pod) bool {
	return p.spec == other.spec && p.volumes.nodes == other.volumes.nodes && len(p.volumes.unbound) == len(other.volumes.unbound)
}

// LooksLike reports whether other pods see in other what they see in p. It passes over
// the labels that number a StatefulSet's pods, on which the model has no rules.
func (p *Pod) LooksLike(other *Pod) bool {
	numbers := func(key string) bool { return key == appsv1.StatefulSetPodNameLabel || key == appsv1.PodIndexLabel }
	for _, pair := range [...][2]*Pod{{p, other}, {other, p}} {
		for key, value := range pair[0].Labels {
			if !numbers(key) && pair[1].Labels[key] != value {
				return false
			}
		}
	}
	return slices.Equal(p.usage.requested, other.usage.requested) && slices.Equal(p.exclusive, other.exclusive) &&
		slices.EqualFunc(p.ports, other.ports, port.conflicts) && slices.EqualFunc(p.terms, other.terms, (*term).equal)
}
