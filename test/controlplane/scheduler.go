package controlplane

import (
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// probeKey is both a passing label on a node and a resource that no node has.
const probeKey = "kubestow.dev/probe"

// SyncScheduler waits until the scheduler has seen every change to nodes so far, so
// that the next pod is not placed on an outdated view. AddNodes, Apply, Drain and
// LoseZone call it.
func (c *Cluster) SyncScheduler(t testing.TB) {
	t.Helper()
	nodes, err := c.Client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{Limit: 1})
	must(t, err)
	if len(nodes.Items) == 0 {
		return
	}
	// Watches are ordered, so all is seen once a label set now is. The sign of that
	// is a pod that asks for the label and is refused for the resource instead.
	node, token := nodes.Items[0].Name, rand.Text()
	c.UpdateNode(t, node, func(n *corev1.Node) { metav1.SetMetaDataLabel(&n.ObjectMeta, probeKey, token) })
	Eventually(t, func() error {
		if refusal := c.probe(t, token); !strings.Contains(refusal, "Insufficient "+probeKey) {
			return errors.New("the scheduler lags: " + refusal)
		}
		return nil
	})
	c.UpdateNode(t, node, func(n *corev1.Node) { delete(n.Labels, probeKey) })
}

func (c *Cluster) probe(t testing.TB, token string) (refusal string) {
	t.Helper()
	pod, err := c.Client.CoreV1().Pods(metav1.NamespaceSystem).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-", Labels: map[string]string{probeKey: token}},
		Spec: corev1.PodSpec{
			NodeSelector: map[string]string{probeKey: token},
			Tolerations:  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			Containers: []corev1.Container{{Name: "probe", Image: "probe", Resources: corev1.ResourceRequirements{
				Limits: corev1.ResourceList{probeKey: resource.MustParse("1")},
			}}},
		},
	}, metav1.CreateOptions{})
	must(t, err)
	defer c.Remove(t, pod)
	return condition(c.WaitForUnschedulable(t, pod.Namespace, probeKey+"="+token), corev1.PodScheduled).Message
}
