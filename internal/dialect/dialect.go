// Package dialect translates other projects' placement settings into policies.
// A translation only says what the settings mean: package placement does the merging.
package dialect

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
)

// A Translation is what one resource says, as policies.
type Translation struct {
	// Policies has one element, unless the resource treats some workloads or
	// rules in a way that one policy cannot.
	Policies []policy.Definition
	// Notices hold whatever the workloads are.
	Notices []policy.Notice
	// Cautions are about stock rules that would be dropped. They are for when
	// there are no workloads: applying the policies names the very rules.
	Cautions []policy.Notice
}

// Context is what a translation may need to know besides its resource.
type Context struct {
	// Namespace is that of a resource that names none.
	Namespace string
	// CSVs are the names of the ClusterServiceVersions among the workloads' files.
	CSVs []string
}

// Kinds lists the kinds of resource that [Translate] takes.
func Kinds() []string {
	return []string{"RuntimeComponent", "Subscription", "KnativeServing", "KnativeEventing", "Topology"}
}

func translatorOf(t manifest.Type) func(*translator) {
	switch t.Kind + "." + t.Group() {
	case "RuntimeComponent.rc.app.stacks", "RuntimeComponent.app.stacks":
		return runtimeComponent
	case "Subscription.operators.coreos.com":
		return subscription
	case "KnativeServing.operator.knative.dev", "KnativeEventing.operator.knative.dev":
		return knative
	case "Topology.topology.openstack.org":
		return topology
	}
	return nil
}

// Knows reports whether [Translate] takes resources of type t.
func Knows(t manifest.Type) bool { return translatorOf(t) != nil }

// Translate translates a resource of a type that [Knows] accepts.
func Translate(o *manifest.Object, c Context) (*Translation, error) {
	c.Namespace = cmp.Or(o.Namespace, c.Namespace)
	return run(translatorOf(o.Type), o, c)
}

func run(translate func(*translator), o *manifest.Object, c Context) (*Translation, error) {
	t := &translator{Context: c, object: o, outline: o.Outline()}
	translate(t)
	if err := errors.Join(t.errs...); err != nil {
		return nil, err
	}
	return &t.Translation, nil
}

// A translator reads one resource. Its methods take paths in dotted form, and
// gather errors so that a translation reads straight through.
type translator struct {
	Translation
	Context
	object  *manifest.Object
	outline *manifest.Outline
	errs    []error
}

// read decodes the field at path, if present. It is strict: the resource's own
// CRD would silently prune a misspelt field.
func (t *translator) read(path string, into any) {
	nulls, err := t.object.DecodeCustom(source.ParsePath(path), into)
	t.errs = append(t.errs, err)
	for _, null := range nulls {
		t.Notices = append(t.Notices, policy.NullEntry(t.outline, null))
	}
}

// keys returns the keys of the mapping at path.
func (t *translator) keys(path string) []string {
	var fields map[string]json.RawMessage
	t.errs = append(t.errs, t.object.DecodeAt(source.ParsePath(path), &fields))
	return slices.Sorted(maps.Keys(fields))
}

// readFields reads the named placement fields of a mapping that also has other
// settings, and points out keys that look like placement but do nothing there.
func (t *translator) readFields(path string, into map[string]any) {
	known := slices.Sorted(maps.Keys(into))
	for _, key := range t.keys(path) {
		at := path + "[" + key + "]"
		switch hint := suggest.Hint(key, known); {
		case into[key] != nil:
			t.read(at, into[key])
		case hint != "" || slices.Contains(placementKeys, key):
			t.notice(at, "%s has no effect%s", source.ParsePath(at), hint)
		}
	}
}

var placementKeys = []string{"nodeSelector", "tolerations", "affinity", "topologySpreadConstraints", "nodeAffinity", "podAffinity", "podAntiAffinity"}

func (t *translator) noticeAt(path, format string, args []any) policy.Notice {
	return policy.Notice{At: t.outline.Locate(source.ParsePath(path)), Text: t.object.String() + ": " + fmt.Sprintf(format, args...)}
}

func (t *translator) notice(path, format string, args ...any) {
	t.Notices = append(t.Notices, t.noticeAt(path, format, args))
}

func (t *translator) caution(path, format string, args ...any) {
	t.Cautions = append(t.Cautions, t.noticeAt(path, format, args))
}

// add adds a policy named after the resource. from maps paths in the policy to
// those in the resource that they were made from.
func (t *translator) add(suffix string, spec v1alpha1.PolicySpec, from map[string]string) {
	t.Policies = append(t.Policies, policy.Definition{
		Namespace: t.Namespace, Name: t.object.Name + suffix, Spec: spec,
		Source: relocator{from, t.outline}, TranslatedFrom: t.object.String(),
	})
}

// A relocator finds a policy's fields in the resource that it was made from.
type relocator struct {
	from     map[string]string
	resource source.Locator
}

func (r relocator) Locate(path source.Path) source.Position {
	for n := len(path); n > 0; n-- {
		if from, ok := r.from[path[:n].String()]; ok {
			return r.resource.Locate(source.ParsePath(from).Key(path[n:]...))
		}
	}
	return r.resource.Locate(path[:min(len(path), 2)])
}

// allParts returns a replace for the whole of a pod's affinity: the parts that a lacks are cleared.
func allParts(a corev1.Affinity) *corev1.Affinity {
	return &corev1.Affinity{
		NodeAffinity:    cmp.Or(a.NodeAffinity, &corev1.NodeAffinity{}),
		PodAffinity:     cmp.Or(a.PodAffinity, &corev1.PodAffinity{}),
		PodAntiAffinity: cmp.Or(a.PodAntiAffinity, &corev1.PodAntiAffinity{}),
	}
}

// keepMissingSelectors returns the setting that passes the rules of fields on as
// written. Where it would make no difference, it is left out.
func keepMissingSelectors(fields ...v1alpha1.Fields) v1alpha1.MissingSelectors {
	for _, f := range fields {
		if constraintLacksSelector(f.TopologySpreadConstraints) || termLacksSelector(f.Affinity) {
			return v1alpha1.KeepSelectors
		}
	}
	return ""
}

func constraintLacksSelector(constraints []corev1.TopologySpreadConstraint) bool {
	return slices.ContainsFunc(constraints, func(c corev1.TopologySpreadConstraint) bool { return c.LabelSelector == nil })
}

func termLacksSelector(a *corev1.Affinity) bool {
	if a == nil || a.PodAntiAffinity == nil {
		return false
	}
	return slices.ContainsFunc(a.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		func(t corev1.PodAffinityTerm) bool { return t.LabelSelector == nil }) ||
		slices.ContainsFunc(a.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution,
			func(t corev1.WeightedPodAffinityTerm) bool { return t.PodAffinityTerm.LabelSelector == nil })
}

// unlessZero returns a pointer to block, or nil if it is empty.
func unlessZero[T any](block T) *T {
	if reflect.ValueOf(block).IsZero() {
		return nil
	}
	return &block
}
