package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// With these weights soft spread never does worse than the scheduler's built-in one.
const (
	nodeSpreadWeight  = 100
	otherSpreadWeight = 50
)

func architectureRules(architectures []string, block Origin) ruleSet {
	from := block.at(Architectures, -1)
	s := ruleSet{requiredNodes: []nodeTerm{{[]requirement{labelIn(corev1.LabelArchStable, architectures, from)}, from}}}
	for i, arch := range architectures {
		if slices.Index(architectures, arch) < i {
			continue
		}
		only := labelIn(corev1.LabelArchStable, architectures[i:i+1], from)
		s.preferredNodes = append(s.preferredNodes, rule[corev1.PreferredSchedulingTerm]{
			corev1.PreferredSchedulingTerm{
				Weight:     int32(len(architectures) - i),
				Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{only.NodeSelectorRequirement}},
			},
			block.at(Architectures, i),
		})
	}
	return s
}

func isArchitecture(key string) bool {
	return key == corev1.LabelArchStable || key == "beta.kubernetes.io/arch"
}

// spreadRules returns the one rule that s stands for, or none if it does not
// apply to the target.
func (m *merger) spreadRules(s *v1alpha1.Spread, from Origin) (rules ruleSet) {
	if !m.target.hasReplicas() {
		m.skip(from, *s, NoReplicas, Origin{})
		return rules
	}
	term := corev1.PodAffinityTerm{TopologyKey: m.renamed(s.TopologyKey())}
	if key := m.target.revisionKey(); key != "" {
		term.MatchLabelKeys = []string{key}
	}
	if !m.target.fit(&term.LabelSelector, &term.MatchLabelKeys, from.Layer, true) {
		m.skip(from, *s, UnknownSiblings, Origin{})
		return rules
	}

	if !s.Required {
		weight := int32(otherSpreadWeight)
		if term.TopologyKey == m.renamed(corev1.LabelHostname) {
			weight = nodeSpreadWeight
		}
		rules.podAntiAffinity.preferred = []rule[corev1.WeightedPodAffinityTerm]{{corev1.WeightedPodAffinityTerm{Weight: weight, PodAffinityTerm: term}, from}}
		return rules
	}
	c := corev1.TopologySpreadConstraint{
		MaxSkew:           1,
		TopologyKey:       term.TopologyKey,
		WhenUnsatisfiable: corev1.DoNotSchedule,
		LabelSelector:     term.LabelSelector,
		MinDomains:        s.MinDomains,
		NodeTaintsPolicy:  new(corev1.NodeInclusionPolicyHonor),
		MatchLabelKeys:    term.MatchLabelKeys,
	}
	if s.MaxSkew != nil {
		c.MaxSkew = *s.MaxSkew
	}
	rules.constraints = []rule[corev1.TopologySpreadConstraint]{{c, from}}
	return rules
}

// companionRule stands in notes for the soft node rule of a required spread.
type companionRule struct{}

// bringCompanions adds the soft node rule for the required spreads so far: any
// constraint switches off the scheduler's built-in spread over nodes. It runs
// after the other rules so that it yields to any that says more about nodes.
func (m *merger) bringCompanions() {
	for _, from := range m.companions {
		soft := v1alpha1.Spread{Over: v1alpha1.OverNode}
		if from.Block == DefaultsBlock {
			if by, ok := m.keepsApart(m.renamed(corev1.LabelHostname)); !ok || by.Layer == nil {
				m.defaultSpread(&soft, from)
			}
			continue
		}
		// A constraint on nodes counts only if the spread shorthand asked for it:
		// others may have come from defaults, when applying a second time.
		key := m.renamed(corev1.LabelHostname)
		asked := slices.ContainsFunc(m.companions, func(o Origin) bool { return m.renamed(o.Layer.Merge.Spread[o.Index].TopologyKey()) == key })
		if _, ok := m.avoidsSelf(key); !ok && !asked {
			rules := m.spreadRules(&soft, from)
			m.mergePodTerms(&m.podAntiAffinity, &rules.podAntiAffinity)
		}
	}
	m.companions = nil
}

// keepsApart finds a rule that keeps the workload's own pods apart on key.
func (m *merger) keepsApart(key string) (Origin, bool) {
	for i := range m.constraints {
		if c := &m.constraints[i]; c.value.TopologyKey == key && m.target.pod().selectedBy(selectorOfConstraint(&c.value)) {
			return c.from, true
		}
	}
	return m.avoidsSelf(key)
}

// avoidsSelf finds an anti-affinity term against the workload's own pods on key.
func (m *merger) avoidsSelf(key string) (Origin, bool) {
	for _, terms := range [...][]rule[corev1.WeightedPodAffinityTerm]{m.podAntiAffinity.required, m.podAntiAffinity.preferred} {
		for i := range terms {
			t := &terms[i].value.PodAffinityTerm
			if t.TopologyKey == key && m.coversOwnNamespace(t) && m.target.pod().selectedBy(selectorOfTerm(t)) {
				return terms[i].from, true
			}
		}
	}
	return Origin{}, false
}

// coversOwnNamespace judges a namespaceSelector by the namespace's name alone,
// so that files and clusters agree.
func (m *merger) coversOwnNamespace(t *corev1.PodAffinityTerm) bool {
	if t.NamespaceSelector == nil && len(t.Namespaces) == 0 || slices.Contains(t.Namespaces, m.target.Namespace) {
		return true
	}
	return pod{corev1.LabelMetadataName: m.target.Namespace}.selectedBy(podSelector{selector: t.NamespaceSelector})
}
