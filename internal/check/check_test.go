package check_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/scenario"
)

// app returns a workload whose pods have the label app=name. Each of pod is a line of its pod spec.
func app(kind, name string, replicas int, pod ...string) string {
	if !strings.Contains(strings.Join(pod, ""), "containers:") {
		pod = append(pod, "containers: [{name: app}]")
	}
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: %s
metadata: {name: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      %[4]s
`, kind, name, replicas, strings.Join(pod, "\n      "))
}

func web(replicas int, pod ...string) string { return app("Deployment", "web", replicas, pod...) }

const host, zone = "kubernetes.io/hostname", "topology.kubernetes.io/zone"

func apart(key string) string {
	return "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: " + key + ", labelSelector: {matchLabels: {app: web}}}]}}"
}

func spread(key, more string) string {
	return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + key + ", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, " + more + "}]"
}

func budget(name, spec string) string {
	return "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " + name + "}, spec: {" + spec + "}}\n"
}

func autoscaler(least, most int) string {
	return fmt.Sprintf("---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, "+
		"spec: {scaleTargetRef: {kind: Deployment, name: web}, minReplicas: %d, maxReplicas: %d}}\n", least, most)
}

func nodes(zones string, perZone int) string {
	return fmt.Sprintf("---\n{apiVersion: kubestow.dev/v1alpha1, kind: NodeGroup, metadata: {name: pool}, "+
		"spec: {zones: [%s], nodesPerZone: %d, allocatable: {cpu: 4, memory: 16Gi}}}\n", zones, perZone)
}

const (
	perRevision = "matchLabelKeys: [pod-template-hash]"
	wellSpread  = perRevision + ", nodeTaintsPolicy: Honor"
	large       = "containers: [{name: app, resources: {requests: {cpu: 3}}}]"
	ofWeb       = "selector: {matchLabels: {app: web}}"
	claims      = "  volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: zonal, accessModes: [ReadWriteOnce]}}]\n" +
		"---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: zonal}, provisioner: ebs.csi.aws.com, volumeBindingMode: WaitForFirstConsumer}\n"
)

func TestSeverities(t *testing.T) {
	for _, test := range []struct {
		name, app, cluster string
		// want lists the findings, less notes on skew after a disruption.
		want string
	}{
		{"no rules", web(3), "", ""},
		{"a spread that counts per revision and honours taints", web(6, spread(zone, wellSpread)), nodes("a, b, c", 2), ""},
		{"one per node where nodes grow", web(3, apart(host)), "", ""},
		{"one per node with a node to spare", web(3, apart(host)), nodes("", 4), ""},
		{"the only node", web(2), nodes("a", 1), "note no-spare-room"},
		{"the only zone, for every workload", web(2) + app("Deployment", "api", 2), nodes("a", 3), "note no-spare-room"},
		{"no room to spare", app("StatefulSet", "web", 3, large), nodes("a, b, c", 1), "note no-spare-room"},
		{"a zonal volume", app("StatefulSet", "web", 3) + claims, nodes("a, b, c", 2), "note waits-for-volume"},
		{"a drain and a zone loss with one cause", app("StatefulSet", "web", 3, apart(host)), nodes("a, b, c", 1), "warning replacement-waits"},
		{"pinned to a zone", web(2, "nodeSelector: {"+zone+": a}"), nodes("a, b", 2), "warning replacement-waits"},
		{"a maximum that does not fit", web(2, apart(host)) + autoscaler(2, 5), nodes("", 4), "error scale-stuck"},
		{"skew after scale-down", web(3, spread(zone, wellSpread)) + autoscaler(3, 9), "", ""},
		{"a budget that blocks two workloads", web(2) + app("Deployment", "api", 2) + budget("all", "maxUnavailable: 0, selector: {}"), "", "error budget-blocks-eviction"},
		{"two budgets", web(2) + budget("a", "maxUnavailable: 1, "+ofWeb) + budget("b", "maxUnavailable: 1, "+ofWeb), "", "error budgets-overlap"},
		{"a budget that waits for a replacement", web(6, spread(zone, perRevision)) + budget("a", "maxUnavailable: 1, "+ofWeb), nodes("a, b, c", 1), "error drain-stuck"},
		{"a budget that lets the node empty first", web(3, spread(zone, perRevision)) + budget("a", "maxUnavailable: 1, "+ofWeb), nodes("a, b, c", 1), "warning replacement-waits"},
		{"a refused budget blocks nothing", web(1) + budget("a", "minAvailable: 1, maxUnavailable: 0, "+ofWeb), "", "error invalid-budget"},
		{"a refused workload", web(3, spread(`""`, "")), "", "error invalid-placement"},
		{"contradicting node rules", web(1, "nodeSelector: {pool: a}", "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "+
			"{nodeSelectorTerms: [{matchExpressions: [{key: pool, operator: DoesNotExist}]}]}}}"), "", "error node-rule-unsatisfiable"},
		{"a key that is the same everywhere", web(2, apart("kubernetes.io/os")), nodes("", 3), "error install-stuck"},
		{"tied to a node by name", web(1, "nodeName: pool-a-1"), nodes("a, b", 1), "error drain-stuck"},
		{"another scheduler", web(2, "schedulerName: volcano"), nodes("a, b", 2), "note undecided"},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := checktest.Load(t, test.app, test.cluster).Check(t, check.Options{})
			var got []string
			for _, f := range r.Findings {
				if f.Rule != lint.UnevenAfterDisruption {
					got = append(got, f.Severity.String()+" "+f.Rule.Name)
				}
			}
			if strings.Join(got, ", ") != test.want {
				t.Errorf("want %q, got\n%s", test.want, checktest.Text(t, r))
			}
		})
	}
}

func TestCausesAreToldInTheUsersTerms(t *testing.T) {
	const (
		gpu      = "containers: [{name: app, resources: {limits: {example.com/gpu: 1}}}]"
		gpuNode  = "---\n{apiVersion: v1, kind: Node, metadata: {name: g}, spec: {taints: [{key: gpu, effect: NoSchedule}]}, status: {allocatable: {cpu: 4, pods: 9, example.com/gpu: 1}}}\n"
		oneLarge = "---\n{apiVersion: v1, kind: Pod, metadata: {name: batch}, spec: {nodeName: pool-a-1, " + large + "}}\n"
	)
	runs := func(pod ...string) string {
		return web(1, pod...) + "---\n{apiVersion: v1, kind: Pod, spec: {nodeName: pool-a-1, " + strings.Join(pod, ", ") + "}, metadata: {name: web-abc-1, " +
			"labels: {app: web, pod-template-hash: abc}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, controller: true}]}}\n"
	}
	for _, test := range []struct{ app, cluster, want string }{
		{web(1, gpu), nodes("a", 2) + gpuNode, "All nodes that it could use have the taint gpu."},
		{web(3, apart(host), large), nodes("a", 3) + oneLarge, "Too little cpu is free on every node that it could use, beside its own pods."},
		{web(3, apart(host), strings.Replace(large, "3", "2", 1)), nodes("a", 3) + oneLarge,
			"2 replicas fill 2 nodes and refuse to share one; 1 other node has too little cpu."},
		{web(1, strings.Replace(large, "3", "5", 1)), nodes("a", 1) + runs(large), "Too little cpu is free on every node that it could use."},
		{web(1, "nodeSelector: {pool: new}"), nodes("a", 1) + runs(large), "No node meets pool=new."},
		{web(1), nodes("a", 1) + runs(apart(host), "containers: [{name: app}]"), "1 replica fills a node and refuses to share it, " +
			"since running pods keep the anti-affinity that they were created with; maxUnavailable 25% of 1 rounds down to 0."},
	} {
		r := checktest.Load(t, test.app, test.cluster).Check(t, check.Options{Options: scenario.Options{Scenarios: []scenario.Name{scenario.Install, scenario.Rollout}}})
		if len(r.Findings) != 1 || r.Findings[0].Detail != test.want {
			t.Errorf("want one finding that says %q, got\n%s", test.want, checktest.Text(t, r))
		}
	}
}

func TestHelpAsksForNodesWhereTheyWouldHelp(t *testing.T) {
	for key, want := range map[string]string{host: "add nodes that have room for it", "topology.kubernetes.io/zone": "add nodes in another zone"} {
		r := checktest.Load(t, web(3, apart(key)), nodes("a, b", 1)).Check(t, check.Options{})
		if len(r.Findings) != 1 || !strings.HasSuffix(r.Findings[0].Help, want) {
			t.Errorf("want one finding that says %q, got\n%s", want, checktest.Text(t, r))
		}
	}
}

func TestARefusedWorkloadIsStuck(t *testing.T) {
	job := checktest.Load(t, app("Deployment", "api", 1)+web(3, "priorityClassName: high")+app("Deployment", "db", 1), nodes("a", 2))
	for rule, want := range map[*lint.Rule]scenario.Verdict{lint.Undecided: scenario.Stuck, lint.MissingClass: scenario.Unknown} {
		r := job.Check(t, check.Options{Ignore: []*lint.Rule{rule}})
		if len(r.Outcomes) != 3 || r.Outcomes[1].Results[0].Verdict != want || r.Outcomes[2].Results[0].Verdict != scenario.Completes {
			t.Errorf("ignoring %s, want web %s between the others:\n%s", rule.Name, want, checktest.Text(t, r))
		}
	}
}

func TestIgnoringAMildRuleDoesNotHideItsHang(t *testing.T) {
	job := checktest.Load(t, web(2, spread("example.com/rack", "")), nodes("a", 2))
	for rule, want := range map[*lint.Rule]int{lint.TopologyKeyUnknown: 1, lint.InstallStuck: 0} {
		if r := job.Check(t, check.Options{Ignore: []*lint.Rule{rule}}); len(r.Findings) != want || r.Ignored != 1-want {
			t.Errorf("ignoring %s, want %d findings:\n%s", rule.Name, want, checktest.Text(t, r))
		}
	}
}

func TestAnnotationsAcceptFindings(t *testing.T) {
	annotate := func(manifest, rules string) string {
		return strings.Replace(manifest, "metadata: {name: web", "metadata: {annotations: {kubestow.dev/ignore: '"+rules+"'}, name: web", 1)
	}
	blocking := budget("web", "maxUnavailable: 0, "+ofWeb)
	for _, manifests := range []string{annotate(web(2), "ends-uneven, budget-blocks-eviction") + blocking, web(2) + annotate(blocking, "budget-blocks-eviction")} {
		if r := checktest.Load(t, manifests, "").Check(t, check.Options{}); len(r.Findings) > 0 || r.Ignored != 1 {
			t.Errorf("want one finding accepted:\n%s", checktest.Text(t, r))
		}
	}
	r := checktest.Load(t, annotate(web(2), "rollout-stuk"), "").Check(t, check.Options{})
	if len(r.Notices) != 1 || !strings.Contains(r.Notices[0], `did you mean "rollout-stuck"`) {
		t.Errorf("notices = %q, want a hint", r.Notices)
	}
}

func TestReadKeepsWhatWouldBeApplied(t *testing.T) {
	const ownedPod = "---\n{apiVersion: v1, kind: Pod, spec: {containers: [{name: app}]}, " +
		"metadata: {name: web-1, ownerReferences: [{kind: ReplicaSet, name: web-abc, controller: true}]}}\n"
	job := checktest.Load(t, web(2)+ownedPod+web(5), "")
	if len(job.Workloads) != 1 || *job.Workloads[0].Replicas != 5 || len(job.Notices) != 1 {
		t.Errorf("got %v with notices %q, want the later Deployment alone and one notice", job.Workloads, job.Notices)
	}
	if job = checktest.Load(t, ownedPod, ""); len(job.Workloads) != 1 {
		t.Errorf("got %v, want a pod that is given alone", job.Workloads)
	}
}
