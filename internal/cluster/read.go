package cluster

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
)

// kindOf returns the Kind of any version of t, or nil. What is kept of each kind has
// not changed between versions.
func kindOf(t manifest.Type) *Kind {
	group := t.Group()
	return findKind(func(k *Kind) bool { return k.Kind == t.Kind && k.Group == group })
}

// InInput reports whether [Objects] has a place for objects of type t.
func InInput(t manifest.Type) bool {
	k := kindOf(t)
	return k != nil && k.Is(inInput)
}

// ReadInput reads an object of a type that is [InInput], for [Objects.Add]. If it names
// no namespace it gets the given one.
func ReadInput(o *manifest.Object, namespace string) (Entry, error) {
	object, err := decode(o, kindOf(o.Type), namespace)
	if err != nil {
		return Entry{}, err
	}
	return Entry{Trim(object), o.Outline()}, nil
}

// Read gathers the objects in cluster files. Those that name no namespace get the
// given one.
func Read(files []*manifest.File, namespace string) (*Builder, error) {
	b := &Builder{}
	wanted := func(t manifest.Type) bool {
		return kindOf(t) != nil || misspelt(t) != nil || t.Group() == v1alpha1.GroupVersion.Group
	}
	entries, err := manifest.Visit(files, wanted, func(o *manifest.Object) (Entry, error) { return b.read(o, namespace) })
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if err := b.checkRepeat(e); err != nil {
			return nil, err
		}
		b.Add(e)
	}
	if !slices.ContainsFunc(entries, accountsForNodes) {
		return nil, errors.New("the cluster file has no Node or NodeGroup; give --cluster the output of `kubestow snapshot` or `kubectl get nodes,pods -A -o yaml`")
	}
	return b, nil
}

// accountsForNodes includes a snapshot, whose cluster may have had none to show.
func accountsForNodes(e Entry) bool {
	switch e.Object.(type) {
	case *corev1.Node, *NodeGroup, *Snapshot:
		return true
	}
	return false
}

// misspelt returns the kind that t must have been meant as: one that differs only in
// case or, for the kinds that make nodes, in a slip of the name or the group.
func misspelt(t manifest.Type) *Kind {
	group := t.Group()
	return findKind(func(k *Kind) bool {
		if k.Kind == "NodeGroup" && (group == "" || strings.Contains(group, "kubestow")) || k.Kind == "Node" && group == "" {
			return t.Kind == k.Kind || suggest.Hint(t.Kind, []string{k.Kind}) != ""
		}
		return k.Group == group && strings.EqualFold(k.Kind, t.Kind)
	})
}

func (b *Builder) read(o *manifest.Object, namespace string) (Entry, error) {
	kind := kindOf(o.Type)
	switch {
	case kind == nil && misspelt(o.Type) == nil:
		return Entry{}, source.Errorf(o.Position(), "this release has no kind %q in %s; a newer kubestow may read it", o.Kind, v1alpha1.GroupVersion.Group)
	case kind == nil:
		meant := misspelt(o.Type)
		return Entry{}, source.Errorf(o.Position(), "unknown kind %q in %q; did you mean %s in %s?", o.Kind, o.APIVersion, meant.Kind, meant.GroupVersion())
	case kind.Group == v1alpha1.GroupVersion.Group && o.APIVersion != kind.GroupVersion().String():
		return Entry{}, source.Errorf(o.Position(), "this release reads %s in %s, not %q; a newer kubestow may read it", kind.Kind, kind.GroupVersion(), o.APIVersion)
	case o.Name == "" && kind.Kind != "Snapshot":
		return Entry{}, source.Errorf(o.Position(), "a %s in a cluster needs metadata.name", kind.Kind)
	}
	object, err := decode(o, kind, namespace)
	if err != nil {
		return Entry{}, err
	}
	e := Entry{Object: b.Trim(object), Source: wholeObject(o.Position())}
	// Findings never point into nodes, or the parts of a workload, which fill a large file.
	_, isPart := ManagerOf(object)
	if !isPart && kind.Kind != "Node" && (kind.Kind != "Pod" || controllerOf(object) == nil) {
		e.Source = o.Outline()
	}
	if group, ok := object.(*NodeGroup); ok {
		return e, group.validate(e.Source)
	}
	return e, nil
}

// wholeObject locates every field at the start of its object.
type wholeObject source.Position

func (at wholeObject) Locate(source.Path) source.Position { return source.Position(at) }

var created = source.Path{"metadata", "creationTimestamp"}

func decode(o *manifest.Object, kind *Kind, namespace string) (Object, error) {
	object, fill := kind.New(), o.Decode
	// No API server will ever see these, so a misspelt field would go unnoticed. What
	// one has stored may have fields newer than ours.
	switch object.(type) {
	case *NodeGroup:
		fill = o.DecodeStrict
	case *corev1.Node, *corev1.Pod:
		if !o.Has(created) {
			fill = o.DecodeStrict
		}
	case *v1alpha1.PlacementPolicy, *v1alpha1.ClusterPlacementPolicy:
		if !o.Has(created) {
			fill = func(into any) error {
				_, err := o.DecodeCustom(nil, into)
				return err
			}
		}
	}
	if err := fill(object); err != nil {
		return nil, err
	}
	if kind.Is(Namespaced) {
		object.SetNamespace(cmp.Or(o.Namespace, namespace))
	} else {
		object.SetNamespace("")
	}
	return object, nil
}

// checkRepeat refuses a hand-written object that takes the name of a different one.
// Stored objects repeat when dumps overlap, and the later one counts.
func (b *Builder) checkRepeat(e Entry) error {
	if e.Object == nil || !handWritten(e.Object) {
		return nil
	}
	k := keyOf(e.Object)
	first, repeated := b.entries[k]
	if !repeated || !handWritten(first.Object) || reflect.DeepEqual(first.Object, e.Object) {
		return nil
	}
	name := source.Path{"metadata", "name"}
	return source.Errorf(e.Source.Locate(name), "there is already a %s named %q, at %s", k.kind, k.name, source.Locate(first.Source, name))
}
