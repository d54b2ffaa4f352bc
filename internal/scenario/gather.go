package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// ties says which links count when workloads are gathered for one search.
type ties int

const (
	hardLinks ties = iota
	allLinks
	// linksAndRoom adds the workloads that look for room on the same nodes.
	linksAndRoom
)

// neighbours returns the workloads that s is linked to and whose pods are not sure to
// stay where they are.
func (w *world) neighbours(s *subject, o scheduler.Outage, by ties) []*subject {
	var found []*subject
	add := func(other *subject) {
		if other.ref != s.ref && other.competes && w.isUnsettled(other, o) {
			found = append(found, other)
		}
	}
	for _, l := range s.links() {
		if l.hard || by != hardLinks {
			add(l.subject)
		}
	}
	return found
}

// gather returns s and all that are tied to it, directly or not, in the order of the
// input. It fails if those are more than limit.
func (w *world) gather(s *subject, o scheduler.Outage, by ties, limit int) ([]*subject, bool) {
	members, seen := []*subject{s}, map[*subject]bool{s: true, w.byRef[s.ref]: true}
	add := func(others []*subject) {
		for _, other := range others {
			if len(members) <= limit && !seen[other] && other.competes && w.isUnsettled(other, o) {
				seen[other], members = true, append(members, other)
			}
		}
	}
	reaches := map[int]bool{}
	for i := 0; i < len(members) && len(members) <= limit; i++ {
		m := members[i]
		add(w.neighbours(m, o, by))
		for _, b := range m.budgets {
			add(b.covered)
		}
		if reach := m.current[0].Reach(); by == linksAndRoom && !reaches[reach] {
			reaches[reach] = true
			rivals := w.rivals(m, o)
			if len(rivals) > limit {
				return nil, false
			}
			add(rivals)
		}
	}
	slices.SortFunc(members, func(a, b *subject) int { return a.serial - b.serial })
	return members, len(members) <= limit
}

// rivals returns the workloads that look for room on the nodes of s during an outage, or none.
func (w *world) rivals(s *subject, o scheduler.Outage) []*subject {
	type key struct {
		reach int
		scheduler.Outage
	}
	k := key{s.current[0].Reach(), o}
	if known, ok := w.knownRivals.Load(k); ok {
		return known.([]*subject)
	}
	rivals := slices.Clone(w.crowds.unsettled[scheduler.Outage{}])
	if o.Condition != scheduler.Healthy {
		rivals = append(rivals, w.crowds.unsettled[o]...)
	}
	rivals = slices.DeleteFunc(rivals, func(other *subject) bool { return !s.current[0].Meets(other.current[0]) })
	w.knownRivals.Store(k, rivals)
	return rivals
}

// cast returns the workloads that have to be followed with the subject. If those are
// more than limit it returns as many as can be, and says that they are not all.
func (j *judge) cast(o scheduler.Outage, by ties, limit int) (members []*subject, all bool) {
	members, ok := j.gather(j.subject, o, by, limit)
	if !ok {
		return []*subject{j.subject}, false
	}
	if !j.isContested(members, o) {
		return members, true
	}
	if everyone, ok := j.gather(j.subject, o, linksAndRoom, limit); ok && by != hardLinks {
		return everyone, true
	}
	return members, false
}

// isContested reports whether other workloads could take room that members need, or
// tip the scores so that a replacement always returns to the drained node.
func (j *judge) isContested(members []*subject, o scheduler.Outage) bool {
	var groups []scheduler.Group
	for _, s := range members {
		groups = append(groups, s.group(s.current[0], s.most+s.pace.surge))
		if s.updated != nil && s.pace.surge > 0 && s.Kind == workload.DaemonSet {
			groups = append(groups, s.group(s.updated[0], 1))
		}
	}
	crowd := j.crowdAround(members, o)
	return j.subject.mayReturn(o) && !crowd.IsEmpty() || j.model.Contests(crowd, groups)
}
