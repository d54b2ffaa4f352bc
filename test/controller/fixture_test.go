// Package controller_test runs kubestow-controller on a real control plane, with the
// chart's own RBAC, arguments and webhook configuration.
package controller_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/controlplane"
)

const home = "kubestow-system"

// A fixture is a cluster with the chart's objects in it. The API server cannot reach
// pods there, so the webhooks name a loopback address in place of the Service.
type fixture struct {
	*controlplane.Cluster
	t       testing.TB
	address string
	// first is the replica that running starts.
	first *replica
}

// newFixture gives three zones of two nodes. Those named "-2" are in the infra pool,
// and tainted.
func newFixture(t testing.TB, c *controlplane.Cluster) *fixture {
	t.Helper()
	f := &fixture{Cluster: c, t: t, address: controlplane.FreeAddress(t)}
	nodes := controlplane.Nodes(2, "a", "b", "c")
	for _, node := range nodes {
		node.Labels["pool"] = "general"
		if strings.HasSuffix(node.Name, "-2") {
			node.Labels["pool"] = "infra"
			node.Spec.Taints = []corev1.Taint{{Key: "infra", Effect: corev1.TaintEffectNoSchedule}}
		}
	}
	c.AddNodes(t, nodes...)
	c.ApplyFiles(t, "charts/kubestow/crds/*.yaml")
	return f
}

func installed(t testing.TB, c *controlplane.Cluster) *fixture {
	t.Helper()
	f := newFixture(t, c)
	c.Apply(t, run(t, "", "helm", "template", "kubestow", f.loopbackChart(), "--namespace", home, "--kube-version", "1.33.0"))
	return f
}

// running returns a fixture with one replica at work.
func running(t testing.TB, args ...string) *fixture {
	t.Helper()
	f := installed(t, controlplane.Shared(t))
	f.first = f.start(f.address, args...)
	f.awaitWebhook(f.first)
	return f
}

func chart(t testing.TB) string { return filepath.Join(controlplane.Root(t), "charts", "kubestow") }

func (f *fixture) loopbackChart() string {
	dir := filepath.Join(f.t.TempDir(), "kubestow")
	check(f.t, os.CopyFS(dir, os.DirFS(chart(f.t))))
	check(f.t, os.WriteFile(filepath.Join(dir, "templates", "_client-config.tpl"),
		[]byte(`{{ define "kubestow.clientConfig" }}url: https://`+f.address+`{{ .path }}{{ end }}`), 0o600))
	return dir
}

type replica struct {
	*controlplane.Process
	metrics string
	// uninstalled says that its rights were taken away on purpose.
	uninstalled bool
}

// start runs what the chart's Deployment would, listening on loopback, until it is ready.
func (f *fixture) start(address string, args ...string) *replica {
	f.t.Helper()
	health := controlplane.FreeAddress(f.t)
	r := &replica{metrics: controlplane.FreeAddress(f.t)}
	r.Process = f.Run(f.t, controlplane.Binary(f.t, "cmd/kubestow-controller"), slices.Concat(
		f.deployment(home, "kubestow").Spec.Template.Spec.Containers[0].Args,
		[]string{
			"--kubeconfig=" + controlplane.Kubeconfig(f.t, f.AsServiceAccount(f.t, home, "kubestow")),
			"--webhook-address=" + address, "--metrics-address=" + r.metrics, "--health-address=" + health,
		}, args)...)
	f.t.Cleanup(func() {
		if !r.uninstalled && strings.Contains(r.Output(), "forbidden") {
			f.t.Error("the chart's RBAC refused the controller something")
		}
	})
	controlplane.Eventually(f.t, func() error {
		r.MustBeRunning(f.t)
		_, err := get("http://" + health + "/readyz")
		return err
	})
	return r
}

// awaitWebhook waits until the API server calls r.
func (f *fixture) awaitWebhook(r *replica) {
	f.t.Helper()
	before := r.metric(f.t, "kubestow_admissions_total")
	controlplane.Eventually(f.t, func() error {
		f.dryRun(pod("default", "probe", ""))
		if r.metric(f.t, "kubestow_admissions_total") == before {
			return errors.New("the API server does not call the webhook")
		}
		return nil
	})
}

// metric sums the series whose name and labels start with prefix.
func (r *replica) metric(t testing.TB, prefix string) (sum float64) {
	t.Helper()
	page, err := get("http://" + r.metrics + "/metrics")
	check(t, err)
	for line := range strings.SplitSeq(page, "\n") {
		if strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(line[strings.LastIndexByte(line, ' ')+1:], 64)
			check(t, err)
			sum += value
		}
	}
	return sum
}

func policyYAML(namespace, name, spec string) string {
	kind := v1alpha1.PlacementPolicyKind
	if namespace == "" {
		kind = v1alpha1.ClusterPlacementPolicyKind
	}
	return fmt.Sprintf("{apiVersion: kubestow.dev/v1alpha1, kind: %s, metadata: {namespace: %q, name: %s}, spec: %s}", kind, namespace, name, spec)
}

// toInfra is the part of a policy's spec that moves pods to the infra pool.
const toInfra = `merge: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}]}`

// setPolicy applies a policy, and waits until the leader has seen it.
func (f *fixture) setPolicy(namespace, name, spec string) {
	f.t.Helper()
	f.Apply(f.t, policyYAML(namespace, name, spec))
	f.awaitStatus(namespace, name, func(v1alpha1.PolicyStatus) error { return nil })
}

func (f *fixture) policies(namespace string) dynamic.ResourceInterface {
	if namespace == "" {
		return f.Dynamic.Resource(v1alpha1.GroupVersion.WithResource("clusterplacementpolicies"))
	}
	return f.Dynamic.Resource(v1alpha1.GroupVersion.WithResource("placementpolicies")).Namespace(namespace)
}

func (f *fixture) policy(namespace, name string) (p v1alpha1.PlacementPolicy) {
	f.t.Helper()
	object, err := f.policies(namespace).Get(f.t.Context(), name, metav1.GetOptions{})
	check(f.t, err)
	check(f.t, json.Unmarshal([]byte(toJSON(object)), &p))
	return p
}

func (f *fixture) awaitStatus(namespace, name string, wants ...func(v1alpha1.PolicyStatus) error) {
	f.t.Helper()
	controlplane.Eventually(f.t, func() (err error) {
		p := f.policy(namespace, name)
		if p.Status.ObservedGeneration != p.Generation {
			return fmt.Errorf("policy %s: generation %d is not observed", name, p.Generation)
		}
		for _, want := range wants {
			if err := want(p.Status); err != nil {
				return fmt.Errorf("policy %s: %w in %s", name, err, toJSON(p.Status))
			}
		}
		return nil
	})
}

// counts takes stale workloads as "Kind/name=pods".
func counts(workloads, pods, stalePods int32, stale ...string) func(v1alpha1.PolicyStatus) error {
	return func(s v1alpha1.PolicyStatus) error {
		var got []string
		for _, w := range s.StaleWorkloads {
			got = append(got, fmt.Sprintf("%s/%s=%d", w.Kind, w.Name, w.StalePods))
		}
		if s.Workloads != workloads || s.Pods != pods || s.StalePods != stalePods || !slices.Equal(got, stale) {
			return fmt.Errorf("want %d workloads, %d pods and %d stale %v", workloads, pods, stalePods, stale)
		}
		return nil
	}
}

func condition(kind string, status metav1.ConditionStatus, message string) func(v1alpha1.PolicyStatus) error {
	return func(s v1alpha1.PolicyStatus) error {
		if c := meta.FindStatusCondition(s.Conditions, kind); c == nil || c.Status != status || !strings.Contains(c.Message, message) {
			return fmt.Errorf("want %s=%s with %q", kind, status, message)
		}
		return nil
	}
}

// workload returns a Deployment, StatefulSet, ReplicaSet or DaemonSet in "shop" whose pods
// are labelled app=name. podSpec is the inside of a flow mapping.
func workload(kind, name string, replicas int, podSpec string) string {
	count := fmt.Sprintf("replicas: %d, ", replicas)
	if kind == "DaemonSet" {
		count = ""
	}
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: shop, name: %s},
 spec: {%sselector: {matchLabels: {app: %[2]s}},
  template: {metadata: {labels: {app: %[2]s}}, spec: {containers: [{name: app, image: app}], %[4]s}}}}`, kind, name, count, podSpec)
}

func pod(namespace, name, spec string) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app": name}}}
	if err := yaml.UnmarshalStrict([]byte("{containers: [{name: app, image: app}], "+spec+"}"), &p.Spec); err != nil {
		panic(err)
	}
	return p
}

func (f *fixture) create(p *corev1.Pod, dryRun ...string) *corev1.Pod {
	f.t.Helper()
	created, err := f.Client.CoreV1().Pods(p.Namespace).Create(f.t.Context(), p, metav1.CreateOptions{DryRun: dryRun})
	check(f.t, err)
	return created
}

func (f *fixture) dryRun(p *corev1.Pod) *corev1.Pod {
	f.t.Helper()
	return f.create(p, metav1.DryRunAll)
}

func (f *fixture) deployment(namespace, name string) *appsv1.Deployment {
	f.t.Helper()
	d, err := f.Client.AppsV1().Deployments(namespace).Get(f.t.Context(), name, metav1.GetOptions{})
	check(f.t, err)
	return d
}

// events returns "Kind/name: message" for each Event with the given reason.
func (f *fixture) events(reason string) (found []string) {
	f.t.Helper()
	list, err := f.Client.CoreV1().Events("").List(f.t.Context(), metav1.ListOptions{FieldSelector: "reason=" + reason})
	check(f.t, err)
	for _, e := range list.Items {
		found = append(found, e.InvolvedObject.Kind+"/"+e.InvolvedObject.Name+": "+e.Message)
	}
	return found
}

func (f *fixture) awaitEvent(reason, prefix, text string) {
	f.t.Helper()
	controlplane.Eventually(f.t, func() error {
		events := f.events(reason)
		if !slices.ContainsFunc(events, func(e string) bool { return strings.HasPrefix(e, prefix) && strings.Contains(e, text) }) {
			return fmt.Errorf("no %s Event on %s with %q among %q", reason, prefix, text, events)
		}
		return nil
	})
}

func inInfraPool(p corev1.Pod) bool { return strings.HasSuffix(p.Spec.NodeName, "-2") }

func placedBy(p *corev1.Pod) string {
	return cmp.Or(p.Annotations[v1alpha1.PoliciesAnnotation], "no policy")
}

func run(t testing.TB, stdin, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout)
}

func get(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return string(body), err
}

func toJSON(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
