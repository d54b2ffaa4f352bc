package fix_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/kubestow/kubestow/internal/check"
	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/fix"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
)

func input(job *checktest.Job, opts check.Options, mayWeaken bool) fix.Input {
	return fix.Input{Cluster: job.Cluster, Workloads: job.Workloads, Options: job.Options(opts), MayWeaken: mayWeaken}
}

// apply returns the plan for some manifests, and the manifests with it carried out.
func apply(t *testing.T, app, cluster string, opts check.Options, mayWeaken bool) (*fix.Plan, string) {
	t.Helper()
	job := checktest.Load(t, app, cluster)
	plan, err := fix.Apply(t.Context(), input(job, opts, mayWeaken), fix.Reach{Placement: true, Strategy: true, Budgets: job.Objects.Budgets})
	if err != nil {
		t.Fatal(err)
	}
	revisions, err := plan.Splice(job.Files, "default")
	if err != nil {
		t.Fatal(err)
	}
	var fixed strings.Builder
	if err := manifest.Print(&fixed, revisions); err != nil {
		t.Fatal(err)
	}
	return plan, fixed.String()
}

func changes(findings []report.Finding) string {
	var all []string
	for _, f := range findings {
		if f.Fix != nil {
			all = append(all, f.Fix.Change)
		}
	}
	return strings.Join(all, "; ")
}

// smallest has the change that each faulty case should get for its own scenario.
var smallest = map[string]string{
	"drain-anti-affinity-no-spare":         "change required to preferred in the anti-affinity term over nodes",
	"drain-budget-single-replica":          "give PodDisruptionBudget/web maxUnavailable: 1",
	"drain-tolerates-everything":           "remove the toleration that covers the cordon; change required to preferred in the anti-affinity term over nodes",
	"install-anti-affinity-by-os":          "use topologyKey: kubernetes.io/hostname in place of beta.kubernetes.io/os",
	"install-anti-affinity-wrong-role":     "add preferred anti-affinity to its own pods over nodes",
	"install-made-up-topology-key":         "use topologyKey: kubernetes.io/hostname in place of topology.kubernetes.io/hostname",
	"install-pinned-arch-too-few-nodes":    "change required to preferred in the anti-affinity term over nodes",
	"install-retired-role-label":           "use node-role.kubernetes.io/control-plane in place of node-role.kubernetes.io/master",
	"install-selector-matches-nothing":     "select its own pods and change required to preferred in the anti-affinity term over nodes",
	"install-spread-control-plane-counted": "set nodeTaintsPolicy: Honor in the spread constraint over nodes",
	"install-spread-counts-another-app":    "select its own pods, add matchLabelKeys: [pod-template-hash] and set nodeTaintsPolicy: Honor in the spread constraint over zones",
	"install-spread-no-zone-label":         "set whenUnsatisfiable: ScheduleAnyway in the spread constraint over zones",
	"install-two-spreads-conflict":         "set maxSkew: 2 in the spread constraint over nodes",
	"install-zone-default-without-zones":   "write the soft spread constraint over zones as preferred anti-affinity",
	"rollout-anti-affinity-full":           "set maxUnavailable: 1",
	"rollout-hard-zone-ends-skewed":        "add matchLabelKeys: [pod-template-hash] in the spread constraint over zones",
	"rollout-only-gpu-taken":               "set maxUnavailable: 1",
	"rollout-skew-afterwards":              "add matchLabelKeys: [pod-template-hash] in the spread constraint over nodes",
	"rollout-spread-equal-nodes-ok":        "add matchLabelKeys: [pod-template-hash] in the spread constraint over nodes",
	"zone-loss-hard-spread":                "set nodeTaintsPolicy: Honor in the spread constraint over zones",
}

func TestEachCaseGetsItsSmallestChange(t *testing.T) {
	for _, c := range checktest.Cases(t) {
		t.Run(c.Name, func(t *testing.T) {
			plan, fixed := apply(t, c.App, c.Cluster, c.Options(), true)
			if got := changes(plan.Fixed); got != smallest[c.Name] {
				t.Errorf("changes = %q, want %q", got, smallest[c.Name])
			}
			r := checktest.Load(t, fixed, c.Cluster).Check(t, c.Options())
			if verdict := c.ResultIn(t, r).Verdict; verdict != scenario.Completes {
				t.Errorf("after the fix the verdict is %s:\n%s", verdict, fixed)
			}
		})
	}
}

func TestWhatIsWrittenIsWhatWasChecked(t *testing.T) {
	for _, c := range checktest.Cases(t) {
		for _, cluster := range []string{c.Cluster, ""} {
			for _, mayWeaken := range []bool{false, true} {
				plan, fixed := apply(t, c.App, cluster, check.Options{}, mayWeaken)
				again, twice := apply(t, fixed, cluster, check.Options{}, mayWeaken)
				if twice != fixed {
					t.Errorf("%s: a second fix changed the result: %s", c.Name, changes(again.Fixed))
				}
				if diff := cmp.Diff(checktest.Problems(plan.Rest), checktest.Problems(again.Rest)); diff != "" {
					t.Errorf("%s: what is left (-planned +found in the file):\n%s", c.Name, diff)
				}
			}
		}
	}
}

// The static rules' fixtures hold every kind of fault.
func TestEveryFixtureSettlesAfterOneFix(t *testing.T) {
	archives, err := filepath.Glob("../lint/testdata/*.txtar")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range archives {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, fixture := range archive.Files {
			if strings.HasSuffix(fixture.Name, "@itself") {
				continue
			}
			plan, fixed := apply(t, string(fixture.Data), threeZones, check.Options{}, true)
			if again, twice := apply(t, fixed, threeZones, check.Options{}, true); twice != fixed || len(plan.Fixed) > 0 == (fixed == string(fixture.Data)) {
				t.Errorf("%s, %s: first %q, then %q", path, fixture.Name, changes(plan.Fixed), changes(again.Fixed))
			}
		}
	}
}

func TestABudgetOfTwoWorkloadsIsChangedOnce(t *testing.T) {
	app := deployment("api", 2, "containers: [{name: app}]") + deployment("web", 3, apart("web", "topology.kubernetes.io/zone")) +
		"---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: all}, spec: {maxUnavailable: 0, selector: {}}}\n"
	plan, _ := apply(t, app, "", only(scenario.Rollout), false)
	if got, want := changes(plan.Fixed), "give PodDisruptionBudget/all maxUnavailable: 1; set maxUnavailable: 1"; got != want {
		t.Errorf("changes = %q, want %q", got, want)
	}
}

func caseNamed(t *testing.T, name string) checktest.Case {
	t.Helper()
	cases := checktest.Cases(t)
	return cases[slices.IndexFunc(cases, func(c checktest.Case) bool { return c.Name == name })]
}

func TestAGuaranteeIsKeptForAWarningAndNodesAreOffered(t *testing.T) {
	c := caseNamed(t, "rollout-anti-affinity-full")
	plan, fixed := apply(t, c.App, c.Cluster, check.Options{}, false)
	if got, want := changes(plan.Fixed), "set maxUnavailable: 1"; got != want || !strings.Contains(fixed, "requiredDuring") {
		t.Errorf("changes = %q, want only %q", got, want)
	}
	if got, want := changes(plan.Rest.Findings), "add 1 node like worker-1"; got != want {
		t.Errorf("for the drain, fix = %q, want %q", got, want)
	}
}

func deployment(name string, replicas int, podSpec string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  replicas: %d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec:
      %[3]s
`, name, replicas, strings.ReplaceAll(podSpec, "\n", "\n      "))
}

func apart(name, key string) string {
	return "containers: [{name: app}]\naffinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: " + key + ", labelSelector: {matchLabels: {app: " + name + "}}}]}}"
}

const threeZones = `
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata: {name: pool}
spec: {zones: [a, b, c], nodesPerZone: 1, allocatable: {cpu: "4", memory: 16Gi}}
`

func only(names ...scenario.Name) check.Options {
	return check.Options{Options: scenario.Options{Scenarios: names}}
}

func TestMoreNodesAreCountedAndPlaced(t *testing.T) {
	const large = "containers: [{name: app, resources: {requests: {cpu: 3}}}]"
	for _, test := range []struct{ name, app, want string }{
		{"too little room", deployment("web", 5, large), "add 1 node like pool-a-1 in a and 1 node like pool-b-1 in b"},
		{"too little room in one zone", deployment("web", 2, large+"\nnodeSelector: {topology.kubernetes.io/zone: b}"), "add 1 node like pool-b-1 in b"},
		{"no node is large enough", deployment("web", 1, strings.Replace(large, "3", "9", 1)), ""},
	} {
		plan, _ := apply(t, test.app, threeZones, only(scenario.Install), false)
		if got := changes(plan.Rest.Findings); got != test.want || len(plan.Fixed) > 0 {
			t.Errorf("%s: advice = %q after %q, want %q", test.name, got, changes(plan.Fixed), test.want)
		}
	}
}

func TestAnAssumedClusterIsOfferedANewZone(t *testing.T) {
	plan, _ := apply(t, deployment("web", 3, apart("web", "topology.kubernetes.io/zone")), "", check.Options{}, false)
	if got := changes(plan.Rest.Findings); !strings.HasPrefix(got, "add 1 node like") || !strings.HasSuffix(got, "in a new zone") {
		t.Errorf("advice = %q, want one node in a new zone", got)
	}
}

func TestChangesBeyondTheObservedCases(t *testing.T) {
	const joinsCache = "containers: [{name: app}]\naffinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"[{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: cache}}}]}}"
	cacheElsewhere := strings.Replace(deployment("cache", 1, "containers: [{name: app}]"), "{name: cache}", "{name: cache, namespace: data}", 1)
	spread := func(more string) string {
		return "containers: [{name: app}]\ntopologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, " +
			"whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, " + more + "}]"
	}
	for app, want := range map[string]string{
		deployment("web", 2, joinsCache) + cacheElsewhere:         "add data to namespaces in the affinity term over nodes",
		deployment("web", 2, joinsCache):                          "change required to preferred in the affinity term over nodes",
		deployment("web", 6, spread("maxSkew: 1, minDomains: 6")): "set minDomains: 3 in the spread constraint over zones",
	} {
		if plan, _ := apply(t, app, threeZones, only(scenario.Install), false); changes(plan.Fixed) != want {
			t.Errorf("changes = %q, want %q for\n%s", changes(plan.Fixed), want, app)
		}
	}
}

func TestTheCheaperOfTwoRulesInConflictIsWeakened(t *testing.T) {
	app := deployment("web", 6, apart("web", "kubernetes.io/hostname")+"\ntopologySpreadConstraints: [{maxSkew: 1, "+
		"topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]")
	uneven := threeZones + "---" + strings.NewReplacer("pool", "more", "[a, b, c], nodesPerZone: 1", "[a, b], nodesPerZone: 2").Replace(threeZones)
	plan, _ := apply(t, app, uneven, only(scenario.Install), false)
	if got, want := changes(plan.Fixed), "set maxSkew: 2 in the spread constraint over zones"; got != want {
		t.Errorf("changes = %q, want %q", got, want)
	}
}

func TestHangsThatAreMendedWithoutWeakeningARule(t *testing.T) {
	const (
		plain   = "containers: [{name: app}]"
		tainted = "---\n{apiVersion: v1, kind: Node, metadata: {name: db, labels: {pool: db}}, " +
			"spec: {taints: [{key: dedicated, value: db, effect: NoSchedule}]}, status: {allocatable: {cpu: 4, pods: 9}}}\n"
	)
	budget := func(name, selector string) string {
		return "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: " + name + "}, spec: {maxUnavailable: 1, selector: " + selector + "}}\n"
	}
	for app, want := range map[string]string{
		deployment("web", 1, plain+"\nnodeSelector: {pool: db}"):                                                                                                   "tolerate dedicated=db:NoSchedule",
		deployment("web", 1, plain+"\nnodeSelector: {pool: DB}"):                                                                                                   `use "db" in place of "DB" for pool and tolerate dedicated=db:NoSchedule`,
		deployment("web", 2, plain) + deployment("api", 2, plain) + budget("all", "{}") + budget("web", "{matchLabels: {app: web}}"):                               "leave pods labelled app=web out of PodDisruptionBudget/all",
		deployment("web", 2, strings.Replace(apart("web", "kubernetes.io/hostname"), "labelSelector", "mismatchLabelKeys: [pod-template-hash], labelSelector", 1)): "move pod-template-hash from mismatchLabelKeys to matchLabelKeys in the anti-affinity term over nodes",
	} {
		plan, fixed := apply(t, app, threeZones+tainted, check.Options{}, false)
		left := checktest.Load(t, fixed, threeZones+tainted).Check(t, only(scenario.Install, scenario.Rollout))
		if got := changes(plan.Fixed); got != want || len(left.Findings) > 0 {
			t.Errorf("changes = %q, want %q for\n%s\n%s", got, want, fixed, checktest.Text(t, left))
		}
	}
}

func TestAChangeThatHarmsAnotherWorkloadIsNotMade(t *testing.T) {
	// Mended, the selector would put a replica on every node, and leave none for the batch pod that avoids them.
	web := deployment("web", 3, strings.Replace(apart("web", "kubernetes.io/hostname"), "{app: web}", "{role: web}", 1)+
		"\nnodeSelector: {kubernetes.io/os: linux}")
	web = strings.Replace(web, "affinity: {", "affinity: {podAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "+
		"[{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}}]}, ", 1)
	harmless := deployment("api", 2, apart("api", "topology.kubernetes.io/hostname"))
	app := web + deployment("batch", 1, apart("web", "kubernetes.io/hostname")) + harmless
	_, fixed := apply(t, app, threeZones, only(scenario.Install), false)
	if strings.Contains(fixed, harmless) {
		t.Errorf("the change that was tried beside it was not made:\n%s", fixed)
	}
	for _, o := range checktest.Load(t, fixed, threeZones).Check(t, only(scenario.Install)).Outcomes {
		if o.Results[0].Verdict != scenario.Completes {
			t.Errorf("%s is %s after the fix:\n%s", o.Workload, o.Results[0].Verdict, fixed)
		}
	}
}

func TestManyWorkloadsAreMendedSideBySide(t *testing.T) {
	var app strings.Builder
	const workloads = 40
	for i := range workloads {
		name := fmt.Sprint("web-", i)
		app.WriteString(deployment(name, 3, apart(name, "topology.kubernetes.io/zone")))
	}
	plan, fixed := apply(t, app.String(), "", only(scenario.Rollout), false)
	if n := strings.Count(fixed, "maxUnavailable: 1"); n != workloads || len(plan.Rest.Findings) > 0 {
		t.Errorf("%d of %d were mended, and %d findings are left", n, workloads, len(plan.Rest.Findings))
	}
}

func TestSuggestStopsWhenItsEffortIsSpent(t *testing.T) {
	job := checktest.Load(t, deployment("web", 3, apart("web", "topology.kubernetes.io/zone")), "")
	for effort, want := range map[int]string{1: "", 100: "set maxUnavailable: 1"} {
		r := job.Check(t, only(scenario.Rollout))
		finished, err := fix.Suggest(t.Context(), input(job, only(scenario.Rollout), false), r, effort)
		if got := changes(r.Findings); err != nil || got != want || finished != (want != "") {
			t.Errorf("effort %d: fix = %q, finished = %v, err = %v; want %q", effort, got, finished, err, want)
		}
	}
}

func TestThePolicyMakesTheChangeThatWasChecked(t *testing.T) {
	edits := 0
	for _, c := range checktest.Cases(t) {
		plan, err := fix.Apply(t.Context(), input(checktest.Load(t, c.App, c.Cluster), c.Options(), true), fix.Reach{Placement: true})
		if err != nil {
			t.Fatal(err)
		}
		for _, edit := range plan.Edits {
			edits++
			p, err := policy.New(edit.AsPolicy(nil))
			if err != nil {
				t.Fatalf("%s: %v", c.Name, err)
			}
			result, err := policy.NewSet(p).Match(edit.Before, nil).Apply()
			if err != nil {
				t.Fatalf("%s: %v", c.Name, err)
			}
			if diff := cmp.Diff(edit.After.Template, result.Workload.Template); diff != "" || edit.After.Strategy != edit.Before.Strategy {
				t.Errorf("%s (-checked +rendered):\n%s", c.Name, diff)
			}
		}
	}
	if edits == 0 {
		t.Error("no case was mended by a policy")
	}
}
