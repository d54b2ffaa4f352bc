package proof

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

// A state is the objects of a real cluster. Owners are read before what they own, so
// whatever a controller did before it wrote its status shows as well.
type state []runtime.Object

var stateResources = []string{
	"deployments", "statefulsets", "daemonsets", "poddisruptionbudgets", "replicasets",
	"namespaces", "nodes", "services", "storageclasses", "persistentvolumes", "persistentvolumeclaims", "pods",
}

// ownerOf returns the workload of a pod.
func ownerOf(pod *corev1.Pod) workload.Ref {
	owner := metav1.GetControllerOf(pod)
	if owner == nil {
		return workload.Ref{Kind: workload.Pod, Namespace: pod.Namespace, Name: pod.Name}
	}
	if hash, ok := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]; ok {
		return workload.Ref{Kind: workload.Deployment, Namespace: pod.Namespace, Name: strings.TrimSuffix(owner.Name, "-"+hash)}
	}
	return workload.Ref{Kind: workload.Kind(owner.Kind), Namespace: pod.Namespace, Name: owner.Name}
}

func (s state) pods(picked func(*corev1.Pod) bool) []*corev1.Pod {
	return slices.DeleteFunc(only[*corev1.Pod](s), func(p *corev1.Pod) bool { return !picked(p) })
}

func (s state) podsOf(w workload.Ref) []*corev1.Pod {
	return s.pods(func(p *corev1.Pod) bool { return ownerOf(p) == w })
}

func (s state) node(name string) *corev1.Node {
	nodes := only[*corev1.Node](s)
	return nodes[slices.IndexFunc(nodes, func(n *corev1.Node) bool { return n.Name == name })]
}

func (s state) String() string {
	var pods []corev1.Pod
	for _, p := range only[*corev1.Pod](s) {
		pods = append(pods, *p)
	}
	return controlplane.Describe(pods)
}

// A census counts pods as a controller's status does.
type census struct{ all, ready, updated int32 }

func censusOf(pods []*corev1.Pod, isUpdated func(*corev1.Pod) bool) (c census) {
	for _, p := range pods {
		c.all++
		if controlplane.Ready(p) {
			c.ready++
		}
		if isUpdated(p) {
			c.updated++
		}
	}
	return c
}

func isLike(template *corev1.PodTemplateSpec) func(*corev1.Pod) bool {
	return func(p *corev1.Pod) bool { return p.Annotations[revisionKey] == template.Annotations[revisionKey] }
}

// controllersRest returns nil if every controller has seen its pods as they are, and
// has either finished or a pod to wait for.
func (s state) controllersRest() error {
	var errs []error
	for _, o := range s {
		var rests bool
		switch o := o.(type) {
		case *appsv1.Deployment:
			c := censusOf(s.podsOf(workload.Ref{Kind: workload.Deployment, Namespace: o.Namespace, Name: o.Name}), isLike(&o.Spec.Template))
			n, status := *o.Spec.Replicas, &o.Status
			rests = status.ObservedGeneration == o.Generation && c == census{status.Replicas, status.AvailableReplicas, status.UpdatedReplicas} &&
				(c.ready < c.all || c == census{n, n, n})
		case *appsv1.ReplicaSet:
			own := s.pods(func(p *corev1.Pod) bool { return metav1.IsControlledBy(p, o) })
			rests = o.Status.ObservedGeneration == o.Generation && len(own) == int(*o.Spec.Replicas)
		case *appsv1.StatefulSet:
			rests = s.statefulSetRests(o)
		case *appsv1.DaemonSet:
			rests = s.daemonSetRests(o)
		case *policyv1.PodDisruptionBudget:
			rests = s.budgetRests(o)
		default:
			continue
		}
		if !rests {
			errs = append(errs, fmt.Errorf("the controller of %T %s is at work", o, o.(metav1.Object).GetName()))
		}
	}
	return errors.Join(errs...)
}

func (s state) budgetRests(o *policyv1.PodDisruptionBudget) bool {
	// It covers a pod whose controller has no count of replicas.
	if c := meta.FindStatusCondition(o.Status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
		return true
	}
	covers := func(b *policyv1.PodDisruptionBudget, p *corev1.Pod) bool {
		selector, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
		return err == nil && p.Namespace == b.Namespace && selector.Matches(labels.Set(p.Labels))
	}
	healthy := s.pods(func(p *corev1.Pod) bool { return covers(o, p) && controlplane.Ready(p) })
	// A pod that has two budgets wakes only one of them, so the other's count can lag for good.
	overlaps := slices.ContainsFunc(only[*policyv1.PodDisruptionBudget](s), func(other *policyv1.PodDisruptionBudget) bool {
		return other != o && slices.ContainsFunc(healthy, func(p *corev1.Pod) bool { return covers(other, p) })
	})
	return o.Status.ObservedGeneration == o.Generation && (overlaps || int(o.Status.CurrentHealthy) == len(healthy)) && len(o.Status.DisruptedPods) == 0
}

func (s state) statefulSetRests(o *appsv1.StatefulSet) bool {
	c := censusOf(s.podsOf(workload.Ref{Kind: workload.StatefulSet, Namespace: o.Namespace, Name: o.Name}), isLike(&o.Spec.Template))
	n, status, partition := *o.Spec.Replicas, &o.Status, int32(0)
	if pace := o.Spec.UpdateStrategy.RollingUpdate; pace != nil {
		partition = ptr.Deref(pace.Partition, 0)
	}
	return status.ObservedGeneration == o.Generation && c == census{status.Replicas, status.AvailableReplicas, status.UpdatedReplicas} &&
		(c.ready < c.all || c.all == n && c.updated >= n-partition)
}

// daemonSetRests goes by nodes, as the status does.
func (s state) daemonSetRests(o *appsv1.DaemonSet) bool {
	byNode, pending := map[string][]*corev1.Pod{}, false
	for _, p := range s.podsOf(workload.Ref{Kind: workload.DaemonSet, Namespace: o.Namespace, Name: o.Name}) {
		byNode[nodeOfDaemon(p)] = append(byNode[nodeOfDaemon(p)], p)
	}
	var updated int32
	for _, pods := range byNode {
		c := censusOf(pods, isLike(&o.Spec.Template))
		if c.ready > 1 {
			return false
		}
		pending = pending || c.ready < c.all
		if c.updated == c.all {
			updated++
		}
	}
	status := &o.Status
	return status.ObservedGeneration == o.Generation && status.CurrentNumberScheduled == status.DesiredNumberScheduled &&
		int(status.CurrentNumberScheduled+status.NumberMisscheduled) == len(byNode) && status.UpdatedNumberScheduled+status.NumberMisscheduled == updated &&
		(pending || int(updated) == len(byNode))
}

// nodeOfDaemon returns the node that a DaemonSet made a pod for.
func nodeOfDaemon(pod *corev1.Pod) string {
	return pod.Spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchFields[0].Values[0]
}
