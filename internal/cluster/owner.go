package cluster

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// Mirror reports whether p stands for a static pod, which no drain evicts and no
// workload accounts for.
func (p *Pod) Mirror() bool {
	_, ok := p.Annotations[corev1.MirrorPodAnnotationKey]
	return ok
}

// controllerOf returns o's controlling owner, or nil. People who write a reference
// by hand give neither a UID nor the controller flag.
func controllerOf(o metav1.Object) *metav1.OwnerReference {
	if ref := metav1.GetControllerOfNoCopy(o); ref != nil {
		return ref
	}
	if refs := o.GetOwnerReferences(); len(refs) > 0 && refs[0].UID == "" && refs[0].Controller == nil {
		return &refs[0]
	}
	return nil
}

// ManagerOf returns the workload that o is only a part of: the Deployment or Rollout
// of a ReplicaSet, or the CronJob of a Job.
func ManagerOf(o metav1.Object) (workload.Ref, bool) {
	ref := controllerOf(o)
	if ref == nil {
		return workload.Ref{}, false
	}
	manager := workload.Ref{Kind: workload.Kind(ref.Kind), Namespace: o.GetNamespace(), Name: ref.Name}
	switch o.(type) {
	case *appsv1.ReplicaSet:
		return manager, manager.Kind == workload.Deployment || manager.Kind == workload.Rollout
	case *batchv1.Job:
		return manager, manager.Kind == workload.CronJob
	}
	return workload.Ref{}, false
}

// ownerOf returns the top of p's chain of controllers.
func (b *Builder) ownerOf(p *corev1.Pod) workload.Ref {
	ref := controllerOf(p)
	// A mirror pod's node, and the pod that started helpers, make no replicas.
	if ref == nil || ref.Kind == "Node" || ref.Kind == "Pod" {
		return workload.Ref{Kind: workload.Pod, Namespace: p.Namespace, Name: p.Name}
	}
	direct := workload.Ref{Kind: workload.Kind(ref.Kind), Namespace: p.Namespace, Name: ref.Name}
	listed, ok := b.lookup(direct)
	if !ok {
		return ManagerByName(direct, p.Labels)
	}
	if manager, ok := ManagerOf(listed.Object); ok {
		return manager
	}
	return direct
}

// ManagerByName finds the manager of a ReplicaSet or Job that was not listed from the
// way in which controllers name them.
func ManagerByName(direct workload.Ref, podLabels map[string]string) workload.Ref {
	dash := strings.LastIndexByte(direct.Name, '-')
	if dash <= 0 || dash == len(direct.Name)-1 {
		return direct
	}
	manager, suffix := workload.Ref{Namespace: direct.Namespace, Name: direct.Name[:dash]}, direct.Name[dash+1:]
	switch {
	case direct.Kind == workload.ReplicaSet && suffix == podLabels[placement.RolloutHashLabel]:
		manager.Kind = workload.Rollout
	case direct.Kind == workload.ReplicaSet && suffix == podLabels[appsv1.DefaultDeploymentUniqueLabelKey]:
		manager.Kind = workload.Deployment
	case direct.Kind == workload.Job && isScheduledMinute(suffix):
		manager.Kind = workload.CronJob
	default:
		return direct
	}
	return manager
}

// isScheduledMinute reports whether s is a time since 2020 in minutes from the Unix
// epoch. A date such as 20270102 is too small to be one.
func isScheduledMinute(s string) bool {
	return len(s) == 8 && strings.Trim(s, "0123456789") == "" && s >= "26000000"
}
