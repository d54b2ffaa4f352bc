package policy

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/suggest"
	"github.com/kubestow/kubestow/internal/workload"
)

// A Run applies a Set to a command's workloads, and remembers what matched. It
// is safe for concurrent use, and seeing a workload twice does no harm.
type Run struct {
	set *Set
	// namespaces holds the labels of the namespaces that are known.
	namespaces map[string]map[string]string

	mu             sync.Mutex
	used           map[use]bool
	spared         map[*Policy]bool
	seenNames      map[string]bool
	seenNamespaces map[string]bool
}

// A use is a policy's entry or, with entry -1, the policy.
type use struct {
	policy *Policy
	entry  int
}

// NewRun starts a run, given the labels of each known namespace by its name.
func (s *Set) NewRun(namespaces map[string]map[string]string) *Run {
	return &Run{
		set: s, namespaces: namespaces,
		used: map[use]bool{}, spared: map[*Policy]bool{}, seenNames: map[string]bool{}, seenNamespaces: map[string]bool{},
	}
}

// Policies returns the run's policies. The slice is shared.
func (r *Run) Policies() []*Policy { return r.set.policies }

// Apply matches and applies the policies to w.
func (r *Run) Apply(w *workload.Workload) (*Result, error) {
	m := r.set.Match(w, r.namespaces[w.Namespace])
	r.mu.Lock()
	r.seenNames[w.Name], r.seenNamespaces[w.Namespace] = true, true
	for _, h := range m.hits {
		r.used[use{h.policy, -1}] = true
		for _, i := range h.entries {
			r.used[use{h.policy, i}] = true
		}
	}
	for _, p := range m.spared {
		r.spared[p] = true
	}
	r.mu.Unlock()
	return m.Apply()
}

// Unused returns a line for each policy or entry that has matched no workload
// so far, for each policy that matched in Audit mode, and for each that selects
// on the labels of namespaces that are unknown.
func (r *Run) Unused() []Notice {
	r.mu.Lock()
	defer r.mu.Unlock()
	var notices []Notice
	seen := slices.Sorted(maps.Keys(r.seenNames))
	unknown := slices.DeleteFunc(slices.Sorted(maps.Keys(r.seenNamespaces)), func(name string) bool {
		_, known := r.namespaces[name]
		return known
	})
	for _, p := range r.set.policies {
		if len(unknown) > 0 && p.needsNamespaceLabels() {
			notices = append(notices, Notice{p.Position("spec", "match", "namespaceSelector"),
				fmt.Sprintf("%s: namespace %s is taken to have no labels; add its Namespace object to the inputs", p, english.Some(unknown, 3))})
		}
		if !r.used[use{p, -1}] {
			// With only entries, their own lines say more, unless the cause is the policy's.
			if why := r.whyUnused(p); why != "" || !p.onlyEntries {
				notices = append(notices, Notice{p.Position("spec", "match"), p.String() + " matches no workload" + why})
				continue
			}
		} else if p.Audits() {
			notices = append(notices, Notice{p.Position("spec", "mode"), p.String() + " is in Audit mode and changes nothing"})
		}
		for i, e := range p.Spec.Workloads {
			if r.used[use{p, i}] {
				continue
			}
			text := fmt.Sprintf("%s: the entry %q matches no workload", p, e.Name)
			// A hint compares with every name, so a large run gets only the first few.
			if !r.seenNames[e.Name] && len(notices) < 20 {
				text += suggest.Hint(e.Name, seen)
			}
			notices = append(notices, Notice{p.Position(p.entries[i].Path...), text})
		}
	}
	return notices
}

const askForDaemonSet = "a DaemonSet must be asked for in match.kinds, or by a workloads entry's kind or exact name"

// whyUnused returns the likely cause, as the rest of a sentence, or "".
func (r *Run) whyUnused(p *Policy) string {
	wanted := p.match.Namespaces
	if p.Namespaced() {
		wanted = []string{p.Namespace}
	}
	switch {
	case r.spared[p]:
		return ": " + askForDaemonSet
	case len(wanted) > 0 && len(r.seenNamespaces) > 0 && !slices.ContainsFunc(wanted, func(ns string) bool { return r.seenNamespaces[ns] }):
		return fmt.Sprintf(": none is in namespace %s (-n sets the namespace of objects that name none)", english.Some(wanted, 3))
	}
	return ""
}
