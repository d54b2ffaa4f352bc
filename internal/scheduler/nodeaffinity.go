package scheduler

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kubestow/kubestow/internal/source"
)

// A reach holds what NodeName, NodeUnschedulable, NodeAffinity and TaintToleration
// say of each node. No other pod changes that, so all pods with the same node rules
// share one.
type reach struct {
	serial int

	named, uncordoned, tolerated, selected nodeSet
	// open is the nodes that are in all four.
	open nodeSet
	// preference and softTaints are raw scores, nil where all are 0.
	preference, softTaints []int32
	// unscorable is true if a preferred term does not parse, which fails every
	// scheduling cycle that has more than one node to choose from.
	unscorable bool
	// bound is true for a pod that names its node, and so skips the scheduler.
	bound     bool
	tolerates [conditions]bool
}

func (m *Model) reachOf(spec *corev1.PodSpec) *reach {
	key := reachKey(spec)
	if r, ok := m.reaches[key]; ok {
		return r
	}
	r := &reach{serial: len(m.reaches), named: m.whole.labelled, bound: spec.NodeName != ""}
	if m.assumed != nil {
		r.selected = m.assumedNodes(spec)
	} else {
		required := nodeaffinity.NewRequiredNodeAffinity(spec.NodeSelector, spec.Affinity)
		r.selected = m.nodesWhere(func(n *node) bool {
			// The scheduler, too, takes a term that does not parse as no match.
			match, _ := required.Match(n.Node)
			return match
		})
		if r.bound {
			r.named = m.nodesWhere(func(n *node) bool { return n.Name == spec.NodeName })
		}
	}
	m.addPreferences(r, spec)
	m.addTaints(r, spec.Tolerations)
	r.open = r.named.intersect(r.uncordoned).intersect(r.tolerated).intersect(r.selected)
	m.reaches[key] = r
	return r
}

func reachKey(spec *corev1.PodSpec) string {
	var key strings.Builder
	key.WriteString(spec.NodeName + "\n" + labels.Set(spec.NodeSelector).String() + "\n")
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		key.WriteString(spec.Affinity.NodeAffinity.String())
	}
	for _, t := range spec.Tolerations {
		fmt.Fprintf(&key, "\n%q %q %q %q", t.Key, t.Operator, t.Value, t.Effect)
	}
	return key.String()
}

func (m *Model) addPreferences(r *reach, spec *corev1.PodSpec) {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil || r.bound {
		return
	}
	terms := spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
	preferred, err := nodeaffinity.NewPreferredSchedulingTerms(terms)
	r.unscorable = err != nil
	if len(terms) == 0 || r.unscorable {
		return
	}
	r.preference = make([]int32, len(m.nodes))
	for i := range m.nodes {
		r.preference[i] = int32(preferred.Score(m.nodes[i].Node))
	}
}

// refusal returns the first of the four filters that refuses a node.
func (r *reach) refusal(node int, condition Condition) Filter {
	switch {
	case r.open.has(node) && r.tolerates[condition]:
		return 0
	case !r.named.has(node):
		return FilterNodeName
	case !r.uncordoned.has(node) || condition == Cordoned && !r.tolerates[Cordoned]:
		return FilterCordon
	case !r.tolerated.has(node) || !r.tolerates[condition]:
		return FilterTaint
	}
	return FilterNodeAffinity
}

func requiredNodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// nodeRuleField returns the node rule of p that a node fails.
func (p *Pod) nodeRuleField(n *node) source.Path {
	switch {
	case p.reach.unscorable:
		return source.Path{"affinity", "nodeAffinity", preferredField}
	case requiredNodeTerms(p.spec) == nil || !labels.SelectorFromValidatedSet(p.spec.NodeSelector).Matches(labels.Set(n.Labels)):
		return source.Path{"nodeSelector"}
	}
	return source.Path{"affinity", "nodeAffinity", requiredField}
}

// Wants reports whether p's node rules and tolerations allow a node, which is how
// a DaemonSet picks its nodes.
func (p *Pod) Wants(node int) bool { return p.reach.open.has(node) }

// Selects reports whether p's node rules allow a node, whatever its taints.
func (p *Pod) Selects(node int) bool { return p.reach.selected.has(node) }

// Prefers reports whether p has preferred node affinity.
func (p *Pod) Prefers() bool { return p.reach.preference != nil }
