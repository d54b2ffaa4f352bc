// Package api defines the example operator's custom resource.
//
// +kubebuilder:object:generate=true
// +groupName=example.kubestow.dev
// +versionName=v1
package api

//go:generate controller-gen object crd paths=. output:crd:dir=../crds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// WebApp runs an image as a Deployment.
// +kubebuilder:object:root=true
type WebApp struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec WebAppSpec `json:"spec"`
}

// WebAppSpec says what to run, and where.
type WebAppSpec struct {
	Image    string `json:"image"`
	Replicas int32  `json:"replicas"`

	// +optional
	Placement v1alpha1.Placement `json:"placement,omitzero"`
}

// WebAppList is a list of WebApp.
// +kubebuilder:object:root=true
type WebAppList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []WebApp `json:"items"`
}

// AddToScheme registers WebApp.
func AddToScheme(s *runtime.Scheme) error {
	version := schema.GroupVersion{Group: "example.kubestow.dev", Version: "v1"}
	s.AddKnownTypes(version, &WebApp{}, &WebAppList{})
	metav1.AddToGroupVersion(s, version)
	return nil
}
