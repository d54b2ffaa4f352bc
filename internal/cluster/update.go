package cluster

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// keepsOldTemplate reports whether o's controller would replace some pod from an earlier template.
func keepsOldTemplate(o Object) bool {
	switch o := o.(type) {
	case *appsv1.Deployment:
		return o.Status.UpdatedReplicas < o.Status.Replicas
	case *workload.ArgoRollout:
		return o.Status.UpdatedReplicas < o.Status.Replicas
	case *appsv1.StatefulSet:
		// This mirrors newVersionedStatefulSetPod.
		strategy := o.Spec.UpdateStrategy
		holdsBack := strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType
		if strategy.RollingUpdate != nil {
			holdsBack = ptr.Deref(strategy.RollingUpdate.Partition, 0) > 0
		}
		return holdsBack && o.Status.CurrentRevision != o.Status.UpdateRevision
	}
	return false
}

// isPlacedLike reports whether a pod came with the rules, resources, ports and volumes of w's template.
func isPlacedLike(p *Pod, w *workload.Workload) bool {
	own, spec := p.Spec, &w.Template.Spec
	if receipt, ok := ReceiptOf(p.Pod); ok {
		placement.SetFields(&own, receipt.Original)
	}
	own.Volumes = slices.DeleteFunc(slices.Clone(own.Volumes), func(v corev1.Volume) bool {
		return slices.ContainsFunc(w.ClaimTemplates, func(c corev1.PersistentVolumeClaim) bool { return c.Name == v.Name })
	})
	lacks := func(c corev1.Container) bool {
		return !slices.ContainsFunc(slices.Concat(own.InitContainers, own.Containers), func(running corev1.Container) bool {
			running.Image = c.Image
			return equality.Semantic.DeepEqual(running, c)
		})
	}
	return placement.Equivalent(&own, spec, p.Labels) && equality.Semantic.DeepEqual(own.Volumes, spec.Volumes) &&
		!slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), lacks)
}
