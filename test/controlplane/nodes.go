package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Node returns a Linux node on amd64, in the given zone unless that is empty.
func Node(name, zone string) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	if zone != "" {
		labels[corev1.LabelTopologyZone] = zone
	}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}
}

// Nodes returns perZone nodes in each zone, named like "a-1".
func Nodes(perZone int, zones ...string) []*corev1.Node {
	var nodes []*corev1.Node
	for _, zone := range zones {
		for i := range perZone {
			nodes = append(nodes, Node(fmt.Sprintf("%s-%d", zone, i+1), zone))
		}
	}
	return nodes
}

// AddNodes registers nodes. One with no conditions is Ready, and allocatable CPU,
// memory and pods default to 8, 32Gi and 110.
func (c *Cluster) AddNodes(t testing.TB, nodes ...*corev1.Node) {
	t.Helper()
	if len(nodes) == 0 {
		return
	}
	for _, node := range nodes {
		must(t, c.addNode(t.Context(), node.DeepCopy()))
	}
	c.SyncScheduler(t)
}

func (c *Cluster) addNode(ctx context.Context, node *corev1.Node) error {
	room := corev1.ResourceList{
		corev1.ResourceCPU:    resource.MustParse("8"),
		corev1.ResourceMemory: resource.MustParse("32Gi"),
		corev1.ResourcePods:   resource.MustParse("110"),
	}
	maps.Copy(room, node.Status.Capacity)
	maps.Copy(room, node.Status.Allocatable)
	node.Status.Capacity, node.Status.Allocatable = room, room
	if len(node.Status.Conditions) == 0 {
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	}
	_, err := c.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{})
	return err
}

// Cordon marks a node unschedulable, and taints it as the node controller would.
func (c *Cluster) Cordon(t testing.TB, node string) {
	t.Helper()
	c.UpdateNode(t, node, MarkCordoned)
}

// MarkCordoned does to a Node object what Cordon does.
func MarkCordoned(n *corev1.Node) {
	n.Spec.Unschedulable = true
	addTaint(n, corev1.TaintNodeUnschedulable, corev1.TaintEffectNoSchedule)
}

// MarkUnreachable taints a Node object as LoseZone does.
func MarkUnreachable(n *corev1.Node) {
	addTaint(n, corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)
	addTaint(n, corev1.TaintNodeUnreachable, corev1.TaintEffectNoExecute)
}

// UpdateNode changes a node's metadata or spec.
func (c *Cluster) UpdateNode(t testing.TB, name string, change func(*corev1.Node)) {
	t.Helper()
	node, err := c.Client.CoreV1().Nodes().Get(t.Context(), name, metav1.GetOptions{})
	must(t, err)
	change(node)
	node.ResourceVersion = ""
	_, err = c.Client.CoreV1().Nodes().Update(t.Context(), node, metav1.UpdateOptions{})
	must(t, err)
}

func addTaint(node *corev1.Node, key string, effect corev1.TaintEffect) {
	taint := corev1.Taint{Key: key, Effect: effect}
	if !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.MatchTaint(&taint) }) {
		node.Spec.Taints = append(node.Spec.Taints, taint)
	}
}

// Evict asks the eviction API once. A disruption budget's refusal satisfies
// apierrors.IsTooManyRequests.
func (c *Cluster) Evict(ctx context.Context, pod *corev1.Pod) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: metav1.NewPreconditionDeleteOptions(string(pod.UID)),
	}
	return ignoreGone(c.Client.CoreV1().RESTClient().Post().Namespace(pod.Namespace).
		Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction).MaxRetries(0).Do(ctx).Error())
}

// Drain does what kubectl drain --ignore-daemonsets does: it cordons node, evicts
// the pods that are on it then, and returns nil when they are gone. After each round
// in which an eviction is refused it calls giveUp, if not nil, and returns the
// refusals if that says so.
func (c *Cluster) Drain(t testing.TB, node string, giveUp func(refusals error) bool) (refusals error) {
	t.Helper()
	c.Cordon(t, node)
	c.SyncScheduler(t)
	doomed := map[types.UID]bool{}
	for _, pod := range c.podsOn(t, node) {
		owner := metav1.GetControllerOf(&pod)
		doomed[pod.UID] = owner == nil || owner.Kind != "DaemonSet"
	}
	Eventually(t, func() error {
		left := slices.DeleteFunc(c.podsOn(t, node), func(p corev1.Pod) bool { return !doomed[p.UID] })
		refusals = nil
		for _, pod := range left {
			if pod.DeletionTimestamp == nil {
				refusals = errors.Join(refusals, c.Evict(t.Context(), &pod))
			}
		}
		if len(left) == 0 || refusals != nil && giveUp != nil && giveUp(refusals) {
			return nil
		}
		return errors.Join(fmt.Errorf("still on %s:%s", node, Describe(left)), refusals)
	})
	return refusals
}

// LoseZone makes a zone's nodes unreachable, and removes all their pods. The Node
// objects stay.
func (c *Cluster) LoseZone(t testing.TB, zone string) {
	t.Helper()
	nodes, err := c.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{LabelSelector: corev1.LabelTopologyZone + "=" + zone})
	must(t, err)
	if len(nodes.Items) == 0 {
		t.Fatalf("no node is in zone %q", zone)
	}
	var pods []corev1.Pod
	for _, node := range nodes.Items {
		_, err := c.Client.CoreV1().Nodes().PatchStatus(t.Context(), node.Name,
			[]byte(`{"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}}`))
		must(t, err)
		c.UpdateNode(t, node.Name, MarkUnreachable)
		pods = append(pods, c.podsOn(t, node.Name)...)
	}
	c.SyncScheduler(t)
	for _, pod := range pods {
		c.Remove(t, &pod)
	}
}

func (c *Cluster) podsOn(t testing.TB, node string) []corev1.Pod {
	t.Helper()
	list, err := c.Client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "spec.nodeName=" + node})
	must(t, err)
	return list.Items
}
