package policy

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A Set holds policies, indexed so that a workload is tested only against those
// that could match it. It is immutable, and safe for concurrent use.
type Set struct {
	policies []*Policy // in overrideOrder
	index    map[anchor][]int32
	owners   map[*placement.Layer]*Policy
}

// An anchor is a fact that a workload must show for a policy to match it.
type anchor struct {
	namespace  string // empty for any
	on         facet
	key, value string
}

type facet uint8

const (
	onNothing facet = iota
	onName
	onPodLabel
	onWorkloadLabel
	onNamespaceLabel
)

// NewSet returns a set of the given policies, whose order does not matter.
func NewSet(policies ...*Policy) *Set {
	s := &Set{
		policies: slices.SortedFunc(slices.Values(policies), overrideOrder),
		index:    make(map[anchor][]int32, len(policies)),
		owners:   make(map[*placement.Layer]*Policy, len(policies)),
	}
	for i, p := range s.policies {
		s.owners[&p.top] = p
		for j := range p.entries {
			s.owners[&p.entries[j]] = p
		}
		anchors, namespaces := p.anchors(), []string{p.Namespace}
		// With several of each, the pairs could be too many.
		if n := len(p.match.Namespaces); n == 1 || n > 1 && len(anchors) == 1 {
			namespaces = p.match.Namespaces
		}
		for _, a := range anchors {
			for _, a.namespace = range namespaces {
				s.index[a] = append(s.index[a], int32(i))
			}
		}
	}
	return s
}

// anchors returns facts of which every workload that p matches shows at least one.
func (p *Policy) anchors() (anchors []anchor) {
	names := p.match.Names
	if p.onlyEntries && (names == nil || !allExact(names)) {
		names = nil
		for _, e := range p.Spec.Workloads {
			names = append(names, e.Name)
		}
	}
	if len(names) > 0 && allExact(names) {
		for _, name := range names {
			anchors = append(anchors, anchor{on: onName, value: name})
		}
		return anchors
	}
	for i, selector := range [...]labels.Selector{p.pods, p.owner, p.namespaces} {
		if selector == nil {
			continue
		}
		requirements, _ := selector.Requirements()
		for _, r := range requirements {
			if op := r.Operator(); op != selection.Equals && op != selection.In {
				continue
			}
			for _, value := range r.ValuesUnsorted() {
				anchors = append(anchors, anchor{on: onPodLabel + facet(i), key: r.Key(), value: value})
			}
			return anchors
		}
	}
	return []anchor{{}}
}

// Policies returns the set's policies in the order of replace and merge. The slice is shared.
func (s *Set) Policies() []*Policy { return s.policies }

// UsesNamespaceLabels reports whether any policy needs more of a namespace than its name.
func (s *Set) UsesNamespaceLabels() bool {
	return slices.ContainsFunc(s.policies, (*Policy).needsNamespaceLabels)
}

func (p *Policy) needsNamespaceLabels() bool {
	if p.namespaces == nil {
		return false
	}
	requirements, _ := p.namespaces.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}

// Match finds the policies for w, whose namespace has the given labels. The
// label kubernetes.io/metadata.name need not be among them.
func (s *Set) Match(w *workload.Workload, namespaceLabels map[string]string) Match {
	if _, ok := namespaceLabels[corev1.LabelMetadataName]; !ok {
		named := map[string]string{corev1.LabelMetadataName: w.Namespace}
		maps.Copy(named, namespaceLabels)
		namespaceLabels = named
	}
	m := Match{set: s, workload: w}
	for _, i := range s.candidates(w, namespaceLabels) {
		p := s.policies[i]
		if !p.selects(w, namespaceLabels) {
			continue
		}
		switch entries := p.entriesFor(w); {
		case p.onlyEntries && len(entries) == 0:
		case w.Kind == workload.DaemonSet && !p.asksForDaemonSet(w, entries):
			m.spared = append(m.spared, p)
		default:
			m.hits = append(m.hits, hit{policy: p, entries: entries, enforced: !p.Audits()})
		}
	}
	return m
}

func (s *Set) candidates(w *workload.Workload, namespaceLabels map[string]string) []int32 {
	var found []int32
	look := func(a anchor) {
		found = append(found, s.index[a]...)
		a.namespace = w.Namespace
		found = append(found, s.index[a]...)
	}
	look(anchor{})
	look(anchor{on: onName, value: w.Name})
	if w.GenerateName != "" {
		look(anchor{on: onName, value: w.GenerateName})
	}
	for i, set := range [...]map[string]string{w.Template.Labels, w.Labels, namespaceLabels} {
		for key, value := range set {
			look(anchor{on: onPodLabel + facet(i), key: key, value: value})
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func (p *Policy) selects(w *workload.Workload, namespaceLabels labels.Set) bool {
	m := &p.match
	return (p.Namespace == "" || p.Namespace == w.Namespace) &&
		(m.Namespaces == nil || slices.Contains(m.Namespaces, w.Namespace)) &&
		(m.Kinds == nil || slices.Contains(m.Kinds, string(w.Kind))) &&
		(m.Names == nil || slices.ContainsFunc(p.names, func(g glob) bool { return g.matches(w) })) &&
		(p.pods == nil || p.pods.Matches(labels.Set(w.Template.Labels))) &&
		(p.owner == nil || p.owner.Matches(labels.Set(w.Labels))) &&
		(p.namespaces == nil || p.namespaces.Matches(namespaceLabels))
}

func (p *Policy) entriesFor(w *workload.Workload) (indexes []int) {
	for i := range p.Spec.Workloads {
		if e := &p.Spec.Workloads[i]; (e.Kind == "" || e.Kind == string(w.Kind)) && p.entryNames[i].matches(w) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// asksForDaemonSet reports whether p, which selects w, is meant for it: a broad
// policy must not pull a network agent off its nodes.
func (p *Policy) asksForDaemonSet(w *workload.Workload, entries []int) bool {
	return slices.Contains(p.match.Kinds, string(w.Kind)) || slices.ContainsFunc(entries, func(i int) bool {
		e := &p.Spec.Workloads[i]
		return e.Kind != "" || !isGlob(e.Name)
	})
}
