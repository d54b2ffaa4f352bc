package lint

import (
	"hash/maphash"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A podSet is pods of one owner that selectors cannot tell apart.
type podSet struct {
	owner  workload.Ref
	labels podLabels
	// workload is the owner, if it is known.
	workload *workload.Workload
	// running counts the pods of a set that was seen in the cluster. It is 0 for
	// a set that stands for a template.
	running int
}

// A podIndex finds the pods that a selector matches, among those that run and
// those that workloads will make.
type podIndex struct {
	all []*podSet
	// A key with no namespace lists the sets of every namespace. One with no
	// label lists all of a namespace's.
	by         map[indexKey][]*podSet
	ofOwner    map[workload.Ref][]*cluster.Pod
	namespaces map[string]podLabels
}

type indexKey struct{ namespace, key, value string }

func indexPods(c *cluster.Cluster, input []*workload.Workload) *podIndex {
	x := &podIndex{
		by:         map[indexKey][]*podSet{},
		ofOwner:    map[workload.Ref][]*cluster.Pod{},
		namespaces: map[string]podLabels{},
	}
	for _, ns := range c.Namespaces {
		x.namespaces[ns.Name] = podLabels{fixed: ns.Labels}
	}
	known := make(map[workload.Ref]*workload.Workload, len(input))
	for _, w := range slices.Concat(input, c.Workloads) {
		if known[w.Ref] == nil || w.Name == "" {
			known[w.Ref] = w
			x.add(&podSet{owner: w.Ref, labels: templateLabels(w), workload: w})
		}
	}
	x.addRunning(c.Pods, known)
	return x
}

func (x *podIndex) addRunning(pods []*cluster.Pod, known map[workload.Ref]*workload.Workload) {
	type setKey struct {
		owner  workload.Ref
		labels uint64
	}
	seed := maphash.MakeSeed()
	sets := map[setKey]*podSet{}
	for _, pod := range pods {
		if pod.DeletionTimestamp != nil {
			continue
		}
		x.ofOwner[pod.Owner] = append(x.ofOwner[pod.Owner], pod)
		key := setKey{owner: pod.Owner}
		for k, v := range pod.Labels {
			if !namesOnePod(k) {
				key.labels += maphash.Comparable(seed, [2]string{k, v})
			}
		}
		if sets[key] == nil {
			sets[key] = &podSet{owner: pod.Owner, labels: podLabels{fixed: pod.Labels}, workload: known[pod.Owner]}
			x.add(sets[key])
		}
		sets[key].running++
	}
}

func (x *podIndex) add(set *podSet) {
	x.all = append(x.all, set)
	list := func(key indexKey) { x.by[key] = append(x.by[key], set) }
	list(indexKey{namespace: set.owner.Namespace})
	for k, v := range set.labels.fixed {
		list(indexKey{set.owner.Namespace, k, v})
		list(indexKey{"", k, v})
	}
}

// anyNamespace makes a search cover the whole cluster.
const anyNamespace = ""

// matching yields the sets in a namespace that s selects.
func (x *podIndex) matching(namespace string, s *metav1.LabelSelector) iter.Seq[*podSet] {
	return func(yield func(*podSet) bool) {
		if s == nil {
			return
		}
		for _, set := range x.candidates(namespace, s) {
			if set.labels.matches(s) && !yield(set) {
				return
			}
		}
	}
}

// candidates returns the shortest list that holds every match.
func (x *podIndex) candidates(namespace string, s *metav1.LabelSelector) []*podSet {
	best := x.all
	if namespace != anyNamespace {
		best = x.by[indexKey{namespace: namespace}]
	}
	narrow := func(key string, values ...string) {
		if isStamped(key) {
			return
		}
		size := 0
		for _, v := range values {
			size += len(x.by[indexKey{namespace, key, v}])
		}
		switch {
		case size >= len(best):
		case len(values) == 1:
			best = x.by[indexKey{namespace, key, values[0]}]
		default:
			best = nil
			for _, v := range slices.Compact(slices.Sorted(slices.Values(values))) {
				best = append(best, x.by[indexKey{namespace, key, v}]...)
			}
		}
	}
	for _, r := range requirements(s) {
		if r.Operator == metav1.LabelSelectorOpIn {
			narrow(r.Key, r.Values...)
		}
	}
	return best
}

// selected yields the sets that a term of a workload in the given namespace counts.
func (x *podIndex) selected(namespace string, t *term) iter.Seq[*podSet] {
	if t.Pod == nil || len(t.Pod.Namespaces) == 0 && t.Pod.NamespaceSelector == nil {
		return x.matching(namespace, t.selector)
	}
	return func(yield func(*podSet) bool) {
		for set := range x.matching(anyNamespace, t.selector) {
			if x.reaches(namespace, t.Term, set.owner.Namespace) && !yield(set) {
				return
			}
		}
	}
}

// reaches reports whether a term of a workload in one namespace looks into another.
func (x *podIndex) reaches(from string, t Term, to string) bool {
	if t.Pod == nil || len(t.Pod.Namespaces) == 0 && t.Pod.NamespaceSelector == nil {
		return from == to
	}
	if slices.Contains(t.Pod.Namespaces, to) {
		return true
	}
	if t.Pod.NamespaceSelector == nil {
		return false
	}
	name := podLabels{fixed: map[string]string{corev1.LabelMetadataName: to}}
	labels, seen := x.namespaces[to]
	// A namespace whose labels were not seen gets the benefit of the doubt.
	return !slices.ContainsFunc(requirements(t.Pod.NamespaceSelector), func(r metav1.LabelSelectorRequirement) bool {
		if r.Key == corev1.LabelMetadataName {
			return !name.meets(r)
		}
		return seen && !labels.meets(r)
	})
}

// first returns the first set of a search, or nil.
func first(sets iter.Seq[*podSet]) *podSet {
	for set := range sets {
		return set
	}
	return nil
}
