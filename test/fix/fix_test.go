// Package fix_test holds kubestow fix to a real control plane.
package fix_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

func TestStuckCasesCompleteAfterFix(t *testing.T) {
	kubestow := controlplane.Binary(t, "cmd/kubestow")
	cluster := controlplane.Shared(t)
	for _, c := range checktest.Cases(t) {
		if c.Verdict() == scenario.Completes {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			app := fixed(t, kubestow, c)
			cluster.Reset(t)
			cluster.Apply(t, c.Cluster)
			cluster.Apply(t, app)
			workloads := checktest.Load(t, app, "").Workloads
			play(t, cluster, c, workloads[slices.IndexFunc(workloads, func(w *workload.Workload) bool { return w.String() == c.Workload })])
		})
	}
}

// fixed returns the case's manifests after fix --write, and requires that a second changes nothing.
func fixed(t *testing.T, kubestow string, c checktest.Case) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{"app.yaml": c.App, "cluster.yaml": c.Cluster} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	fix := func() string {
		cmd := exec.CommandContext(t.Context(), kubestow, "fix", "--write", "--cluster", "cluster.yaml",
			"--scenario", string(c.Scenario), "--target="+c.Target, "--fail-on", "warning", "app.yaml")
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("fix: %v\n%s", err, out)
		}
		app, err := os.ReadFile(filepath.Join(dir, "app.yaml"))
		if err != nil {
			t.Fatal(err)
		}
		return string(app)
	}
	once := fix()
	if twice := fix(); once == c.App || twice != once {
		t.Fatalf("the first fix must change the file, and the second must not:\n%s\n--- second\n%s", once, twice)
	}
	return once
}

// play runs the case's scenario, and waits for it to complete.
func play(t *testing.T, cluster *controlplane.Cluster, c checktest.Case, w *workload.Workload) {
	t.Helper()
	settle := func(what string, ok func(corev1.Pod) bool) {
		t.Helper()
		controlplane.Eventually(t, func() error {
			pods := cluster.Pods(t, w.Namespace, metav1.FormatLabelSelector(w.Selector))
			if len(pods) != int(*w.Replicas) || slices.ContainsFunc(pods, func(p corev1.Pod) bool { return !controlplane.Ready(&p) || !ok(p) }) {
				return fmt.Errorf("want %d ready pods %s, have\n%s", *w.Replicas, what, controlplane.Describe(pods))
			}
			return nil
		})
	}
	settle("anywhere", func(corev1.Pod) bool { return true })
	switch c.Scenario {
	case scenario.Rollout:
		patch := []byte(`{"spec": {"template": {"metadata": {"annotations": {"revision": "2"}}}}}`)
		if _, err := cluster.Client.AppsV1().Deployments(w.Namespace).Patch(t.Context(), w.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			t.Fatal(err)
		}
		settle("of the new revision", func(p corev1.Pod) bool { return p.Annotations["revision"] == "2" })
	case scenario.Drain:
		if err := cluster.Drain(t, c.Target, nil); err != nil {
			t.Fatal(err)
		}
		settle("off "+c.Target, func(p corev1.Pod) bool { return p.Spec.NodeName != c.Target })
	case scenario.ZoneLoss:
		cluster.LoseZone(t, c.Target)
		lost := map[string]bool{}
		for _, node := range checktest.Load(t, "", c.Cluster).Cluster.Nodes {
			lost[node.Name] = node.Labels[corev1.LabelTopologyZone] == c.Target
		}
		settle("outside "+c.Target, func(p corev1.Pod) bool { return !lost[p.Spec.NodeName] })
	}
}
