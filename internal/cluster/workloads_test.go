package cluster

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/workload"
)

func ownedBy(kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{kind: %s, name: %s, uid: u, controller: true}]", kind, name)
}

func TestOwners(t *testing.T) {
	replicaSet := func(metadata string) string {
		return "{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-abc, " + metadata + "}}"
	}
	for _, tc := range []struct{ metadata, listed, want string }{
		{"", "", "Pod/p"},
		{ownedBy("Node", "n1"), "", "Pod/p"},
		{ownedBy("Pod", "driver"), "", "Pod/p"},
		{"ownerReferences: [{kind: ConfigMap, name: c, uid: u}]", "", "Pod/p"},
		{"ownerReferences: [{kind: Deployment, name: web}]", "", "Deployment/web"},
		{ownedBy("ReplicaSet", "web-abc"), "", "ReplicaSet/web-abc"},
		{ownedBy("ReplicaSet", "web-abc") + ", labels: {pod-template-hash: abc}", "", "Deployment/web"},
		{ownedBy("ReplicaSet", "web-abc") + ", labels: {rollouts-pod-template-hash: abc}", "", "Rollout/web"},
		{ownedBy("ReplicaSet", "web-abc") + ", labels: {pod-template-hash: abc}", replicaSet(""), "ReplicaSet/web-abc"},
		{ownedBy("ReplicaSet", "web-abc"), replicaSet(ownedBy("Deployment", "other")), "Deployment/other"},
		{ownedBy("Job", "backup-29981234"), "", "CronJob/backup"},
		{ownedBy("Job", "backup-20270102"), "", "Job/backup-20270102"},
		{ownedBy("Job", "j"), "{apiVersion: batch/v1, kind: Job, metadata: {name: j, " + ownedBy("CronJob", "nightly") + "}}", "CronJob/nightly"},
		{ownedBy("Cluster", "pg"), "", "Cluster/pg"},
	} {
		c := build(t, oneNode, tc.listed, pod("name: p, "+tc.metadata, ""))
		equal(t, tc.metadata+" "+tc.listed, c.Pods[0].Owner.String(), tc.want)
	}
}

func TestWorkloadsAreWhatRuns(t *testing.T) {
	c := build(t, oneNode,
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {strategy: {type: Recreate}, template: {metadata: {labels: {app: web}}}}}",
		"{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-1, "+ownedBy("Deployment", "web")+"}}",
		"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: canary}, spec: {workloadRef: {kind: Deployment, name: web}}}",
		`{apiVersion: batch/v1, kind: Job, metadata: {name: done}, status: {conditions: [{type: Complete, status: "True"}]}}`,
		"{apiVersion: batch/v1, kind: Job, metadata: {name: busy}}",
		pod("name: web-1-a, "+ownedBy("ReplicaSet", "web-1"), ""),
		pod("name: pg-1, "+ownedBy("Cluster", "pg"), ""),
		pod("name: etcd, annotations: {kubernetes.io/config.mirror: x}", ""),
		pod("name: debug", ""))
	equal(t, "workloads", each(c.Workloads, func(w *workload.Workload) string { return fmt.Sprint(w, " ", w.Strategy.Type, " ", w.Template.Labels) }),
		[]string{"Job/busy  map[]", "Rollout/canary  map[app:web]", "Pod/debug  map[]", "Cluster/pg Unknown map[]", "Deployment/web Recreate map[app:web]"})
}

func TestAWorkloadIsInferredFromItsPods(t *testing.T) {
	replica := func(name, role string) string {
		return pod(fmt.Sprintf("name: %s, labels: {app: db, role: %s, controller-revision-hash: h, statefulset.kubernetes.io/pod-name: %[1]s}, %[3]s", name, role, ownedBy("StatefulSet", "db")),
			`spec: {nodeName: n1, containers: [{name: db}],
  volumes: [{name: data, persistentVolumeClaim: {claimName: data-`+name+`}}, {name: shared, persistentVolumeClaim: {claimName: all}}],
  topologySpreadConstraints: [{topologyKey: z, matchLabelKeys: [role], labelSelector: {matchLabels: {app: db, controller-revision-hash: h},
    matchExpressions: [{key: role, operator: In, values: [`+role+`]}]}}]}`)
	}
	c := build(t, oneNode, replica("db-0", "leader"), replica("db-1", "follower"))
	w := c.Workloads[0]
	equal(t, "replicas", *w.Replicas, 2)
	equal(t, "selector", w.Selector.MatchLabels, map[string]string{"app": "db"})
	equal(t, "node", w.Template.Spec.NodeName, "")
	equal(t, "claim templates", each(w.ClaimTemplates, func(c corev1.PersistentVolumeClaim) string { return c.Name }), []string{"data"})
	equal(t, "volumes", each(w.Template.Spec.Volumes, func(v corev1.Volume) string { return v.Name }), []string{"shared"})
	spread := w.Template.Spec.TopologySpreadConstraints[0]
	equal(t, "spread", fmt.Sprint(metav1.FormatLabelSelector(spread.LabelSelector), spread.MatchLabelKeys), "app=db[role controller-revision-hash]")
	equal(t, "the pod's own selector", len(c.Pods[0].Spec.TopologySpreadConstraints[0].LabelSelector.MatchExpressions), 1)
	if &c.Pods[0].Spec.Containers[0] != &c.Pods[1].Spec.Containers[0] {
		t.Error("equal containers are held twice")
	}
}

func TestAReplacementGetsTheInjectedSidecarToo(t *testing.T) {
	const web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app}]}}}}"
	for running, want := range map[string][]string{
		"{name: app}, {name: proxy}":     {"app", "proxy"},
		"{name: renamed}, {name: proxy}": {"app"},
	} {
		c := build(t, oneNode, web, pod("name: p, "+ownedBy("Deployment", "web"), "spec: {containers: ["+running+"]}"))
		equal(t, running, each(c.Workloads[0].Template.Spec.Containers, func(c corev1.Container) string { return c.Name }), want)
	}
}

func TestAnUpdateIsUnfinishedWhileOldPodsArePlacedDifferently(t *testing.T) {
	const web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: app, image: new}]}}}, status: "
	for _, test := range []struct {
		status, running string
		want            bool
	}{
		{"{replicas: 1}", "nodeSelector: {pool: a}, containers: [{name: app}]", true},
		{"{replicas: 1}", "containers: [{name: app, resources: {requests: {cpu: 1}}}]", true},
		{"{replicas: 1}", "containers: [{name: app, image: old}]", false},
		{"{replicas: 1, updatedReplicas: 1}", "nodeSelector: {pool: a}, containers: [{name: app}]", false},
	} {
		c := build(t, oneNode, web+test.status+"}", pod("name: p, "+ownedBy("Deployment", "web"), "spec: {"+test.running+"}"))
		equal(t, test.status+test.running, c.Workloads[0].MidUpdate, test.want)
	}
}

func TestAHeldUpdateIsUnfinished(t *testing.T) {
	const (
		template = "metadata: {name: web}, spec: {template: {spec: {nodeSelector: {pool: new}, containers: [{name: app}]}}"
		set      = "{apiVersion: apps/v1, kind: StatefulSet, " + template + ", volumeClaimTemplates: [{metadata: {name: data}}], updateStrategy: "
		between  = "}, status: {currentRevision: a, updateRevision: b}}"
		rollout  = "{apiVersion: argoproj.io/v1alpha1, kind: Rollout, " + template + "}, status: "
		claim    = ", volumes: [{name: data, persistentVolumeClaim: {claimName: data-web-0}}]"
	)
	for _, test := range []struct {
		kind, object, running string
		want                  bool
	}{
		{"StatefulSet", set + "{rollingUpdate: {partition: 1}}" + between, "{pool: old}" + claim, true},
		{"StatefulSet", set + "{rollingUpdate: {partition: 1}}" + between, "{pool: new}" + claim, false},
		{"StatefulSet", set + "{rollingUpdate: {partition: 1}}}, status: {currentRevision: a, updateRevision: a}}", "{pool: old}" + claim, false},
		{"StatefulSet", set + "{type: RollingUpdate}" + between, "{pool: old}" + claim, true},
		{"StatefulSet", set + "{rollingUpdate: {partition: 0}}" + between, "{pool: old}" + claim, false},
		{"StatefulSet", set + "{type: OnDelete}" + between, "{pool: old}" + claim, false},
		{"Rollout", rollout + "{replicas: 2, updatedReplicas: 1}}", "{pool: old}", true},
		{"Rollout", rollout + "{replicas: 1, updatedReplicas: 1}}", "{pool: old}", false},
	} {
		c := build(t, oneNode, test.object, pod("name: web-0, "+ownedBy(test.kind, "web"), "spec: {containers: [{name: app}], nodeSelector: "+test.running+"}"))
		equal(t, test.object+test.running, c.Workloads[0].MidUpdate, test.want)
	}
}
