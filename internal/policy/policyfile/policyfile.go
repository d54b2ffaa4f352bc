// Package policyfile reads policies from the files given with -p.
package policyfile

import (
	"cmp"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
)

// Loaded is what some files hold.
type Loaded struct {
	Set *policy.Set
	// Namespace is the namespace of objects that name none.
	Namespace string
	// Notices say what the user may not expect of these policies, whatever the workloads.
	Notices []policy.Notice
}

// Read returns the policies in files. Those that name no namespace, and need
// one, get the given namespace, which may be empty for the default.
func Read(files []*manifest.File, namespace string) (*Loaded, error) {
	objects, err := manifest.Objects(files)
	if err != nil {
		return nil, err
	}
	return FromObjects(objects, namespace)
}

// FromObjects is Read for objects that have been parsed.
func FromObjects(objects []*manifest.Object, namespace string) (*Loaded, error) {
	loaded := &Loaded{Namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	var (
		policies []*policy.Policy
		errs     []error
	)
	for _, o := range objects {
		d, err := native(o, loaded.Namespace)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		p, err := policy.New(d)
		policies, errs = append(policies, p), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	loaded.Set = policy.NewSet(policies...)
	return loaded, nil
}

func native(o *manifest.Object, namespace string) (policy.Definition, error) {
	kinds := []string{v1alpha1.PlacementPolicyKind, v1alpha1.ClusterPlacementPolicyKind}
	switch version := v1alpha1.GroupVersion.String(); {
	case o.Kind != kinds[0] && o.Kind != kinds[1]:
		return policy.Definition{}, source.Errorf(o.Position(), "%s is not a policy%s", o, suggest.Hint(o.Kind, kinds))
	case o.APIVersion != version:
		return policy.Definition{}, source.Errorf(o.Position(), "%s: apiVersion must be %s, not %q", o, version, o.APIVersion)
	}
	// The two kinds have the same fields.
	var object v1alpha1.PlacementPolicy
	if err := o.DecodeStrict(&object); err != nil {
		return policy.Definition{}, err
	}
	d := policy.Definition{Name: object.Name, Spec: object.Spec, Source: o.Outline()}
	if o.Kind == v1alpha1.PlacementPolicyKind {
		d.Namespace = cmp.Or(object.Namespace, namespace)
	}
	return d, nil
}

// NamespaceLabels returns the labels of each Namespace object in files, by its name.
func NamespaceLabels(files []*manifest.File) (map[string]map[string]string, error) {
	isNamespace := func(t manifest.Type) bool { return t.Kind == "Namespace" && t.Group() == "" }
	namespaces, err := manifest.Visit(files, isNamespace, func(o *manifest.Object) (meta metav1.ObjectMeta, err error) {
		meta.Name = o.Name
		err = o.DecodeAt(source.Path{"metadata", "labels"}, &meta.Labels)
		return meta, err
	})
	labels := map[string]map[string]string{}
	for _, ns := range namespaces {
		labels[ns.Name] = ns.Labels
	}
	return labels, err
}
