package scheduler

import (
	"cmp"
	"iter"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubestow/kubestow/internal/workload"
)

// An Index finds the pods that a selection picks, and the pods whose terms pick a
// given one, without looking at the rest.
type Index struct {
	all []*Pod
	// inNamespace and anywhere file pods by label. Few rules look beyond one namespace.
	inNamespace, anywhere func() map[label][]*Pod
	byPort                map[int32][]*Pod
	byClaim               map[string][]*Pod
	// watchers files each selection under one label that a pod must have to be picked,
	// or under the zero label if there is none.
	watchers map[label][]watcher
}

// A label with no namespace is found in any. With no key it stands for all pods there.
type label struct{ namespace, key, value string }

// A watcher is a rule of pod that looks at other pods.
type watcher struct {
	pod *Pod
	*selection
	// term is nil for a spread constraint.
	term *term
	hard bool
}

// NewIndex returns an empty Index.
func NewIndex() *Index {
	return &Index{byPort: map[int32][]*Pod{}, byClaim: map[string][]*Pod{}, watchers: map[label][]watcher{}}
}

// Add indexes p. Call [Index.Seal] after the last one.
func (x *Index) Add(p *Pod) {
	x.all = append(x.all, p)
	for _, port := range p.ports {
		if held := x.byPort[port.number]; len(held) == 0 || held[len(held)-1] != p {
			x.byPort[port.number] = append(held, p)
		}
	}
	for _, name := range p.contestedStorage() {
		x.byClaim[name] = append(x.byClaim[name], p)
	}
}

// Seal readies the Index for look-ups. Only now is it known which labels are rare.
func (x *Index) Seal() {
	file := func(namespaceOf func(*Pod) string) func() map[label][]*Pod {
		return sync.OnceValue(func() map[label][]*Pod {
			filed := make(map[label][]*Pod, len(x.all))
			for _, p := range x.all {
				for l := range labelsOf(p, namespaceOf(p)) {
					filed[l] = append(filed[l], p)
				}
			}
			return filed
		})
	}
	x.inNamespace, x.anywhere = file(func(p *Pod) string { return p.Owner.Namespace }), file(func(*Pod) string { return "" })
	for _, p := range x.all {
		for _, w := range watchersOf(p) {
			for _, l := range x.rarest(w.selection) {
				x.watchers[l] = append(x.watchers[l], w)
			}
		}
	}
}

func (x *Index) labelled(l label) []*Pod {
	if l.namespace == "" {
		return x.anywhere()[l]
	}
	return x.inNamespace()[l]
}

func labelsOf(p *Pod, namespace string) iter.Seq[label] {
	return func(yield func(label) bool) {
		if !yield(label{namespace: namespace}) {
			return
		}
		for key, value := range p.Labels {
			if !yield(label{namespace, key, value}) {
				return
			}
		}
	}
}

func watchersOf(p *Pod) []watcher {
	var watchers []watcher
	for _, t := range p.terms {
		watchers = append(watchers, watcher{p, &t.selection, t, t.kind != preferredTerm})
	}
	for _, c := range p.spread {
		if !c.builtIn {
			watchers = append(watchers, watcher{p, &c.selection, nil, c.hard})
		}
	}
	return watchers
}

// rarest returns labels of which every pod that s picks has exactly one, chosen so
// that few pods have them.
func (x *Index) rarest(s *selection) []label {
	if s.selectsNothing() {
		return nil
	}
	namespace := ""
	if s.namespaceSelector == nil && len(s.namespaces) == 1 {
		namespace = s.namespaces[0]
	}
	best, fewest := []label{{namespace: namespace}}, len(x.all)+1
	for key, values := range s.demands {
		slices.Sort(values)
		var choices []label
		pods := 0
		for _, value := range slices.Compact(values) {
			l := label{namespace, key, value}
			choices, pods = append(choices, l), pods+len(x.labelled(l))
		}
		if pods < fewest {
			best, fewest = choices, pods
		}
	}
	return best
}

func (x *Index) selectedBy(s *selection) []*Pod {
	var picked []*Pod
	for _, l := range x.rarest(s) {
		for _, p := range x.labelled(l) {
			if s.selects(p) {
				picked = append(picked, p)
			}
		}
	}
	return picked
}

// watching returns the rules that pick p, in no fixed order.
func (x *Index) watching(p *Pod) []watcher {
	if len(x.watchers) == 0 {
		return nil
	}
	var found []watcher
	for _, namespace := range []string{p.Owner.Namespace, ""} {
		for l := range labelsOf(p, namespace) {
			for _, w := range x.watchers[l] {
				if w.selects(p) {
					found = append(found, w)
				}
			}
		}
	}
	return found
}

// A Link is another workload whose pods and a given one bear on each other's placement.
type Link struct {
	Owner workload.Ref
	// Hard is false if they only change each other's scores.
	Hard bool
}

// Links returns the workloads that selectors, ports or volumes link to any of pods,
// which have one owner. They are in order and each comes once.
func (x *Index) Links(pods ...*Pod) []Link {
	hard := map[workload.Ref]bool{}
	link := func(others []*Pod, isHard bool) {
		for _, other := range others {
			if other.Owner != pods[0].Owner {
				hard[other.Owner] = hard[other.Owner] || isHard
			}
		}
	}
	for _, p := range pods {
		for _, w := range watchersOf(p) {
			link(x.selectedBy(w.selection), w.hard)
		}
		for _, w := range x.watching(p) {
			link([]*Pod{w.pod}, w.hard)
		}
		for _, port := range p.ports {
			link(slices.DeleteFunc(slices.Clone(x.byPort[port.number]), func(other *Pod) bool { return !port.heldBy(other) }), true)
		}
		for _, name := range p.contestedStorage() {
			link(x.byClaim[name], true)
		}
	}
	links := make([]Link, 0, len(hard))
	for owner, isHard := range hard {
		links = append(links, Link{owner, isHard})
	}
	slices.SortFunc(links, func(a, b Link) int { return compareRefs(a.Owner, b.Owner) })
	return links
}

func compareRefs(a, b workload.Ref) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}

// Select returns the pods of a namespace that a selector picks.
func (x *Index) Select(namespace string, selector labels.Selector) []*Pod {
	return x.selectedBy(&selection{selector: selector, namespaces: []string{namespace}})
}
