package scenario

import (
	"iter"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// Name names a scenario.
type Name string

// The scenarios.
const (
	Install  Name = "install"
	Rollout  Name = "rollout"
	Scale    Name = "scale"
	Drain    Name = "drain"
	ZoneLoss Name = "zone-loss"
)

// All lists the scenarios in the order in which they are reported.
var All = []Name{Install, Rollout, Scale, Drain, ZoneLoss}

// A Verdict covers every order that the controllers and the scheduler could take.
type Verdict string

// The verdicts.
const (
	Completes Verdict = "completes"
	MayStick  Verdict = "may-stick"
	Stuck     Verdict = "stuck"
	Unknown   Verdict = "unknown"
)

// Hangs reports whether some order never reaches the goal.
func (v Verdict) Hangs() bool { return v == MayStick || v == Stuck }

// An Outcome holds the results for one workload.
type Outcome struct {
	Workload *workload.Workload
	// Replicas is how many pods it starts with.
	Replicas int
	// FewestNodes is how many nodes it needs to install and roll out. It is set
	// on an assumed cluster only.
	FewestNodes int
	// Results leaves out the scenarios that do not apply, such as a Job's rollout,
	// scale without an autoscaler, or zone-loss where no node has a zone.
	Results []Result
}

// A Result is what one scenario does to one workload.
type Result struct {
	Scenario Name
	// Target is the node drained or the zone lost: the one asked for, or the worst.
	Target  string
	Verdict Verdict
	// Reason says why the verdict is Unknown.
	Reason string
	Worst  Worst
	// Cause is set when the verdict hangs.
	Cause *Cause
	// Breach is set when the scenario can complete in a layout that goes against
	// the workload's own rules.
	Breach *Breach
	// Trace leads to the hang or, if there is none, to the breach. It starts with
	// a Runs step for each pod that was in place when the scenario began.
	Trace []Step
}

// Worst is the most replicas that can end on one node and in one zone.
type Worst struct {
	Node, Zone int
	// Exact is false where the numbers are upper bounds.
	Exact bool
}

// CauseKind sorts hangs by what a user would do about them.
type CauseKind string

// The kinds of cause.
const (
	// NotInstalled: the scenario cannot start, because install hangs.
	NotInstalled CauseKind = "not-installed"
	// Refused: the API server would not create the pods.
	Refused CauseKind = "refused"
	// NoNodeFits: a pod stays Pending. Filter says what decides it.
	NoNodeFits CauseKind = "no-node-fits"
	// EvictionRefused: a disruption budget never lets a pod go, or several cover it.
	EvictionRefused CauseKind = "eviction-refused"
	// PodReturns: the replacement lands on the node that is being drained.
	PodReturns CauseKind = "pod-returns"
	// NotReplaced: a bare pod is gone for good.
	NotReplaced CauseKind = "not-replaced"
)

// A Cause explains a hang in the user's terms.
type Cause struct {
	Kind CauseKind
	// Filter is the rule that keeps the pod off the nodes it came closest to.
	Filter scheduler.Filter
	// TopologyKey is that of the anti-affinity term, if Filter is one.
	TopologyKey string
	// Field is the setting of the workload to blame, from the object's root.
	Field source.Path
	// Budget is the budget to blame, if any.
	Budget *cluster.Budget
	// Other is the workload whose pods are in the way, if it is another one.
	Other *workload.Ref
	// Explanation is one or two sentences, such as "3 replicas fill 3 nodes and
	// refuse to share one; maxUnavailable 25% of 3 rounds down to 0."
	Explanation string
}

// A Breach is an end layout that one of the workload's rules was written to prevent.
type Breach struct {
	// Field is the rule, from the object's root.
	Field       source.Path
	TopologyKey string
	// Hard is true for a DoNotSchedule constraint whose maxSkew is exceeded, and
	// false for a preference under which all replicas share one node or zone.
	Hard bool
	// Counts are the replicas in each domain, largest first.
	Counts []int
}

// Action is what happens in one step of a trace.
type Action string

// The actions. The first group concern a pod, the second a node or zone.
const (
	Runs      Action = "runs"      // was on Node before the scenario began
	Scheduled Action = "scheduled" // is created, if it was not yet, and bound to Node
	Stopping  Action = "stopping"  // is deleted by its controller and starts to terminate
	Evicted   Action = "evicted"   // is evicted and starts to terminate
	Gone      Action = "gone"      // has left Node
	Pending   Action = "pending"   // fits no node; see Refusals
	Blocked   Action = "blocked"   // a controller or an eviction cannot go on; see Note

	NodeAdded Action = "node-added"
	Cordoned  Action = "cordoned"
	ZoneLost  Action = "zone-lost"
	Scaled    Action = "scaled" // the workload's replicas change; see Note
)

// Revision tells the pods of a rollout apart. It is empty in other scenarios.
type Revision string

// The revisions.
const (
	Old Revision = "old"
	New Revision = "new"
)

// A Step is one event in a trace.
type Step struct {
	Action   Action
	Workload workload.Ref
	// Pod is the pod's name where the controller fixes it, as for a StatefulSet.
	Pod      string
	Revision Revision
	Node     string
	// Zone is Node's zone, or the zone that is lost.
	Zone     string
	Refusals []Refusal
	Note     string
}

// A Refusal lists the nodes that turn a Pending pod away for one reason.
type Refusal struct {
	Filter scheduler.Filter
	// Reason continues a count of nodes: "3 " + "fail pod anti-affinity".
	Reason string
	Count  int
	// Nodes names them. On a large cluster that takes longer than finding the hang did.
	Nodes iter.Seq[string]
}
