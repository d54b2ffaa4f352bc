package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
)

const everyKind = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: own}, spec: {$TEMPLATE, strategy: {type: Recreate}, affinity: {}}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {$TEMPLATE, replicas: 2, updateStrategy: {type: OnDelete}}}
---
{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: a}, spec: {$TEMPLATE}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: a}, spec: {$TEMPLATE, replicas: 3}}
---
{apiVersion: batch/v1, kind: Job, metadata: {generateName: a-}, spec: {$TEMPLATE, parallelism: 9, completions: 4}}
---
{apiVersion: batch/v1, kind: CronJob, metadata: {name: a}, spec: {jobTemplate: {spec: {$TEMPLATE, parallelism: 5}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a}]}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: a}, spec: {$TEMPLATE, paused: true, strategy: {blueGreen: {activeService: a}}}}
---
{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: borrows}, spec: {workloadRef: {kind: Deployment, name: a}}}
---
{apiVersion: operators.coreos.com/v1alpha1, kind: ClusterServiceVersion, metadata: {name: op.v1, namespace: placeholder},
 spec: {install: {spec: {deployments: [{name: b, spec: {$TEMPLATE}}, {name: c, label: {x: z}, spec: {$TEMPLATE}}]}}}}
---
{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: not-ours}}
`

func everyKindText() string {
	return strings.ReplaceAll(everyKind, "$TEMPLATE", "selector: {matchLabels: {a: b}}, template: {spec: {containers: [{name: a}]}}")
}

func TestEveryKindOfWorkloadIsReadAndPlaced(t *testing.T) {
	revisions, err := place(newTestFile(t, everyKindText()), func(_ string, spec *corev1.PodSpec) {
		spec.NodeSelector = map[string]string{"pool": "x"}
	})
	if err != nil {
		t.Fatal(err)
	}
	workloads, err := readWorkloads(newTestFile(t, string(revisions[0].editedText())))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, w := range workloads {
		if w.Template.Spec.NodeSelector["pool"] != "x" {
			t.Errorf("%v was not placed", w)
		}
		line := fmt.Sprint(w.Namespace, " ", w, " ", w.Strategy.Type)
		if w.Replicas != nil {
			line += fmt.Sprint(" x", *w.Replicas)
		}
		if len(w.Unknown) > 0 {
			line += fmt.Sprint(" ", len(w.Unknown), " unknown: ", w.Unknown[0].Path)
		}
		got = append(got, strings.Join(strings.Fields(line+" "+w.Labels["olm.owner"]+" "+w.Labels["x"]), " "))
	}
	want := []string{
		"own Deployment/a Recreate 1 unknown: spec.affinity", "default StatefulSet/a OnDelete x2", "default DaemonSet/a", "default ReplicaSet/a x3",
		"default Job/a- x4", "default CronJob/a x5", "default Pod/a", "default Rollout/a BlueGreen",
		"default Deployment/b op.v1", "default Deployment/c op.v1 z",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestHiddenPods(t *testing.T) {
	for doc, want := range map[string]bool{
		"apiVersion: monitoring.coreos.com/v1, kind: Prometheus":                  true,
		"apiVersion: serving.knative.dev/v1, kind: Service":                       true,
		"apiVersion: v1, kind: ReplicationController":                             true,
		"apiVersion: a.example/v1, kind: RunnerConfig, spec: {a: {affinity: {}}}": true,
		"apiVersion: monitoring.coreos.com/v1, kind: ServiceMonitor":              false,
		"apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute":               false,
		"apiVersion: v1, kind: Service":                                           false,
		"apiVersion: argoproj.io/v1alpha1, kind: Rollout":                         false,
	} {
		objects, err := Objects(newTestFile(t, "{"+doc+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := objects[0].HiddenPods(); (got != "") != want {
			t.Errorf("%s: got %q, want a line: %v", doc, got, want)
		}
	}
}
