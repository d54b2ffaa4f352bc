// Package v1alpha1 holds kubestow's two policy kinds, and [Placement], the type
// that an operator embeds in its own custom resource.
//
// Throughout, an absent or null field means "leave it", and an empty one is a
// value. Fields where that matters are tagged omitzero, since omitempty would
// turn {} and [] into absence.
//
// +kubebuilder:object:generate=true
// +groupName=kubestow.dev
package v1alpha1

//go:generate controller-gen object crd paths=. output:crd:dir=../../charts/kubestow/crds
//go:generate go run ../../hack/crds ../../charts/kubestow/crds ../../schemas
