package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Condition types.
const (
	// ConditionAccepted says whether the policy is valid and in use.
	ConditionAccepted = "Accepted"
	// ConditionApplied says whether all of the policy reaches the pods of every matched workload.
	ConditionApplied = "Applied"
	// ConditionSchedulable says whether the matched workloads' pods would all find a node.
	ConditionSchedulable = "Schedulable"
)

// MaxStaleWorkloads bounds [PolicyStatus.StaleWorkloads].
const MaxStaleWorkloads = 50

// PolicyStatus is the status of both policy kinds.
type PolicyStatus struct {
	// ObservedGeneration is the generation that this status describes.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Workloads counts the workloads that the policy matches.
	// +optional
	Workloads int32 `json:"workloads"`

	// Pods counts the pods of those workloads.
	// +optional
	Pods int32 `json:"pods"`

	// StalePods counts the pods that run with other placement than they would
	// get now. A pod gets new placement only when it is created again.
	// +optional
	StalePods int32 `json:"stalePods"`

	// StaleWorkloads lists up to 50 of the workloads that have stale pods.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=50
	StaleWorkloads []StaleWorkload `json:"staleWorkloads,omitempty"`

	// Conditions are Accepted, Applied and Schedulable.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=8
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// StaleWorkload is a workload that must restart to get its current placement.
type StaleWorkload struct {
	// Kind is the workload's kind.
	Kind string `json:"kind"`
	// Namespace is the workload's namespace.
	Namespace string `json:"namespace"`
	// Name is the workload's name.
	Name string `json:"name"`
	// StalePods counts its stale pods.
	StalePods int32 `json:"stalePods"`
}
