package lint

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kubestow/kubestow/internal/cluster"
)

// A nodeIndex answers questions about real nodes once for all the workloads that
// have the same node rules.
type nodeIndex struct {
	// all includes a template for each group that can add nodes.
	all    []*corev1.Node
	named  map[string]*corev1.Node
	ofHost map[string][]*corev1.Node
	views  map[string]*nodeView
	met    meetings
}

func indexNodes(c *cluster.Cluster) *nodeIndex {
	x := &nodeIndex{all: slices.Clone(c.Nodes), views: map[string]*nodeView{}, met: meetings{}}
	x.named = make(map[string]*corev1.Node, len(c.Nodes))
	x.ofHost = make(map[string][]*corev1.Node, len(c.Nodes))
	for _, node := range c.Nodes {
		host := node.Labels[corev1.LabelHostname]
		x.named[node.Name], x.ofHost[host] = node, append(x.ofHost[host], node)
	}
	for _, g := range c.Groups {
		if g.Headroom > 0 {
			x.all = append(x.all, g.Template)
		}
	}
	return x
}

// A nodeView is the cluster as one set of node rules and tolerations sees it.
type nodeView struct {
	affinity nodeaffinity.RequiredNodeAffinity
	// usable nodes meet the node rules and, unless none does, have no lasting
	// taint that keeps the pods off.
	usable []*corev1.Node
	met    meetings
	keys   map[string]*keyUse
	most   map[corev1.ResourceName]float64
}

// keyUse is how the usable nodes carry one label.
type keyUse struct {
	values []string
	have   int
	// open counts the values that a node in service has.
	open    int
	lacking []string
}

func (x *nodeIndex) view(spec *corev1.PodSpec) *nodeView {
	rules := corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if required := requiredNodeAffinity(spec); required != nil {
		rules.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
	}
	key := encode(&rules)
	if v := x.views[key]; v != nil {
		return v
	}
	v := &nodeView{met: meetings{}, keys: map[string]*keyUse{}, most: map[corev1.ResourceName]float64{}}
	v.affinity = nodeaffinity.NewRequiredNodeAffinity(rules.NodeSelector, rules.Affinity)
	var tainted []*corev1.Node
	for _, node := range x.candidates(&rules) {
		switch {
		case !v.matches(node):
		case len(LastingTaints(node, spec.Tolerations)) == 0:
			v.usable = append(v.usable, node)
		default:
			tainted = append(tainted, node)
		}
	}
	if len(v.usable) == 0 {
		v.usable = tainted
	}
	x.views[key] = v
	return v
}

// candidates spares a workload that is pinned to one host a look at every other.
func (x *nodeIndex) candidates(spec *corev1.PodSpec) []*corev1.Node {
	host, pinned := spec.NodeSelector[corev1.LabelHostname]
	if required := requiredNodeAffinity(spec); required != nil && len(required.NodeSelectorTerms) == 1 {
		for _, r := range required.NodeSelectorTerms[0].MatchExpressions {
			if r.Key == corev1.LabelHostname && r.Operator == corev1.NodeSelectorOpIn && len(r.Values) == 1 {
				host, pinned = r.Values[0], true
			}
		}
	}
	if pinned {
		return x.ofHost[host]
	}
	return x.all
}

func (v *nodeView) matches(node *corev1.Node) bool {
	ok, _ := v.affinity.Match(node) // a term that does not parse matches nothing
	return ok
}

// Usable returns the nodes of a cluster, and the templates of its groups, that
// a pod's node rules and tolerations allow.
func Usable(c *cluster.Cluster, spec *corev1.PodSpec) []*corev1.Node {
	return indexNodes(c).view(spec).usable
}

func (v *nodeView) use(key string) *keyUse {
	if u := v.keys[key]; u != nil {
		return u
	}
	u, open := &keyUse{}, map[string]bool{}
	for _, node := range v.usable {
		value, ok := node.Labels[key]
		switch {
		case ok:
			u.have++
			u.values = append(u.values, value)
			if inService(node) {
				open[value] = true
			}
		case node.Name == "" && key == corev1.LabelHostname:
			u.have++ // each node that a group adds has a name of its own
		case node.Name == "":
			u.lacking = append(u.lacking, "nodes yet to be added")
		default:
			u.lacking = append(u.lacking, node.Name)
		}
	}
	u.open = len(open)
	slices.Sort(u.values)
	u.values, u.lacking = slices.Compact(u.values), slices.Compact(u.lacking)
	v.keys[key] = u
	return u
}

// largest returns the most that a usable node has of a resource.
func (v *nodeView) largest(name corev1.ResourceName) float64 {
	most, ok := v.most[name]
	if !ok {
		for _, node := range v.usable {
			amount := node.Status.Allocatable[name]
			most = max(most, amount.AsApproximateFloat64())
		}
		v.most[name] = most
	}
	return most
}

// anyMeets reports whether some node meets a term.
func (x *nodeIndex) anyMeets(term corev1.NodeSelectorTerm) bool { return x.firstMeeting(term) != nil }

func (x *nodeIndex) firstMeeting(term corev1.NodeSelectorTerm) *corev1.Node {
	return x.met.first(x.all, term)
}

func (v *nodeView) firstMeeting(term corev1.NodeSelectorTerm) *corev1.Node {
	return v.met.first(v.usable, term)
}

// meetings remembers, for an encoded term, the first of some nodes that meets it, or nil.
type meetings map[string]*corev1.Node

func (m meetings) first(nodes []*corev1.Node, term corev1.NodeSelectorTerm) *corev1.Node {
	key := encode(&term)
	if _, known := m[key]; !known {
		m[key] = nil
		selector := nodeaffinity.NewLazyErrorNodeSelector(&corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}})
		for _, node := range nodes {
			if match, _ := selector.Match(node); match { // a term that does not parse matches nothing
				m[key] = node
				break
			}
		}
	}
	return m[key]
}

// encode returns a map key for an API value. Its encoding is deterministic and cannot fail.
func encode(value interface{ Marshal() ([]byte, error) }) string {
	data, _ := value.Marshal()
	return string(data)
}

// LastingTaints returns the taints that keep pods with the given tolerations off
// a node, less those that come and go with its condition.
func LastingTaints(node *corev1.Node, tolerations []corev1.Toleration) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		if taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/") &&
			!tolerates(tolerations, taint) {
			taints = append(taints, taint)
		}
	}
	return taints
}

func tolerates(tolerations []corev1.Toleration, taint corev1.Taint) bool {
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), tolerations, &taint, false)
}

func requiredNodeAffinity(spec *corev1.PodSpec) *corev1.NodeSelector {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}
