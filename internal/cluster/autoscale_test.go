package cluster

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func headroom(g Group) string {
	if g.Headroom == Unlimited {
		return g.Name + " unlimited"
	}
	return fmt.Sprint(g.Name, " ", g.Headroom)
}

func TestNodeGroupMakesNodesInEachZone(t *testing.T) {
	c := build(t, group("zones: [a, b], nodesPerZone: 2, labels: {pool: x}, taints: [{key: k, effect: NoSchedule}], allocatable: {cpu: 8}"))
	equal(t, "nodes", each(c.Nodes, func(n *corev1.Node) string {
		return fmt.Sprint(n.Name, " ", n.Labels[corev1.LabelHostname], " ", n.Labels[corev1.LabelTopologyZone], " ", n.Labels["pool"], " ", n.Status.Allocatable.Cpu(), len(n.Spec.Taints))
	}), []string{"g-a-1 g-a-1 a x 8 1", "g-a-2 g-a-2 a x 8 1", "g-b-1 g-b-1 b x 8 1", "g-b-2 g-b-2 b x 8 1"})
}

func TestWhatGrows(t *testing.T) {
	for name, tc := range map[string]struct {
		growth    Growth
		documents []string
		want      []string
	}{
		"plain nodes":            {GrowsIfShown, []string{oneNode}, nil},
		"asked for":              {Grows, []string{oneNode}, []string{"like-n1 unlimited"}},
		"control plane":          {Grows, []string{node("name: a, labels: {node-role.kubernetes.io/control-plane: ''}", "")}, nil},
		"karpenter's label":      {GrowsIfShown, []string{node("name: a, labels: {karpenter.sh/nodepool: x}", "")}, []string{"like-a unlimited"}},
		"switched off":           {Fixed, []string{node("name: a, labels: {karpenter.sh/nodepool: x}", ""), group("maxNodesPerZone: 3")}, nil},
		"autoscaler's pod":       {GrowsIfShown, []string{oneNode, pod("name: p, labels: {app.kubernetes.io/name: aws-cluster-autoscaler}", "")}, []string{"like-n1 unlimited"}},
		"another autoscaler":     {GrowsIfShown, []string{oneNode, pod("name: p, labels: {k8s-app: kube-dns-autoscaler}", "")}, nil},
		"autoscaler's status":    {GrowsIfShown, []string{oneNode, "{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status}}"}, []string{"like-n1 unlimited"}},
		"another ConfigMap":      {GrowsIfShown, []string{oneNode, "{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}"}, nil},
		"group with no maximum":  {GrowsIfShown, []string{group("")}, nil},
		"the same, asked for":    {Grows, []string{group("")}, []string{"g unlimited"}},
		"a maximum always holds": {Grows, []string{group("zones: [a, b], nodesPerZone: 0, maxNodesPerZone: 3")}, []string{"g-a 3", "g-b 3"}},
	} {
		c, err := tryBuild(tc.growth, tc.documents...)
		if err != nil {
			t.Fatal(err)
		}
		equal(t, name, each(c.Groups, headroom), tc.want)
	}
}

func TestOneGroupPerShapeAndZone(t *testing.T) {
	machine := func(name, zone, pool, memory, spec string) string {
		return node(fmt.Sprintf("name: %s, labels: {topology.kubernetes.io/zone: %s, pool: %s, topology.topolvm.io/node: %[1]s}", name, zone, pool),
			fmt.Sprintf("spec: {%s}, status: {allocatable: {memory: %s}}", spec, memory))
	}
	c, err := tryBuild(Grows,
		machine("a1", "a", "x", "15800Mi", "unschedulable: true, taints: [{key: ToBeDeletedByClusterAutoscaler, effect: NoSchedule}]"),
		machine("a2", "a", "x", "15810Mi", ""),
		machine("a3", "a", "z", "15800Mi", ""),
		machine("a4", "a", "x", "64Gi", ""),
		machine("a5", "a", "x", "15800Mi", "taints: [{key: gpu, effect: NoSchedule}]"),
		machine("b1", "b", "x", "15800Mi", ""))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "groups", each(c.Groups, func(g Group) string { return g.Name }), []string{"like-a1", "like-a3", "like-a4", "like-a5", "like-b1"})
	fresh := c.Groups[0].Template
	if fresh.Spec.Unschedulable || len(fresh.Spec.Taints) > 0 || fresh.Labels[corev1.LabelHostname] != "" {
		t.Errorf("a new node keeps what belongs to the old one: %v", fresh)
	}
}

func TestAssumedCluster(t *testing.T) {
	c := Assume(GrowsIfShown)
	equal(t, "nodes", len(c.Nodes), 6)
	equal(t, "groups", each(c.Groups, headroom), []string{"node-zone-a unlimited", "node-zone-b unlimited", "node-zone-c unlimited"})
	equal(t, "groups when fixed", len(Assume(Fixed).Groups), 0)
}
