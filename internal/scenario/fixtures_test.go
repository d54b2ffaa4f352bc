package scenario

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

const (
	host = corev1.LabelHostname
	zone = corev1.LabelTopologyZone
)

// zones returns a cluster with as many nodes of 4 cpus in each zone as given. They are
// named a1, a2, b1 and so on.
func zones(sizes ...int) *cluster.Cluster {
	c := &cluster.Cluster{Source: cluster.FromFile}
	for z, size := range sizes {
		for i := range size {
			c.Nodes = append(c.Nodes, newNode(fmt.Sprintf("%c%d", 'a'+z, i+1), string(rune('a'+z))))
		}
	}
	return c
}

func newNode(name, inZone string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{host: name, zone: inZone}}}
	n.Status.Allocatable = corev1.ResourceList{"cpu": resource.MustParse("4"), "memory": resource.MustParse("16Gi"), "pods": resource.MustParse("110")}
	return n
}

func growing(c *cluster.Cluster, inZone string, headroom int) *cluster.Cluster {
	template := newNode("", inZone)
	delete(template.Labels, host)
	c.Groups = append(c.Groups, cluster.Group{Name: "group-" + inZone, Template: template, Headroom: headroom})
	return c
}

type setting func(*workload.Workload)

func app(name string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": name}}
}

func newWorkload(kind workload.Kind, name string, replicas int, settings ...setting) *workload.Workload {
	w := &workload.Workload{Ref: workload.Ref{Kind: kind, Namespace: "default", Name: name}, Selector: app(name), Replicas: new(int32(replicas))}
	w.Template.Labels = app(name).MatchLabels
	w.Template.Spec.Containers = []corev1.Container{{Name: "app"}}
	w.Template.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	for _, set := range append([]setting{cpu("100m")}, settings...) {
		set(w)
	}
	return w
}

func deployment(name string, replicas int, settings ...setting) *workload.Workload {
	return newWorkload(workload.Deployment, name, replicas, settings...)
}

func statefulSet(name string, replicas int, settings ...setting) *workload.Workload {
	return newWorkload(workload.StatefulSet, name, replicas, settings...)
}

func cpu(amount string) setting {
	return func(w *workload.Workload) {
		w.Template.Spec.Containers[0].Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(amount), "memory": resource.MustParse("128Mi")}
	}
}

func avoids(name, key string) setting {
	return func(w *workload.Workload) {
		terms := &w.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PodAffinityTerm{LabelSelector: app(name), TopologyKey: key})
	}
}

func dislikes(name, key string) setting {
	return func(w *workload.Workload) {
		terms := &w.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.WeightedPodAffinityTerm{Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: app(name), TopologyKey: key}})
	}
}

func joins(name, key string) setting {
	return func(w *workload.Workload) {
		terms := &w.Template.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, corev1.PodAffinityTerm{LabelSelector: app(name), TopologyKey: key})
	}
}

func spreads(key string, changes ...func(*corev1.TopologySpreadConstraint)) setting {
	return func(w *workload.Workload) {
		c := corev1.TopologySpreadConstraint{MaxSkew: 1, TopologyKey: key, WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: w.Selector}
		for _, change := range changes {
			change(&c)
		}
		w.Template.Spec.TopologySpreadConstraints = append(w.Template.Spec.TopologySpreadConstraints, c)
	}
}

func honoringTaints(c *corev1.TopologySpreadConstraint) {
	c.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
}

func perRevision(c *corev1.TopologySpreadConstraint) {
	c.MatchLabelKeys = []string{"pod-template-hash"}
}

func rolling(surge, unavailable int) setting {
	return func(w *workload.Workload) {
		w.Strategy.MaxSurge, w.Strategy.MaxUnavailable = new(intstr.FromInt(surge)), new(intstr.FromInt(unavailable))
	}
}

func hostPort(w *workload.Workload) {
	w.Template.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 80}}
}

func toleratesAll(w *workload.Workload) {
	w.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func withVolume(w *workload.Workload) {
	w.ClaimTemplates = []corev1.PersistentVolumeClaim{{ObjectMeta: metav1.ObjectMeta{Name: "data"}, Spec: corev1.PersistentVolumeClaimSpec{StorageClassName: new("disk")}}}
}

func budgeted(c *cluster.Cluster, selector *metav1.LabelSelector, maxUnavailable int) *cluster.Cluster {
	b := &policyv1.PodDisruptionBudget{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: fmt.Sprint("budget-", len(c.Budgets))}}
	b.Spec = policyv1.PodDisruptionBudgetSpec{Selector: selector, MaxUnavailable: new(intstr.FromInt(maxUnavailable))}
	c.Budgets = append(c.Budgets, cluster.Budget{PodDisruptionBudget: b})
	return c
}

// running puts w in the cluster, with a ready pod on each of the named nodes.
func running(c *cluster.Cluster, w *workload.Workload, nodes ...string) *cluster.Cluster {
	c.Workloads = append(c.Workloads, w)
	for i, node := range nodes {
		p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: fmt.Sprint(w.Name, "-", i)}, Spec: w.Template.Spec}
		p.Labels, p.Spec.NodeName = map[string]string{"app": w.Name, "pod-template-hash": "running"}, node
		c.Pods = append(c.Pods, &cluster.Pod{Pod: p, Owner: w.Ref, Ready: true})
	}
	return c
}

// playOne returns the result of one scenario for the first workload.
func playOne(t *testing.T, c *cluster.Cluster, name Name, target string, workloads ...*workload.Workload) Result {
	t.Helper()
	outcomes, err := Run(t.Context(), c, workloads, Options{Scenarios: []Name{name}, Target: target})
	if err != nil {
		t.Fatal(err)
	}
	if len(outcomes[0].Results) != 1 {
		t.Fatalf("got %d results, want one for %s", len(outcomes[0].Results), name)
	}
	return outcomes[0].Results[0]
}

func (r Result) describe() string {
	lines := []string{fmt.Sprintf("%s %s: %s %+v %s", r.Scenario, r.Target, r.Verdict, r.Worst, r.Reason)}
	if r.Cause != nil {
		lines = append(lines, r.Cause.Explanation)
	}
	for _, s := range r.Trace {
		lines = append(lines, strings.Join(slices.DeleteFunc([]string{" ", string(s.Action), s.Workload.Name, s.Pod, string(s.Revision), s.Node, s.Note}, func(s string) bool { return s == "" }), " "))
	}
	return strings.Join(lines, "\n")
}
