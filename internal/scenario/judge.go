package scenario

import (
	"cmp"
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// A judge gives the results of one workload.
type judge struct {
	prover
	subject *subject
	// arenas holds those in which the workload is alone.
	arenas map[arenaKey]*arena
	// start is how the creation of the fresh workloads goes for this one.
	start Result
}

func newJudge(w *world, s *subject) *judge {
	return &judge{prover: prover{world: w}, subject: s, arenas: map[arenaKey]*arena{}}
}

func (j *judge) outcome() Outcome {
	s := j.subject
	o := Outcome{Workload: s.Workload, Replicas: s.replicas}
	if s.blind == "" {
		j.start = j.decide(act{}, j.effort)
	}
	for _, name := range All {
		if j.options.plays(name) && j.applies(name) {
			r := j.hedge(name, j.play(name))
			r.Scenario = name
			o.Results = append(o.Results, r)
		}
	}
	if j.cluster.Source == cluster.Assumed {
		o.FewestNodes = s.fewestNodes()
	}
	return o
}

func (j *judge) applies(name Name) bool {
	s := j.subject
	// A bare pod among manifests is most often a test, whose loss matters only if asked about.
	isDisrupted := s.moves() && (s.Kind != workload.Pod || !s.isFresh() || j.options.Target != "" || slices.Contains(j.options.Scenarios, name))
	switch name {
	case Rollout:
		return s.rolls()
	case Scale:
		return s.autoscaled || s.rolls() && isDisrupted && j.cluster.Hides("horizontalpodautoscalers", s.Namespace)
	case Drain:
		return isDisrupted && (j.model.Nodes() > 0 || s.blind != "")
	case ZoneLoss:
		return isDisrupted && (len(j.model.Zones()) > 0 || j.cluster.Hides("nodes", ""))
	}
	return true
}

func (j *judge) play(name Name) Result {
	s := j.subject
	switch {
	case s.blind != "":
		return Result{Verdict: Unknown, Reason: s.blind}
	case name == Install && (s.isFresh() || s.isInstalled()):
		return j.start
	case name == Install:
		return j.addReplicas()
	case j.start.Verdict == Stuck:
		return j.notInstalled(Stuck)
	case name == Rollout:
		return j.rollout()
	case name == Scale && !s.autoscaled:
		return Result{Verdict: Unknown, Reason: "horizontalpodautoscalers could not be listed"}
	case name == Scale:
		return j.scale()
	case name == Drain:
		return j.drain()
	}
	return j.zoneLoss()
}

func (j *judge) rollout() Result {
	s := j.subject
	a := act{focus: s, updates: true, replicas: s.replicas}
	switch {
	case s.Strategy.Type != cluster.UnknownStrategy:
		return j.decide(a, j.effort)
	// The proof covers every strategy but an Argo Rollout's blue-green.
	case s.Kind != workload.Rollout && j.provesCompletion(s, a):
		return j.bound(a)
	}
	return Result{Verdict: Unknown, Reason: "it depends on its update strategy, and only its pods show in the cluster"}
}

// addReplicas installs the pods that a running workload lacks. If its old pods are in their
// way and the input has another template, the rollout that this starts may remove those.
func (j *judge) addReplicas() Result {
	s := j.subject
	r := j.decide(act{focus: s, replicas: s.replicas}, j.effort)
	if r.Verdict != Completes && len(s.otherKinds) > 0 && s.rolls() && s.Strategy.Type != workload.OnDelete {
		if rollout := j.rollout(); rollout.Verdict == Completes {
			return Result{Verdict: Completes, Worst: rollout.Worst}
		}
	}
	return r
}

func (j *judge) notInstalled(verdict Verdict) Result {
	r := j.start
	r.Verdict, r.Cause = verdict, &Cause{Kind: NotInstalled, Field: r.Cause.Field, Explanation: "It cannot start, because install hangs."}
	return r
}

// hedge takes back a verdict that rests on something the model does not know.
func (j *judge) hedge(name Name, r Result) Result {
	s := j.subject
	// A refused eviction stands however the pod would have been replaced.
	restsOnReplacement := (name == Drain || name == ZoneLoss) && (r.Cause == nil || r.Cause.Kind != EvictionRefused)
	doubt := s.doubt
	switch {
	case name == Install && s.isInstalled():
		return r
	case name != Install && j.start.Verdict == MayStick && r.Verdict != Stuck && (r.Cause == nil || r.Cause.Kind == NotInstalled):
		return j.notInstalled(MayStick)
	case restsOnReplacement && s.isCustom() && (r.Verdict.Hangs() || s.current[0].Pinned()):
		return Result{Verdict: Unknown, Target: r.Target, Reason: "its operator decides how its pods are replaced"}
	case restsOnReplacement && s.MidUpdate && !j.isSpared(name):
		return Result{Verdict: Unknown, Target: r.Target, Reason: "its update is unfinished, and old pods are replaced from their own template, which is placed differently"}
	case name != Install && j.start.Verdict == Unknown:
		doubt = "install is unknown: " + j.start.Reason
	case name == Drain && j.cluster.Hides("poddisruptionbudgets", s.Namespace):
		doubt = "poddisruptionbudgets could not be listed"
	case name == Drain && len(s.budgets) == 1 && s.budgets[0].overlaps():
		doubt = "the budget " + s.budgets[0].Name + " shares other pods with a second one, so its count of them can be out of date"
	}
	if r.Verdict == Completes && doubt != "" {
		r.Verdict, r.Reason = Unknown, doubt
	}
	return r
}

// isSpared reports whether an outage has a target that holds none of the workload's pods.
func (j *judge) isSpared(name Name) bool {
	hasTarget := name == Drain && j.target.Condition == scheduler.Cordoned || name == ZoneLoss && j.target.Condition == scheduler.Unreachable
	return hasTarget && j.displaced(j.subject, j.target) == 0
}

func (j *judge) scale() Result {
	s := j.subject
	peak := max(s.most, s.startsWith())
	r := j.decide(act{focus: s, replicas: peak}, j.effort)
	if r.Verdict != Completes || s.fewest == peak {
		return r
	}
	// Deleting pods cannot hang.
	return j.describe(act{focus: s, replicas: s.fewest, peak: peak}, j.effort)
}

func (j *judge) drain() Result {
	if j.target.Condition == scheduler.Cordoned {
		return j.worstOf([]scheduler.Outage{j.target})
	}
	a := act{outage: anyNode}
	if j.provesCompletion(j.subject, a) && !j.canDescribe(j.effort) {
		return j.bound(a)
	}
	var outages []scheduler.Outage
	for _, node := range j.nodesToDrain() {
		outages = append(outages, scheduler.Outage{Condition: scheduler.Cordoned, Target: node})
	}
	r := j.worstOf(outages)
	if !j.subject.isFresh() && len(outages) < j.model.Nodes() {
		// The drain of any other node leaves its pods where they are.
		r.Worst.widen(j.crowdingNow(j.subject))
	}
	if r.Verdict == MayStick && j.subject.hangsWherePlaced(anyNode) && r.Cause.Kind == EvictionRefused {
		// Which nodes get a pod is open, but each of those is a target that never empties.
		r.Verdict = Stuck
	}
	return r
}

// nodesToDrain returns the nodes that the workload runs on or, if it is fresh, one of
// each class that it could run on.
func (j *judge) nodesToDrain() []int {
	s := j.subject
	var nodes []int
	for _, r := range s.residents {
		nodes = append(nodes, r.Node)
	}
	if !s.isFresh() {
		slices.Sort(nodes)
		return slices.Compact(nodes)
	}
	if j.crowds.anyRunning && !j.isSampled() {
		// Nodes that look alike may still send off different pods.
		for node := range j.model.Nodes() {
			if s.current[0].Wants(node) {
				nodes = append(nodes, node)
			}
		}
		return nodes
	}
	view := j.viewOfTargets()
	for _, class := range view.Classes {
		node := class.Example
		if zone := j.model.ZoneOf(node); class.Headroom == 0 && s.current[0].Wants(node) && view.Twins(zone)[0] == zone {
			nodes = append(nodes, node)
		}
	}
	slices.Sort(nodes)
	return nodes
}

// viewOfTargets returns a view that tells which nodes and zones are alike to a fresh workload.
func (j *judge) viewOfTargets() *scheduler.View {
	members, _ := j.cast(anyNode, allLinks, maxSearched)
	return j.arenaFor(j.arenas, members, anyNode, j.isSampled()).view
}

func (j *judge) zoneLoss() Result {
	if j.target.Condition == scheduler.Unreachable {
		return j.worstOf([]scheduler.Outage{j.target})
	}
	var outages []scheduler.Outage
	skipsTwins := j.subject.isFresh() && !j.crowds.anyRunning && j.canDescribe(j.effort)
	for zone := range j.model.Zones() {
		if !skipsTwins || j.viewOfTargets().Twins(zone)[0] == zone {
			outages = append(outages, scheduler.Outage{Condition: scheduler.Unreachable, Target: zone})
		}
	}
	return j.worstOf(outages)
}

// worstOf returns the result of the outage with the worst verdict, with the worst
// layout of them all.
func (j *judge) worstOf(outages []scheduler.Outage) Result {
	if len(outages) == 0 {
		return j.bound(act{})
	}
	badness := func(r Result) int { return slices.Index([]Verdict{Completes, Unknown, MayStick, Stuck}, r.Verdict) }
	var worst Result
	layouts, e := Worst{Exact: true}, j.effort.sharedBy(len(outages))
	for _, o := range outages {
		r := j.decide(act{outage: o}, e)
		r.Target = j.nameOf(o)
		if cmp.Or(badness(r)-badness(worst), r.Worst.Node-worst.Worst.Node, r.Worst.Zone-worst.Worst.Zone) > 0 {
			worst = r
		}
		layouts.widen(r.Worst)
		layouts.Exact = layouts.Exact && r.Worst.Exact
		// On a large cluster no search would get a better witness from another target.
		if r.Verdict == Stuck || r.Verdict == MayStick && j.isSampled() {
			return r
		}
	}
	worst.Worst = layouts
	return worst
}

// fewestNodes returns how many nodes s needs to install and roll out.
func (s *subject) fewestNodes() int {
	if s.Kind == workload.DaemonSet || s.replicas == 0 {
		return min(s.replicas, 1)
	}
	nodes := s.current[0].FewestNodes(s.current[0], s.replicas-1)
	if s.updated != nil && s.pace.unavailable == 0 {
		nodes = max(nodes, s.updated[0].FewestNodes(s.current[0], s.replicas))
	}
	return nodes
}
