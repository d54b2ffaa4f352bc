package cluster

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Add files an entry under its kind, if Objects has a place for it.
func (o *Objects) Add(e Entry) {
	switch object := e.Object.(type) {
	case *corev1.Namespace:
		o.Namespaces = append(o.Namespaces, object)
	case *corev1.Service:
		o.Services = append(o.Services, object)
	case *policyv1.PodDisruptionBudget:
		o.Budgets = append(o.Budgets, Budget{object, e.Source})
	case *autoscalingv2.HorizontalPodAutoscaler:
		o.Autoscalers = append(o.Autoscalers, Autoscaler{object, e.Source})
	case *corev1.PersistentVolumeClaim:
		o.Claims = append(o.Claims, object)
	case *corev1.PersistentVolume:
		o.Volumes = append(o.Volumes, object)
	case *storagev1.StorageClass:
		o.StorageClasses = append(o.StorageClasses, object)
	case *schedulingv1.PriorityClass:
		o.PriorityClasses = append(o.PriorityClasses, object)
	case *nodev1.RuntimeClass:
		o.RuntimeClasses = append(o.RuntimeClasses, object)
	case *corev1.LimitRange:
		o.LimitRanges = append(o.LimitRanges, object)
	case *DeviceClass:
		if name := object.Spec.ExtendedResourceName; name != "" {
			o.DeviceResources = append(o.DeviceResources, name)
		}
	}
}

// With returns c as it would be once the input's objects were applied to it. They take
// the place of their namesakes, except that claims and volumes stay bound as they are
// and namespaces keep their other labels.
func (c *Cluster) With(input Objects) *Cluster {
	applied := *c
	applied.Objects = Objects{
		Namespaces:      overlay(c.Namespaces, input.Namespaces, addLabels),
		Services:        overlay(c.Services, input.Services, replace),
		Budgets:         overlay(c.Budgets, input.Budgets, replace),
		Autoscalers:     overlay(c.Autoscalers, input.Autoscalers, replace),
		Claims:          overlay(c.Claims, input.Claims, keep),
		Volumes:         overlay(c.Volumes, input.Volumes, keep),
		StorageClasses:  overlay(c.StorageClasses, input.StorageClasses, replace),
		PriorityClasses: overlay(c.PriorityClasses, input.PriorityClasses, replace),
		RuntimeClasses:  overlay(c.RuntimeClasses, input.RuntimeClasses, replace),
		LimitRanges:     overlay(c.LimitRanges, input.LimitRanges, replace),
		DeviceResources: slices.Concat(c.DeviceResources, input.DeviceResources),
	}
	return &applied
}

func overlay[T metav1.Object](existing, input []T, apply func(existing, input T) T) []T {
	if len(input) == 0 {
		return existing
	}
	all := slices.Clone(existing)
	index := make(map[[2]string]int, len(all))
	for i, o := range all {
		index[[2]string{o.GetNamespace(), o.GetName()}] = i
	}
	for _, o := range input {
		name := [2]string{o.GetNamespace(), o.GetName()}
		if i, ok := index[name]; ok && o.GetName() != "" {
			all[i] = apply(all[i], o)
			continue
		}
		index[name] = len(all)
		all = append(all, o)
	}
	return all
}

func replace[T any](_, input T) T { return input }

func keep[T any](existing, _ T) T { return existing }

func addLabels(existing, input *corev1.Namespace) *corev1.Namespace {
	applied := *existing
	applied.Labels = merged(existing.Labels, input.Labels)
	return &applied
}
