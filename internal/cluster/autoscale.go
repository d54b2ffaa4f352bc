package cluster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Growth says whether a cluster may gain nodes.
type Growth int

// The kinds of growth.
const (
	// GrowsIfShown: NodeGroups grow up to their maximum, and so does every shape of
	// node if Karpenter or cluster-autoscaler shows in the cluster.
	GrowsIfShown Growth = iota
	// Grows: every shape of node grows, unless its NodeGroup sets a maximum.
	Grows
	// Fixed: nothing grows.
	Fixed
)

// AutoscalerStatus names the ConfigMap that cluster-autoscaler keeps. Where a cloud
// provider runs the autoscaler out of sight, it is the only sign of it.
const AutoscalerStatus = "cluster-autoscaler-status"

func showsAutoscaler(nodes []*corev1.Node, pods []*Pod) bool {
	return slices.ContainsFunc(nodes, func(n *corev1.Node) bool {
		return n.Labels["karpenter.sh/nodepool"] != "" || n.Labels["karpenter.sh/provisioner-name"] != "" ||
			slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool { return strings.HasSuffix(t.Key, "ClusterAutoscaler") })
	}) || slices.ContainsFunc(pods, func(p *Pod) bool {
		// Charts put the provider or the release in front: aws-cluster-autoscaler.
		name := cmp.Or(p.Labels["app.kubernetes.io/name"], p.Labels["k8s-app"], p.Labels["app"], p.Owner.Name)
		return strings.HasSuffix(name, "cluster-autoscaler") || name == "karpenter"
	})
}

// shapeGroups returns an unlimited Group for each shape of node in each zone.
func shapeGroups(nodes []*corev1.Node) []Group {
	var groups []Group
	seen := map[string]bool{}
	for _, n := range nodes {
		if isControlPlane(n) {
			continue
		}
		template := nodeLike(n)
		if shape := shapeOf(template); !seen[shape] {
			seen[shape] = true
			groups = append(groups, Group{Name: "like-" + n.Name, Template: template, Headroom: Unlimited})
		}
	}
	return groups
}

func isControlPlane(n *corev1.Node) bool {
	has := labels.Set(n.Labels).Has
	return has("node-role.kubernetes.io/control-plane") || has("node-role.kubernetes.io/master")
}

// instanceLabels identify one machine without holding its node's name.
var instanceLabels = []string{
	corev1.LabelHostname,
	"alpha.eksctl.io/instance-id",
	"doks.digitalocean.com/node-id",
}

// nodeLike returns a fresh, healthy node of n's shape.
func nodeLike(n *corev1.Node) *corev1.Node {
	shared := maps.Clone(n.Labels)
	maps.DeleteFunc(shared, func(key, value string) bool {
		// Storage drivers copy the node's name into topology labels of their own.
		copied := value == n.Name && (strings.HasSuffix(key, "node") || strings.HasSuffix(key, "name"))
		return copied || slices.Contains(instanceLabels, key)
	})
	fresh := readyNode(shared, slices.DeleteFunc(slices.Clone(n.Spec.Taints), isPassing), n.Status.Allocatable)
	fresh.Status.DeclaredFeatures = n.Status.DeclaredFeatures
	return fresh
}

// isPassing reports whether a taint comes from what is happening to one node, so that
// a new one would not keep it.
func isPassing(t corev1.Taint) bool {
	return strings.HasPrefix(t.Key, "node.kubernetes.io/") ||
		strings.HasPrefix(t.Key, "node.cloudprovider.kubernetes.io/") ||
		strings.HasPrefix(t.Key, "karpenter.sh/") ||
		strings.HasSuffix(t.Key, "ClusterAutoscaler") ||
		strings.HasSuffix(t.Key, "/agent-not-ready") ||
		strings.Contains(t.Key, "-taint.cluster-autoscaler.kubernetes.io/")
}

// shapeOf is equal for nodes that one autoscaling group would make. Machines of one
// type report slightly different memory and disk, so those count in whole GiB.
func shapeOf(n *corev1.Node) string {
	parts := []string{labels.Set(n.Labels).String()}
	for _, t := range n.Spec.Taints {
		parts = append(parts, t.ToString())
	}
	for name, quantity := range n.Status.Allocatable {
		amount := quantity.MilliValue()
		if name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage {
			amount = quantity.Value() >> 30
		}
		parts = append(parts, fmt.Sprint(name, " ", amount))
	}
	slices.Sort(parts)
	return strings.Join(parts, "\n")
}
