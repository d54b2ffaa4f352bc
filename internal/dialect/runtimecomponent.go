package dialect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// runtimeComponent translates for the Runtime Component Operator, which rebuilds
// everything but the node selector from its own defaults.
func runtimeComponent(t *translator) {
	var (
		affinity struct {
			corev1.Affinity    `json:",inline"`
			NodeAffinityLabels map[string]string `json:"nodeAffinityLabels"`
			Architecture       []string          `json:"architecture"`
		}
		spread struct {
			Constraints             []corev1.TopologySpreadConstraint `json:"constraints"`
			DisableOperatorDefaults bool                              `json:"disableOperatorDefaults"`
		}
		tolerations []corev1.Toleration
	)
	t.readFields("spec", map[string]any{"affinity": &affinity, "topologySpreadConstraints": &spread, "tolerations": &tolerations})
	from := map[string]string{
		"spec.replace.affinity":                  "spec.affinity",
		"spec.replace.tolerations":               "spec.tolerations",
		"spec.replace.topologySpreadConstraints": "spec",
		"spec.merge.affinity":                    "spec.affinity.nodeAffinityLabels",
		"spec.merge.architectures":               "spec.affinity.architecture",
	}
	if t.object.Group() == "app.stacks" && len(affinity.Architecture) == 0 {
		from["spec.merge.architectures"] = "spec.architecture"
		t.read("spec.architecture", &affinity.Architecture)
	}

	defaultTerms, defaultConstraints := runtimeComponentDefaults(t.object.Name)
	if affinity.Affinity == (corev1.Affinity{}) && affinity.NodeAffinityLabels == nil {
		affinity.PodAntiAffinity = defaultTerms
	} else if affinity.PodAntiAffinity == nil {
		t.notice("spec.affinity", "setting affinity drops the operator's default anti-affinity on zone and hostname")
	}
	replace := v1alpha1.Fields{
		Affinity:                  allParts(affinity.Affinity),
		Tolerations:               append([]corev1.Toleration{}, tolerations...),
		TopologySpreadConstraints: defaultConstraints,
	}
	if spread.DisableOperatorDefaults {
		replace.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{}
	}

	var merge v1alpha1.Rules
	merge.Affinity = requireLabels(affinity.NodeAffinityLabels)
	merge.Architectures = append(merge.Architectures, affinity.Architecture...)
	for i, c := range spread.Constraints {
		at := fmt.Sprintf("spec.topologySpreadConstraints.constraints[%d]", i)
		if slices.ContainsFunc(spread.Constraints[i+1:], func(later corev1.TopologySpreadConstraint) bool { return later.TopologyKey == c.TopologyKey }) {
			t.notice(at, "this %s constraint is dropped: the operator keeps only the last one on %q", c.WhenUnsatisfiable, c.TopologyKey)
			continue
		}
		from[fmt.Sprintf("spec.merge.topologySpreadConstraints[%d]", len(merge.TopologySpreadConstraints))] = at
		merge.TopologySpreadConstraints = append(merge.TopologySpreadConstraints, c)
	}
	// The operator starts a term where there is none to add to.
	if n := affinity.NodeAffinity; n != nil && (merge.Affinity != nil || merge.Architectures != nil) {
		if r := n.RequiredDuringSchedulingIgnoredDuringExecution; r != nil && len(r.NodeSelectorTerms) == 0 {
			n.RequiredDuringSchedulingIgnoredDuringExecution = nil
		}
	}

	t.add("", v1alpha1.PolicySpec{
		Match:            &v1alpha1.Match{Kinds: []string{"Deployment", "StatefulSet"}, Names: []string{t.object.Name}},
		Placement:        v1alpha1.Placement{Replace: &replace, Merge: unlessZero(merge)},
		MissingSelectors: keepMissingSelectors(replace, merge.Fields),
	}, from)
}

func runtimeComponentDefaults(name string) (*corev1.PodAntiAffinity, []corev1.TopologySpreadConstraint) {
	own := &metav1.LabelSelector{MatchLabels: map[string]string{"app.kubernetes.io/instance": name}}
	var (
		terms       []corev1.WeightedPodAffinityTerm
		constraints []corev1.TopologySpreadConstraint
	)
	for _, key := range []string{corev1.LabelTopologyZone, corev1.LabelHostname} {
		terms = append(terms, corev1.WeightedPodAffinityTerm{Weight: 50, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: own}})
		constraints = append(constraints, corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: own})
	}
	return &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: terms}, constraints
}

// requireLabels spells out nodeAffinityLabels, whose values are lists with commas.
func requireLabels(labels map[string]string) *corev1.Affinity {
	if len(labels) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		values := strings.Split(labels[key], ",")
		for i := range values {
			values[i] = strings.TrimSpace(values[i])
		}
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}
}
