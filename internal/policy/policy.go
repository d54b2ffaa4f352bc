// Package policy decides which policies apply to a workload and in which order,
// and hands them to the merge in package placement.
package policy

import (
	"cmp"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/placement"
)

// NoNamespace is the Namespace of a PlacementPolicy that is to be written out
// without one, and so gets it where it is used.
const NoNamespace = "-"

// A Definition is a policy as it was written.
type Definition struct {
	// Namespace is empty for a ClusterPlacementPolicy, and may be [NoNamespace].
	Namespace, Name string
	Spec            v1alpha1.PolicySpec
	// Source locates paths from the policy's root. It is nil for a policy from a cluster.
	Source source.Locator
	// TranslatedFrom is "Kind/name" of the other project's resource that the policy equals, if any.
	TranslatedFrom string
}

// Kind returns the policy's kind.
func (d *Definition) Kind() string {
	if d.Namespace == "" {
		return v1alpha1.ClusterPlacementPolicyKind
	}
	return v1alpha1.PlacementPolicyKind
}

// String returns "Kind/name" of what the user wrote.
func (d *Definition) String() string {
	if d.TranslatedFrom != "" {
		return d.TranslatedFrom
	}
	return d.Kind() + "/" + d.Name
}

// A Policy is a valid Definition, ready for matching. It must not be changed.
type Policy struct {
	Definition

	match                   v1alpha1.Match
	namespaces, pods, owner labels.Selector // nil where not given
	names, entryNames       []glob
	top                     placement.Layer
	entries                 []placement.Layer
	// onlyEntries says that the policy has nothing for workloads that no entry names.
	onlyEntries bool
}

// New returns the policy that d defines, or an [*InvalidError]. It keeps d's memory.
func New(d Definition) (*Policy, error) {
	p := &Policy{Definition: d}
	spec := &p.Spec
	if spec.Match != nil {
		p.match = *spec.Match
	}
	p.top = p.layer(p.String(), spec.Defaults, spec.Placement, "spec")
	p.top.RenameTopologyKeys = spec.RenameTopologyKeys
	p.entries = make([]placement.Layer, len(spec.Workloads))
	for i, e := range spec.Workloads {
		p.entries[i] = p.layer(fmt.Sprintf("%s workloads[%s]", p, e.Name), e.Defaults, e.Placement, source.Path{"spec", "workloads"}.Index(i)...)
	}
	p.onlyEntries = len(p.entries) > 0 && spec.Defaults == nil && spec.Placement == v1alpha1.Placement{} && len(spec.RenameTopologyKeys) == 0

	if errs := p.validate(); len(errs) > 0 {
		return nil, &InvalidError{Policy: &p.Definition, Errs: errs}
	}
	for _, name := range p.match.Names {
		p.names = append(p.names, newGlob(name))
	}
	for _, e := range spec.Workloads {
		p.entryNames = append(p.entryNames, newGlob(e.Name))
	}
	p.namespaces, p.pods, p.owner = compile(p.match.NamespaceSelector), compile(p.match.PodSelector), compile(p.match.WorkloadSelector)
	return p, nil
}

func (p *Policy) layer(name string, defaults *v1alpha1.Rules, settings v1alpha1.Placement, path ...string) placement.Layer {
	return placement.Layer{
		Name: name, Path: path, Namespaced: p.Namespaced(), Translated: p.TranslatedFrom != "",
		Placement: settings, Defaults: defaults,
		MissingSelectors: p.Spec.MissingSelectors, SiblingLabelKeys: p.Spec.SiblingLabelKeys,
	}
}

// compile takes a selector that has been validated.
func compile(s *metav1.LabelSelector) labels.Selector {
	if s == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

// Namespaced reports whether p is a PlacementPolicy.
func (p *Policy) Namespaced() bool { return p.Namespace != "" }

// Audits reports whether p is in Audit mode.
func (p *Policy) Audits() bool { return p.Spec.Mode == v1alpha1.Audit }

// Position returns where the field at path was written.
func (d *Definition) Position(path ...string) source.Position { return source.Locate(d.Source, path) }

// overrideOrder is the order of replace and merge, where the last wins.
func overrideOrder(a, b *Policy) int {
	return cmp.Or(namespacedFirst(a, b), cmp.Compare(a.Spec.Priority, b.Spec.Priority), byName(a, b))
}

// defaultsOrder is the order of defaults, where the first wins.
func defaultsOrder(a, b *Policy) int {
	return cmp.Or(namespacedFirst(a, b), cmp.Compare(b.Spec.Priority, a.Spec.Priority), byName(a, b))
}

func namespacedFirst(a, b *Policy) int {
	switch {
	case a.Namespaced() == b.Namespaced():
		return 0
	case a.Namespaced():
		return -1
	}
	return 1
}

func byName(a, b *Policy) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.TranslatedFrom, b.TranslatedFrom), strings.Compare(a.Namespace, b.Namespace))
}
