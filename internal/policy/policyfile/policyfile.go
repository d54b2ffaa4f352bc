// Package policyfile reads policies, and the other projects' resources that stand
// for policies, from files.
package policyfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/dialect"
	"github.com/kubestow/kubestow/internal/english"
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

var nativeKinds = []string{v1alpha1.PlacementPolicyKind, v1alpha1.ClusterPlacementPolicyKind}

// Read returns the policies in files, for use on the workloads in inputs.
// namespace is for objects that name none, and is empty if the user gave none.
// Objects that are no policies are passed over, as a Namespace often shares a
// file with one.
func Read(files, inputs []*manifest.File, namespace string) (*Loaded, error) {
	objects, err := manifest.Objects(files)
	if err != nil {
		return nil, err
	}
	context, err := contextOf(objects, inputs, namespace)
	if err != nil {
		return nil, err
	}
	r := reader{context: context, defined: map[string]source.Position{}}
	var (
		others []*manifest.Object
		errs   []error
	)
	for _, o := range objects {
		switch {
		case dialect.Knows(o.Type):
			errs = append(errs, r.foreign(o))
		case meantAsPolicy(o.Type):
			errs = append(errs, r.native(o))
		default:
			others = append(others, o)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(objects) == 0 && len(files) > 0 {
		return nil, source.Errorf(source.Position{File: files[0].Name}, "the file holds no policy")
	}
	if len(others) > 0 {
		if len(r.policies) == 0 {
			return nil, notAPolicy(others[0])
		}
		names := make([]string, len(others))
		for i, o := range others {
			names[i] = o.String()
		}
		r.notices = append(r.notices, policy.Notice{At: others[0].Position(), Text: "passed over, as not policies: " + english.Some(names, 3)})
	}
	return &Loaded{Set: policy.NewSet(r.policies...), Namespace: context.Namespace, Notices: r.notices}, nil
}

func meantAsPolicy(t manifest.Type) bool {
	return t.Group() == v1alpha1.GroupVersion.Group && t.Kind != "NodeGroup" || suggest.Closest(t.Kind, nativeKinds) != ""
}

func notAPolicy(o *manifest.Object) error {
	kinds := slices.Concat(nativeKinds, dialect.Kinds())
	if slices.Contains(kinds, o.Kind) {
		return source.Errorf(o.Position(), "%s is not a policy: kubestow knows no %s of apiVersion %q", o, o.Kind, o.APIVersion)
	}
	return source.Errorf(o.Position(), "%s is not a policy%s", o, cmp.Or(suggest.Hint(o.Kind, kinds), "; the kinds are "+strings.Join(kinds, ", ")))
}

// contextOf settles the namespace, and finds what a Subscription needs to know.
func contextOf(objects []*manifest.Object, inputs []*manifest.File, namespace string) (dialect.Context, error) {
	c := dialect.Context{Namespace: cmp.Or(namespace, metav1.NamespaceDefault)}
	subscriptions := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return !dialect.PlacesBundle(o) })
	if len(subscriptions) == 0 {
		return c, nil
	}
	// A bundle names no namespace: OLM installs it in its Subscription's.
	first := subscriptions[0].Namespace
	if !slices.ContainsFunc(subscriptions, func(o *manifest.Object) bool { return o.Namespace != first }) {
		c.Namespace = cmp.Or(namespace, first, c.Namespace)
	}
	var err error
	c.CSVs, err = manifest.Visit(inputs,
		func(t manifest.Type) bool { return t.Kind == "ClusterServiceVersion" },
		func(o *manifest.Object) (string, error) { return o.Name, nil })
	return c, err
}

type reader struct {
	context  dialect.Context
	policies []*policy.Policy
	notices  []policy.Notice
	defined  map[string]source.Position
}

func (r *reader) native(o *manifest.Object) error {
	if !slices.Contains(nativeKinds, o.Kind) {
		return notAPolicy(o)
	}
	outline := o.Outline()
	if version := v1alpha1.GroupVersion.String(); o.APIVersion != version {
		return source.Errorf(outline.Locate(source.Path{"apiVersion"}), "%s: apiVersion must be %s, not %q", o, version, o.APIVersion)
	}
	// The two kinds have the same fields.
	var object v1alpha1.PlacementPolicy
	nulls, err := o.DecodeCustom(nil, &object)
	if err != nil {
		return err
	}
	for _, path := range nulls {
		r.notices = append(r.notices, policy.NullEntry(outline, path))
	}
	d := policy.Definition{Name: object.Name, Spec: object.Spec, Source: outline}
	if o.Kind == v1alpha1.PlacementPolicyKind {
		d.Namespace = cmp.Or(object.Namespace, r.context.Namespace)
	}
	return r.add(d, o)
}

func (r *reader) foreign(o *manifest.Object) error {
	t, err := dialect.Translate(o, r.context)
	if err != nil {
		return err
	}
	r.notices = append(r.notices, t.Notices...)
	for _, d := range t.Policies {
		err = errors.Join(err, r.add(d, o))
	}
	return err
}

func (r *reader) add(d policy.Definition, o *manifest.Object) error {
	p, err := policy.New(d)
	if err != nil {
		return err
	}
	identity := fmt.Sprint(o.Kind, "/", d.Namespace, "/", d.Name)
	if first, ok := r.defined[identity]; ok {
		return source.Errorf(o.Position(), "%s is also defined at %s: rename or remove one", o, first)
	}
	r.defined[identity] = o.Position()
	r.policies = append(r.policies, p)
	return nil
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
