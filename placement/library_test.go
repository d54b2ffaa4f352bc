package placement_test

import (
	"encoding/json"
	"go/build"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
)

func TestLibraryImportsOnlyTheKubernetesAPI(t *testing.T) {
	for _, dir := range []string{".", "../api/v1alpha1"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			first, _, _ := strings.Cut(path, "/")
			if strings.Contains(first, ".") && path != "github.com/kubestow/kubestow/api/v1alpha1" &&
				!strings.HasPrefix(path, "k8s.io/api/") && !strings.HasPrefix(path, "k8s.io/apimachinery/") {
				t.Errorf("package %s imports %s", pkg.Name, path)
			}
		}
	}
}

func TestEmptyValuesSurviveJSONAndDeepCopy(t *testing.T) {
	const text = `{"replace":{"nodeSelector":{},"tolerations":[],"affinity":{"podAntiAffinity":{}},"topologySpreadConstraints":[]},"merge":{}}`
	if got := must(json.Marshal(new(fromYAML[v1alpha1.Placement](t, text)).DeepCopy())); string(got) != text {
		t.Errorf("got %s, want %s", got, text)
	}
}

func TestAWorkloadThatDoesNotExistWouldNotRestart(t *testing.T) {
	defaults := v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: v1alpha1.OverNode}}}
	if must(placement.WouldChange(deployment("web:1"), nil, v1alpha1.Placement{}, defaults)) {
		t.Error("WouldChange = true, want false")
	}
}

// A client decodes the server's reply into the object that it sent.
func TestResultSharesNoMemoryWithTheDefaults(t *testing.T) {
	const text = "{nodeSelector: {a: b}, tolerations: [{key: t}], spread: [{over: zone, required: true, minDomains: 2}], " + avoidsSelf + "}"
	defaults, stock := fromYAML[v1alpha1.Rules](t, text), deployment("web:1")
	spec := must(placement.Apply(stock, v1alpha1.Placement{}, defaults)).Spec.Template.Spec

	spec.NodeSelector["a"], spec.Tolerations[0].Key, *spec.TopologySpreadConstraints[0].MinDomains = "x", "x", 9
	spec.TopologySpreadConstraints[0].LabelSelector.MatchLabels["app"] = "x"
	spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm.LabelSelector.MatchLabels["app"] = "x"

	if diff := cmp.Diff(fromYAML[v1alpha1.Rules](t, text), defaults) + cmp.Diff(deployment("web:1"), stock); diff != "" {
		t.Error(diff)
	}
}

func TestApplyReachesEachKindsTemplate(t *testing.T) {
	d := deployment("web:1").Spec
	var user v1alpha1.Placement
	defaults := fromYAML[v1alpha1.Rules](t, "{nodeSelector: {pool: a}, spread: [{over: node}]}")
	job := batchv1.JobSpec{Template: d.Template}
	for kind, template := range map[string]corev1.PodTemplateSpec{
		"StatefulSet": must(placement.Apply(&appsv1.StatefulSet{Spec: appsv1.StatefulSetSpec{Selector: d.Selector, Template: d.Template}}, user, defaults)).Spec.Template,
		"ReplicaSet":  must(placement.Apply(&appsv1.ReplicaSet{Spec: appsv1.ReplicaSetSpec{Selector: d.Selector, Template: d.Template}}, user, defaults)).Spec.Template,
		"DaemonSet":   must(placement.Apply(&appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Selector: d.Selector, Template: d.Template}}, user, defaults)).Spec.Template,
		"Job":         must(placement.Apply(&batchv1.Job{Spec: job}, user, defaults)).Spec.Template,
		"CronJob":     must(placement.Apply(&batchv1.CronJob{Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: job}}}, user, defaults)).Spec.JobTemplate.Spec.Template,
	} {
		spreads := kind == "StatefulSet" || kind == "ReplicaSet"
		if template.Spec.NodeSelector["pool"] != "a" || (template.Spec.Affinity != nil) != spreads {
			t.Errorf("%s: got %s", kind, toYAML(placement.FieldsOf(&template.Spec)))
		}
	}
}

func TestUpdateAdoptsDefaultsOnlyWhenPodsRollAnyway(t *testing.T) {
	stock := func(image string) *appsv1.Deployment {
		d := deployment(image)
		d.Spec.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{}
		return d
	}
	pool := func(name string) v1alpha1.Rules { return fromYAML[v1alpha1.Rules](t, "nodeSelector: {pool: "+name+"}") }
	tolerant := fromYAML[v1alpha1.Placement](t, "merge: {tolerations: [{key: t}]}")
	scaled := stock("web:1")
	scaled.Spec.Replicas = new(int32(9))
	unrecorded := func(d *appsv1.Deployment) { d.Annotations = nil }

	for _, c := range []struct {
		name    string
		desired *appsv1.Deployment
		user    v1alpha1.Placement
		edit    func(running *appsv1.Deployment)
		want    string
	}{
		{"nothing else changes", stock("web:1"), tolerant, nil, "old"},
		{"scaling", scaled, tolerant, nil, "old"},
		{"new image", stock("web:2"), tolerant, nil, "new"},
		{"the user drops a rule", stock("web:1"), v1alpha1.Placement{}, nil, "new"},
		{"someone edits the workload", stock("web:1"), tolerant, func(d *appsv1.Deployment) { d.Spec.Template.Spec.NodeSelector["pool"] = "edited" }, "new"},
		{"from before Update", stock("web:1"), tolerant, unrecorded, "old"},
		{"from before Update, new image", stock("web:2"), tolerant, unrecorded, "new"},
	} {
		t.Run(c.name, func(t *testing.T) {
			running := must(placement.Update(stock("web:1"), nil, tolerant, pool("old"))).DeepCopy()
			// As the API server would.
			running.Spec.Template.Spec.DNSPolicy = corev1.DNSClusterFirst
			running.Spec.Template.Spec.Containers[0].ReadinessProbe.PeriodSeconds = 10
			if c.edit != nil {
				c.edit(running)
			}
			for range 2 {
				running = must(placement.Update(c.desired, running, c.user, pool("new")))
				if got := running.Spec.Template.Spec.NodeSelector["pool"]; got != c.want {
					t.Fatalf("pool = %s, want %s", got, c.want)
				}
			}
		})
	}
}

func TestValidateTellsWorkloadsFromTheirPods(t *testing.T) {
	spec := fromYAML[corev1.PodSpec](t, `topologySpreadConstraints:
- {topologyKey: a, maxSkew: 0, whenUnsatisfiable: DoNotSchedule}
- {topologyKey: b, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web, x: z}}, matchLabelKeys: [x, app]}`)
	onWorkload, onPods := placement.Validate(&spec, map[string]string{"app": "web"}, nil)
	if len(onWorkload) != 1 || onWorkload[0].Field != "topologySpreadConstraints[0].maxSkew" {
		t.Errorf("on the workload: %v", onWorkload)
	}
	if len(onPods) != 1 || onPods[0].Field != "topologySpreadConstraints[1].matchLabelKeys[1]" {
		t.Errorf("on its pods: %v", onPods)
	}
}

func BenchmarkApply(b *testing.B) {
	defaults := fromYAML[v1alpha1.Rules](b, "spread: [{over: node}, {over: zone}]")
	for _, c := range [][2]string{
		{"defaults", "{}"},
		{"pool", "merge: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}]}"},
		{"everything", "merge: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}], architectures: [arm64, amd64], spread: [{over: zone, required: true}]}"},
	} {
		b.Run(c[0], func(b *testing.B) {
			d, user := deployment("web:1"), fromYAML[v1alpha1.Placement](b, c[1])
			b.ReportAllocs()
			for b.Loop() {
				must(placement.Apply(d, user, defaults))
			}
		})
	}
}
