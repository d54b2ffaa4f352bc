package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/lint"
)

// BenchmarkRun puts every workload in one namespace, each with a budget, a rule
// for its own pods and one that matches all the others.
func BenchmarkRun(b *testing.B) {
	for _, n := range []int{500, 5000} {
		var app strings.Builder
		for i := range n {
			fmt.Fprintf(&app, `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-%d}
spec:
  replicas: 3
  selector: {matchLabels: {app: web-%[1]d}}
  template:
    metadata: {labels: {app: web-%[1]d, team: shop}}
    spec:
      containers: [{name: app}]
      topologySpreadConstraints:
      - {maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web-%[1]d}}}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 1, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {team: shop}}}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web-%[1]d}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web-%[1]d}}}
`, i)
		}
		job := checktest.Load(b, app.String(), fmt.Sprintf(`
apiVersion: kubestow.dev/v1alpha1
kind: NodeGroup
metadata: {name: pool}
spec: {zones: [a, b], nodesPerZone: %d, allocatable: {cpu: "8", memory: 32Gi}}`, n/2))
		b.Run(fmt.Sprintf("workloads=%d", n), func(b *testing.B) {
			for b.Loop() {
				lint.Run(job.Cluster, job.Workloads, lint.Options{})
			}
		})
	}
}
