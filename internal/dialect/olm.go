package dialect

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
)

// PlacesBundle reports whether o is a Subscription, or a policy converted from one.
func PlacesBundle(o *manifest.Object) bool {
	if o.Kind != v1alpha1.PlacementPolicyKind {
		return o.Kind == "Subscription" && Knows(o.Type)
	}
	var s metav1.LabelSelector
	err := o.DecodeAt(source.Path{"spec", "match", "workloadSelector"}, &s)
	return err == nil && (s.MatchLabels[manifest.OLMOwnerLabel] != "" ||
		slices.ContainsFunc(s.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool { return r.Key == manifest.OLMOwnerLabel }))
}

// subscription translates the config of an Operator Lifecycle Manager Subscription.
func subscription(t *translator) {
	var (
		replace     v1alpha1.Fields
		tolerations []corev1.Toleration
		merge       v1alpha1.Rules
	)
	t.readFields("spec", map[string]any{"config": new(json.RawMessage)})
	t.readFields("spec.config", map[string]any{"nodeSelector": &replace.NodeSelector, "affinity": &replace.Affinity, "tolerations": &tolerations})
	merge.Tolerations = append(merge.Tolerations, tolerations...)

	if a := replace.Affinity; a != nil && *a == (corev1.Affinity{}) {
		replace.Affinity = allParts(*a)
		t.caution("spec.config.affinity", "an empty affinity drops all of the stock affinity")
	} else if a != nil && a.PodAntiAffinity != nil && unlessZero(*a.PodAntiAffinity) == nil {
		t.notice("spec.config.affinity.podAntiAffinity", "kubestow clears only this part, as OLM documents; OLM has a bug that removes node and pod affinity with it")
	}
	if len(replace.NodeSelector) > 0 {
		t.caution("spec.config.nodeSelector", "nodeSelector replaces the whole stock selector")
	}
	if t.object.Has(source.ParsePath("spec.config.selector")) {
		t.notice("spec.config.selector", "OLM never reads spec.config.selector: the config reaches all of the operator's Deployments")
	}
	t.add("", v1alpha1.PolicySpec{
		Match:            &v1alpha1.Match{Kinds: []string{"Deployment"}, WorkloadSelector: subscribed(t)},
		Placement:        v1alpha1.Placement{Replace: unlessZero(replace), Merge: unlessZero(merge)},
		MissingSelectors: keepMissingSelectors(replace),
	}, map[string]string{"spec.replace": "spec.config", "spec.merge": "spec.config"})
}

// subscribed selects the Deployments of a Subscription's ClusterServiceVersion.
func subscribed(t *translator) *metav1.LabelSelector {
	var installed, current, starting, pkg string
	t.read("status.installedCSV", &installed)
	t.read("status.currentCSV", &current)
	t.read("spec.startingCSV", &starting)
	t.read("spec.name", &pkg)

	// Without a status only a catalogue knows the name, but most are PACKAGE.vVERSION.
	names := slices.DeleteFunc(slices.Clone(t.CSVs), func(name string) bool { return name != starting && !strings.HasPrefix(name, pkg+".") })
	if name := cmp.Or(installed, current); name != "" {
		names = []string{name}
	} else if len(t.CSVs) == 0 && starting != "" {
		names = []string{starting}
	}
	owner := metav1.LabelSelectorRequirement{Key: manifest.OLMOwnerLabel, Operator: metav1.LabelSelectorOpIn, Values: names}
	switch len(names) {
	case 0:
		owner.Operator = metav1.LabelSelectorOpExists
		t.notice("spec", "with no status.installedCSV, the config is applied to every operator in the namespace")
	case 1:
		t.caution("spec", "the policy selects %s=%s, which changes with each upgrade of the operator", manifest.OLMOwnerLabel, names[0])
		return &metav1.LabelSelector{MatchLabels: map[string]string{manifest.OLMOwnerLabel: names[0]}}
	}
	return &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{owner}}
}
