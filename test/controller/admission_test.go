package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/controlplane"
)

func crd(group, kind string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: %[3]s.%[1]s},
 spec: {group: %[1]s, scope: Namespaced, names: {kind: %[2]s, plural: %[3]s}, versions: [{name: v1alpha1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, kind, strings.ToLower(kind)+"s")
}

// customOwner creates a custom resource in "shop", and returns a reference to it.
func (f *fixture) customOwner(group, kind, name, rest string) []metav1.OwnerReference {
	f.t.Helper()
	gv := schema.GroupVersion{Group: group, Version: "v1alpha1"}
	f.Apply(f.t, crd(group, kind))
	f.Apply(f.t, fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {namespace: shop, name: %s, labels: {tier: front}}, %s}", gv, kind, name, rest))
	owner, err := f.Dynamic.Resource(gv.WithResource(strings.ToLower(kind)+"s")).Namespace("shop").Get(f.t.Context(), name, metav1.GetOptions{})
	check(f.t, err)
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, gv.WithKind(kind))}
}

// fire makes a CronJob that runs every minute run now.
func (f *fixture) fire(namespace, name string) {
	f.t.Helper()
	missed := fmt.Appendf(nil, `{"status": {"lastScheduleTime": %q}}`, time.Now().Add(-2*time.Minute).Format(time.RFC3339))
	_, err := f.Client.BatchV1().CronJobs(namespace).Patch(f.t.Context(), name, types.MergePatchType, missed, metav1.PatchOptions{}, "status")
	check(f.t, err)
}

func TestPodsOfEveryOwnerLandAsThePolicySays(t *testing.T) {
	f := running(t)
	f.setPolicy("", "infra", `{match: {names: [web, db, report, cache]}, siblingLabelKeys: [app], `+toInfra+`,
 defaults: {affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone}]}}}}`)

	f.Apply(t, workload("Deployment", "web", 3, ""))
	f.Apply(t, workload("StatefulSet", "db", 3, ""))
	f.Apply(t, workload("Deployment", "other", 3, ""))
	f.Apply(t, `{apiVersion: batch/v1, kind: CronJob, metadata: {namespace: shop, name: report},
 spec: {schedule: "* * * * *", concurrencyPolicy: Forbid, jobTemplate: {spec: {parallelism: 3,
  template: {metadata: {labels: {app: report}}, spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}}}`)
	f.fire("shop", "report")
	owner := f.customOwner("example.com", "Cache", "cache", "")
	for i := range 3 {
		p := pod("shop", "cache", "")
		p.Name, p.OwnerReferences = fmt.Sprint("member-", i), owner
		f.create(p)
	}

	for _, app := range []string{"web", "db", "report", "cache"} {
		var nodes []string
		for _, p := range f.WaitForReady(t, "shop", "app="+app, 3) {
			nodes = append(nodes, p.Spec.NodeName)
			if got := placedBy(&p); got != "ClusterPlacementPolicy/infra" {
				t.Errorf("%s was placed by %s", p.Name, got)
			}
		}
		if slices.Sort(nodes); !slices.Equal(nodes, []string{"a-2", "b-2", "c-2"}) {
			t.Errorf("%s runs on %v, want the infra node of each zone", app, nodes)
		}
	}
	if others := f.WaitForReady(t, "shop", "app=other", 3); slices.ContainsFunc(others, inInfraPool) {
		t.Error("a workload that is not matched has moved:", controlplane.Describe(others))
	}
	f.awaitStatus("", "infra", counts(4, 12, 0), condition(v1alpha1.ConditionAccepted, "True", ""),
		condition(v1alpha1.ConditionApplied, "True", ""), condition(v1alpha1.ConditionSchedulable, "True", ""))
}

func TestAnArgoRolloutIsResolvedThroughItsReplicaSet(t *testing.T) {
	f := installed(t, controlplane.Shared(t))
	const template = `selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web%s}}, spec: {containers: [{name: app, image: app}]}}`
	owner := f.customOwner("argoproj.io", "Rollout", "web", "spec: {"+fmt.Sprintf(template, "")+"}")
	f.awaitWebhook(f.start(f.address))
	f.setPolicy("", "front", `{match: {kinds: [Rollout], workloadSelector: {matchLabels: {tier: front}}}, merge: {spread: [{over: zone}]}}`)

	f.Apply(t, fmt.Sprintf(`{apiVersion: apps/v1, kind: ReplicaSet, metadata: {namespace: shop, name: web-abc, ownerReferences: %s}, spec: {%s}}`,
		toJSON(owner), fmt.Sprintf(template, ", rollouts-pod-template-hash: abc")))

	got := toJSON(f.WaitForReady(t, "shop", "", 1)[0].Spec.Affinity)
	if !strings.Contains(got, `{"key":"rollouts-pod-template-hash","operator":"In","values":["abc"]}`) {
		t.Errorf("the pod's affinity does not count its own revision: %s", got)
	}
	f.awaitStatus("", "front", counts(1, 1, 0))
}

func TestSomePodsAreNeverTouched(t *testing.T) {
	f := running(t)
	// The webhook must hold to this even where the API server does not filter for it.
	_, err := f.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Patch(t.Context(), "kubestow", types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/webhooks/0/objectSelector"}, {"op": "remove", "path": "/webhooks/0/namespaceSelector"}]`), metav1.PatchOptions{})
	check(t, err)
	controlplane.Eventually(t, func() error {
		if f.dryRun(pod(home, "probe", "")); f.first.metric(t, `kubestow_admissions_total{result="skipped"}`) == 0 {
			return fmt.Errorf("the webhook is not called for %s", home)
		}
		return nil
	})
	f.setPolicy("", "all", `{match: {kinds: [DaemonSet, Pod]}, `+toInfra+`}`)

	f.Apply(t, workload("DaemonSet", "agent", 0, ""))
	pods := f.WaitForReady(t, "shop", "app=agent", 3)
	mirror := pod("shop", "static", "nodeName: a-1")
	mirror.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"}
	for _, p := range []*corev1.Pod{pod("shop", "bound", "nodeName: a-1"), mirror, pod(home, "own", ""), pod("kube-system", "system", "")} {
		pods = append(pods, *f.create(p))
	}
	for _, p := range pods {
		if p.Spec.NodeSelector != nil || placedBy(&p) != "no policy" {
			t.Errorf("%s/%s was changed by %s", p.Namespace, p.Name, placedBy(&p))
		}
	}
	f.create(pod("shop", "plain", ""))
	f.awaitStatus("", "all", counts(1, 1, 0), condition(v1alpha1.ConditionApplied, "False", "DaemonSet/agent"))
}

func TestATenantCannotReachOutOrCancelAClusterPolicy(t *testing.T) {
	f := running(t)
	f.AddNamespace(t, "neighbor")
	f.Apply(t, `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox, scheduling: {nodeSelector: {sandbox: "yes"}}}`)
	f.setPolicy("", "platform", `{merge: {nodeSelector: {pool: general}, topologySpreadConstraints:
 [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}}`)

	for name, spec := range map[string]string{
		"override": `{priority: 1000, replace: {nodeSelector: {pool: infra}, topologySpreadConstraints: []}}`,
		"opt out":  `{disableDefaults: true, renameTopologyKeys: {topology.kubernetes.io/zone: kubernetes.io/os}}`,
		"conflict": `{merge: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
 {nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: In, values: [infra]}]}]}}}}}`,
		"contradict the runtime class": `{merge: {nodeSelector: {sandbox: "no"}}}`,
	} {
		f.setPolicy("shop", "mine", spec)
		got := f.dryRun(pod("shop", "web", "runtimeClassName: sandbox")).Spec
		spreads := got.TopologySpreadConstraints
		if got.NodeSelector["pool"] != "general" || got.Affinity != nil || len(spreads) != 1 || spreads[0].TopologyKey != corev1.LabelTopologyZone {
			t.Errorf("%s: the cluster policy does not hold: %s", name, toJSON(got))
		}
	}

	f.setPolicy("shop", "mine", `{merge: {nodeSelector: {team: shop}}}`)
	for namespace, want := range map[string]string{
		"shop":     "PlacementPolicy/mine,ClusterPlacementPolicy/platform",
		"neighbor": "ClusterPlacementPolicy/platform",
	} {
		if got := placedBy(f.dryRun(pod(namespace, "web", ""))); got != want {
			t.Errorf("a pod in %s was placed by %s, want %s", namespace, got, want)
		}
	}
	for _, match := range []string{"namespaces: [neighbor]", "namespaceSelector: {}"} {
		if f.TryApply(t, policyYAML("shop", "far", "{match: {"+match+"}}")) == nil {
			t.Errorf("a PlacementPolicy with %s was accepted", match)
		}
	}
}

func TestAPolicyThatWouldMakeAPodInvalidLeavesItUnchanged(t *testing.T) {
	f := running(t)
	f.Apply(t, `{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: sandbox, scheduling: {nodeSelector: {pool: general}}}`)
	controlplane.Eventually(t, func() error {
		_, err := f.Client.CoreV1().Pods(home).Create(t.Context(), pod(home, "premise", "runtimeClassName: sandbox, nodeSelector: {pool: infra}"), metav1.CreateOptions{})
		if err == nil || !strings.Contains(err.Error(), "conflict") {
			return fmt.Errorf("want the API server to refuse what the policy would make, got %w", err)
		}
		return nil
	})
	f.setPolicy("shop", "broken", "{"+toInfra+"}")

	f.dryRun(pod("shop", "rehearsal", "runtimeClassName: sandbox"))
	f.Apply(t, workload("Deployment", "web", 2, "runtimeClassName: sandbox"))

	for _, p := range f.WaitForReady(t, "shop", "app=web", 2) {
		if inInfraPool(p) || len(p.Spec.Tolerations) != 2 || len(p.Annotations) > 0 {
			t.Errorf("%s was changed: %s", p.Name, toJSON(p))
		}
	}
	f.awaitEvent("Conflict", "ReplicaSet/web-", "the API server would refuse")
	f.awaitEvent("Conflict", "PlacementPolicy/broken", "Deployment/web")
	f.awaitStatus("shop", "broken", counts(1, 2, 0), condition(v1alpha1.ConditionApplied, "False", "Deployment/web"))
	if events := strings.Join(f.events("Conflict"), "\n"); strings.Contains(events, "rehearsal") {
		t.Errorf("a dry run left an Event:\n%s", events)
	}
	if got := f.first.metric(t, `kubestow_admissions_total{result="conflict"}`); got != 3 {
		t.Errorf("%v conflicts were counted, want 3", got)
	}
}

func TestARuleThatNeedsAnUnknownSelectorIsReported(t *testing.T) {
	f := running(t)
	f.setPolicy("", "spread", `{merge: {nodeSelector: {pool: general}, spread: [{over: zone}]}}`)
	p := pod("shop", "member", "")
	p.OwnerReferences = f.customOwner("example.com", "Cache", "cache", "")

	if got := f.create(p).Spec; got.NodeSelector["pool"] != "general" || got.Affinity != nil {
		t.Errorf("want the node selector alone, got %s", toJSON(got))
	}
	f.awaitEvent("RuleLeftOut", "Cache/cache", "siblingLabelKeys")
	f.awaitStatus("", "spread", counts(1, 1, 0), condition(v1alpha1.ConditionApplied, "False", "siblingLabelKeys"))
}

func TestAPlacedPodCanBeCreatedAgainFromItsOwnYAML(t *testing.T) {
	f := running(t)
	f.setPolicy("", "spread", `{merge: {spread: [{over: zone, required: true}]}}`)
	f.Apply(t, workload("Deployment", "web", 1, ""))
	original := f.WaitForReady(t, "shop", "", 1)[0]

	clone := original.DeepCopy()
	clone.Name, clone.ResourceVersion, clone.UID, clone.Spec.NodeName = "copy", "", "", ""
	want := toJSON(clone.Spec)
	if got := toJSON(f.dryRun(clone).Spec); got != want {
		t.Errorf("the copy has\n%s\nwant\n%s", got, want)
	}
}

func TestAPodWithNoRoomForAnnotationsIsStillPlaced(t *testing.T) {
	f := running(t)
	f.setPolicy("", "infra", "{"+toInfra+"}")
	p := pod("default", "full", "")
	p.Annotations = map[string]string{"a": strings.Repeat("x", 256<<10-1)}
	if got := f.dryRun(p).Spec.NodeSelector; got["pool"] != "infra" {
		t.Errorf("nodeSelector = %v", got)
	}
}
