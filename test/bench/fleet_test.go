// Package bench times kubestow beside the real scheduler, and against a real API server.
package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/hack/benchdata"
	"github.com/kubestow/kubestow/test/controlplane"
)

// seed is that of make bench-cli, so these are its fleet-50 and fleet-500.
const seed = 1

func BenchmarkFleet(b *testing.B) {
	for _, deployments := range []int{50, 500} {
		b.Run(fmt.Sprintf("deployments=%d", deployments), func(b *testing.B) { fleet(b, deployments) })
	}
}

func fleet(b *testing.B, deployments int) {
	kubestow := controlplane.Binary(b, "cmd/kubestow")
	apps := benchdata.Apps(seed, deployments)
	manifests := benchdata.Stream(benchdata.Manifests(apps))
	nodes := benchdata.Stream(benchdata.Cluster(benchdata.Nodes(seed, 2*deployments)))

	c := controlplane.Start(b)
	b.Setenv("KUBECONFIG", controlplane.Kubeconfig(b, c.Config))
	c.Apply(b, nodes)
	before := cpuSeconds(b, c.Scheduler)
	c.Apply(b, manifests)
	awaitBound(b, c, apps)
	scheduler := cpuSeconds(b, c.Scheduler) - before
	for _, app := range apps {
		c.WaitForReady(b, app.Namespace, "app="+app.Name, app.Replicas)
	}

	last := apps[len(apps)-1].Name
	check := []string{"check", "--fail-on", "never", "-o", "json"}
	b.Run("check", func(b *testing.B) {
		cpu := measure(b, last, kubestow, append(check, "--cluster", write(b, nodes), write(b, manifests))...)
		b.ReportMetric(scheduler, "scheduler-cpu-s")
		b.ReportMetric(scheduler/cpu, "x-less-cpu")
	})
	b.Run("snapshot", func(b *testing.B) { measure(b, last, kubestow, "snapshot") })
	b.Run("snapshot-json", func(b *testing.B) { measure(b, last, kubestow, "snapshot", "-o", "json") })
	if _, err := exec.LookPath("kubectl"); err == nil {
		b.Run("kubectl-get", func(b *testing.B) {
			measure(b, last, "kubectl", "get", "nodes,pods,deployments,replicasets,pdb,hpa", "-A", "-o", "yaml", "--cache-dir", b.TempDir())
		})
	}
	b.Run("live", func(b *testing.B) { measure(b, last, kubestow, append(check, "--live", "-A")...) })
	b.Run("live-drain", func(b *testing.B) {
		pod := c.Pods(b, apps[len(apps)-1].Namespace, "app="+last)[0]
		measure(b, last, kubestow, append(check, "--live", "-A", "--scenario", "drain", "--target", pod.Spec.NodeName)...)
	})
}

// awaitBound waits for every replica to have a node, which may outlast one Eventually.
func awaitBound(b *testing.B, c *controlplane.Cluster, apps []benchdata.App) {
	for _, app := range apps {
		controlplane.Eventually(b, func() error {
			pods, err := c.Client.CoreV1().Pods(app.Namespace).
				List(b.Context(), metav1.ListOptions{LabelSelector: "app=" + app.Name, FieldSelector: "spec.nodeName!="})
			if err == nil && len(pods.Items) != app.Replicas {
				err = fmt.Errorf("%d of %s's %d replicas have a node", len(pods.Items), app.Name, app.Replicas)
			}
			return err
		})
	}
}

func cpuSeconds(b *testing.B, p *controlplane.Process) float64 {
	process, err := procfs.NewProc(p.PID())
	if err != nil {
		b.Fatal(err)
	}
	stat, err := process.Stat()
	if err != nil {
		b.Fatal(err)
	}
	return stat.CPUTime()
}

// measure runs a program whose output must name a workload, and returns its CPU seconds.
func measure(b *testing.B, workload, program string, args ...string) float64 {
	var total time.Duration
	for b.Loop() {
		var stdout, stderr strings.Builder
		cmd := exec.CommandContext(b.Context(), program, args...)
		cmd.Stdout, cmd.Stderr = &stdout, &stderr
		if err := cmd.Run(); err != nil || !strings.Contains(stdout.String(), workload) {
			b.Fatalf("%s did not print %s: %v\n%s", cmd, workload, err, &stderr)
		}
		total += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	seconds := total.Seconds() / float64(b.N)
	b.ReportMetric(seconds, "cpu-s/op")
	return seconds
}

func write(b *testing.B, text string) (path string) {
	path = filepath.Join(b.TempDir(), "objects.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}
