package fix

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/workload"
)

// A part says what a change touches, and so who is able to make it.
type part int

const (
	placementPart part = iota
	strategyPart
	budgetPart
)

// Costs order the catalogue. A combination costs the sum of its changes, so any
// few that keep the user's guarantees come before one that weakens them.
const (
	// costMend makes a rule do what it was written for.
	costMend = 2
	// costPace changes how fast pods are replaced, or adds a rule.
	costPace = 3
	// costLoosen keeps a rule hard but lets it allow more.
	costLoosen = 12
	// costSoften turns a guarantee into a preference.
	costSoften = 30
)

// maxWeight is the most that a preferred term can have.
const maxWeight = 100

// A change is one entry of the catalogue, made out for one workload.
type change struct {
	// text is an instruction, and where names the term it applies to, if it needs one.
	text, where, tradeOff string
	cost                  int
	part                  part
	// setting names what the change sets, if others set it to another value.
	setting string
	// edit changes a copy of the workload. It returns false if the setting is not
	// there, as when a policy supplied it. It is nil for a change to a budget.
	edit func(*workload.Workload) bool
	// budget takes the place of its namesake.
	budget *cluster.Budget
}

func (c change) String() string {
	if c.where == "" {
		return c.text
	}
	return c.text + " in the " + c.where
}

// excludes reports whether it would be pointless to make both changes.
func (c change) excludes(other change) bool {
	return c.where == other.where && (c.text == other.text || c.setting != "" && c.setting == other.setting)
}

// termChange returns a change that edits the term equal to t. Its place may
// differ between a manifest and what policies make of it.
func termChange(t lint.Term, cost int, text, tradeOff string, edit func(*workload.Workload, lint.Term)) change {
	return change{text: text, where: t.String(), tradeOff: tradeOff, cost: cost, edit: func(w *workload.Workload) bool {
		terms := lint.Terms(w)
		i := slices.IndexFunc(terms, func(o lint.Term) bool {
			return o.Kind == t.Kind && o.Hard == t.Hard &&
				equality.Semantic.DeepEqual(o.Constraint, t.Constraint) && equality.Semantic.DeepEqual(o.Pod, t.Pod)
		})
		if i >= 0 {
			edit(w, terms[i])
		}
		return i >= 0
	}}
}

func clone(w *workload.Workload) *workload.Workload {
	copied := *w
	copied.Template = *w.Template.DeepCopy()
	return &copied
}

// removeTerm takes a spread constraint or a required term out of its list.
func removeTerm(w *workload.Workload, t lint.Term) {
	if t.Kind == lint.Spread {
		w.Template.Spec.TopologySpreadConstraints = without(w.Template.Spec.TopologySpreadConstraints, t.Index)
		return
	}
	part := affinityPart(w, t.Kind)
	part.RequiredDuringSchedulingIgnoredDuringExecution = without(part.RequiredDuringSchedulingIgnoredDuringExecution, t.Index)
}

func without[T any](items []T, i int) []T {
	if len(items) == 1 {
		return nil
	}
	return slices.Concat(items[:i], items[i+1:])
}

// prefer adds a preferred term, weighted as policies weight theirs, unless it is there.
func prefer(w *workload.Workload, kind lint.TermKind, term corev1.PodAffinityTerm) {
	weighted := corev1.WeightedPodAffinityTerm{Weight: 50, PodAffinityTerm: term}
	if term.TopologyKey == corev1.LabelHostname {
		weighted.Weight = maxWeight
	}
	list := &affinityPart(w, kind).PreferredDuringSchedulingIgnoredDuringExecution
	if !slices.ContainsFunc(*list, func(o corev1.WeightedPodAffinityTerm) bool {
		return equality.Semantic.DeepEqual(o.PodAffinityTerm, term)
	}) {
		*list = append(*list, weighted)
	}
}

// affinityPart returns the workload's pod affinity or anti-affinity, made if need be.
func affinityPart(w *workload.Workload, kind lint.TermKind) *corev1.PodAffinity {
	spec := &w.Template.Spec
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	if kind == lint.Affinity {
		return spec.Affinity.PodAffinity
	}
	if spec.Affinity.PodAntiAffinity == nil {
		spec.Affinity.PodAntiAffinity = &corev1.PodAntiAffinity{}
	}
	return (*corev1.PodAffinity)(spec.Affinity.PodAntiAffinity)
}

// perRevision returns the matchLabelKeys that make a new rule count each revision alone.
func perRevision(w *workload.Workload) []string {
	if key := lint.RevisionKey(w.Kind); key != "" {
		return []string{key}
	}
	return nil
}
