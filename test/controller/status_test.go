package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/controlplane"
)

// operate stands in for an operator: it puts back any change to a Deployment's spec.
func (f *fixture) operate(namespace, name string) {
	deployments, wanted := f.Client.AppsV1().Deployments(namespace), f.deployment(namespace, name)
	changes, err := deployments.Watch(f.t.Context(), metav1.ListOptions{})
	check(f.t, err)
	revert := []byte(`[{"op": "replace", "path": "/spec", "value": ` + toJSON(wanted.Spec) + `}]`)
	go func() {
		for change := range changes.ResultChan() {
			if change.Type == watch.Modified {
				_, _ = deployments.Patch(f.t.Context(), name, types.JSONPatchType, revert, metav1.PatchOptions{}) // the test checks the effect
			}
		}
	}()
}

func (f *fixture) podIDs(namespace string) (ids []string) {
	for _, p := range f.Pods(f.t, namespace, "") {
		ids = append(ids, fmt.Sprint(p.UID, " ", p.Generation))
	}
	return ids
}

func (f *fixture) awaitMetric(r *replica, name string, want float64) {
	f.t.Helper()
	controlplane.Eventually(f.t, func() error {
		if got := r.metric(f.t, name); got != want {
			return fmt.Errorf("%s = %v, want %v", name, got, want)
		}
		return nil
	})
}

func TestPlacementHoldsUnderAnOperatorAndNothingRestarts(t *testing.T) {
	f := running(t)
	f.Apply(t, workload("Deployment", "web", 3, ""))
	f.Apply(t, workload("StatefulSet", "db", 2, ""))
	f.operate("shop", "web")
	_, err := f.Client.AppsV1().Deployments("shop").Patch(t.Context(), "web", types.MergePatchType, []byte(`{"spec": {"minReadySeconds": 1}}`), metav1.PatchOptions{})
	check(t, err)
	controlplane.Eventually(t, func() error {
		if f.deployment("shop", "web").Spec.MinReadySeconds != 0 {
			return fmt.Errorf("the operator has not reverted an edit")
		}
		return nil
	})
	generation := f.deployment("shop", "web").Generation

	restart := func(pods ...corev1.Pod) []corev1.Pod {
		for _, p := range pods {
			f.Remove(t, &p)
		}
		return f.WaitForReady(t, "shop", "", 5)
	}
	restartsNothing := func(change func()) {
		t.Helper()
		before := f.podIDs("shop")
		if change(); !slices.Equal(f.podIDs("shop"), before) {
			t.Error("pods were changed or replaced")
		}
	}
	restart()

	restartsNothing(func() {
		f.setPolicy("shop", "p", "{"+toInfra+"}")
		f.awaitStatus("shop", "p", counts(2, 5, 5, "StatefulSet/db=2", "Deployment/web=3"))
	})
	restart(f.Pods(t, "shop", "app=web")[0])
	f.awaitStatus("shop", "p", counts(2, 5, 4, "StatefulSet/db=2", "Deployment/web=2"))
	for _, p := range restart(f.Pods(t, "shop", "")...) {
		if !inInfraPool(p) {
			t.Errorf("%s is on %s", p.Name, p.Spec.NodeName)
		}
	}
	f.awaitStatus("shop", "p", counts(2, 5, 0))

	restartsNothing(func() {
		// A rule that is withdrawn leaves pods as stale as one that is added.
		f.setPolicy("shop", "p", "{merge: {tolerations: [{key: infra, operator: Exists}]}, workloads: [{name: db, "+toInfra+"}]}")
		f.awaitStatus("shop", "p", counts(2, 5, 3, "Deployment/web=3"))
		f.setPolicy("shop", "p", "{match: {names: [web]}, "+toInfra+"}")
		f.awaitStatus("shop", "p", counts(1, 3, 2, "StatefulSet/db=2"))
		f.awaitMetric(f.first, "kubestow_policy_stale_pods", 2)

		check(t, f.policies("shop").Delete(t.Context(), "p", metav1.DeleteOptions{}))
		f.awaitMetric(f.first, "kubestow_stale_pods", 5)
		f.awaitMetric(f.first, "kubestow_policy_stale_pods", 0)
	})
	if slices.ContainsFunc(restart(f.Pods(t, "shop", "")...), inInfraPool) {
		t.Error("a deleted policy still places pods")
	}
	f.awaitMetric(f.first, "kubestow_stale_pods", 0)
	if got := f.deployment("shop", "web").Generation; got != generation {
		t.Errorf("the Deployment went from generation %d to %d", generation, got)
	}
}

func TestAuditModeReportsAndChangesNothing(t *testing.T) {
	f := running(t)
	f.setPolicy("", "p", "{mode: Audit, "+toInfra+"}")
	f.Apply(t, workload("Deployment", "web", 2, ""))
	for _, p := range f.WaitForReady(t, "shop", "", 2) {
		if p.Spec.NodeSelector != nil || len(p.Annotations) > 0 {
			t.Errorf("%s was changed", p.Name)
		}
	}
	f.awaitStatus("", "p", counts(1, 2, 2, "Deployment/web=2"), condition(v1alpha1.ConditionSchedulable, "True", ""))
	f.awaitMetric(f.first, "kubestow_stale_pods", 0)
}

func TestThePodsOfADeletedWorkloadRaiseNoAlarm(t *testing.T) {
	f := running(t)
	f.setPolicy("", "p", "{merge: {spread: [{over: zone}]}}")
	f.Apply(t, workload("Deployment", "web", 2, ""))
	f.awaitStatus("", "p", counts(1, 2, 0))

	// The finalizer draws out the moment before the garbage collector gets to the pods.
	replicaSet := f.Pods(t, "shop", "")[0].OwnerReferences[0].Name
	_, err := f.Client.AppsV1().ReplicaSets("shop").Patch(t.Context(), replicaSet, types.MergePatchType, []byte(`{"metadata": {"finalizers": ["example.com/hold"]}}`), metav1.PatchOptions{})
	check(t, err)
	check(t, f.Client.AppsV1().Deployments("shop").Delete(t.Context(), "web", metav1.DeleteOptions{}))

	f.awaitStatus("", "p", counts(0, 0, 0))
	f.WaitForReady(t, "shop", "", 2)
}

func TestStatusFollowsNamespaceLabels(t *testing.T) {
	f := running(t)
	f.Apply(t, workload("Deployment", "web", 2, ""))
	f.WaitForReady(t, "shop", "", 2)
	f.setPolicy("", "p", "{match: {namespaceSelector: {matchLabels: {tier: infra}}}, "+toInfra+"}")
	f.awaitStatus("", "p", counts(0, 0, 0), condition(v1alpha1.ConditionApplied, "False", "matches no workload"))

	f.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: infra}}}`)
	f.awaitStatus("", "p", counts(1, 2, 2, "Deployment/web=2"))
}

func TestOnePodsChangeCostsOneWorkloadAndNoNeedlessWrite(t *testing.T) {
	f := running(t)
	f.setPolicy("", "p", "{match: {namespaces: [shop]}, "+toInfra+"}")
	f.setPolicy("", "witness", "{match: {namespaces: [default]}}")
	for i := range 20 {
		f.Apply(t, workload("Deployment", fmt.Sprint("web-", i), 1, ""))
	}
	web := f.WaitForReady(t, "shop", "", 20)[0]
	f.awaitStatus("", "p", counts(20, 20, 0), condition(v1alpha1.ConditionSchedulable, "True", ""))
	f.create(pod("default", "first", "schedulerName: none"))
	f.awaitStatus("", "witness", counts(1, 1, 0))
	const evaluations, checks, writes = "kubestow_workload_evaluations_total", "kubestow_install_checks_total", `rest_client_requests_total{code="200",host="%s",method="PATCH"}`
	measure := func() [3]float64 {
		return [3]float64{f.first.metric(t, evaluations), f.first.metric(t, checks), f.first.metric(t, fmt.Sprintf(writes, strings.TrimPrefix(f.Config.Host, "https://")))}
	}
	before := measure()

	// What another webhook or a person adds later does not make the pod stale, either.
	_, err := f.Client.CoreV1().Pods("shop").Patch(t.Context(), web.Name, types.JSONPatchType,
		[]byte(`[{"op": "add", "path": "/spec/tolerations/-", "value": {"key": "later", "operator": "Exists"}}]`), metav1.PatchOptions{})
	check(t, err)
	f.create(pod("default", "second", "schedulerName: none"))
	f.awaitStatus("", "witness", counts(2, 2, 0))

	f.awaitStatus("", "p", counts(20, 20, 0))
	if after := measure(); after[0]-before[0] != 2 || after[1] != before[1] || after[2]-before[2] > 2 || after[2] == 0 {
		t.Errorf("evaluations, checks and writes went from %v to %v; want two evaluations, and writes for the witness alone", before, after)
	}
}

type warnings []string

func (w *warnings) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	*w = append(*w, text)
}

// warningsFor returns what kubectl apply --dry-run=server would print for a cluster policy.
func (f *fixture) warningsFor(spec string) string {
	f.t.Helper()
	var got warnings
	config := rest.CopyConfig(f.Config)
	config.WarningHandlerWithContext = &got
	_, err := dynamic.NewForConfigOrDie(config).Resource(v1alpha1.GroupVersion.WithResource("clusterplacementpolicies")).
		Create(f.t.Context(), controlplane.Objects(f.t, policyYAML("", "candidate", spec))[0], metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	check(f.t, err)
	return strings.Join(got, "\n")
}

func TestApplyWarnsOfPodsLeftWithNoNode(t *testing.T) {
	f := running(t)
	f.setPolicy("", "witness", "{}")
	f.Apply(t, workload("Deployment", "web", 4, "nodeSelector: {kubernetes.io/arch: amd64}"))
	f.WaitForReady(t, "shop", "", 4)
	f.Apply(t, workload("StatefulSet", "db", 0, "topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule}]"))
	f.awaitStatus("", "witness", counts(2, 4, 0))

	const stuck = "Deployment/web in shop would be left with no node"
	for spec, want := range map[string]string{
		"{" + toInfra + "}":                                  "",
		"{defaults: {spread: [{over: node}]}}":               "",
		"{match: {names: [later]}, " + toInfra + "}":         "",
		"{merge: {nodeSelector: {pool: infra}}}":             stuck,
		"{mode: Audit, merge: {nodeSelector: {pool: typo}}}": stuck,
		"{merge: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}}": stuck,
		"{match: {names: [later]}, merge: {nodeSelector: {pool: typo}}}":                                                                    "any pod that the policy matches would be left with no node",
		"{merge: {topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}]}}":                        "displaced by a soft one",
		"{merge: {architectures: [arm64]}}": "no policy is applied to Deployment/web",
	} {
		got := f.warningsFor(spec)
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: warnings %q, want %q", spec, got, want)
		}
	}
}

func TestSchedulableFollowsTheNodes(t *testing.T) {
	f := running(t)
	f.Apply(t, workload("Deployment", "web", 2, ""))
	f.WaitForReady(t, "shop", "", 2)
	label := func(value string) { f.UpdateNode(t, "a-1", func(n *corev1.Node) { n.Labels["disk"] = value }) }

	f.setPolicy("", "soft", "{defaults: {spread: [{over: zone}]}}")
	f.setPolicy("", "p", "{merge: {nodeSelector: {disk: ssd}}}")
	f.awaitStatus("", "p", condition(v1alpha1.ConditionSchedulable, "False", "Deployment/web"))
	f.awaitStatus("", "soft", condition(v1alpha1.ConditionSchedulable, "True", ""))
	f.awaitEvent("Unschedulable", "ClusterPlacementPolicy/p", "Deployment/web")
	f.awaitMetric(f.first, `kubestow_policy_condition_false{condition="Schedulable"`, 1)

	label("ssd")
	f.awaitStatus("", "p", condition(v1alpha1.ConditionSchedulable, "True", ""))
	for _, p := range f.Pods(t, "shop", "") {
		f.Remove(t, &p)
	}
	f.WaitForReady(t, "shop", "", 2)
	f.awaitStatus("", "p", counts(1, 2, 0))

	label("hdd")
	f.awaitStatus("", "p", counts(1, 2, 0), condition(v1alpha1.ConditionSchedulable, "False", "Deployment/web"))
}

func TestSchedulableCountsTheRoomThatOthersTake(t *testing.T) {
	f := running(t)
	const sixCPUs = "resources: {requests: {cpu: 6}}"
	f.create(pod("default", "resident", "nodeName: a-1, "+sixCPUs))
	f.Apply(t, workload("Deployment", "web", 1, sixCPUs))
	f.WaitForReady(t, "shop", "", 1)

	f.setPolicy("shop", "p", "{merge: {nodeSelector: {topology.kubernetes.io/zone: a}}}")
	f.awaitStatus("shop", "p", condition(v1alpha1.ConditionSchedulable, "False", "Deployment/web"))
	f.setPolicy("shop", "p", "{merge: {nodeSelector: {topology.kubernetes.io/zone: b}}}")
	f.awaitStatus("shop", "p", condition(v1alpha1.ConditionSchedulable, "True", ""))
}

func TestAnInvalidPolicyIsRefusedOrElseNotUsed(t *testing.T) {
	f := installed(t, controlplane.Shared(t))
	const invalid = `{merge: {nodeSelector: {pool: "not a label value"}}}`
	f.Apply(t, policyYAML("", "unchecked", invalid))
	f.awaitWebhook(f.start(f.address))

	f.awaitStatus("", "unchecked", condition(v1alpha1.ConditionAccepted, "False", "spec.merge.nodeSelector"))
	f.awaitEvent("Invalid", "ClusterPlacementPolicy/unchecked", "spec.merge.nodeSelector")
	if got := placedBy(f.dryRun(pod("default", "web", ""))); got != "no policy" {
		t.Errorf("a pod was placed by %s", got)
	}
	if err := f.TryApply(t, policyYAML("", "checked", invalid)); err == nil || !strings.Contains(err.Error(), "spec.merge.nodeSelector") {
		t.Errorf("applying an invalid policy: %v, want a refusal that names the field", err)
	}
	_, err := f.policies("").Patch(t.Context(), "unchecked", types.MergePatchType, []byte(`{"metadata": {"labels": {"a": "b"}}}`), metav1.PatchOptions{})
	check(t, err)
}
