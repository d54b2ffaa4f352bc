package live

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/test/controlplane"
)

type result struct {
	Cluster struct {
		Nodes  int
		Unseen []struct {
			Resource string
			Except   []string
		}
	}
	Workloads []struct {
		Namespace, Name string
		Scenarios       []struct {
			Name, Target, Verdict, Reason string
			Worst                         struct{ Node, Zone int }
		}
	}
	Findings []struct{ Rule, Severity, Workload, Message string }
}

func (u user) check(args ...string) (r result) {
	u.t.Helper()
	stdout, _ := u.run(append([]string{"check", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &r); err != nil {
		u.t.Fatal(err)
	}
	return r
}

// checkBothWays checks live, and fails the test if a snapshot gives another result.
func (u user) checkBothWays(namespace string, args ...string) result {
	u.t.Helper()
	args = append(args, "-n", namespace)
	live := u.check(append(args, "--live")...)
	for _, format := range []string{"yaml", "json"} {
		snapshot, _ := u.run("snapshot", "-n", namespace, "-o", format)
		inOrder := cmpopts.SortSlices(func(a, b struct{ Rule, Severity, Workload, Message string }) bool {
			return fmt.Sprint(a) < fmt.Sprint(b)
		})
		if diff := cmp.Diff(live, u.check(append(args, "--cluster", save(u.t, snapshot))...), inOrder); diff != "" {
			u.t.Errorf("check %v differs (-live +%s snapshot):\n%s", args, format, diff)
		}
	}
	return live
}

// verdicts returns those of one scenario by the workload's name.
func (r result) verdicts(scenario string) map[string]string {
	verdicts := map[string]string{}
	for _, w := range r.Workloads {
		for _, s := range w.Scenarios {
			if s.Name == scenario {
				verdicts[w.Name] = s.Verdict
			}
		}
	}
	return verdicts
}

func (r result) expect(t *testing.T, scenario string, want map[string]string) {
	t.Helper()
	if got := r.verdicts(scenario); !maps.Equal(got, want) {
		t.Errorf("%s: got %v, want %v\n%+v", scenario, got, want, r)
	}
}

// deployment returns a manifest in which SELF stands for a selector of its own pods.
func deployment(namespace, name string, replicas int, cpu, placement string) string {
	return strings.ReplaceAll(fmt.Sprintf(`
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[2]s, namespace: %[1]s}
spec:
  replicas: %[3]d
  selector: SELF
  template:
    metadata: {labels: {app: %[2]s}}
    spec: {containers: [{name: app, image: app, resources: {requests: {cpu: %[4]s}}}], %[5]s}
`, namespace, name, replicas, cpu, placement), "SELF", "{matchLabels: {app: "+name+"}}")
}

const (
	onePerNode = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: SELF}]}}"
	evenZones  = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: SELF, matchLabelKeys: [pod-template-hash], nodeTaintsPolicy: %s}]"
)

// runShop starts workloads that have a pod on each of three nodes, and returns how many
// replicas each has. A pod of another namespace leaves no room for a second of "big".
func runShop(t *testing.T, c *controlplane.Cluster) map[string]int {
	c.AddNodes(t, controlplane.Nodes(1, "a", "b", "c")...)
	c.Apply(t, deployment("other", "neighbour", 3, "2", onePerNode)+
		deployment("shop", "apart", 3, "10m", onePerNode)+
		deployment("shop", "big", 3, "3500m", "")+
		deployment("shop", "even", 3, "10m", fmt.Sprintf(evenZones, "Ignore"))+
		deployment("shop", "honouring", 3, "10m", fmt.Sprintf(evenZones, "Honor"))+
		deployment("shop", "plain", 3, "10m", ""))
	c.WaitForReady(t, "", "app", 18)
	return map[string]int{"apart": 3, "big": 3, "even": 3, "honouring": 3, "plain": 3}
}

func TestPredictionsComeTrue(t *testing.T) {
	for _, tc := range []struct {
		scenario, target string
		happen           func(*testing.T, *controlplane.Cluster)
	}{
		{"drain", "a-1", func(t *testing.T, c *controlplane.Cluster) {
			if err := c.Drain(t, "a-1", nil); err != nil {
				t.Fatal(err)
			}
		}},
		{"zone-loss", "b", func(t *testing.T, c *controlplane.Cluster) { c.LoseZone(t, "b") }},
	} {
		t.Run(tc.scenario, func(t *testing.T) {
			c := controlplane.Shared(t)
			replicas := runShop(t, c)
			predicted := newUser(t, c.Config).checkBothWays("shop", "--scenario", tc.scenario, "--target", tc.target)
			predicted.expect(t, tc.scenario, map[string]string{"apart": "stuck", "big": "stuck", "even": "stuck", "honouring": "completes", "plain": "completes"})
			if t.Failed() {
				return
			}

			tc.happen(t, c)
			for _, w := range predicted.Workloads {
				if w.Scenarios[0].Verdict == "stuck" {
					c.WaitForUnschedulable(t, "shop", "app="+w.Name)
					continue
				}
				onNode := map[string]int{}
				for _, pod := range c.WaitForReady(t, "shop", "app="+w.Name, replicas[w.Name]) {
					onNode[pod.Spec.NodeName]++
				}
				if worst := w.Scenarios[0].Worst.Node; slices.Max(slices.Collect(maps.Values(onNode))) > worst {
					t.Errorf("%s ended as %v, and at most %d on a node was predicted", w.Name, onNode, worst)
				}
			}
		})
	}
}

func TestAPodBelowAPartitionComesBackAsItWas(t *testing.T) {
	const set = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
 updateStrategy: {rollingUpdate: {partition: 1}},
 template: {metadata: {labels: {app: db}}, spec: {containers: [{name: app, image: app}], nodeSelector: {topology.kubernetes.io/zone: %s}}}}}`
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.Apply(t, fmt.Sprintf(set, "a"))
	c.WaitForReady(t, "default", "app=db", 1)
	c.Apply(t, fmt.Sprintf(set, "b"))
	controlplane.Eventually(t, func() error {
		db, err := c.Client.AppsV1().StatefulSets("default").Get(t.Context(), "db", metav1.GetOptions{})
		if err == nil && db.Status.ObservedGeneration != db.Generation {
			return errors.New("the controller has not seen the change")
		}
		return err
	})

	newUser(t, c.Config).checkBothWays("default", "--scenario", "drain", "--target", "a-1").expect(t, "drain", map[string]string{"db": "unknown"})
	if err := c.Drain(t, "a-1", nil); err != nil {
		t.Fatal(err)
	}
	c.WaitForUnschedulable(t, "default", "app=db")
}

func TestABudgetHoldsUpOnlyTheDrainOfItsPodsNode(t *testing.T) {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.Apply(t, deployment("default", "db", 1, "10m", "")+`---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 1, selector: {matchLabels: {app: db}}}}`)
	home, empty := c.WaitForReady(t, "default", "app=db", 1)[0].Spec.NodeName, "a-1"
	if home == empty {
		empty = "b-1"
	}
	admin := newUser(t, c.Config)

	if verdict := admin.check("--live", "--scenario", "drain", "--target", empty).verdicts("drain")["db"]; verdict != "" && verdict != "completes" {
		t.Errorf("draining the empty node is %s", verdict)
	}
	admin.checkBothWays("default", "--scenario", "drain", "--target", home).expect(t, "drain", map[string]string{"db": "stuck"})
	if err := c.Drain(t, home, func(error) bool { return true }); err == nil {
		t.Error("the drain went through")
	}
}

func TestEveryViewOfAClusterGivesTheSameVerdicts(t *testing.T) {
	c := controlplane.Shared(t)
	runShop(t, c)
	admin := newUser(t, c.Config)

	live := admin.checkBothWays("shop")
	live.expect(t, "rollout", map[string]string{"apart": "stuck", "big": "stuck", "even": "completes", "honouring": "completes", "plain": "completes"})
	if all, home := admin.check("--live", "-A"), admin.check("--live"); len(all.Workloads) != 6 || len(home.Workloads) != 0 {
		t.Errorf("judged %d workloads with -A and %d in the empty default namespace", len(all.Workloads), len(home.Workloads))
	}
	admin.checkBothWays("shop", save(t, deployment("shop", "big", 3, "100m", ""))).expect(t, "rollout", map[string]string{"big": "completes"})

	// With nothing but nodes and pods, as kubectl get would list them, the workloads are inferred.
	var dump []string
	for _, resource := range []string{"nodes", "pods"} {
		list, err := c.Client.CoreV1().RESTClient().Get().Resource(resource).SetHeader("Accept", "application/json").DoRaw(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		dump = append(dump, "--cluster", save(t, string(list)))
	}
	inferred := admin.check(append(dump, "-n", "shop")...)
	inferred.expect(t, "drain", live.verdicts("drain"))
	inferred.expect(t, "zone-loss", live.verdicts("zone-loss"))
	// The dump has no strategies, so a rollout is decided only if it completes under any.
	inferred.expect(t, "rollout", map[string]string{"apart": "unknown", "big": "unknown", "even": "completes", "honouring": "completes", "plain": "completes"})
}

func TestTheClustersOwnPoliciesApply(t *testing.T) {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.UpdateNode(t, "a-1", func(n *corev1.Node) { n.Labels["pool"] = "infra" })
	c.ApplyFiles(t, "charts/kubestow/crds/*.yaml")
	admin, app := newUser(t, c.Config), save(t, deployment("default", "web", 2, "10m", onePerNode))

	admin.checkBothWays("default", app).expect(t, "install", map[string]string{"web": "completes"})
	c.Apply(t, "{apiVersion: kubestow.dev/v1alpha1, kind: ClusterPlacementPolicy, metadata: {name: infra}, spec: {merge: {nodeSelector: {pool: infra}}}}")
	admin.checkBothWays("default", app).expect(t, "install", map[string]string{"web": "stuck"})

	// This webhook has no rules, so it is never called.
	c.Apply(t, `{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: kubestow},
 webhooks: [{name: pods.kubestow.dev, clientConfig: {url: "https://`+controlplane.FreeAddress(t)+`"}, admissionReviewVersions: [v1], sideEffects: None,
  namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: NotIn, values: [default]}]}}]}`)
	admin.checkBothWays("default", app).expect(t, "install", map[string]string{"web": "completes"})
}

func TestPoliciesThatOutliveTheWebhookDoNotApply(t *testing.T) {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.ApplyFiles(t, "charts/kubestow/crds/*.yaml")
	admin, app := newUser(t, c.Config), save(t, deployment("default", "web", 2, "10m", onePerNode))
	c.Apply(t, "{apiVersion: kubestow.dev/v1alpha1, kind: ClusterPlacementPolicy, metadata: {name: infra}, spec: {merge: {nodeSelector: {pool: infra}}}}")
	admin.checkBothWays("default", app).expect(t, "install", map[string]string{"web": "stuck"})

	// This is what a controller leaves behind.
	err := c.Client.Discovery().RESTClient().Patch(types.MergePatchType).AbsPath("/apis/kubestow.dev/v1alpha1/clusterplacementpolicies/infra/status").
		Body([]byte(`{"status": {"observedGeneration": 1}}`)).Do(t.Context()).Error()
	if err != nil {
		t.Fatal(err)
	}
	admin.checkBothWays("default", app).expect(t, "install", map[string]string{"web": "completes"})
}

// grant makes a user who may list some resources everywhere, and all of them in one namespace.
func grant(t *testing.T, c *controlplane.Cluster, name, everywhere, namespace string) *rest.Config {
	c.Apply(t, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [{apiGroups: ["*"], resources: [%[2]s], verbs: [list]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s}, roleRef: {kind: ClusterRole, name: %[1]s}, subjects: [{kind: User, name: %[1]s}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[1]s, namespace: %[3]s}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: %[1]s}]}`,
		name, everywhere, namespace))
	config := c.AsUser(name)
	// The authorizer hears of roles and bindings a moment after they are stored.
	controlplane.Eventually(t, func() error {
		snapshot, stderr, _ := newUser(t, config).try(controlplane.Binary(t, "cmd/kubestow"), "snapshot", "-n", namespace)
		if !strings.Contains(snapshot, "kind: Namespace") || !strings.Contains(stderr, "poddisruptionbudgets outside "+namespace) {
			return fmt.Errorf("%s is not yet allowed: %s", name, stderr)
		}
		return nil
	})
	return config
}

func TestWhatCannotBeSeenMakesVerdictsUnknown(t *testing.T) {
	c := controlplane.Shared(t)
	runShop(t, c)

	// The neighbour's pods decide what happens to "big", and a tenant cannot see them.
	for name, everywhere := range map[string]string{"tenant": "namespaces", "tenant-with-nodes": "namespaces, nodes"} {
		r := newUser(t, grant(t, c, name, everywhere, "shop")).checkBothWays("shop")
		if got := r.verdicts("drain")["big"]; got != "unknown" {
			t.Errorf("for %s the drain of big is %q, want unknown", name, got)
		}
		if unseen := fmt.Sprint(r.Cluster.Unseen); !strings.Contains(unseen, "{pods [shop]}") || strings.Contains(unseen, "rollouts") {
			t.Errorf("for %s, unseen is %s", name, unseen)
		}
	}

	// Budgets bear on drains alone.
	operator := newUser(t, grant(t, c, "operator", "namespaces, nodes, pods, services, limitranges, deployments, replicasets, priorityclasses, placementpolicies, clusterplacementpolicies", "other"))
	r := operator.checkBothWays("shop")
	if drain, loss := r.verdicts("drain")["plain"], r.verdicts("zone-loss")["plain"]; drain != "unknown" || loss != "completes" {
		t.Errorf("with budgets unseen, the drain is %q and the zone loss %q\n%+v", drain, loss, r)
	}
	if stdout, stderr := operator.run("check", "--live", "-n", "shop"); !strings.Contains(stdout+stderr, "poddisruptionbudgets") {
		t.Errorf("the report does not say what was unseen:\n%s%s", stdout, stderr)
	}
}

func TestAsAKubectlPluginItCallsItselfKubectlStow(t *testing.T) {
	plugin := filepath.Join(t.TempDir(), "kubectl-stow")
	if err := os.Symlink(controlplane.Binary(t, "cmd/kubestow"), plugin); err != nil {
		t.Fatal(err)
	}
	help, _, _ := user{t: t}.try(plugin, "snapshot", "--help")
	if !strings.Contains(help, "kubectl stow snapshot [flags]") || strings.Contains(help, "kubestow snapshot") {
		t.Errorf("the help is:\n%s", help)
	}
}
