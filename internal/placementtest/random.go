// Package placementtest draws random placement for property tests. Values come
// from small sets, so that rules often meet on one key.
package placementtest

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// The values that rules are drawn from.
var (
	NodeKeys     = []string{"pool", "size", corev1.LabelArchStable}
	NodeValues   = []string{"1", "2", "amd64"}
	TopologyKeys = []string{corev1.LabelHostname, corev1.LabelTopologyZone, "rack", "old"}
)

// A Drawer draws valid rules, unless it is Faulty.
type Drawer struct {
	T *rapid.T
	// Faulty makes a few of the values invalid.
	Faulty bool
}

// One draws one of values.
func One[V any](d Drawer, values ...V) V { return rapid.SampledFrom(values).Draw(d.T, "") }

// Some draws a list of low to high values. An empty list is nil.
func Some[V any](d Drawer, low, high int, draw func() V) (values []V) {
	for range rapid.IntRange(low, high).Draw(d.T, "") {
		values = append(values, draw())
	}
	return values
}

// Maybe draws a value about half of the time.
func Maybe[V any](d Drawer, draw func() V) *V {
	if One(d, true, false) {
		return nil
	}
	return new(draw())
}

// or returns good or, rarely and only when faulty, one of bad.
func or[V any](d Drawer, good V, bad ...V) V {
	if d.Faulty && rapid.IntRange(0, 60).Draw(d.T, "") == 30 {
		return One(d, bad...)
	}
	return good
}

func (d Drawer) key(keys ...string) string { return or(d, One(d, keys...), "", "no good", "a/b/c") }
func (d Drawer) value() string             { return or(d, One(d, NodeValues...), "", "no good", "-1") }
func (d Drawer) weight() int32             { return or(d, One[int32](d, 1, 50, 100), 0, 101) }

// Fields draws the four fields, each absent, empty or filled.
func (d Drawer) Fields() (f v1alpha1.Fields) {
	if One(d, false, true) {
		f.NodeSelector = map[string]string{}
		for _, key := range Some(d, 0, 2, func() string { return d.key(NodeKeys...) }) {
			f.NodeSelector[key] = d.value()
		}
	}
	if One(d, false, true) {
		f.Tolerations = append([]corev1.Toleration{}, Some(d, 0, 2, d.toleration)...)
	}
	a := corev1.Affinity{
		NodeAffinity:    Maybe(d, d.nodeAffinity),
		PodAffinity:     Maybe(d, d.podAffinity),
		PodAntiAffinity: (*corev1.PodAntiAffinity)(Maybe(d, d.podAffinity)),
	}
	if a != (corev1.Affinity{}) {
		f.Affinity = &a
	}
	if One(d, false, true) {
		f.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{}
		for _, c := range Some(d, 0, 3, d.constraint) {
			repeats := slices.ContainsFunc(f.TopologySpreadConstraints, func(other corev1.TopologySpreadConstraint) bool {
				return other.TopologyKey == c.TopologyKey && other.WhenUnsatisfiable == c.WhenUnsatisfiable
			})
			if !repeats || or(d, false, true) {
				f.TopologySpreadConstraints = append(f.TopologySpreadConstraints, c)
			}
		}
	}
	return f
}

// Rules draws the fields and the shorthands.
func (d Drawer) Rules() v1alpha1.Rules {
	r := v1alpha1.Rules{
		Architectures: Some(d, 0, 2, func() string { return One(d, "amd64", "arm64") }),
		Spread: Some(d, 0, 2, func() v1alpha1.Spread {
			s := v1alpha1.Spread{Over: d.key("node", "zone", "rack", "old"), Required: One(d, false, true)}
			if s.Required || or(d, false, true) {
				s.MaxSkew = Maybe(d, func() int32 { return or[int32](d, 2, 0) })
			}
			return s
		}),
	}
	if One(d, false, true) {
		r.Fields = d.Fields()
	}
	return r
}

func (d Drawer) toleration() corev1.Toleration {
	t := corev1.Toleration{
		Key:      One(d, "infra", corev1.TaintNodeNotReady, ""),
		Operator: corev1.TolerationOpExists,
		Effect:   One(d, "", corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute),
	}
	if t.Key != "" && One(d, false, true) {
		t.Operator, t.Value = One(d, "", corev1.TolerationOpEqual), d.value()
	}
	if t.Effect == corev1.TaintEffectNoExecute {
		t.TolerationSeconds = Maybe(d, func() int64 { return 30 })
	}
	t.Key, t.Value = or(d, t.Key, "", "no good"), or(d, t.Value, "1")
	t.Operator, t.Effect = or(d, t.Operator, "Gt", "In"), or(d, t.Effect, "Never", corev1.TaintEffectPreferNoSchedule)
	return t
}

func (d Drawer) nodeRequirement() corev1.NodeSelectorRequirement {
	r := corev1.NodeSelectorRequirement{Key: d.key(NodeKeys...), Operator: One[corev1.NodeSelectorOperator](d, "In", "In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")}
	switch r.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		r.Values = Some(d, 1, 2, d.value)
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		r.Values = []string{One(d, "1", "2")}
	}
	r.Operator = or(d, r.Operator, "In", "Exists", "Gt", "Is")
	return r
}

func (d Drawer) nodeTerm() corev1.NodeSelectorTerm {
	t := corev1.NodeSelectorTerm{MatchExpressions: Some(d, 1, 2, d.nodeRequirement)}
	if One(d, false, false, false, true) {
		t.MatchFields = []corev1.NodeSelectorRequirement{{
			Key:      or(d, metav1.ObjectNameField, "metadata.uid"),
			Operator: or(d, One[corev1.NodeSelectorOperator](d, "In", "NotIn"), "Exists"),
			Values:   or(d, []string{One(d, "a", "b")}, nil, []string{"a", "b"}, []string{"A"}),
		}}
	}
	return t
}

func (d Drawer) nodeAffinity() corev1.NodeAffinity {
	return corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: Maybe(d, func() corev1.NodeSelector {
			return corev1.NodeSelector{NodeSelectorTerms: or(d, Some(d, 1, 3, d.nodeTerm), []corev1.NodeSelectorTerm{}, []corev1.NodeSelectorTerm{{}})}
		}),
		PreferredDuringSchedulingIgnoredDuringExecution: Some(d, 0, 1, func() corev1.PreferredSchedulingTerm {
			return corev1.PreferredSchedulingTerm{Weight: d.weight(), Preference: d.nodeTerm()}
		}),
	}
}

// selector draws a selector on the label app, and label keys to go with it.
func (d Drawer) selector() (*metav1.LabelSelector, []string) {
	app := or(d, One(d, "web", "db"), "no good")
	labels := map[string]string{"app": app}
	expressions := []metav1.LabelSelectorRequirement{{Key: "app", Operator: or(d, metav1.LabelSelectorOpIn, "Gt", "Exists"), Values: []string{app}}}
	s := One(d, nil, &metav1.LabelSelector{}, &metav1.LabelSelector{MatchLabels: labels}, &metav1.LabelSelector{MatchExpressions: expressions},
		&metav1.LabelSelector{MatchLabels: labels, MatchExpressions: expressions})
	var keys []string
	if s != nil {
		keys = One(d, nil, []string{"pod-template-hash"})
	}
	if d.Faulty && One(d, false, false, false, false, true) {
		keys = One(d, []string{"app"}, []string{"tier", "tier"}, []string{"absent", "absent"}, []string{"no good"})
	}
	return s, keys
}

func (d Drawer) podTerm() corev1.PodAffinityTerm {
	t := corev1.PodAffinityTerm{TopologyKey: d.key(TopologyKeys...), Namespaces: or(d, nil, []string{"other"}, []string{"No"})}
	t.LabelSelector, t.MatchLabelKeys = d.selector()
	t.MismatchLabelKeys = or(d, nil, []string{"app"}, []string{"pod-template-hash"})
	t.NamespaceSelector = or(d, nil, &metav1.LabelSelector{MatchLabels: map[string]string{"no good": ""}})
	return t
}

func (d Drawer) podAffinity() corev1.PodAffinity {
	return corev1.PodAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: Some(d, 0, 1, d.podTerm),
		PreferredDuringSchedulingIgnoredDuringExecution: Some(d, 0, 2, func() corev1.WeightedPodAffinityTerm {
			return corev1.WeightedPodAffinityTerm{Weight: d.weight(), PodAffinityTerm: d.podTerm()}
		}),
	}
}

func (d Drawer) constraint() corev1.TopologySpreadConstraint {
	c := corev1.TopologySpreadConstraint{
		MaxSkew:           or(d, One[int32](d, 1, 2), 0, -1),
		TopologyKey:       d.key(TopologyKeys...),
		WhenUnsatisfiable: or(d, One(d, corev1.DoNotSchedule, corev1.ScheduleAnyway), "", "Never"),
		NodeTaintsPolicy:  Maybe(d, func() corev1.NodeInclusionPolicy { return or(d, corev1.NodeInclusionPolicyHonor, "", "honor") }),
	}
	if c.WhenUnsatisfiable == corev1.DoNotSchedule || or(d, false, true) {
		c.MinDomains = Maybe(d, func() int32 { return or[int32](d, 3, 0) })
	}
	c.LabelSelector, c.MatchLabelKeys = d.selector()
	return c
}
