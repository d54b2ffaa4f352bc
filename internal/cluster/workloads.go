package cluster

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/workload"
)

// WorkloadOf returns the workload that o is. It returns nil for other kinds, for parts
// of a workload such as a Deployment's ReplicaSet, and for what will make no more pods.
func WorkloadOf(o Object) *workload.Workload {
	if _, managed := ManagerOf(o); managed || o.GetDeletionTimestamp() != nil {
		return nil
	}
	switch o := o.(type) {
	case *appsv1.Deployment:
		return workload.FromDeployment(o)
	case *appsv1.StatefulSet:
		return workload.FromStatefulSet(o)
	case *appsv1.DaemonSet:
		return workload.FromDaemonSet(o)
	case *appsv1.ReplicaSet:
		return workload.FromReplicaSet(o)
	case *workload.ArgoRollout:
		return workload.FromRollout(o)
	case *batchv1.CronJob:
		return workload.FromCronJob(o)
	case *batchv1.Job:
		if !slices.ContainsFunc(o.Status.Conditions, endsJob) {
			return workload.FromJob(o)
		}
	case *corev1.Pod:
		if pod := (Pod{Pod: o}); controllerOf(o) == nil && !pod.Mirror() {
			return workload.FromPod(o)
		}
	}
	return nil
}

// workloads returns those that were listed and those that show only in their pods,
// by namespace, name and kind.
func (b *Builder) workloads(entries []Entry, pods []*Pod) []*workload.Workload {
	owned := map[workload.Ref][]*Pod{}
	for _, p := range pods {
		if p.Owner.Kind != workload.Pod && p.DeletionTimestamp == nil {
			owned[p.Owner] = append(owned[p.Owner], p)
		}
	}
	var all []*workload.Workload
	for _, e := range entries {
		w := WorkloadOf(b.withOwnTemplate(e.Object))
		if w == nil {
			continue
		}
		w.Source = e.Source
		if pods := owned[w.Ref]; len(pods) > 0 {
			w.MidUpdate = keepsOldTemplate(e.Object) && slices.ContainsFunc(pods, func(p *Pod) bool { return !isPlacedLike(p, w) })
			addInjected(w, pods)
			delete(owned, w.Ref)
		}
		all = append(all, w)
	}
	for owner, pods := range owned {
		if e, listed := b.lookup(owner); !listed || e.Object.GetDeletionTimestamp() == nil {
			all = append(all, b.inferWorkload(owner, pods))
		}
	}
	slices.SortFunc(all, func(a, b *workload.Workload) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}

// withOwnTemplate gives a Rollout the template that it borrows from a Deployment.
func (b *Builder) withOwnTemplate(o Object) Object {
	rollout, ok := o.(*workload.ArgoRollout)
	if !ok || rollout.Spec.WorkloadRef == nil {
		return o
	}
	ref := rollout.Spec.WorkloadRef
	lender, ok := b.entries[key{ref.Kind, rollout.Namespace, ref.Name}].Object.(*appsv1.Deployment)
	if !ok {
		return o
	}
	whole := *rollout
	whole.Spec.WorkloadRef, whole.Spec.Template = nil, lender.Spec.Template
	whole.Spec.Selector = cmp.Or(whole.Spec.Selector, lender.Spec.Selector)
	return &whole
}
