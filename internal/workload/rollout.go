package workload

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// An ArgoRollout is the part of an argoproj.io Rollout that bears on placement.
type ArgoRollout struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Replicas *int32                 `json:"replicas"`
		Selector *metav1.LabelSelector  `json:"selector"`
		Template corev1.PodTemplateSpec `json:"template"`
		// WorkloadRef names the object whose template is used in place of Template.
		WorkloadRef *struct {
			Kind string `json:"kind"`
			Name string `json:"name"`
		} `json:"workloadRef"`
		Strategy struct {
			BlueGreen *struct{} `json:"blueGreen"`
			Canary    struct {
				MaxSurge       *intstr.IntOrString `json:"maxSurge"`
				MaxUnavailable *intstr.IntOrString `json:"maxUnavailable"`
			} `json:"canary"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		Replicas        int32 `json:"replicas"`
		UpdatedReplicas int32 `json:"updatedReplicas"`
	} `json:"status"`
}

// FromRollout returns the workload that r describes, or nil if r borrows the
// template of another workload.
func FromRollout(r *ArgoRollout) *Workload {
	if r.Spec.WorkloadRef != nil {
		return nil
	}
	w := newWorkload(Rollout, &r.ObjectMeta, &r.Spec.Template)
	w.Selector, w.Replicas = r.Spec.Selector, r.Spec.Replicas
	w.Strategy.MaxSurge, w.Strategy.MaxUnavailable = r.Spec.Strategy.Canary.MaxSurge, r.Spec.Strategy.Canary.MaxUnavailable
	if r.Spec.Strategy.BlueGreen != nil {
		w.Strategy.Type = BlueGreen
	}
	return w
}
