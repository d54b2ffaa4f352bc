package cluster

import (
	"fmt"
	"io"
	"strings"
	"testing"
)

// busyCluster has 30 pods a node, in Deployments of 15.
func busyCluster(nodes int) string {
	var documents []string
	for i := range nodes {
		documents = append(documents, node(fmt.Sprintf("name: node-%d, %s, labels: {topology.kubernetes.io/zone: z%d}", i, stored, i%3), "status: {allocatable: {cpu: 16, pods: 110}}"))
	}
	for i := range 30 * nodes {
		app := fmt.Sprint("app", i/15)
		documents = append(documents, pod(
			fmt.Sprintf("name: pod-%d, %s, labels: {app: %s, pod-template-hash: abc}, %s", i, stored, app, ownedBy("ReplicaSet", app+"-abc")),
			fmt.Sprintf("spec: {nodeName: node-%d, containers: [{name: app, image: app, resources: {requests: {cpu: 100m}}}]}", i%nodes)))
	}
	return strings.Join(documents, "\n---\n")
}

func BenchmarkSnapshot(b *testing.B) {
	for _, nodes := range []int{50, 500} {
		objects, err := readText(busyCluster(nodes))
		if err != nil {
			b.Fatal(err)
		}
		for _, format := range []Format{YAML, JSON} {
			snapshot := snapshotOf(b, objects, format)
			b.Run(fmt.Sprintf("write/%s/%d-nodes", format, nodes), func(b *testing.B) {
				for b.Loop() {
					if err := objects.WriteSnapshot(io.Discard, format); err != nil {
						b.Fatal(err)
					}
				}
			})
			b.Run(fmt.Sprintf("read/%s/%d-nodes", format, nodes), func(b *testing.B) {
				for b.Loop() {
					if _, err := tryBuild(GrowsIfShown, snapshot); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
