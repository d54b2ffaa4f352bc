package scenario

import (
	"fmt"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// decide gives the verdict on an act.
func (j *judge) decide(a act, e effort) Result {
	s := j.subject
	if j.provesCompletion(s, a) {
		return j.describe(a, e)
	}
	t := trial{judge: j, act: a, stuck: j.provesHang(s, a)}
	t.lacksOnlyRoom = !t.stuck && prover{world: j.world, ignoresCrowd: true}.provesCompletion(s, a)
	if !j.isSampled() && (!t.stuck || j.canDescribe(e)) {
		t.searchExactly(min(quickStates, e.deciding))
	}
	if !t.exhaustive && !t.stuck && !t.lacksOnlyRoom && t.searchFilters(e.deciding/4) {
		return j.describe(a, e)
	}
	if !t.exhaustive {
		t.walk(e)
	}
	if !t.isDecided() && (e.deciding > quickStates || j.isSampled()) && j.affordsScores(e) {
		t.searchExactly(e.deciding)
	}
	return t.result(e)
}

// A trial gathers the evidence on an act that counting could not show to complete.
type trial struct {
	*judge
	act act
	evidence
	// exhaustive is true once every order has been seen, and stuck once none can complete.
	exhaustive, stuck bool
	// blurred is true if other workloads' pods were allowed for but not followed.
	blurred bool
	// lacksOnlyRoom is true if the act completes unless other workloads take its room.
	// Then nothing can be learnt without following all of those.
	lacksOnlyRoom bool
}

func (t *trial) isDecided() bool { return t.exhaustive || t.hang != nil && (t.stuck || t.completes) }

// ask adds the answer to an inquiry in one arena to the evidence.
func (t *trial) ask(in *arena, q inquiry) (exhaustive bool) {
	e, exhaustive := in.evidenceOn(t.subject, q)
	t.merge(e)
	return exhaustive
}

func (a *arena) evidenceOn(s *subject, q inquiry) (e evidence, exhaustive bool) {
	a.Lock()
	defer a.Unlock()
	found := a.survey(q)
	return found.evidence[a.memberFor(s).index], found.exhaustive
}

func (t *trial) searchExactly(states int) {
	members, all := t.cast(t.act.outage, allLinks, maxSearched)
	if !all && (t.lacksOnlyRoom || t.isSampled()) {
		return
	}
	in := t.arenaFor(t.arenas, members, t.act.outage, false)
	t.exhaustive = t.ask(in, inquiry{act: t.act, states: states}) && all
	t.blurred = !in.scope.Crowd.IsEmpty()
}

// searchFilters lets any node that fits win. That takes in every real order and more, in
// far fewer classes of node, so it can show that all orders complete or that none does.
func (t *trial) searchFilters(states int) (completes bool) {
	s, o := t.subject, t.act.outage
	members, ok := t.gather(s, o, hardLinks, maxSearched)
	// A pod that can return to the drained node may need luck that scores never give it.
	mayReturn := s.mayReturn(o)
	if !ok || s.isFresh() && s.hangsWherePlaced(o) {
		return false
	}
	e, exhaustive := t.arenaFor(t.arenas, members, o, true).evidenceOn(s, inquiry{act: t.act, states: states})
	if !exhaustive {
		return false
	}
	// Workloads that take room leave fewer choices, unless the cluster then grows or they
	// keep out a linked pod that would have been in the way.
	contested := t.isContested(members, o)
	t.stuck = !e.completes && (!contested || len(t.cluster.Groups) == 0 && len(members) == 1)
	if t.stuck && t.hang == nil && (t.isSampled() || mayReturn) {
		t.hang = e.hang
	}
	return e.hang == nil && !mayReturn && !contested
}

// affordsScores reports whether the effort covers a view in which all nodes may differ.
func (j *judge) affordsScores(e effort) bool { return e.deciding >= j.model.Nodes()/4 }

func (t *trial) walk(e effort) {
	if t.stuck && t.hang != nil {
		return
	}
	o, walks := t.act.outage, e.walks
	if t.stuck {
		walks = 1
	}
	// On a large cluster scores allow almost anything, and cost most of the time.
	if t.isSampled() && (t.stuck || t.subject.hangsWherePlaced(o)) {
		members, _ := t.cast(o, hardLinks, maxSearched)
		if t.ask(t.arenaFor(t.arenas, members, o, true), inquiry{act: t.act, walks: min(walks, 2)}); t.hang != nil {
			return
		}
	}
	if !t.affordsScores(e) {
		return
	}
	work := walkedWork
	if len(t.rivals(t.subject, o)) <= maxWalked && t.model.Pressure(t.subject.current[0], t.crowdAround([]*subject{t.subject}, o), o) > highPressure {
		work = walkedWorkUnderPressure
	}
	nodes := max(t.model.Nodes(), 1)
	members, all := t.cast(o, allLinks, min(maxWalked, work/nodes))
	pods := 1
	for _, s := range members {
		pods += s.most
	}
	if affordable := work / (pods * nodes); affordable > 0 && (all || !t.lacksOnlyRoom) {
		t.ask(t.arenaFor(t.arenas, members, o, false), inquiry{act: t.act, walks: min(walks, affordable)})
	} else if !t.lacksOnlyRoom {
		t.ask(t.arenaFor(t.arenas, []*subject{t.subject}, o, false), inquiry{act: t.act, walks: 1})
	}
}

func (t *trial) result(e effort) Result {
	r := t.bound(t.act)
	if t.exhaustive {
		r.Worst = t.sharpen(t.worst, !t.blurred, t.act)
	} else {
		// A hang can hold more pods than the goal does, and other ones.
		r.Worst.widen(t.worst)
		r.Worst.Exact = false
	}
	switch {
	case t.hang != nil:
		r.Verdict = MayStick
		if t.stuck || t.exhaustive && !t.completes {
			r.Verdict = Stuck
		}
		t.hang.tellHang(&r, t.subject)
	case !t.exhaustive:
		r.Verdict = Unknown
		r.Reason = fmt.Sprintf("the search spent its budget of %s", english.Count(e.deciding, "state"))
		if t.lacksOnlyRoom {
			r.Reason = "other workloads could take the room it needs, in more orders than the search can follow"
		}
		if t.completes {
			r.Reason += "; every order that was tried completes"
		}
	case t.breach != nil:
		t.breach.tellBreach(&r, t.subject)
	}
	return r
}

func (j *judge) canDescribe(e effort) bool { return !j.isSampled() && e.describing >= fewestStates }

// describe finds the worst layout of an act that is known to complete, and any breach.
func (j *judge) describe(a act, e effort) Result {
	t := trial{judge: j, act: a}
	r := j.bound(a)
	if j.canDescribe(e) {
		if t.searchExactly(e.describing); t.exhaustive {
			r.Worst = j.sharpen(t.worst, !t.blurred, a)
		}
	}
	if !t.exhaustive && t.breach == nil {
		t.walkForBreach(e)
	}
	if t.breach != nil {
		t.breach.tellBreach(&r, j.subject)
	}
	return r
}

// walkForBreach looks for a breach where there is reason to expect one.
func (t *trial) walkForBreach(e effort) {
	s, a := t.subject, t.act
	_, isReplicaSet := s.controller().(replicaSets)
	skews := a.updates && isReplicaSet && s.Strategy.Type != workload.Recreate && s.replicas > 1 &&
		t.model.MayEndSkewed(s.updated[0], s.current[0], s.replicas+s.pace.surge)
	// The nodes of an assumed cluster are alike, so none draws all the replicas.
	crowds := s.isFresh() && a == act{} && !t.isSampled() && t.cluster.Source != cluster.Assumed
	if crowds {
		if members, all := t.cast(a.outage, allLinks, maxSearched); all {
			t.ask(t.arenaFor(t.arenas, members, a.outage, false), inquiry{act: a, walks: 1})
		}
	}
	if !skews {
		return
	}
	// Skew comes of counting old pods, so it shows without the workloads that only share room.
	members, ok := t.gather(s, a.outage, allLinks, maxSearched)
	if !ok {
		members = []*subject{s}
	}
	in := t.arenaFor(t.arenas, members, a.outage, t.isSampled())
	for walks := 1; t.breach == nil && walks <= e.walks; walks *= 4 {
		t.ask(in, inquiry{act: a, walks: walks})
	}
}

// bound returns the result of an act that completes, with what the required rules alone
// say of its layouts.
func (j *judge) bound(a act) Result {
	s := j.subject
	if a == (act{}) && !s.isFresh() {
		return Result{Verdict: Completes, Worst: j.crowdingNow(s)}
	}
	history := scheduler.Installed
	if !s.isFresh() || a.updates || a.peak > 0 {
		history = scheduler.Unsettled
	} else if a.outage.Condition != scheduler.Healthy {
		history = scheduler.Disrupted
	}
	var w Worst
	w.Node, w.Zone = j.bounds(s, s.sizeIn(a), history)
	if s.Kind == workload.DaemonSet {
		// It has as many pods as the cluster comes to have nodes.
		w = Worst{Node: min(s.replicas, 1), Zone: j.model.LargestZone(s.current[0])}
	}
	if !s.isFresh() && !a.updates {
		now := j.crowdingNow(s)
		if len(s.otherKinds) > 0 {
			// Pods of another version need not be kept apart from the new ones.
			now.Node, now.Zone = min(now.Node+w.Node, s.sizeIn(a)), min(now.Zone+w.Zone, s.sizeIn(a))
		}
		w.widen(now)
	}
	return Result{Verdict: Completes, Worst: j.sharpen(w, false, a)}
}

// sharpen marks w as exact if it is known to be, or if no layout could be better.
func (j *judge) sharpen(w Worst, exact bool, a act) Worst {
	zones := len(j.model.Zones())
	if a.outage.Condition == scheduler.Unreachable {
		zones--
	}
	isEven := w.Zone == 0 || j.model.AllZoned() && (w.Zone-1)*zones < j.subject.sizeIn(a)
	w.Exact = exact || w.Node <= 1 && isEven
	return w
}

func (w *world) crowdingNow(s *subject) Worst {
	most, nodes, zones := Worst{Exact: true}, map[int]int{}, map[int]int{}
	for _, r := range s.residents {
		nodes[r.Node]++
		most.Node = max(most.Node, nodes[r.Node])
		if zone := w.model.ZoneOf(r.Node); zone >= 0 {
			zones[zone]++
			most.Zone = max(most.Zone, zones[zone])
		}
	}
	return most
}
