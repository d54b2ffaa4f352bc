package placement

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// String returns the field's name as people say it, such as "podAffinity (preferred)".
func (f Field) String() string {
	path := fieldPaths[f]
	switch {
	case len(path) <= 1:
		return strings.Join(path, "")
	case path[2] == requiredKey:
		return path[1] + " (required)"
	}
	return path[1] + " (preferred)"
}

// describe writes a rule in one line, with selectors as kubectl takes them.
func describe(value any) string {
	switch v := value.(type) {
	case label:
		return v.key + "=" + v.value
	case corev1.Toleration:
		return describeToleration(&v)
	case requirement:
		return describeRequirement(v.Key, string(v.Operator), v.Values)
	case nodeTerm:
		return describeNodeTerm(v.assemble())
	case corev1.PreferredSchedulingTerm:
		return fmt.Sprintf("%s, weight %d", describeNodeTerm(v.Preference), v.Weight)
	case corev1.WeightedPodAffinityTerm:
		return describePodTerm(&v)
	case corev1.TopologySpreadConstraint:
		return describeConstraint(&v)
	case v1alpha1.Spread:
		if v.Required {
			return "required spread over " + v.Over
		}
		return "spread over " + v.Over
	case renaming:
		return "renaming " + v.old + " to " + v.new
	case companionRule:
		return "spread over node"
	}
	return ""
}

func describeToleration(t *corev1.Toleration) string {
	text := t.Key
	if t.Key == "" {
		text = "every taint"
	} else if t.Operator != corev1.TolerationOpExists {
		text += "=" + t.Value
	}
	if t.Effect != "" {
		text += ":" + string(t.Effect)
	}
	if t.TolerationSeconds != nil {
		text += fmt.Sprintf(" for %ds", *t.TolerationSeconds)
	}
	return text
}

func describeRequirement(key, operator string, values []string) string {
	list := strings.Join(values, ", ")
	switch corev1.NodeSelectorOperator(operator) {
	case corev1.NodeSelectorOpExists:
		return key + " exists"
	case corev1.NodeSelectorOpDoesNotExist:
		return key + " does not exist"
	case corev1.NodeSelectorOpGt:
		return key + " > " + list
	case corev1.NodeSelectorOpLt:
		return key + " < " + list
	case corev1.NodeSelectorOpIn:
		if len(values) == 1 {
			return key + "=" + list
		}
	}
	return fmt.Sprintf("%s %s (%s)", key, strings.ToLower(operator), list)
}

func describeNodeTerm(t corev1.NodeSelectorTerm) string {
	var all []string
	for _, r := range slices.Concat(t.MatchExpressions, t.MatchFields) {
		all = append(all, describeRequirement(r.Key, string(r.Operator), r.Values))
	}
	if len(all) == 0 {
		return "no node"
	}
	return strings.Join(all, " and ")
}

func describeSelector(s podSelector, what string) string {
	if s.selector == nil {
		return "no " + what
	}
	var all []string
	for _, key := range slices.Sorted(maps.Keys(s.selector.MatchLabels)) {
		all = append(all, key+"="+s.selector.MatchLabels[key])
	}
	for _, r := range s.selector.MatchExpressions {
		all = append(all, describeRequirement(r.Key, string(r.Operator), r.Values))
	}
	for _, key := range s.match {
		all = append(all, "same "+key)
	}
	for _, key := range s.mismatch {
		all = append(all, "other "+key)
	}
	if len(all) == 0 {
		return "all " + what
	}
	return what + " {" + strings.Join(all, ", ") + "}"
}

func describePodTerm(w *corev1.WeightedPodAffinityTerm) string {
	t := &w.PodAffinityTerm
	text := describeSelector(selectorOfTerm(t), "pods")
	if len(t.Namespaces) > 0 {
		text += " in " + strings.Join(t.Namespaces, ", ")
	}
	if t.NamespaceSelector != nil {
		text += " in " + describeSelector(podSelector{selector: t.NamespaceSelector}, "namespaces")
	}
	text += " by " + t.TopologyKey
	if w.Weight != 0 {
		text += fmt.Sprintf(", weight %d", w.Weight)
	}
	return text
}

func describeConstraint(c *corev1.TopologySpreadConstraint) string {
	text := fmt.Sprintf("%s over %s, %s, maxSkew %d", describeSelector(selectorOfConstraint(c), "pods"), c.TopologyKey, c.WhenUnsatisfiable, c.MaxSkew)
	if c.MinDomains != nil {
		text += fmt.Sprintf(", minDomains %d", *c.MinDomains)
	}
	if c.NodeAffinityPolicy != nil {
		text += ", nodeAffinityPolicy " + string(*c.NodeAffinityPolicy)
	}
	if c.NodeTaintsPolicy != nil {
		text += ", nodeTaintsPolicy " + string(*c.NodeTaintsPolicy)
	}
	return text
}
