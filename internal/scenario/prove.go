package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A prover reaches verdicts by counting.
type prover struct {
	*world
	// ignoresCrowd supposes that no unlinked workload takes any room.
	ignoresCrowd bool
}

// provesCompletion reports whether counting shows that an act completes for s in every
// order. It does if no pod of s can be Pending for good, and evictions can go on.
func (w prover) provesCompletion(s *subject, a act) bool {
	if !w.alwaysPlaced(s, a, nil) {
		return false
	}
	if a.outage.Condition != scheduler.Cordoned || len(s.budgets) == 0 {
		return true
	}
	// While a budget holds evictions back, its missing pods are on their way.
	b := s.budgets[0]
	return len(s.budgets) == 1 && b.allows(scheduler.Running, 0) && !slices.ContainsFunc(b.covered, func(other *subject) bool {
		return other != s && (!w.alwaysPlaced(other, a, nil) || !other.moves() && !w.alwaysPlaced(other, act{}, nil))
	})
}

// alwaysPlaced reports whether every pod that s creates in an act finds a node. asking
// holds the workloads whose own answer waits for this one.
func (w prover) alwaysPlaced(s *subject, a act, asking []*subject) bool {
	outage := a.outage.Condition != scheduler.Healthy
	switch {
	case a.focus != s && !w.isUnsettled(s, a.outage), outage && !s.moves():
		return true
	case s.blind != "" || s.current[0].Refused != "" || outage && s.Kind == workload.Pod || slices.Contains(asking, s):
		return false
	}
	q := w.question(s, a)
	q.Settled = func(partner *scheduler.Pod) bool {
		return len(asking) < maxSearched && w.alwaysPlaced(w.byRef[partner.Owner], act{outage: a.outage}, append(asking, s))
	}
	if s.Kind == workload.DaemonSet {
		return w.daemonsAlwaysPlaced(s, a, q)
	}
	var asked []*scheduler.Pod
	for _, p := range s.podsMadeIn(a) {
		if !slices.ContainsFunc(asked, p.GoesLike) {
			q.Pod, asked = p, append(asked, p)
			if !w.model.AlwaysFits(q) {
				return false
			}
		}
	}
	return true
}

// sizeIn returns how many pods s has at the end of an act.
func (s *subject) sizeIn(a act) int {
	if a.focus == s {
		return a.replicas
	}
	return s.startsWith()
}

func (s *subject) podsMadeIn(a act) []*scheduler.Pod {
	pods := s.current
	if a.updates && a.focus == s {
		pods = s.updated
	}
	if s.isFresh() || a.focus == s {
		return pods[:min(len(pods), s.sizeIn(a))]
	}
	return pods
}

// question describes the layouts in which a pod of s could be Pending for good: all that
// could be bound is bound, and all that could be deleted has gone.
func (w prover) question(s *subject, a act) *scheduler.Question {
	n, updates := s.sizeIn(a), a.updates && a.focus == s
	q := &scheduler.Question{Pod: s.current[0], FamilySize: max(0, n-1), Outage: a.outage}
	if w.ignoresCrowd {
		q.Crowd = w.model.NewCrowd()
	} else {
		q.Crowd = w.crowdAround([]*subject{s}, a.outage)
	}
	old := q.FamilySize
	if updates {
		q.Pod = s.updated[0]
		q.Family = append(q.Family, s.group(q.Pod, q.FamilySize))
		old = n - s.pace.unavailable
		q.FamilySize = max(q.FamilySize, old)
		if s.Strategy.Type == workload.BlueGreen {
			q.FamilySize += n - 1
		}
	}
	current := s.group(s.current[0], old)
	if updates {
		current.InOneZone = w.mostInOneZone(s)
	}
	q.Family = append(q.Family, current)
	for _, p := range s.otherKinds {
		q.Family = append(q.Family, s.group(p, old))
	}
	for _, other := range w.neighbours(s, a.outage, hardLinks) {
		q.Others = append(q.Others, other.group(other.current[0], other.startsWith()))
		for _, p := range other.otherKinds {
			q.Others = append(q.Others, other.group(p, len(other.residents)))
		}
	}
	q.Replaces = updates || a.outage.Condition != scheduler.Healthy
	q.Restores = s.Kind == workload.StatefulSet && s.startsWith() == s.replicas &&
		(a.outage.Condition == scheduler.Cordoned || updates && s.pace.unavailable == 1 && s.Strategy.Type != cluster.UnknownStrategy)
	q.Swaps = updates && s.isFresh() && s.pace == pace{unavailable: 1}
	return q
}

// mostInOneZone bounds the pods that s has in a zone once it is installed.
func (w *world) mostInOneZone(s *subject) int {
	if !s.isFresh() {
		return w.crowdingNow(s).Zone
	}
	_, zone := w.bounds(s, s.replicas, scheduler.Installed)
	return zone
}

// bounds returns the most of a number of the pods of s that can share a node and a zone.
func (w *world) bounds(s *subject, replicas int, h scheduler.History) (node, zone int) {
	node, zone = w.model.Bounds(s.current[0], replicas, scheduler.Unsettled)
	if h == scheduler.Unsettled {
		return node, zone
	}
	if n, z := w.model.Bounds(s.current[0], replicas, h); (n < node || z < zone) && !s.hasHardLinks() {
		return n, z
	}
	return node, zone
}

func (w prover) daemonsAlwaysPlaced(s *subject, a act, q *scheduler.Question) bool {
	running := make(map[int]*scheduler.Pod, len(s.residents))
	for _, r := range s.residents {
		running[r.Node] = r.Pod
	}
	q.FamilySize = 0
	if a.updates {
		q.FamilySize = min(s.pace.surge, 1)
	}
	return w.model.AlwaysFitsEach(q,
		func(node int) bool { return a.updates || running[node] == nil },
		func(node int) *scheduler.Pod { return running[node] })
}

// provesHang reports whether counting shows that an act hangs for s in every order.
func (w prover) provesHang(s *subject, a act) bool {
	// A rollout that may stop old pods first can use the room of those, and a drain may
	// find its node empty.
	if !s.isFresh() || s.Kind == workload.DaemonSet || s.sizeIn(a) == 0 ||
		a.updates && s.pace.unavailable > 0 || a.outage.Condition == scheduler.Cordoned {
		return false
	}
	q := w.question(s, a)
	if a.updates {
		// Only the first new pod need be refused.
		q.Family, q.FamilySize = q.Family[1:], s.replicas
	}
	return w.model.NeverFit(q)
}

// hangsWherePlaced reports whether an outage hangs as soon as it takes any pod of s,
// however the pods came to be where they are.
func (s *subject) hangsWherePlaced(o scheduler.Outage) bool {
	if o.Condition == scheduler.Unreachable {
		return s.current[0].Pinned()
	}
	return o.Condition == scheduler.Cordoned && (len(s.budgets) > 1 || len(s.budgets) == 1 && !s.budgets[0].allows(scheduler.Running, 0))
}
