package controller

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/placementtest"
	"github.com/kubestow/kubestow/placement"
)

type fataler interface{ Fatal(...any) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// patched returns a pod's JSON once it is patched to have the placement after.
func patched(t fataler, podJSON []byte, after v1alpha1.Fields) ([]byte, patch) {
	var pod corev1.Pod
	if err := json.Unmarshal(podJSON, &pod); err != nil {
		t.Fatal(err)
	}
	p := patch{}
	p.placement(new(placement.FieldsOf(&pod.Spec)), &after)
	result, err := must(jsonpatch.DecodePatch(must(json.Marshal(p)))).Apply(podJSON)
	if err != nil {
		t.Fatal(err, p)
	}
	return result, p
}

func TestPatchTurnsAnyPlacementIntoAnyOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var pod, got corev1.Pod
		draw := placementtest.Drawer{T: t}
		before, after := draw.Fields(), draw.Fields()
		after.Tolerations = rapid.Permutation(append(after.Tolerations, before.Tolerations...)).Draw(t, "tolerations")
		placement.SetFields(&pod.Spec, before)
		podJSON := must(json.Marshal(pod))

		result, _ := patched(t, podJSON, after)
		if err := json.Unmarshal(result, &got); err != nil {
			t.Fatal(err)
		}
		placement.SetFields(&pod.Spec, after)
		if diff := cmp.Diff(pod.Spec, got.Spec, cmpopts.EquateEmpty()); diff != "" {
			t.Fatal(diff)
		}
		if _, again := patched(t, result, placement.FieldsOf(&got.Spec)); len(again) > 0 {
			t.Fatal("a patch for no change:", again)
		}
	})
}

func TestUnknownFieldsStayWithTheirRule(t *testing.T) {
	const nodeTerms = "{affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [%]}}}}"
	terms := func(text string) string { return strings.Replace(nodeTerms, "%", text, 1) }
	for name, tc := range map[string]struct{ before, after string }{
		"beside the placement": {"{future: 1}", "{future: 1, nodeSelector: {a/b: c}}"},
		"in a rule that moves": {
			"{tolerations: [{key: a, future: 1}, {key: b, future: 2}]}",
			"{tolerations: [{key: b, future: 2}, {key: c}]}",
		},
		"in a renamed rule": {
			"{topologySpreadConstraints: [{topologyKey: old, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, future: 1}]}",
			"{topologySpreadConstraints: [{topologyKey: new, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, future: 1}]}",
		},
		"not in a replacement": {
			"{topologySpreadConstraints: [{topologyKey: a, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, future: 1}]}",
			"{topologySpreadConstraints: [{topologyKey: a, maxSkew: 2, whenUnsatisfiable: DoNotSchedule}]}",
		},
		"in a narrowed term": {
			terms("{matchExpressions: [{key: a, operator: Exists}], future: 1}"),
			terms("{matchExpressions: [{key: a, operator: Exists}, {key: b, operator: Exists}], future: 1}"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			var after v1alpha1.Fields
			if err := yaml.Unmarshal([]byte(tc.after), &after); err != nil {
				t.Fatal(err)
			}
			got, p := patched(t, must(yaml.YAMLToJSON([]byte("spec: "+tc.before))), after)
			if want := must(yaml.YAMLToJSON([]byte("spec: " + tc.after))); !jsonpatch.Equal(got, want) {
				t.Errorf("got  %s\nwant %s\nfrom %v", got, want, p)
			}
		})
	}
}
