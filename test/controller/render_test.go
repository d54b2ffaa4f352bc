package controller_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/placementtest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/placement"
	"github.com/kubestow/kubestow/test/controlplane"
)

var rounds = flag.Int("rounds", 40, "random sets of policies for which to compare admission with render")

var kinds = []string{"Deployment", "StatefulSet", "ReplicaSet", "Job", "CronJob", "Pod"}

// A round is some policies and a workload of each kind, in a namespace of their own.
type round struct {
	namespace           string
	policies, workloads []string
}

func drawRound(namespace string) *rapid.Generator[round] {
	return rapid.Custom(func(t *rapid.T) round {
		d, r := placementtest.Drawer{T: t}, round{namespace: namespace}
		for i := range placementtest.One(d, 1, 2, 3) {
			spec := drawSpec(d)
			scope := placementtest.One(d, namespace, "")
			if scope == "" {
				spec.Match.Namespaces = []string{namespace}
			}
			name := fmt.Sprint(namespace, "-", i)
			if _, err := policy.New(policy.Definition{Namespace: scope, Name: name, Spec: spec}); err != nil {
				t.Skip(err) // it contradicts itself; rapid draws again
			}
			r.policies = append(r.policies, policyYAML(scope, name, toJSON(spec)))
		}
		for _, kind := range kinds {
			r.workloads = append(r.workloads, drawWorkload(d, kind, namespace))
		}
		return r
	})
}

func drawSpec(d placementtest.Drawer) v1alpha1.PolicySpec {
	settings := func() (p v1alpha1.Placement) {
		p.Merge = placementtest.Maybe(d, d.Rules)
		if p.Replace = placementtest.Maybe(d, d.Fields); p.Replace != nil && p.Replace.Affinity != nil && *p.Replace.Affinity == (corev1.Affinity{}) {
			p.Replace.Affinity = nil
		}
		return p
	}
	front := &metav1.LabelSelector{MatchLabels: map[string]string{"tier": "front"}}
	return v1alpha1.PolicySpec{
		Priority: placementtest.One[int32](d, 0, 1),
		Match: new(placementtest.One(d, v1alpha1.Match{}, v1alpha1.Match{}, v1alpha1.Match{Kinds: []string{"Deployment", "CronJob"}},
			v1alpha1.Match{Names: []string{"*set", "cronjob"}}, v1alpha1.Match{PodSelector: front}, v1alpha1.Match{WorkloadSelector: front})),
		Defaults:           placementtest.Maybe(d, d.Rules),
		Placement:          settings(),
		RenameTopologyKeys: placementtest.One(d, nil, map[string]v1alpha1.LabelKey{"old": "rack"}),
		Workloads: placementtest.Some(d, 0, 1, func() v1alpha1.WorkloadEntry {
			return v1alpha1.WorkloadEntry{Name: strings.ToLower(placementtest.One(d, kinds...)), Placement: settings()}
		}),
	}
}

func drawWorkload(d placementtest.Drawer, kind, namespace string) string {
	name := strings.ToLower(kind)
	spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app"}}, SchedulerName: "none"}
	placement.SetFields(&spec, d.Fields())
	if strings.HasSuffix(kind, "Job") {
		spec.RestartPolicy = corev1.RestartPolicyNever
	}
	labels := func() string {
		return fmt.Sprintf("labels: {workload: %s, tier: %s}", name, placementtest.One(d, "front", "back"))
	}
	version, body := "apps/v1", fmt.Sprintf("template: {metadata: {%s}, spec: %s}", labels(), toJSON(spec))
	switch kind {
	case "Pod":
		version, body = "v1", toJSON(spec)
	case "Job":
		version, body = "batch/v1", "{"+body+"}"
	case "CronJob":
		version, body = "batch/v1", `{schedule: "* * * * *", concurrencyPolicy: Forbid, jobTemplate: {spec: {`+body+"}}}"
	default:
		body = "{selector: {matchLabels: {workload: " + name + "}}, " + body + "}"
	}
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s, %s}\nspec: %s\n", version, kind, namespace, name, labels(), body)
}

func TestAdmissionGivesWhatRenderGives(t *testing.T) {
	f := running(t)
	var all []round
	for seed := range *rounds {
		r := drawRound(fmt.Sprint("round-", seed)).Example(seed)
		f.Apply(t, strings.Join(r.policies, "\n---\n"))
		all = append(all, r)
	}
	f.setPolicy("", "last", "{match: {names: []}}")
	f.setPolicy("default", "last", "{}")

	compared, changed := 0, 0
	for _, r := range all {
		policies := filepath.Join(t.TempDir(), "policies.yaml")
		check(t, os.WriteFile(policies, []byte("---\n"+strings.Join(r.policies, "\n---\n")), 0o600))
		f.Apply(t, strings.Join(r.workloads, "---\n"))
		f.fire(r.namespace, "cronjob")
		for i, manifest := range r.workloads {
			admitted := f.awaitPod(r.namespace, "workload="+strings.ToLower(kinds[i]))
			rendered, ok := render(t, policies, manifest)
			if !ok {
				continue
			}
			// The API server does to this pod all that it did to the other, bar calling the webhook.
			twin := f.dryRun(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "twin", Labels: admitted.Labels}, Spec: rendered})
			if got, want := meaning(admitted), meaning(twin); got != want {
				t.Errorf("%s in %s:\nadmitted %s\nrendered %s\n%s\n%s", kinds[i], r.namespace, got, want, manifest, strings.Join(r.policies, "\n"))
			}
			compared++
			if placedBy(admitted) != "no policy" {
				changed++
			}
		}
	}
	t.Logf("compared %d pods, %d of them changed by policies", compared, changed)
	if changed < *rounds {
		t.Error("too few pods were changed for the comparison to mean much")
	}

	// Status must come to the same result from the stored pods.
	f.setPolicy("", "everything", "{}")
	total := int32(len(all) * len(kinds))
	f.awaitStatus("", "everything", counts(total, total, 0))
}

func (f *fixture) awaitPod(namespace, selector string) (found *corev1.Pod) {
	f.t.Helper()
	controlplane.Eventually(f.t, func() error {
		pods := f.Pods(f.t, namespace, selector)
		if len(pods) == 0 {
			return fmt.Errorf("no pod in %s has %s: %q", namespace, selector, f.events("FailedCreate"))
		}
		found = &pods[0]
		return nil
	})
	return found
}

// render returns false where the policies conflict.
func render(t *testing.T, policies, manifest string) (spec corev1.PodSpec, ok bool) {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), controlplane.Binary(t, "cmd/kubestow"), "render", "-p", policies, "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(manifest), &stderr
	output, err := cmd.Output()
	if err != nil {
		if !strings.Contains(stderr.String(), "use replace to overrule") {
			t.Fatalf("render: %v\n%s", err, &stderr)
		}
		return spec, false
	}
	object := controlplane.Objects(t, string(output))[0].Object
	for _, path := range [][]string{{"spec", "jobTemplate", "spec", "template", "spec"}, {"spec", "template", "spec"}, {"spec"}} {
		if found, ok, _ := unstructured.NestedMap(object, path...); ok {
			check(t, json.Unmarshal([]byte(toJSON(found)), &spec))
			break
		}
	}
	return spec, true
}

// meaning is a stored pod's placement with its lists sorted and without matchLabelKeys,
// which the API server has by then written into the selectors.
func meaning(p *corev1.Pod) string {
	var normalize func(any) any
	normalize = func(value any) any {
		switch v := value.(type) {
		case map[string]any:
			delete(v, "matchLabelKeys")
			for key := range v {
				v[key] = normalize(v[key])
			}
		case []any:
			for i := range v {
				v[i] = normalize(v[i])
			}
			slices.SortFunc(v, func(a, b any) int { return strings.Compare(toJSON(a), toJSON(b)) })
		}
		return value
	}
	var fields any
	if err := json.Unmarshal([]byte(toJSON(placement.FieldsOf(&p.Spec))), &fields); err != nil {
		panic(err)
	}
	return toJSON(normalize(fields))
}
