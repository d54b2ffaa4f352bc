// Package policies_test holds the policy CRDs, and kubestow's own validation, to a real API server.
package policies_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/policy/policyfile"
	"github.com/kubestow/kubestow/test/controlplane"
)

const crds = "charts/kubestow/crds/*.yaml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t *testing.T) *controlplane.Cluster {
	c := controlplane.Shared(t)
	c.ApplyFiles(t, crds)
	return c
}

var kinds = []string{v1alpha1.PlacementPolicyKind, v1alpha1.ClusterPlacementPolicyKind}

func resource(c *controlplane.Cluster, kind string) dynamic.ResourceInterface {
	if kind == v1alpha1.PlacementPolicyKind {
		return c.Dynamic.Resource(v1alpha1.GroupVersion.WithResource("placementpolicies")).Namespace("default")
	}
	return c.Dynamic.Resource(v1alpha1.GroupVersion.WithResource("clusterplacementpolicies"))
}

func document(kind, spec string) string {
	return fmt.Sprintf("apiVersion: kubestow.dev/v1alpha1\nkind: %s\nmetadata: {name: p}\nspec: %s\n", kind, spec)
}

// typed decodes a policy of either kind: they have the same fields.
func typed(t *testing.T, text string) (p v1alpha1.PlacementPolicy) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &p); err != nil {
		t.Fatal(err)
	}
	return p
}

// verdicts returns what the API server and kubestow each say of a policy.
func verdicts(t *testing.T, c *controlplane.Cluster, text string) (server, ours error) {
	t.Helper()
	p := typed(t, text)
	d := policy.Definition{Name: p.Name, Spec: p.Spec}
	if p.Kind == v1alpha1.PlacementPolicyKind {
		d.Namespace = "default"
	}
	_, ours = policy.New(d)
	_, server = resource(c, p.Kind).Create(t.Context(), controlplane.Objects(t, text)[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return server, ours
}

func TestCRDsFitClientSideApply(t *testing.T) {
	for _, file := range must(filepath.Glob(filepath.Join(controlplane.Root(t), crds))) {
		if size := len(must(yaml.YAMLToJSON(must(os.ReadFile(file))))); size > 256<<10 {
			t.Errorf("%s takes %d bytes as JSON", file, size)
		}
	}
}

func TestExamplesAreAccepted(t *testing.T) {
	c := start(t)
	c.ApplyFiles(t, "examples/policies/*.yaml")
	c.ApplyFiles(t, "examples/dialects/openstack-policy.yaml")
}

func TestEmptyValuesSurviveARoundTrip(t *testing.T) {
	c := start(t)
	const (
		full = `{nodeSelector: {a: b}, tolerations: [{key: t}], affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k}]}},
  topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: DoNotSchedule}]}`
		empty = `{nodeSelector: {}, tolerations: [], affinity: {nodeAffinity: {}, podAffinity: {}, podAntiAffinity: {}}, topologySpreadConstraints: []}`
	)
	spec := func(replace string) string {
		return fmt.Sprintf(`{mode: Enforce, match: {names: [], podSelector: {}}, replace: %s, workloads: [{name: w, replace: %[1]s}],
  merge: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}}`, replace)
	}
	for _, kind := range kinds {
		want := typed(t, document(kind, spec(empty)))
		if r := want.Spec.Replace; r.NodeSelector == nil || r.Tolerations == nil || r.TopologySpreadConstraints == nil || r.Affinity.PodAffinity == nil {
			t.Fatalf("decoding lost an empty value: %+v", r)
		}
		expectStored := func(how string) {
			stored := must(resource(c, kind).Get(t.Context(), "p", metav1.GetOptions{}))
			if diff := cmp.Diff(want.Spec, typed(t, string(must(json.Marshal(stored)))).Spec); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", kind, how, diff)
			}
		}

		fromGo := &unstructured.Unstructured{Object: must(runtime.DefaultUnstructuredConverter.ToUnstructured(&want))}
		must(resource(c, kind).Create(t.Context(), fromGo, metav1.CreateOptions{}))
		expectStored("created from Go")
		if err := resource(c, kind).Delete(t.Context(), "p", metav1.DeleteOptions{}); err != nil {
			t.Fatal(err)
		}

		c.Apply(t, document(kind, spec(full)))
		c.Apply(t, document(kind, spec(empty)))
		expectStored("emptied by server-side apply")
	}
}

func TestANullInAMapIsDroppedAsInFiles(t *testing.T) {
	c := start(t)
	text := document(v1alpha1.PlacementPolicyKind, "{mode: Enforce, merge: {nodeSelector: {a: null, b: c}}, replace: {nodeSelector: {a: null}}}")
	stored := must(resource(c, v1alpha1.PlacementPolicyKind).Create(t.Context(), controlplane.Objects(t, text)[0], metav1.CreateOptions{}))
	loaded := must(policyfile.Read([]*manifest.File{must(manifest.NewFile("p.yaml", []byte(text)))}, nil, ""))
	if diff := cmp.Diff(typed(t, string(must(json.Marshal(stored)))).Spec, loaded.Set.Policies()[0].Spec); diff != "" {
		t.Errorf("(-server +file):\n%s", diff)
	}
}

// celCases has, by each CEL rule's message, a spec that the rule refuses and a near one that it lets through.
var celCases = map[string][2]string{
	"name the parts to replace": {
		"{replace: {affinity: {}}}", "{replace: {affinity: {podAffinity: {}}}, merge: {affinity: {}}}"},
	"maxSkew and minDomains need required: true": {
		"{merge: {spread: [{over: zone, required: false, minDomains: 2}]}}", "{merge: {spread: [{over: zone, required: true, maxSkew: 2, minDomains: 2}]}}"},
	"a new key may not be renamed in turn": {
		"{renameTopologyKeys: {a: b, b: c}}", "{renameTopologyKeys: {a: c, b: c}}"},
	"a PlacementPolicy applies to its own namespace only": {
		"{match: {namespaceSelector: {}}}", "{match: {podSelector: {}}}"},
	"a toleration with no key needs operator: Exists": {
		"{merge: {tolerations: [{value: x}]}}", "{merge: {tolerations: [{operator: Exists}]}}"},
	"a toleration with operator: Exists takes no value": {
		"{defaults: {tolerations: [{key: k, operator: Exists, value: x}]}}", "{defaults: {tolerations: [{key: k, operator: Exists, value: ''}]}}"},
	"tolerationSeconds needs effect: NoExecute": {
		"{workloads: [{name: w, replace: {tolerations: [{key: k, tolerationSeconds: 1}]}}]}",
		"{workloads: [{name: w, replace: {tolerations: [{key: k, effect: NoExecute, tolerationSeconds: 1}]}}]}"},
	"minDomains needs whenUnsatisfiable: DoNotSchedule": {
		"{merge: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: ScheduleAnyway, minDomains: 2}]}}",
		"{merge: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: k, whenUnsatisfiable: DoNotSchedule, minDomains: 2}]}}"},
}

func TestEachCELRule(t *testing.T) {
	c := start(t)
	for message, specs := range celCases {
		for _, kind := range kinds {
			applies := kind == v1alpha1.PlacementPolicyKind || !strings.Contains(message, "own namespace")
			server, ours := verdicts(t, c, document(kind, specs[0]))
			for _, err := range []error{server, ours} {
				if refused := err != nil && strings.Contains(err.Error(), message); refused != applies {
					t.Errorf("%s %s: got %v; want %q: %t", kind, specs[0], err, message, applies)
				}
			}
			if err := errors.Join(verdicts(t, c, document(kind, specs[1]))); err != nil {
				t.Errorf("%s %s: %v", kind, specs[1], err)
			}
		}
	}
}

func TestNoCELRuleLacksACase(t *testing.T) {
	for _, file := range must(filepath.Glob(filepath.Join(controlplane.Root(t), crds))) {
		rules := regexp.MustCompile(`"message":"([^"]*)",[^{}]*?"rule":`).FindAllSubmatch(must(yaml.YAMLToJSON(must(os.ReadFile(file)))), -1)
		if len(rules) == 0 {
			t.Errorf("%s has no rules", file)
		}
		for _, rule := range rules {
			tested := false
			for message := range celCases {
				tested = tested || strings.HasPrefix(string(rule[1]), message)
			}
			if !tested {
				t.Errorf("no case for %q", rule[1])
			}
		}
	}
}

func TestLimitsAgree(t *testing.T) {
	c := start(t)
	for _, limit := range []struct {
		spec, item string
		most       int
	}{
		{"{match: {namespaces: [%s]}}", "n%d", 256},
		{"{match: {names: [%s]}}", "n%d", 256},
		{"{match: {kinds: [%s]}}", "K%d", 32},
		{"{workloads: [%s]}", "{name: w%d}", 256},
		{"{siblingLabelKeys: [%s]}", "k%d", 16},
		{"{renameTopologyKeys: {%s}}", "k%d: new", 32},
		{"{replace: {nodeSelector: {%s}}}", "k%d: v", 64},
		{"{merge: {tolerations: [%s]}}", "{key: k%d}", 64},
		{"{merge: {topologySpreadConstraints: [%s]}}", "{topologyKey: k%d, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}", 32},
		{"{defaults: {architectures: [%s]}}", "a%d", 16},
		{"{defaults: {spread: [%s]}}", "{over: k%d}", 16},
	} {
		for _, n := range []int{limit.most, limit.most + 1} {
			items := make([]string, n)
			for i := range items {
				items[i] = fmt.Sprintf(limit.item, i)
			}
			server, ours := verdicts(t, c, document(v1alpha1.ClusterPlacementPolicyKind, fmt.Sprintf(limit.spec, strings.Join(items, ", "))))
			if want := n > limit.most; (server != nil) != want || (ours != nil) != want {
				t.Errorf("%s with %d items: the server says %v, kubestow %v", limit.spec, n, server, ours)
			}
		}
	}
}
