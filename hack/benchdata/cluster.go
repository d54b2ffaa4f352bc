package benchdata

import (
	"fmt"
	"math/rand/v2"
	"slices"
)

var zones = []string{"eu-west-1a", "eu-west-1b", "eu-west-1c"}

// A Node has its allocatable CPU in thousandths and its memory in MiB.
type Node struct {
	Name, Zone, Pool string
	Tainted          bool
	MilliCPU, Memory int
	// Rack is a label that few nodes share, if it is set.
	Rack string
}

// Nodes draws n nodes of a few sizes in three zones. A fifth are in two tainted pools.
func Nodes(seed uint64, n int) []Node {
	random := rand.New(rand.NewPCG(seed, 2))
	nodes := make([]Node, n)
	for i := range nodes {
		cores := pick(random, 8, 16, 16, 32)
		node := Node{Zone: zones[i%len(zones)], Pool: "general", MilliCPU: cores*1000 - 200, Memory: cores * 3800}
		switch i / len(zones) % 10 {
		case 1:
			node.Pool, node.Tainted = "infra", true
		case 2:
			node.Pool, node.Tainted, node.Memory = "memory", true, 2*node.Memory
		}
		node.Name = fmt.Sprintf("%s-%d", node.Pool, i)
		nodes[i] = node
	}
	return nodes
}

// UnlikeNodes draws n nodes of which no two have the same size.
func UnlikeNodes(seed uint64, n int) []Node {
	nodes := Nodes(seed, n)
	for i := range nodes {
		nodes[i].MilliCPU += 7 * i
		nodes[i].Memory += 13 * i
		nodes[i].Rack = fmt.Sprintf("rack-%d", i/2)
	}
	return nodes
}

// A pod is a replica that runs on a node.
type pod struct {
	*App
	Ordinal int
	Node    *Node
}

// agents are the DaemonSets that run on every node.
var agents = []App{
	{Kind: "DaemonSet", Name: "network-agent", Namespace: "kube-system", MilliCPU: 100, Memory: 128},
	{Kind: "DaemonSet", Name: "log-agent", Namespace: "kube-system", MilliCPU: 50, Memory: 256},
}

// Snapshot returns a running cluster of 30 pods a node, from nearly empty nodes to full
// ones. Its pods request about the given percentage of its CPU. One app in fifty runs
// without regard to its rules for zones.
func Snapshot(seed uint64, nodeCount, percentRequested int) Documents {
	return func(yield func(string) bool) {
		nodes := Nodes(seed, nodeCount)
		for i := range nodes {
			// The pods would take half of the usual sizes.
			nodes[i].MilliCPU, nodes[i].Memory = nodes[i].MilliCPU*50/percentRequested, nodes[i].Memory*50/percentRequested
		}
		documents := slices.Collect(Cluster(nodes))
		for i := range agents {
			documents = append(documents, render("daemonset", agents[i]))
			for j := range nodes {
				documents = append(documents, render("pod", pod{&agents[i], j, &nodes[j]}))
			}
		}
		layout := newLayout(seed, nodes)
		left := (30 - len(agents)) * nodeCount
		for _, app := range WithStatefulSets(Apps(seed, left/2)) {
			if left == 0 {
				break
			}
			app.Replicas = min(app.Replicas, left)
			pods := layout.place(&app)
			if len(pods) == 0 {
				continue
			}
			app.Replicas = len(pods)
			left -= len(pods)
			documents = append(documents, running(app, pods)...)
		}
		slices.Values(documents)(yield)
	}
}

// running returns an app's objects, and those that Kubernetes would have made for it.
func running(app App, pods []pod) []string {
	documents := slices.Collect(Manifests([]App{app}))
	if app.Kind == "Deployment" {
		documents = append(documents, render("replicaset", app))
	}
	for _, p := range pods {
		documents = append(documents, render("pod", p))
		if app.Kind == "StatefulSet" {
			documents = append(documents, render("claim", p), render("volume", p))
		}
	}
	return documents
}

// A layout fills nodes unevenly, within their capacity.
type layout struct {
	random *rand.Rand
	// slots lists the nodes of each pool and zone, the more popular ones more often.
	slots map[[2]string][]*room
}

// room is what a node has left.
type room struct {
	node                   *Node
	milliCPU, memory, pods int
}

func newLayout(seed uint64, nodes []Node) *layout {
	l := &layout{random: rand.New(rand.NewPCG(seed, 3)), slots: map[[2]string][]*room{}}
	for i := range nodes {
		node := &nodes[i]
		r := &room{node, node.MilliCPU, node.Memory, 110}
		for j := range agents {
			r.take(&agents[j])
		}
		key := [2]string{node.Pool, node.Zone}
		l.slots[key] = append(l.slots[key], slices.Repeat([]*room{r}, pick(l.random, 1, 4, 8, 8, 12, 20))...)
	}
	return l
}

func (r *room) take(app *App) bool {
	if r.milliCPU < app.MilliCPU || r.memory < app.Memory || r.pods == 0 {
		return false
	}
	r.milliCPU -= app.MilliCPU
	r.memory -= app.Memory
	r.pods--
	return true
}

// place finds nodes for an app's replicas, one a node, and stops at the first that has none.
func (l *layout) place(app *App) (pods []pod) {
	pool := app.Pool
	if pool == "" {
		pool = "general"
	}
	firstZone, careless := l.random.IntN(len(zones)), l.random.IntN(50) == 0
	for ordinal := range app.Replicas {
		zone := zones[(firstZone+ordinal)%len(zones)]
		if careless {
			zone = pick(l.random, zones...)
		}
		node := l.find(l.slots[[2]string{pool, zone}], app, pods)
		if node == nil {
			break
		}
		pods = append(pods, pod{app, ordinal, node})
	}
	return pods
}

func (l *layout) find(slots []*room, app *App, siblings []pod) *Node {
	for range min(200, len(slots)) {
		r := pick(l.random, slots...)
		if !slices.ContainsFunc(siblings, func(p pod) bool { return p.Node == r.node }) && r.take(app) {
			return r.node
		}
	}
	return nil
}
