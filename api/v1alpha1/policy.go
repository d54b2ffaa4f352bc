package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PlacementPolicy sets the placement of workloads in its own namespace.
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pp,categories=kubestow
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`,priority=1
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name="Schedulable",type=string,JSONPath=`.status.conditions[?(@.type=="Schedulable")].status`
// +kubebuilder:printcolumn:name="Workloads",type=integer,JSONPath=`.status.workloads`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.pods`
// +kubebuilder:printcolumn:name="Stale",type=integer,JSONPath=`.status.stalePods`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type PlacementPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says which workloads to place, and how.
	// +optional
	// +kubebuilder:default={}
	// +kubebuilder:validation:XValidation:rule="!has(self.match) || !(has(self.match.namespaces) || has(self.match.namespaceSelector))",fieldPath=".match",message="a PlacementPolicy applies to its own namespace only: use a ClusterPlacementPolicy for namespaces or namespaceSelector"
	Spec PolicySpec `json:"spec"`

	// Status is what the controller last saw.
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// ClusterPlacementPolicy sets the placement of workloads in any namespace.
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=cpp,categories=kubestow
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Mode",type=string,JSONPath=`.spec.mode`
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`,priority=1
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=`.status.conditions[?(@.type=="Accepted")].status`
// +kubebuilder:printcolumn:name="Schedulable",type=string,JSONPath=`.status.conditions[?(@.type=="Schedulable")].status`
// +kubebuilder:printcolumn:name="Workloads",type=integer,JSONPath=`.status.workloads`
// +kubebuilder:printcolumn:name="Pods",type=integer,JSONPath=`.status.pods`
// +kubebuilder:printcolumn:name="Stale",type=integer,JSONPath=`.status.stalePods`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterPlacementPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	// Spec says which workloads to place, and how.
	// +optional
	// +kubebuilder:default={}
	Spec PolicySpec `json:"spec"`

	// Status is what the controller last saw.
	// +optional
	Status PolicyStatus `json:"status,omitzero"`
}

// PlacementPolicyList is a list of PlacementPolicy.
// +kubebuilder:object:root=true
type PlacementPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []PlacementPolicy `json:"items"`
}

// ClusterPlacementPolicyList is a list of ClusterPlacementPolicy.
// +kubebuilder:object:root=true
type ClusterPlacementPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`
	Items           []ClusterPlacementPolicy `json:"items"`
}

// PolicySpec is the spec of both policy kinds.
type PolicySpec struct {
	// Mode is Enforce, or Audit to fill in status and change nothing.
	// +optional
	// +kubebuilder:default=Enforce
	Mode Mode `json:"mode,omitempty"`

	// Priority orders policies of one kind: the higher wins. For replace and
	// merge, cluster policies win over namespaced ones, and on equal priority the
	// later name wins. For defaults, namespaced policies and the earlier name win.
	// +optional
	Priority int32 `json:"priority,omitempty"`

	// Match selects workloads. Absent, it selects all but DaemonSets.
	// +optional
	Match *Match `json:"match,omitempty"`

	// Defaults apply only where the workload, replace and merge say nothing.
	// +optional
	Defaults *Rules `json:"defaults,omitempty"`

	Placement `json:",inline"`

	// RenameTopologyKeys maps old topology keys to new ones, in the workload's
	// rules and the policies' alike.
	// +optional
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(old, !(self[old] in self))",message="a new key may not be renamed in turn: map each old key straight to its final name"
	RenameTopologyKeys map[string]LabelKey `json:"renameTopologyKeys,omitzero"`

	// MissingSelectors says what a spread constraint or anti-affinity term with
	// no labelSelector gets: Fill, the default, gives it the workload's own
	// selector, and Keep leaves it as written.
	// +optional
	MissingSelectors MissingSelectors `json:"missingSelectors,omitempty"`

	// SiblingLabelKeys name the pod labels that identify a workload's pods where
	// its selector is unknown, as for pods of a custom resource.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	SiblingLabelKeys []LabelKey `json:"siblingLabelKeys,omitzero"`

	// Workloads hold settings for single workloads, on top of the others.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	Workloads []WorkloadEntry `json:"workloads,omitzero"`
}

// Mode says whether a policy changes pods.
// +kubebuilder:validation:Enum=Enforce;Audit
type Mode string

// The empty Mode means Enforce.
const (
	Enforce Mode = "Enforce"
	Audit   Mode = "Audit"
)

// MissingSelectors says what becomes of a rule with no labelSelector.
// +kubebuilder:validation:Enum=Fill;Keep
type MissingSelectors string

// The empty MissingSelectors means FillSelectors.
const (
	FillSelectors MissingSelectors = "Fill"
	KeepSelectors MissingSelectors = "Keep"
)

// LabelKey is the key of a label.
// +kubebuilder:validation:MinLength=1
// +kubebuilder:validation:MaxLength=317
type LabelKey string

// Match selects workloads. All fields that are given must hold, so an empty
// list selects nothing.
type Match struct {
	// Namespaces are exact names. Only a ClusterPlacementPolicy takes them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Namespaces []string `json:"namespaces,omitzero"`

	// NamespaceSelector selects on the namespace's labels. Only a
	// ClusterPlacementPolicy takes it.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Kinds are workload kinds, such as Deployment.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[A-Z][A-Za-z0-9]*$`
	Kinds []string `json:"kinds,omitzero"`

	// Names are globs on the workload's name or generateName.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Names []string `json:"names,omitzero"`

	// PodSelector selects on the pods' labels.
	// +optional
	PodSelector *metav1.LabelSelector `json:"podSelector,omitempty"`

	// WorkloadSelector selects on the workload's own labels.
	// +optional
	WorkloadSelector *metav1.LabelSelector `json:"workloadSelector,omitempty"`
}

// WorkloadEntry holds settings for some of the workloads that a policy matches.
type WorkloadEntry struct {
	// Name is a glob on the workload's name or generateName.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Name string `json:"name"`

	// Kind narrows the entry to one kind of workload.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[A-Z][A-Za-z0-9]*$`
	Kind string `json:"kind,omitempty"`

	// Defaults apply only where the workload, replace and merge say nothing, and
	// before the policy's other defaults.
	// +optional
	Defaults *Rules `json:"defaults,omitempty"`

	Placement `json:",inline"`
}
