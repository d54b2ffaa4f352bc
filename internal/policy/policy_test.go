package policy_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/policy/policyfile"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func file(name, text string) []*manifest.File {
	return []*manifest.File{must(manifest.NewFile(name, []byte(text)))}
}

func document(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: kubestow.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}

func cluster(name, spec string) string    { return document("ClusterPlacementPolicy", name, spec) }
func namespaced(name, spec string) string { return document("PlacementPolicy", name, spec) }

// set reads policies. The namespaced ones are in the namespace shop.
func set(documents ...string) *policy.Set {
	return must(policyfile.Read(file("policy.yaml", strings.Join(documents, "")), nil, "shop")).Set
}

func web(kind workload.Kind) *workload.Workload {
	w := &workload.Workload{
		Ref:      workload.Ref{Kind: kind, Namespace: "shop", Name: "web"},
		Labels:   map[string]string{"team": "a"},
		Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
	}
	w.Template.Labels = w.Selector.MatchLabels
	return w
}

func TestMatching(t *testing.T) {
	for spec, want := range map[string]bool{
		"{}":                                    true,
		"{match: {namespaces: [other, shop]}}":  true,
		"{match: {namespaces: [other]}}":        false,
		"{match: {namespaces: []}}":             false,
		"{match: {kinds: [StatefulSet]}}":       false,
		"{match: {names: [db, web]}}":           true,
		"{match: {names: [db, 'w?b*']}}":        true,
		"{match: {names: ['*']}}":               true,
		"{match: {names: [we]}}":                false,
		"{match: {podSelector: {}}}":            true,
		"{workloads: [{name: web}]}":            true,
		"{workloads: [{name: web, kind: Job}]}": false,
		"{workloads: [{name: db}], merge: {}}":  true,

		"{match: {names: [db, web], namespaces: [other, shop]}}":                                       true,
		"{match: {names: ['w*']}, workloads: [{name: '*b'}]}":                                          true,
		"{match: {podSelector: {matchLabels: {app: web}}}}":                                            true,
		"{match: {podSelector: {matchLabels: {team: a}}}}":                                             false,
		"{match: {workloadSelector: {matchLabels: {team: a}}, names: [db]}}":                           false,
		"{match: {workloadSelector: {matchExpressions: [{key: team, operator: In, values: [b, a]}]}}}": true,
		"{match: {podSelector: {matchExpressions: [{key: app, operator: NotIn, values: [db]}]}}}":      true,
		"{match: {namespaceSelector: {matchLabels: {env: prod}}}}":                                     true,
		"{match: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: shop}}}}":             true,
		"{match: {namespaceSelector: {matchLabels: {env: dev}}}}":                                      false,
	} {
		m := set(cluster("p", spec)).Match(web(workload.Deployment), map[string]string{"env": "prod"})
		if got := len(m.Policies()) == 1; got != want {
			t.Errorf("%s matches = %t, want %t", spec, got, want)
		}
	}
}

func TestNamespacedPolicyStaysInItsNamespace(t *testing.T) {
	w := web(workload.Deployment)
	w.Namespace = "other"
	if got := set(namespaced("p", "{}")).Match(w, nil).Policies(); len(got) > 0 {
		t.Errorf("matched %v", got)
	}
}

func TestEntryMatchesGenerateName(t *testing.T) {
	w := web(workload.Job)
	w.Name, w.GenerateName = "", "migrate-"
	if got := set(cluster("p", "{workloads: [{name: migrate-}]}")).Match(w, nil).Policies(); len(got) != 1 {
		t.Errorf("matched %v", got)
	}
}

func TestDaemonSetsMustBeAskedFor(t *testing.T) {
	for spec, want := range map[string]bool{
		"{}":                                          false,
		"{match: {names: [web]}}":                     false,
		"{workloads: [{name: '*'}]}":                  false,
		"{match: {kinds: [DaemonSet]}}":               true,
		"{workloads: [{name: web}]}":                  true,
		"{workloads: [{name: '*', kind: DaemonSet}]}": true,
	} {
		m := set(cluster("p", spec)).Match(web(workload.DaemonSet), nil)
		if got := len(m.Policies()) == 1; got != want || got == (len(m.Spared()) == 1) {
			t.Errorf("%s matches = %t, want %t; spared %v", spec, got, want, m.Spared())
		}
	}
}

func TestOrder(t *testing.T) {
	// Each policy sets one label to its own name.
	spec := func(block, value string, priority int) string {
		return fmt.Sprintf("{priority: %d, %s: {nodeSelector: {k: %s}}}", priority, block, value)
	}
	entries := "{%[1]s: {nodeSelector: {k: top}}, workloads: [{name: 'w*', %[1]s: {nodeSelector: {k: first}}}, {name: web, %[1]s: {nodeSelector: {k: last}}}]}"
	for _, c := range []struct {
		policies []string
		want     string
	}{
		{[]string{cluster("a", spec("merge", "a", 0)), namespaced("b", spec("replace", "b", 9))}, "a"},
		{[]string{cluster("a", spec("merge", "a", 1)), cluster("b", spec("merge", "b", 0))}, "a"},
		{[]string{cluster("a", spec("merge", "a", 0)), cluster("b", spec("merge", "b", 0))}, "b"},
		{[]string{cluster("a", spec("defaults", "a", 9)), namespaced("b", spec("defaults", "b", 0))}, "b"},
		{[]string{cluster("a", spec("defaults", "a", 0)), cluster("b", spec("defaults", "b", 1))}, "b"},
		{[]string{cluster("a", spec("defaults", "a", 0)), cluster("b", spec("defaults", "b", 0))}, "a"},
		{[]string{cluster("a", spec("defaults", "a", 9)), namespaced("b", spec("merge", "b", 0))}, "b"},
		{[]string{cluster("a", fmt.Sprintf(entries, "merge"))}, "last"},
		{[]string{cluster("a", fmt.Sprintf(entries, "defaults"))}, "first"},
	} {
		for range 2 {
			r := must(set(c.policies...).Match(web(workload.Deployment), nil).Apply())
			if got := r.Workload.Template.Spec.NodeSelector["k"]; got != c.want {
				t.Errorf("%s wins, want %s:\n%s", got, c.want, strings.Join(c.policies, ""))
			}
			slices.Reverse(c.policies)
		}
	}
}

func TestAuditChangesNothingUntilPreviewed(t *testing.T) {
	s := set(cluster("p", "{mode: Audit, merge: {nodeSelector: {a: b}}}"))
	m := s.Match(web(workload.Deployment), nil)
	if !must(m.Enforcing(s.Policies()[0]).Apply()).Changed() {
		t.Error("the preview changes nothing")
	}
	if must(m.Apply()).Changed() {
		t.Error("an Audit policy changed the workload")
	}
}

func TestChangersAreThoseWithAShareInTheResult(t *testing.T) {
	w := web(workload.Deployment)
	w.Template.Spec.Tolerations = []corev1.Toleration{{Key: "t"}}
	w.Template.Spec.NodeSelector = map[string]string{"os": "linux"}
	r := must(set(
		cluster("a-overridden", "{merge: {nodeSelector: {pool: a}}}"),
		cluster("b-wins", "{workloads: [{name: web, merge: {nodeSelector: {pool: b}}}]}"),
		cluster("c-present", "{merge: {nodeSelector: {os: linux}}}"),
		cluster("d-clears", "{replace: {tolerations: []}}"),
	).Match(w, nil).Apply())
	if got, want := fmt.Sprint(r.Changers()), "[ClusterPlacementPolicy/b-wins ClusterPlacementPolicy/d-clears]"; got != want {
		t.Errorf("changers = %s, want %s", got, want)
	}
}

func TestAdmitRetriesWithoutNamespacedPolicies(t *testing.T) {
	s := set(cluster("arm", "{merge: {architectures: [arm64]}}"), namespaced("amd", "{merge: {architectures: [amd64]}}"))
	w := web(workload.Deployment)
	pod := &corev1.Pod{ObjectMeta: w.Template.ObjectMeta}

	r, err := s.Match(w, nil).ForPod(pod).Admit()
	if _, ok := errors.AsType[*placement.ConflictError](err); !ok {
		t.Errorf("error = %v, want a conflict", err)
	}
	if r == nil || fmt.Sprint(r.Changers()) != "[ClusterPlacementPolicy/arm]" {
		t.Fatalf("result = %v, want the cluster policy's alone", r)
	}

	pod.Spec.NodeSelector = map[string]string{corev1.LabelArchStable: "s390x"}
	if r, err := s.Match(w, nil).ForPod(pod).Admit(); r != nil || err == nil {
		t.Errorf("got %v, %v; want no result and an error", r, err)
	}
}

func TestResultLocatesEachRuleAtItsOrigin(t *testing.T) {
	objects := must(manifest.Objects(file("app.yaml", `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: []
      topologySpreadConstraints:
      - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
      - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
      - {topologyKey: old, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - {key: disk, operator: Exists}
`)))
	w := must(objects[0].Workloads("shop"))[0].Workload
	r := must(set(cluster("p", `
  renameTopologyKeys: {old: new}
  merge:
    architectures: [arm64]
    nodeSelector: {pool: a}
    spread:
    - over: rack
      required: true`)).Match(w, nil).Apply())

	const term = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[0]"
	for path, want := range map[string]string{
		"containers":                               "app.yaml:9",
		"nodeSelector":                             "policy.yaml:9",
		"nodeSelector[pool]":                       "policy.yaml:9",
		"topologySpreadConstraints":                "app.yaml:10",
		"topologySpreadConstraints[0].maxSkew":     "policy.yaml:11",
		"topologySpreadConstraints[1].maxSkew":     "app.yaml:13",
		"topologySpreadConstraints[1].topologyKey": "policy.yaml:6",
		"affinity.podAntiAffinity":                 "policy.yaml:11",
		term + ".matchExpressions[0].key":          "app.yaml:19",
		term + ".matchExpressions[1].key":          "policy.yaml:8",
	} {
		at := r.Workload.Locate(w.PodSpecPath().Key(source.ParsePath(path)...))
		if got := fmt.Sprintf("%s:%d", at.File, at.Line); got != want {
			t.Errorf("%s is at %s, want %s", path, got, want)
		}
	}
}

// BenchmarkAdmit admits a pod beside 1,000 policies, of which one or all are for it.
func BenchmarkAdmit(b *testing.B) {
	const rules = "defaults: {spread: [{over: node}, {over: zone}]}, merge: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}]}"
	for _, c := range [][2]string{
		{"namespaces", "namespaces: [ns-%d]"},
		{"labels", "podSelector: {matchLabels: {app: app-%d}}"},
		{"globs", "names: ['*-%d-*']"},
		{"all", "names: [w*, other-%d]"},
		{"exists", "podSelector: {matchExpressions: [{key: k%d, operator: Exists}]}"},
	} {
		documents := []string{cluster("web", "{"+rules+"}")}
		for i := range 999 {
			documents = append(documents, cluster(fmt.Sprint("p", i), "{match: {"+fmt.Sprintf(c[1], i)+"}, "+rules+"}"))
		}
		s, w := set(documents...), web(workload.Deployment)
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", "pod-template-hash": "abc"}}}
		b.Run(c[0], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				must(s.Match(w, nil).ForPod(pod).Admit()).Changers()
			}
		})
	}
}
