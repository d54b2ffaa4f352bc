package fix

import (
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
)

const (
	// maxNewZones is the most zones that it is worth proposing to add.
	maxNewZones = 2
	// maxNodeSearches bounds the findings for which nodes are counted. Each search
	// changes the cluster, so unlike the others they cannot run side by side.
	maxNodeSearches = 20
)

// A pool is a number of nodes to add that are like an existing one.
type pool struct {
	like *corev1.Node
	// newZone names a zone that the cluster lacks, or is empty.
	newZone string
	count   int
}

// suggestNodes makes more nodes a finding's fix, or the alternative to one that
// weakens a rule, if the check confirms that they end its hang.
func (s *solver) suggestNodes(f *report.Finding) error {
	if !hangs(f) || f.Cause != nil || f.Result.Cause.Filter == 0 && f.Rule != lint.InstallStuck {
		return nil
	}
	if s.nodeSearches++; s.nodeSearches > maxNodeSearches {
		return nil
	}
	n := nodeSearch{solver: s, target: f, index: s.base.index[f.Workload]}
	pools := n.find(shapes(s, f), s.mostReplicas(f, s.base.workloads[n.index].outcome))
	if pools == nil || n.err != nil {
		return n.err
	}
	if f.Fix != nil {
		f.Fix.TradeOff += "; to keep the rule as it is, " + describePools(pools)
		return nil
	}
	f.Fix = &report.Fix{Change: describePools(pools), Checked: "completes in every order"}
	return nil
}

// mostReplicas bounds the nodes that a workload could use: one a replica, twice over in an update.
func (s *solver) mostReplicas(f *report.Finding, o *scenario.Outcome) int {
	most := o.Replicas
	for _, a := range s.state.cluster.Autoscalers {
		if a.Namespace == f.Subject.Namespace && a.Spec.ScaleTargetRef.Name == f.Subject.Name {
			most = max(most, int(a.Spec.MaxReplicas))
		}
	}
	return 2 * max(most, 1)
}

// shapes returns, for each zone, the largest of the nodes that the workload can use.
func shapes(s *solver, f *report.Finding) []pool {
	spec := &f.Workload.Template.Spec
	requests := resourcehelper.PodRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for _, c := range spec.Containers {
		for name, limit := range c.Resources.Limits {
			if _, ok := requests[name]; !ok {
				requests[name] = limit
			}
		}
	}
	best := map[string]*corev1.Node{}
	for _, node := range lint.Usable(s.state.cluster, spec) {
		fits := true
		for name, amount := range requests {
			fits = fits && amount.Cmp(node.Status.Allocatable[name]) <= 0
		}
		zone := node.Labels[corev1.LabelTopologyZone]
		if fits && node.Name != "" && (best[zone] == nil || node.Status.Allocatable.Cpu().Cmp(*best[zone].Status.Allocatable.Cpu()) > 0) {
			best[zone] = node
		}
	}
	var pools []pool
	for _, zone := range slices.Sorted(maps.Keys(best)) {
		pools = append(pools, pool{like: best[zone]})
	}
	return pools
}

// A nodeSearch looks for the fewest nodes that end a hang. After an error nothing helps.
type nodeSearch struct {
	*solver
	target *report.Finding
	index  int
	err    error
}

func (n *nodeSearch) find(pools []pool, most int) []pool {
	if len(pools) == 0 {
		return nil
	}
	last := pools[len(pools)-1].like
	if n.state.cluster.Source == cluster.Assumed && len(n.state.cluster.Groups) > 0 {
		pools = nil // its zones grow by themselves
	}
	for newZones := 0; ; newZones++ {
		// More is not always better: an empty node is a domain that a spread must fill.
		for each := 1; each < 2*most && len(pools) > 0; each *= 2 {
			for i := range pools {
				pools[i].count = each
			}
			if n.helps(pools) {
				return n.trim(pools)
			}
		}
		if newZones == maxNewZones || last.Labels[corev1.LabelTopologyZone] == "" {
			return nil
		}
		pools = append(pools, pool{like: last, newZone: fmt.Sprintf("new-zone-%d", newZones+1)})
	}
}

// trim takes from each pool in turn the nodes that are not needed.
func (n *nodeSearch) trim(pools []pool) []pool {
	for i := range slices.Backward(pools) {
		enough := pools[i].count
		pools[i].count = sort.Search(enough, func(count int) bool {
			pools[i].count = count
			return n.helps(pools)
		})
	}
	return slices.DeleteFunc(pools, func(p pool) bool { return p.count == 0 })
}

func (n *nodeSearch) helps(pools []pool) bool {
	if n.err != nil {
		return false
	}
	grown := *n.state.cluster
	grown.Nodes = slices.Clip(grown.Nodes)
	for _, p := range pools {
		for range p.count {
			grown.Nodes = append(grown.Nodes, p.node(fmt.Sprintf("new-node-%d", len(grown.Nodes))))
		}
	}
	st := n.state
	st.cluster = &grown
	var seen *summary
	if seen, n.err = n.glance(st, []int{n.index}, scenariosOf(n.target)); n.err == nil && seen.workloads[n.index].verdictOn(n.target) == scenario.Unknown {
		seen, n.err = n.evaluate(st, []int{n.index})
	}
	return n.err == nil && seen.workloads[n.index].verdictOn(n.target) == scenario.Completes
}

func (p pool) node(name string) *corev1.Node {
	node := p.like.DeepCopy()
	node.Name, node.Spec.Unschedulable = name, false
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(t corev1.Taint) bool { return strings.HasPrefix(t.Key, "node.kubernetes.io/") })
	node.Labels = labels.Merge(node.Labels, labels.Set{corev1.LabelHostname: name})
	if p.newZone != "" {
		node.Labels[corev1.LabelTopologyZone] = p.newZone
	}
	return node
}

func describePools(pools []pool) string {
	parts := make([]string, len(pools))
	for i, p := range pools {
		parts[i] = english.Count(p.count, "node") + " like " + p.like.Name
		if zone := p.like.Labels[corev1.LabelTopologyZone]; i > 0 && pools[i-1].newZone != "" {
			parts[i] += " in another"
		} else if p.newZone != "" {
			parts[i] += " in a new zone"
		} else if zone != "" {
			parts[i] += " in " + zone
		}
	}
	return "add " + english.List(parts)
}
