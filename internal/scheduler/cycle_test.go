package scheduler_test

import (
	"fmt"
	"testing"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scheduler"
)

// viewOnTwoNodes follows one pod on the nodes a and b, which have 4 cpu and 4Gi each.
func viewOnTwoNodes(t *testing.T, podSpec, moreObjects string) *scheduler.View {
	t.Helper()
	const node = "---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: 4, memory: 4Gi, pods: 10}}}\n"
	job := checktest.Load(t, "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: "+podSpec, fmt.Sprintf(node+node, "a", "b")+moreObjects)
	model, w := scheduler.New(job.Cluster), job.Workloads[0]
	pod := model.NewPod(scheduler.Template{Owner: w.Ref, Spec: &w.Template.Spec})
	return model.NewView(scheduler.Scope{Pods: []*scheduler.Pod{pod}, MostPods: 1})
}

func TestResourceScoreLeavesOutPodLevelRequests(t *testing.T) {
	view := viewOnTwoNodes(t, `{resources: {requests: {cpu: 3, memory: 3Gi}},
  containers: [{name: app, image: app, resources: {requests: {cpu: 1, memory: 1Gi}}}]}`, "")

	if got := view.Scores(0, view.Start())[0].Resources; got != 75 {
		t.Errorf("score = %d, want the 75 that the container's requests leave", got)
	}
}

func TestRoomiestFreeVolumeScoresBest(t *testing.T) {
	const volume = `---
apiVersion: v1
kind: PersistentVolume
metadata: {name: on-%[1]s}
spec:
  storageClassName: local
  capacity: {storage: %[2]s}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [%[1]s]}]}]}}
`
	view := viewOnTwoNodes(t, "{containers: [{name: app, image: app}], volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}", `---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner, volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: local, resources: {requests: {storage: 1Gi}}}}
`+fmt.Sprintf(volume, "a", "1Gi")+fmt.Sprintf(volume, "b", "4Gi"))

	scores := view.Scores(0, view.Start())

	if a, b := scores[view.ClassOf(0)].Volumes, scores[view.ClassOf(1)].Volumes; a != 0 || b != 75 {
		t.Errorf("scores = %d and %d, want 0 and 75", a, b)
	}
}

func TestUnreachableNodeHasTheRoomOfItsResidents(t *testing.T) {
	const containers = "containers: [{name: app, image: app, resources: {requests: {cpu: 3}}}]"
	view := viewOnTwoNodes(t, "{tolerations: [{operator: Exists}], "+containers+"}",
		"---\n{apiVersion: v1, kind: Pod, metadata: {name: db}, spec: {nodeName: a, "+containers+"}}\n")
	cells, a := view.Start(), view.ClassOf(0)

	before := view.Filter(0, cells)[a].Filter
	cells[a].Condition = scheduler.Unreachable
	after := view.Filter(0, cells)[a].Filter

	if before != scheduler.FilterResources || after != 0 {
		t.Errorf("refusals = %q and then %q, want resources and then none", before, after)
	}
}

func TestAClassKeepsTheRoomOfTheNodeThatStandsForIt(t *testing.T) {
	const (
		node = "---\n{apiVersion: v1, kind: Node, metadata: {name: %s}, status: {allocatable: {cpu: %d, pods: 10}}}\n"
		pod  = "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, labels: {app: db}}, spec: {containers: [{name: app, resources: {requests: {cpu: %d}}}], %s}}\n"
	)
	// Both nodes have 2 cpu left, but the first is told apart by its pod.
	job := checktest.Load(t, fmt.Sprintf(pod, "web", 1, `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
  [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: db}}}]}}`),
		fmt.Sprintf(node+node+pod, "a", 8, "b", 2, "db", 6, "nodeName: a"))
	model, w := scheduler.New(job.Cluster), job.Workloads[0]
	web := model.NewPod(scheduler.Template{Owner: w.Ref, Spec: &w.Template.Spec})
	view := model.NewView(scheduler.Scope{Pods: []*scheduler.Pod{web}, MostPods: 1, FiltersOnly: true})

	if got := view.Filter(0, view.Start())[view.ClassOf(1)].Filter; got != 0 {
		t.Errorf("the empty node refuses the pod for %q", got)
	}
}
