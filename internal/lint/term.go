package lint

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// The API's names for the two halves of each kind of affinity.
const (
	requiredKey  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredKey = "preferredDuringSchedulingIgnoredDuringExecution"
)

// TermKind says what a Term does with the pods it selects.
type TermKind string

// The kinds of term, by the words that messages use for them.
const (
	Spread       TermKind = "spread constraint"
	AntiAffinity TermKind = "anti-affinity term"
	Affinity     TermKind = "affinity term"
)

// A Term is a spread constraint or a pod affinity or anti-affinity term: a rule
// that counts selected pods by the value of a node label. Its pointers lead into
// the workload it was taken from.
type Term struct {
	Kind TermKind
	// Hard is true for DoNotSchedule and for required terms.
	Hard bool
	// Index is the term's place in its list, and Path leads to its topologyKey's mapping.
	Index int
	Path  source.Path

	Key            *string
	Selector       **metav1.LabelSelector
	MatchLabelKeys *[]string
	// Constraint is set for a Spread, and Pod for the other kinds.
	Constraint *corev1.TopologySpreadConstraint
	Pod        *corev1.PodAffinityTerm
}

// Terms lists the terms of a workload.
func Terms(w *workload.Workload) []Term {
	spec := &w.Template.Spec
	var terms []Term
	for i := range spec.TopologySpreadConstraints {
		c := &spec.TopologySpreadConstraints[i]
		terms = append(terms, Term{
			Kind: Spread, Hard: c.WhenUnsatisfiable == corev1.DoNotSchedule,
			Index: i, Path: w.PodSpecPath().Key("topologySpreadConstraints").Index(i),
			Key: &c.TopologyKey, Selector: &c.LabelSelector, MatchLabelKeys: &c.MatchLabelKeys, Constraint: c,
		})
	}
	if spec.Affinity == nil {
		return terms
	}
	add := func(kind TermKind, part string, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		path := w.PodSpecPath().Key("affinity", part)
		for i := range required {
			terms = append(terms, podTerm(kind, true, i, path.Key(requiredKey).Index(i), &required[i]))
		}
		for i := range preferred {
			path := path.Key(preferredKey).Index(i).Key("podAffinityTerm")
			terms = append(terms, podTerm(kind, false, i, path, &preferred[i].PodAffinityTerm))
		}
	}
	if a := spec.Affinity.PodAntiAffinity; a != nil {
		add(AntiAffinity, "podAntiAffinity", a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := spec.Affinity.PodAffinity; a != nil {
		add(Affinity, "podAffinity", a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	return terms
}

func podTerm(kind TermKind, hard bool, index int, path source.Path, t *corev1.PodAffinityTerm) Term {
	return Term{
		Kind: kind, Hard: hard, Index: index, Path: path,
		Key: &t.TopologyKey, Selector: &t.LabelSelector, MatchLabelKeys: &t.MatchLabelKeys, Pod: t,
	}
}

// Separates reports whether the term pushes the pods it selects apart.
func (t Term) Separates() bool { return t.Kind != Affinity }

// String names the term, such as "anti-affinity term over zones".
func (t Term) String() string { return string(t.Kind) + " over " + Domain(*t.Key) + "s" }

// Domain returns the noun for one value of a topology key, such as "zone".
func Domain(key string) string {
	switch key {
	case corev1.LabelHostname:
		return "node"
	case corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone:
		return "zone"
	case corev1.LabelTopologyRegion, corev1.LabelFailureDomainBetaRegion:
		return "region"
	}
	return key + " value"
}

// InOne returns "on one node" or "in one zone".
func InOne(key string) string {
	if key == corev1.LabelHostname {
		return "on one node"
	}
	return "in one " + Domain(key)
}

// A term is a Term with what several rules need to know about it.
type term struct {
	Term
	key      string
	selector *metav1.LabelSelector
	// own is true if it selects the workload's own pods.
	own bool
}
