package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of the policy kinds.
var GroupVersion = schema.GroupVersion{Group: "kubestow.dev", Version: "v1alpha1"}

// The policy kinds.
const (
	PlacementPolicyKind        = "PlacementPolicy"
	ClusterPlacementPolicyKind = "ClusterPlacementPolicy"
)

// Pod annotations.
const (
	// DisableDefaultsAnnotation, set to "true", opts a pod out of all defaults.
	DisableDefaultsAnnotation = "kubestow.dev/disable-defaults"
	// PoliciesAnnotation lists the policies that changed a pod at its creation.
	PoliciesAnnotation = "kubestow.dev/policies"
)

// AddToScheme registers the policy kinds.
func AddToScheme(s *runtime.Scheme) error {
	s.AddKnownTypes(GroupVersion,
		&PlacementPolicy{}, &PlacementPolicyList{},
		&ClusterPlacementPolicy{}, &ClusterPlacementPolicyList{})
	metav1.AddToGroupVersion(s, GroupVersion)
	return nil
}
