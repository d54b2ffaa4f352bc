package v1alpha1

import corev1 "k8s.io/api/core/v1"

// The CEL rules in this file take constant time, so that they fit the API
// server's cost limit even where Placement is embedded in an unbounded list.

// Placement says where a workload's pods may run, on top of the rules that the
// workload comes with.
type Placement struct {
	// DisableDefaults opts out of all defaults.
	// +optional
	DisableDefaults bool `json:"disableDefaults,omitempty"`

	// Replace is used instead of what the workload says. A field that is absent
	// is left alone, and {} or [] clears it. Each of the three parts of affinity
	// is replaced alone.
	// +optional
	// +kubebuilder:validation:XValidation:rule="!has(self.affinity) || has(self.affinity.nodeAffinity) || has(self.affinity.podAffinity) || has(self.affinity.podAntiAffinity)",fieldPath=".affinity",message="name the parts to replace: nodeAffinity, podAffinity or podAntiAffinity ({} clears a part)"
	Replace *Fields `json:"replace,omitempty"`

	// Merge is combined with what the workload says, after replace.
	// +optional
	Merge *Rules `json:"merge,omitempty"`
}

// Fields are a pod's four placement fields, in their usual form. A spread
// constraint or anti-affinity term with no labelSelector selects the workload's
// own pods.
type Fields struct {
	// NodeSelector holds labels that a node must have.
	// +optional
	// +mapType=atomic
	// +kubebuilder:validation:MaxProperties=64
	NodeSelector map[string]string `json:"nodeSelector,omitzero"`

	// Tolerations let the pods run on tainted nodes.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	Tolerations []corev1.Toleration `json:"tolerations,omitzero"`

	// Affinity holds node affinity, pod affinity and pod anti-affinity.
	// +optional
	// +structType=atomic
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// TopologySpreadConstraints bound how unevenly the pods may be spread.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=32
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitzero"`
}

// Rules are a pod's placement fields and two shorthands. They apply in that
// order: the fields, architectures, spread.
type Rules struct {
	Fields `json:",inline"`

	// Architectures are the values of kubernetes.io/arch that the pods can run
	// on. Earlier entries are preferred.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	Architectures []string `json:"architectures,omitzero"`

	// Spread keeps the workload's replicas apart. It skips DaemonSets, Jobs and
	// bare Pods.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=16
	Spread []Spread `json:"spread,omitzero"`
}

// Spread keeps a workload's replicas apart over one topology.
// +kubebuilder:validation:XValidation:rule="(has(self.required) && self.required) || !(has(self.maxSkew) || has(self.minDomains))",message="maxSkew and minDomains need required: true"
type Spread struct {
	// Over is node, zone, region or any node label key.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=317
	Over string `json:"over"`

	// Required keeps a pod Pending rather than exceed maxSkew. Without it the
	// spread is a preference.
	// +optional
	Required bool `json:"required,omitempty"`

	// MaxSkew is how many more replicas one domain may hold than the emptiest.
	// The default is 1.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxSkew *int32 `json:"maxSkew,omitempty"`

	// MinDomains is the number of domains to spread over even while fewer exist.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MinDomains *int32 `json:"minDomains,omitempty"`
}

// Short names for the well-known topologies in [Spread].
const (
	OverNode   = "node"
	OverZone   = "zone"
	OverRegion = "region"
)

// TopologyKey returns the node label that Over stands for.
func (s *Spread) TopologyKey() string {
	switch s.Over {
	case OverNode:
		return corev1.LabelHostname
	case OverZone:
		return corev1.LabelTopologyZone
	case OverRegion:
		return corev1.LabelTopologyRegion
	}
	return s.Over
}
