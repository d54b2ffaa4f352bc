package dialect

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/source"
)

// TranslateSCF translates the Helm values of SUSE Cloud Foundry. Values name no
// namespace: with an empty one, the result is a cluster policy.
func TranslateSCF(values *manifest.File, namespace string) (*Translation, error) {
	o, err := values.Values("Values")
	if err != nil {
		return nil, err
	}
	o.Name = "scf"
	return run(scf, o, Context{Namespace: namespace})
}

func scf(t *translator) {
	const keyPath = "kube.podAntiAffinityTopologyKey"
	if t.object.Has(source.Path{"apiVersion"}) && t.object.Has(source.Path{"kind"}) {
		t.errs = append(t.errs, source.Errorf(t.object.Position(), "this is a Kubernetes object, not Helm values: leave out --from"))
	}
	var given *string
	t.readFields("kube", map[string]any{"podAntiAffinityTopologyKey": &given})
	key := corev1.LabelHostname
	if given != nil {
		key = *given
	}
	if key == "" {
		t.errs = append(t.errs, source.Errorf(t.outline.Locate(source.ParsePath(keyPath)),
			"%s is empty, which Kubernetes refuses: remove it, or write null, for %s", keyPath, corev1.LabelHostname))
		return
	}

	spec := v1alpha1.PolicySpec{
		Match: &v1alpha1.Match{
			Kinds: []string{"StatefulSet"},
			PodSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: "app.kubernetes.io/component", Operator: metav1.LabelSelectorOpExists},
			}},
		},
		// With the rename below, this is on the chosen key.
		Defaults:           &v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: v1alpha1.OverNode}}},
		RenameTopologyKeys: map[string]v1alpha1.LabelKey{},
	}
	from := map[string]string{"spec.renameTopologyKeys": keyPath}
	// Older charts have beta.kubernetes.io/os in every term.
	for _, old := range []string{corev1.LabelHostname, "beta.kubernetes.io/os"} {
		if old != key {
			spec.RenameTopologyKeys[old] = v1alpha1.LabelKey(key)
		}
	}
	for _, role := range t.keys("sizing") {
		at := "sizing[" + role + "].affinity"
		if entry, ok := scfRole(t, role, at); ok {
			from[source.Path{"spec", "workloads"}.Index(len(spec.Workloads)).Key("replace", "affinity").String()] = at
			spec.Workloads = append(spec.Workloads, entry)
		}
	}
	if t.Namespace == "" {
		t.notice("", "values name no namespace, so the policy is for all: give the release's with -n")
	}
	t.add("", spec, from)
}

func scfRole(t *translator, role, path string) (v1alpha1.WorkloadEntry, bool) {
	var nodes corev1.NodeAffinity
	t.readFields(path, map[string]any{"nodeAffinity": &nodes})
	prefers := len(nodes.PreferredDuringSchedulingIgnoredDuringExecution) > 0
	entry := v1alpha1.WorkloadEntry{
		Name:      strings.ReplaceAll(role, "_", "-"),
		Placement: v1alpha1.Placement{Replace: &v1alpha1.Fields{Affinity: &corev1.Affinity{NodeAffinity: &nodes}}},
	}
	if prefers {
		// A default spread yields to node preferences, and a role's anti-affinity does not.
		entry.Defaults = &v1alpha1.Rules{Fields: v1alpha1.Fields{Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
				{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname}},
			},
		}}}}
	}
	return entry, prefers || nodes.RequiredDuringSchedulingIgnoredDuringExecution != nil
}
