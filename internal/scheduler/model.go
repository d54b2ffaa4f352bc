// Package scheduler models the default profile of kube-scheduler 1.37, with a file
// for each plugin that it mirrors.
//
// A [Model] indexes a cluster once. It answers two kinds of question: by counting,
// whether a pod fits whatever happened before ([Model.AlwaysFits]); and through a
// [View], where a pod can go in one particular layout.
package scheduler

import (
	"maps"
	"math"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A Model is a cluster as the scheduler sees it. Make all pods with
// [Model.NewPod] first; after that it is safe for concurrent use.
type Model struct {
	cluster *cluster.Cluster
	// nodes holds the cluster's nodes, then one stand-in for each group that grows.
	nodes      []node
	nodeByName map[string]int

	resources resourceNames
	// scale is the mean allocatable, which makes resources comparable.
	scale []float64

	residents      map[workload.Ref][]Resident
	residentIndex  *Index
	lowestPriority int32

	topologies       map[string]*topology
	eachNode, whole  *topology
	zones            *topology
	zoneNodes        []nodeSet
	reaches          map[string]*reach
	namespaceLabels  map[string]map[string]string
	images           map[string]*image
	serviceSelectors serviceIndex
	admission        admission
	storage          storage
	assumed          *assumptions
	partitions       partitions
	rooms            map[string]*room
}

type node struct {
	*corev1.Node
	allocatable amounts
	used        usage
	// copies is 1 for a node that exists, and its group's headroom for a stand-in.
	copies int
}

// A Resident is a pod that is bound to a node of the cluster.
type Resident struct {
	Pod    *Pod
	Node   int
	Object *cluster.Pod
}

// New indexes c. It leaves out terminating pods, which no outcome can depend on.
func New(c *cluster.Cluster) *Model {
	m := &Model{
		cluster:         c,
		nodeByName:      make(map[string]int, len(c.Nodes)),
		residents:       map[workload.Ref][]Resident{},
		residentIndex:   NewIndex(),
		lowestPriority:  math.MaxInt32,
		topologies:      map[string]*topology{},
		rooms:           map[string]*room{},
		reaches:         map[string]*reach{},
		namespaceLabels: map[string]map[string]string{},
	}
	for _, ns := range c.Namespaces {
		m.namespaceLabels[ns.Name] = withLabel(ns.Labels, corev1.LabelMetadataName, ns.Name)
	}
	m.addNodes()
	m.eachNode, m.whole, m.zones = m.nodeTopology(), m.clusterTopology(), m.topology(corev1.LabelTopologyZone)
	// Results name zones, so two are never interchangeable, even with one node each.
	m.zones.perNode = false
	for zone := range m.zones.values {
		m.zoneNodes = append(m.zoneNodes, m.noNodes())
		for _, n := range m.zones.members[zone] {
			m.zoneNodes[zone].add(int(n))
		}
	}
	m.images = indexImages(c.Nodes)
	m.serviceSelectors = indexServices(c.Services)
	m.admission = newAdmission(c)
	m.storage = newStorage(c)
	m.addResidents()
	if c.Source == cluster.Assumed {
		m.assumed = &assumptions{}
	}
	return m
}

func (m *Model) addNodes() {
	for i, n := range m.cluster.Nodes {
		m.nodeByName[n.Name] = i
		m.nodes = append(m.nodes, node{Node: n, copies: 1})
	}
	for _, g := range m.cluster.Groups {
		if g.Headroom > 0 {
			standIn := *g.Template
			standIn.Name = g.Name + "-new"
			standIn.Labels = withLabel(standIn.Labels, corev1.LabelHostname, standIn.Name)
			m.nodes = append(m.nodes, node{Node: &standIn, copies: min(g.Headroom, plenty)})
		}
	}
	m.resources = namesOf(m.nodes)
	m.scale = make([]float64, len(m.resources))
	for i := range m.nodes {
		n := &m.nodes[i]
		n.allocatable, _ = m.resources.measure(n.Status.Allocatable)
		n.used.requested = make(amounts, len(m.resources))
		for r, amount := range n.allocatable {
			m.scale[r] += float64(amount) / float64(len(m.nodes))
		}
	}
}

func (m *Model) addResidents() {
	for _, p := range m.cluster.Pods {
		at, bound := m.nodeByName[p.Spec.NodeName]
		if !bound || p.DeletionTimestamp != nil {
			continue
		}
		siblings := m.residents[p.Owner]
		pod := m.residentPod(p, siblings)
		if len(pod.homes) == 0 {
			pod.serial = len(m.residentIndex.all)
			m.residentIndex.Add(pod)
		}
		pod.homes = append(pod.homes, int32(at))
		m.residents[p.Owner] = append(siblings, Resident{Pod: pod, Node: at, Object: p})
		m.nodes[at].used.add(&pod.usage, 1)
		m.lowestPriority = min(m.lowestPriority, pod.Priority)
	}
	m.residentIndex.Seal()
}

// Residents returns the pods of a workload that are bound to a node.
func (m *Model) Residents(owner workload.Ref) []Resident { return m.residents[owner] }

// ResidentIndex finds the running pods that a pod's rules link it to.
func (m *Model) ResidentIndex() *Index { return m.residentIndex }

// Nodes returns how many nodes the cluster has. They are numbered from 0; higher
// numbers stand for the nodes that its groups may add.
func (m *Model) Nodes() int { return len(m.cluster.Nodes) }

// NodeName returns the name of a node, or the prefix for the names of added ones.
func (m *Model) NodeName(node int) string { return m.nodes[node].Name }

// NodeNamed returns the number of the node with the given name.
func (m *Model) NodeNamed(name string) (int, bool) {
	node, ok := m.nodeByName[name]
	return node, ok
}

// Zones returns the names of the zones, in the order that numbers them.
func (m *Model) Zones() []string { return m.zones.values }

// ZoneOf returns the number of a node's zone, or -1 if it has none.
func (m *Model) ZoneOf(node int) int { return int(m.zones.domain[node]) }

// AllZoned reports whether every node has a zone.
func (m *Model) AllZoned() bool { return m.zones.covers(m.whole.labelled) }

func (m *Model) isStandIn(node int) bool { return node >= len(m.cluster.Nodes) }

func (m *Model) labelsOfNamespace(name string) map[string]string {
	known, ok := m.namespaceLabels[name]
	if !ok {
		known = map[string]string{corev1.LabelMetadataName: name}
		m.namespaceLabels[name] = known
	}
	return known
}

func withLabel(labels map[string]string, key, value string) map[string]string {
	with := make(map[string]string, len(labels)+1)
	maps.Copy(with, labels)
	with[key] = value
	return with
}
