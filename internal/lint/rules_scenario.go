package lint

// The rules below are found by playing scenarios, in package check.

// InstallStuck reports replicas that may never get a node.
var InstallStuck = &Rule{
	Name:     "install-stuck",
	Severity: Error,
	Summary:  "A replica can stay Pending when the workload is created",
	Doc: `In some or all of the orders that the scheduler could take, a replica fits no
node. The scheduler places one pod at a time and never moves one, so this can
happen even where a valid layout exists. The other scenarios cannot start, and are
not reported again.`,
	Remedy: "Loosen the rule that the trace names, or add nodes that meet it. `kubestow fix` tries both.",
}

// RolloutStuck reports an update that may never finish.
var RolloutStuck = &Rule{
	Name:     "rollout-stuck",
	Severity: Error,
	Summary:  "An update can hang",
	Doc: `A new pod fits no node while the old ones run, and the strategy lets no old pod
stop first. A Deployment's default maxUnavailable of 25% rounds down to 0 below
four replicas, so required anti-affinity, a host port or a scarce device that
installs cleanly hangs the first update.`,
	Remedy: "Set `maxUnavailable: 1`, or count each revision alone with `matchLabelKeys: [pod-template-hash]`.",
}

// ScaleStuck reports an autoscaler maximum that cannot be reached.
var ScaleStuck = &Rule{
	Name:     "scale-stuck",
	Severity: Error,
	Summary:  "The autoscaler can ask for replicas that fit nowhere",
	Doc:      `On the way to the HorizontalPodAutoscaler's maxReplicas, a replica stays Pending.`,
	Remedy:   "Lower maxReplicas, loosen the rule that the trace names, or add nodes.",
}

// DrainStuck reports a node that may never empty.
var DrainStuck = &Rule{
	Name:     "drain-stuck",
	Severity: Error,
	Summary:  "A drain can hang",
	Doc: `The node never empties, which stops node upgrades and scale-downs. Either a
disruption budget refuses an eviction for good, as when it waits for a replacement
that fits nowhere, or the replacement returns to the cordoned node.`,
	Remedy: "Let the budget allow an eviction, leave room for the replacement, and do not tolerate the cordon.",
}

// ReplacementWaits reports a workload that its own rules keep below strength.
var ReplacementWaits = &Rule{
	Name:     "replacement-waits",
	Severity: Warning,
	Summary:  "The workload's rules keep a replacement Pending while a node or zone is away",
	Doc: `After a drain or the loss of a zone there is room, but the workload's own rules
refuse it. Cordoned and unreachable nodes still count as empty domains for a spread
constraint unless it has ` + "`nodeTaintsPolicy: Honor`" + `. For a quorum that must never
share a node or zone, waiting may be just what you want: ignore the rule there.`,
	Remedy: "Set `nodeTaintsPolicy: Honor`, keep a spare node, or make the rule a preference.",
}

// EndsUneven reports a layout that goes against the workload's rules.
var EndsUneven = &Rule{
	Name:     "ends-uneven",
	Severity: Warning,
	Summary:  "An install or update can finish in a layout that the rules were to prevent",
	Doc: `Rules are checked only as each pod is placed. During an update they count old and
new pods together, so once the old ones have gone the rest can exceed maxSkew, or
share one node or zone. At install, other scores can outweigh a soft rule.`,
	Remedy: "On a Deployment, add `matchLabelKeys: [pod-template-hash]`. Otherwise strengthen the rule.",
}

// WaitsForVolume reports a replica that is tied to the place that is away.
var WaitsForVolume = &Rule{
	Name:     "waits-for-volume",
	Severity: Note,
	Summary:  "A replacement waits for its volume's node or zone",
	Doc:      `A bound zonal or local volume ties its replica to one place. No placement rule changes that.`,
	Remedy:   "Run enough replicas elsewhere to do without it, or use storage that spans zones.",
}

// NoSpareRoom reports a wait that placement rules have no part in.
var NoSpareRoom = &Rule{
	Name:     "no-spare-room",
	Severity: Note,
	Summary:  "A replacement waits because the remaining nodes cannot take it",
	Doc: `The nodes that are left after a drain or the loss of a zone lack the resources or
host ports, or there are none. A workload with no placement rules would wait too.`,
	Remedy: "Keep spare capacity on another node or in another zone.",
}

// PodNotReplaced reports a bare pod.
var PodNotReplaced = &Rule{
	Name:     "pod-not-replaced",
	Severity: Note,
	Summary:  "A pod with no controller is lost with its node",
	Doc:      "Nothing creates it again, and `kubectl drain` refuses to evict it without `--force`.",
	Remedy:   "Run it from a Deployment, StatefulSet or Job.",
}

// UnevenAfterDisruption reports skew that no rule prevents.
var UnevenAfterDisruption = &Rule{
	Name:     "uneven-after-disruption",
	Severity: Note,
	Summary:  "Scaling down, a drain or a lost zone can leave the replicas uneven",
	Doc: `Scale-down chooses pods without regard to spread rules, and nothing moves a pod
back when its node or zone returns.`,
	Remedy: "Restart the workload afterwards, or run a descheduler.",
}

// Undecided reports a scenario with no verdict.
var Undecided = &Rule{
	Name:     "undecided",
	Severity: Note,
	Summary:  "A scenario could not be decided",
	Doc: `The verdict is unknown, which is not a pass. The search ran out of states, the
pods use another scheduler or a field that the model lacks, they would preempt
others, or the cluster refused to show something that matters.`,
	Remedy: "Read the reason. To fail on it, use `--fail-on note`.",
}
