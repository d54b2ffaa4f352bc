package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/manifest"
)

func readText(text string) (*Builder, error) {
	file, err := manifest.NewFile("c.yaml", []byte(text))
	if err != nil {
		return nil, err
	}
	return Read([]*manifest.File{file}, "default")
}

func tryBuild(growth Growth, documents ...string) (*Cluster, error) {
	b, err := readText(strings.Join(documents, "\n---\n"))
	if err != nil {
		return nil, err
	}
	return b.Build(FromFile, growth)
}

func build(t *testing.T, documents ...string) *Cluster {
	t.Helper()
	c, err := tryBuild(GrowsIfShown, documents...)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func each[T any](items []T, describe func(T) string) (all []string) {
	for _, item := range items {
		all = append(all, describe(item))
	}
	return all
}

const (
	stored  = `creationTimestamp: "2026-01-01T00:00:00Z"`
	oneNode = `{apiVersion: v1, kind: Node, metadata: {name: n1}}`
)

func node(metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {%s}, %s}", metadata, rest)
}

func pod(metadata, rest string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s}, %s}", metadata, rest)
}

func group(spec string) string {
	return "{apiVersion: kubestow.dev/v1alpha1, kind: NodeGroup, metadata: {name: g}, spec: {" + spec + "}}"
}

func TestAllocatable(t *testing.T) {
	for name, tc := range map[string]struct{ node, want string }{
		"hand-written with nothing": {oneNode, "64 256Gi 110"},
		"hand-written with a part":  {node("name: a", "status: {capacity: {cpu: 4, memory: 8Gi}, allocatable: {cpu: 3}}"), "3 8Gi 110"},
		"stored with capacity":      {node("name: a, "+stored, "status: {capacity: {cpu: 4}}"), "4 0 0"},
		"stored with nothing":       {node("name: a, "+stored, ""), "0 0 0"},
	} {
		has := build(t, tc.node).Nodes[0].Status.Allocatable
		equal(t, name, fmt.Sprint(has.Cpu(), has.Memory(), has.Pods()), tc.want)
	}
}

func TestOnlyHandWrittenNodesGetTheKubeletsLabels(t *testing.T) {
	c := build(t, node("name: a, labels: {kubernetes.io/arch: arm64}", ""), node("name: b, "+stored, ""))
	equal(t, "a", c.Nodes[0].Labels, map[string]string{"kubernetes.io/arch": "arm64", "kubernetes.io/os": "linux", "kubernetes.io/hostname": "a"})
	equal(t, "b", c.Nodes[1].Labels, nil)
}

func TestConditionsAndCordonsBecomeTaints(t *testing.T) {
	for rest, want := range map[string][]string{
		``: nil,
		`status: {conditions: [{type: Ready, status: "True"}, {type: DiskPressure, status: "False"}]}`:       nil,
		`status: {conditions: [{type: Ready, status: "False"}]}`:                                             {"not-ready:NoSchedule", "not-ready:NoExecute"},
		`status: {conditions: [{type: Ready, status: Unknown}]}`:                                             {"unreachable:NoSchedule", "unreachable:NoExecute"},
		`status: {conditions: [{type: MemoryPressure, status: "True"}]}`:                                     {"memory-pressure:NoSchedule"},
		`spec: {unschedulable: true}`:                                                                        {"unschedulable:NoSchedule"},
		`spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}`: {"unschedulable:NoSchedule"},
	} {
		taints := build(t, node("name: a", rest)).Nodes[0].Spec.Taints
		equal(t, rest, each(taints, func(t corev1.Taint) string { return strings.TrimPrefix(t.ToString(), "node.kubernetes.io/") }), want)
	}
}

func TestWhichPodsCountAndWhichAreReady(t *testing.T) {
	const bound = "spec: {nodeName: n1}, "
	c := build(t, oneNode,
		pod("name: bare", bound),
		pod("name: crashing", bound+`status: {phase: Running, conditions: [{type: Ready, status: "False"}]}`),
		pod("name: done", bound+"status: {phase: Succeeded}"),
		pod("name: failed", bound+"status: {phase: Failed}"),
		pod(`name: leaving, deletionTimestamp: "2026-01-01T00:00:00Z"`, bound),
		pod("name: orphan, "+stored, "spec: {nodeName: deleted}"),
		pod("name: pulling", bound+"status: {phase: Pending}"),
		pod("name: waiting", ""))
	equal(t, "pods", each(c.Pods, func(p *Pod) string { return fmt.Sprint(p.Namespace, "/", p.Name, " ", p.Ready) }),
		[]string{"default/bare true", "default/crashing false", "default/leaving false", "default/pulling false", "default/waiting false"})
}

func TestAResizedPodIsChargedAsTheSchedulerWould(t *testing.T) {
	for _, tc := range []struct{ asked, held, reason, want string }{
		{"1", "2", "Deferred", "2"},
		{"4", "2", "Deferred", "4"},
		{"4", "2", "Infeasible", "2"},
	} {
		c := build(t, oneNode, pod("name: p", fmt.Sprintf(`spec: {nodeName: n1, containers: [{name: c, resources: {requests: {cpu: %s}}}]},
  status: {conditions: [{type: PodResizePending, status: "True", reason: %s}], containerStatuses: [{name: c, resources: {requests: {cpu: %s}}}]}`,
			tc.asked, tc.reason, tc.held)))
		equal(t, fmt.Sprint(tc), c.Pods[0].Spec.Containers[0].Resources.Requests.Cpu().String(), tc.want)
	}
}

func TestAutoscalersOfEveryVersion(t *testing.T) {
	for version, metrics := range map[string]string{
		"v1":      "targetCPUUtilizationPercentage: 50",
		"v2beta1": "metrics: [{type: Object, object: {target: {kind: Service, name: s}, metricName: m, targetValue: 1}}]",
		"v2beta2": "metrics: []",
		"v2":      "behavior: {}",
	} {
		c := build(t, oneNode, fmt.Sprintf(`{apiVersion: autoscaling/%s, kind: HorizontalPodAutoscaler, metadata: {name: h},
  spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: 2, maxReplicas: 9, %s}}`, version, metrics))
		spec := c.Autoscalers[0].Spec
		equal(t, version, fmt.Sprint(spec.ScaleTargetRef.Name, " ", *spec.MinReplicas, spec.MaxReplicas), "web 2 9")
	}
}

func TestMistakesInAClusterFileAreNamed(t *testing.T) {
	for _, tc := range []struct {
		documents []string
		want      string
	}{
		{[]string{pod("name: p", "")}, "has no Node or NodeGroup"},
		{[]string{node("labels: {}", "")}, "c.yaml:1:1: a Node in a cluster needs metadata.name"},
		{[]string{node("name: a", "spec: {taint: []}")}, `unknown field "taint"`},
		{[]string{oneNode, node("name: n1", "spec: {unschedulable: true}")}, `c.yaml:3:1: there is already a Node named "n1", at c.yaml:1:1`},
		{[]string{oneNode, pod("name: p", "spec: {nodeName: n2}")}, `c.yaml:3:57: pod "p" runs on node "n2"`},
		{[]string{oneNode, "{apiVersion: v1, kind: node}"}, "did you mean Node in v1?"},
		{[]string{oneNode, "{apiVersion: v1, kind: NodeGroup}"}, "did you mean NodeGroup in kubestow.dev/v1alpha1?"},
		{[]string{"{apiVersion: kubestow.dev/v2, kind: Snapshot}"}, "a newer kubestow"},
		{[]string{oneNode, "{apiVersion: kubestow.dev/v1alpha1, kind: Pool}"}, `has no kind "Pool"`},
		{[]string{group("nodePerZone: 1")}, `"nodesPerZone"`},
		{[]string{group("nodesPerZone: -1")}, "spec.nodesPerZone: must not be negative"},
		{[]string{group("nodesPerZone: 9000000000")}, "at most 50000 nodes"},
		{[]string{group("nodesPerZone: 50000"), strings.Replace(group(""), "name: g", "name: h", 1)}, "at most 50000 nodes in all"},
		{[]string{group("nodesPerZone: 3, maxNodesPerZone: 2")}, "must be at least nodesPerZone"},
		{[]string{group("zones: [a, a]")}, "spec.zones[1]: each zone needs a name of its own"},
		{[]string{group("labels: {'a b': c}")}, "spec.labels.a b"},
		{[]string{group("taints: [{key: a}]")}, "spec.taints[0].effect"},
		{[]string{group("allocatable: {gpu: 1}")}, "nvidia.com/gpu"},
		{[]string{group(""), node("name: g-1", "")}, "a NodeGroup makes a node named g-1"},
	} {
		if _, err := tryBuild(GrowsIfShown, tc.documents...); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("%s:\ngot error %v, want one with %q", tc.documents, err, tc.want)
		}
	}
}

func TestOverlappingDumpsAndOtherKindsAreNoMistake(t *testing.T) {
	c := build(t, oneNode, oneNode,
		node("name: a, "+stored, "spec: {futureField: 1}"), node("name: a, "+stored, "spec: {unschedulable: true}"),
		"{apiVersion: v1, kind: Secret, metadata: {name: s}}", "{apiVersion: longhorn.io/v1beta2, kind: Node, metadata: {name: x}}")
	equal(t, "nodes", each(c.Nodes, func(n *corev1.Node) string { return fmt.Sprint(n.Name, " ", n.Spec.Unschedulable) }), []string{"a true", "n1 false"})
}

func TestInputObjectsAreAppliedOverTheClusters(t *testing.T) {
	const claim = "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {%s}}"
	const budget = "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {minAvailable: %d}}"
	const namespace = "{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {%s}}}"
	c := build(t, oneNode, fmt.Sprintf(claim, "volumeName: disk"), fmt.Sprintf(budget, "web", 3), fmt.Sprintf(namespace, "a: x"))

	file, err := manifest.NewFile("app.yaml", []byte(strings.Join([]string{
		fmt.Sprintf(budget, "web", 1), fmt.Sprintf(budget, "db", 2), fmt.Sprintf(claim, ""), fmt.Sprintf(namespace, "b: x"), oneNode,
		"{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {extendedResourceName: example.com/gpu}}",
	}, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	entries, err := manifest.Visit([]*manifest.File{file}, InInput, func(o *manifest.Object) (Entry, error) { return ReadInput(o, "default") })
	if err != nil {
		t.Fatal(err)
	}
	var input Objects
	for _, e := range entries {
		input.Add(e)
	}
	got := c.With(input)

	describe := func(b Budget) string { return fmt.Sprint(b.Name, " ", b.Spec.MinAvailable, " ", b.Source.Locate(nil)) }
	equal(t, "budgets", each(got.Budgets, describe), []string{"web 1 app.yaml:1:1", "db 2 app.yaml:3:1"})
	equal(t, "the cluster's own budgets", each(c.Budgets, describe), []string{"web 3 c.yaml:5:1"})
	equal(t, "bound volume", got.Claims[0].Spec.VolumeName, "disk")
	equal(t, "labels", got.Namespaces[0].Labels, map[string]string{"a": "x", "b": "x", "kubernetes.io/metadata.name": "shop"})
	equal(t, "device resource", slices.Contains(got.DeviceResources, "example.com/gpu"), true)
}
