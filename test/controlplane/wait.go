package controlplane

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Eventually calls check until it returns nil, and fails t with its last error if
// that takes minutes. To show that something hangs, wait for the sign of it, such
// as Unschedulable: a quiet spell proves nothing on a busy machine.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	// Only a failing test uses this up, and machines get busy.
	patience := 2 * time.Minute
	if _, benchmark := t.(*testing.B); benchmark {
		patience *= 5
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience) // usable in a Cleanup
	defer cancel()
	if err := retry(ctx, check); err != nil {
		t.Fatalf("after %v: %v", patience, err)
	}
}

// retry returns nil once attempt does, or attempt's last error once ctx ends.
func retry(ctx context.Context, attempt func() error) error {
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 200*time.Millisecond) {
		err := attempt()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause):
		}
	}
}

// Pods lists the pods that match a label selector; "" is every namespace or pod.
func (c *Cluster) Pods(t testing.TB, namespace, selector string) []corev1.Pod {
	t.Helper()
	list, err := c.Client.CoreV1().Pods(namespace).List(t.Context(), metav1.ListOptions{LabelSelector: selector})
	must(t, err)
	return list.Items
}

// WaitForReady waits until exactly n pods match and all are Ready, and returns them.
func (c *Cluster) WaitForReady(t testing.TB, namespace, selector string, n int) (pods []corev1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		pods = c.Pods(t, namespace, selector)
		if len(pods) != n || slices.ContainsFunc(pods, func(p corev1.Pod) bool { return !Ready(&p) }) {
			return fmt.Errorf("want %d ready pods for %q, have:%s", n, selector, Describe(pods))
		}
		return nil
	})
	return pods
}

// WaitForUnschedulable waits until the scheduler has found no node for a matching
// pod, and returns that pod.
func (c *Cluster) WaitForUnschedulable(t testing.TB, namespace, selector string) (pod *corev1.Pod) {
	t.Helper()
	Eventually(t, func() error {
		pods := c.Pods(t, namespace, selector)
		i := slices.IndexFunc(pods, func(p corev1.Pod) bool { return Unschedulable(&p) })
		if i < 0 {
			return fmt.Errorf("want an unschedulable pod for %q, have:%s", selector, Describe(pods))
		}
		pod = &pods[i]
		return nil
	})
	return pod
}

// Ready reports whether pod is ready and not terminating.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

// Unschedulable reports whether the scheduler's last attempt found no node for pod.
func Unschedulable(pod *corev1.Pod) bool {
	return pod.Spec.NodeName == "" && condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// Describe gives the state of each pod on a line of its own, for failure messages.
func Describe(pods []corev1.Pod) string {
	var b strings.Builder
	for _, pod := range pods {
		fmt.Fprintf(&b, "\n\t%s/%s node=%q ready=%t terminating=%t %s", pod.Namespace, pod.Name, pod.Spec.NodeName,
			Ready(&pod), pod.DeletionTimestamp != nil, condition(&pod, corev1.PodScheduled).Message)
	}
	return b.String()
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
