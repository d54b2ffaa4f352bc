package cluster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/source"
)

// maxGroupNodes, for all groups together, is ten times the nodes that Kubernetes supports.
const maxGroupNodes = 50_000

var tooManyNodes = fmt.Sprintf("NodeGroups can have at most %d nodes in all", maxGroupNodes)

// A NodeGroup is shorthand for equal nodes in a cluster file. schemas/nodegroup_v1alpha1.json
// describes it for editors.
type NodeGroup struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              NodeGroupSpec `json:"spec"`
}

// NodeGroupSpec says how many nodes a NodeGroup has, and what they are like.
type NodeGroupSpec struct {
	// Zones may be empty, for nodes with no zone label.
	Zones []string `json:"zones,omitempty"`
	// NodesPerZone is 1 if absent.
	NodesPerZone *int `json:"nodesPerZone,omitempty"`
	// MaxNodesPerZone is how far the group grows. If absent, it grows only in a
	// cluster that is autoscaled.
	MaxNodesPerZone *int                `json:"maxNodesPerZone,omitempty"`
	Labels          map[string]string   `json:"labels,omitempty"`
	Taints          []corev1.Taint      `json:"taints,omitempty"`
	Allocatable     corev1.ResourceList `json:"allocatable,omitempty"`
}

func (s *NodeGroupSpec) size() int {
	if s.NodesPerZone == nil {
		return 1
	}
	return *s.NodesPerZone
}

// zones has one nameless zone for a group that names none.
func (s *NodeGroupSpec) zones() []string {
	if len(s.Zones) == 0 {
		return []string{""}
	}
	return s.Zones
}

// validate returns the first fault in g, placed by at.
func (g *NodeGroup) validate(at source.Locator) error {
	var first error
	check := func(path source.Path, faults ...string) {
		if first == nil && len(faults) > 0 {
			first = source.Errorf(source.Locate(at, path), "NodeGroup/%s: %s: %s", g.Name, path, faults[0])
		}
	}
	s, spec := &g.Spec, source.Path{"spec"}
	check(source.Path{"metadata", "name"}, content.IsDNS1123Subdomain(g.Name)...)
	switch {
	case s.size() < 0:
		check(spec.Key("nodesPerZone"), "must not be negative")
	case s.size() > maxGroupNodes/len(s.zones()):
		check(spec.Key("nodesPerZone"), tooManyNodes)
	case s.MaxNodesPerZone != nil && *s.MaxNodesPerZone < s.size():
		check(spec.Key("maxNodesPerZone"), fmt.Sprintf("must be at least nodesPerZone, which is %d", s.size()))
	}
	for i, zone := range s.Zones {
		path := spec.Key("zones").Index(i)
		check(path, content.IsLabelValue(zone)...)
		if zone == "" || slices.Index(s.Zones, zone) < i {
			check(path, "each zone needs a name of its own")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Labels)) {
		path := spec.Key("labels", key)
		check(path, content.IsLabelKey(key)...)
		check(path, content.IsLabelValue(s.Labels[key])...)
		if key == corev1.LabelHostname || key == corev1.LabelTopologyZone && len(s.Zones) > 0 {
			check(path, "is set for each node; leave it out")
		}
	}
	for i, taint := range s.Taints {
		path := spec.Key("taints").Index(i)
		check(path.Key("key"), content.IsLabelKey(taint.Key)...)
		check(path.Key("value"), content.IsLabelValue(taint.Value)...)
		if !slices.Contains([]corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}, taint.Effect) {
			check(path.Key("effect"), "must be NoSchedule, PreferNoSchedule or NoExecute")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.Allocatable)) {
		check(spec.Key("allocatable", string(name)), resourceFaults(name, s.Allocatable)...)
	}
	return first
}

func resourceFaults(name corev1.ResourceName, list corev1.ResourceList) []string {
	_, standard := roomy()[name]
	if !standard && !strings.Contains(string(name), "/") && !strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) {
		return []string{"must be cpu, memory, ephemeral-storage, pods, hugepages-SIZE, or a name with a domain such as nvidia.com/gpu"}
	}
	if quantity := list[name]; quantity.Sign() < 0 {
		return []string{"must not be negative"}
	}
	return nil
}

// expand returns g's nodes and the ways in which they grow.
func (g *NodeGroup) expand(autoscaled bool) (nodes []*corev1.Node, groups []Group) {
	s := &g.Spec
	for _, zone := range s.zones() {
		group := Group{Name: g.Name, Template: readyNode(merged(kubeletLabels(), s.Labels), s.Taints, merged(roomy(), s.Allocatable))}
		if zone != "" {
			group.Name += "-" + zone
			group.Template.Labels[corev1.LabelTopologyZone] = zone
		}
		for i := range s.size() {
			node := *group.Template
			node.Name = fmt.Sprintf("%s-%d", group.Name, i+1)
			node.Labels = merged(node.Labels, map[string]string{corev1.LabelHostname: node.Name})
			nodes = append(nodes, &node)
		}
		if s.MaxNodesPerZone != nil {
			group.Headroom = min(*s.MaxNodesPerZone-s.size(), Unlimited)
		} else if autoscaled && !isControlPlane(group.Template) {
			group.Headroom = Unlimited
		}
		if group.Headroom > 0 {
			groups = append(groups, group)
		}
	}
	return nodes, groups
}

// Assume returns the cluster that stands in when none is given: three zones of two
// roomy nodes.
func Assume(growth Growth) *Cluster {
	g := NodeGroup{ObjectMeta: metav1.ObjectMeta{Name: "node"}, Spec: NodeGroupSpec{Zones: []string{"zone-a", "zone-b", "zone-c"}, NodesPerZone: new(2)}}
	c := &Cluster{Source: Assumed}
	c.Nodes, c.Groups = g.expand(growth != Fixed)
	return c
}
