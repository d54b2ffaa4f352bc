package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// judge returns the finding that a result calls for, or false if it calls for none.
func judge(w *workload.Workload, r *scenario.Result) (report.Finding, bool) {
	var f lint.Finding
	switch {
	case r.Verdict == scenario.Unknown:
		f = lint.Finding{
			Rule: lint.Undecided, Title: "could not be judged in " + string(r.Scenario),
			Detail: english.Sentence(r.Reason), Help: "treat this as unchecked, not as a pass",
		}
	case r.Verdict.Hangs():
		f = hang(w, r)
		f.Field, f.Detail, f.Budget = r.Cause.Field, r.Cause.Explanation, r.Cause.Budget
	case r.Breach != nil:
		f = breach(w, r)
	default:
		return report.Finding{}, false
	}
	f.Severity, f.Subject, f.Workload, f.Scope = f.Rule.Severity, lint.Subject(w), w, f.Field
	f.At = w.Locate(f.Field)
	if f.Budget != nil && f.Budget.Source != nil && r.Cause.Kind == scenario.EvictionRefused {
		f.At = source.Locate(f.Budget.Source, lint.BudgetField(f.Budget))
	}
	return report.Finding{Finding: f, Result: r}, true
}

func hang(w *workload.Workload, r *scenario.Result) lint.Finding {
	either := func(always, sometimes string) string {
		if r.Verdict == scenario.Stuck {
			return always
		}
		return sometimes
	}
	waits := either("is", "can be") + " a replica short while " + away(r)
	help := remedy(w, r.Cause)
	switch cause := r.Cause; {
	case r.Scenario == scenario.Install || cause.Kind == scenario.NotInstalled || cause.Kind == scenario.Refused:
		return lint.Finding{Rule: lint.InstallStuck, Title: either("cannot", "may not") + " " + start(w.Kind), Help: help}
	case r.Scenario == scenario.Rollout:
		return lint.Finding{Rule: lint.RolloutStuck, Title: either("cannot roll out", "may hang when it rolls out"), Help: help}
	case r.Scenario == scenario.Scale:
		return lint.Finding{Rule: lint.ScaleStuck, Title: either("cannot", "may not") + " scale up to its maximum", Help: help + "; or lower maxReplicas"}
	case cause.Kind == scenario.NotReplaced:
		return lint.Finding{Rule: lint.PodNotReplaced, Title: "is gone for good once " + away(r), Help: "run it from a controller"}
	case cause.Kind == scenario.PodReturns && r.Scenario == scenario.ZoneLoss:
		return lint.Finding{Rule: lint.ReplacementWaits, Title: waits, Help: help}
	case cause.Kind != scenario.NoNodeFits:
		return lint.Finding{Rule: lint.DrainStuck, Title: either("blocks", "can block") + " the drain of " + cmp.Or(r.Target, "its node"), Help: help}
	case cause.Budget != nil:
		// In other orders the node may empty, and only the replacement wait.
		return lint.Finding{Rule: lint.DrainStuck, Title: "can block the drain of " + cmp.Or(r.Target, "its node"), Help: help}
	case cause.Filter == scheduler.FilterVolume:
		return lint.Finding{Rule: lint.WaitsForVolume, Title: waits, Help: "make sure that the other replicas can do without it"}
	case !rulesKeepOut(r):
		return lint.Finding{Rule: lint.NoSpareRoom, Title: waits, Help: "keep room for it elsewhere"}
	}
	return lint.Finding{Rule: lint.ReplacementWaits, Title: waits, Help: help}
}

func start(kind workload.Kind) string {
	switch kind {
	case workload.Pod:
		return "start"
	case workload.DaemonSet:
		return "start on all its nodes"
	case workload.Job, workload.CronJob:
		return "start all its pods at once"
	}
	return "start all its replicas"
}

func away(r *scenario.Result) string {
	if r.Scenario == scenario.ZoneLoss {
		return report.Zone(cmp.Or(r.Target, "its zone")) + " is away"
	}
	return cmp.Or(r.Target, "its node") + " is drained"
}

// rulesKeepOut reports whether a placement rule, and not only a lack of room,
// turns the Pending pod away from some node.
func rulesKeepOut(r *scenario.Result) bool {
	isRule := func(f scheduler.Filter) bool {
		return f == scheduler.FilterNodeName || f == scheduler.FilterNodeAffinity || f >= scheduler.FilterSpreadLabel
	}
	// A node that passes the node rules and lacks room says that room is what is
	// missing: the nodes they rule out are seldom ones the pod could run on.
	return isRule(r.Cause.Filter) || r.Cause.Filter < scheduler.FilterNodeAffinity && slices.ContainsFunc(r.Trace, func(s scenario.Step) bool {
		return slices.ContainsFunc(s.Refusals, func(refusal scenario.Refusal) bool { return isRule(refusal.Filter) })
	})
}

func remedy(w *workload.Workload, c *scenario.Cause) string {
	switch c.Kind {
	case scenario.EvictionRefused:
		return "let the budget allow an eviction, and leave room for the replacement"
	case scenario.PodReturns:
		if w.Template.Spec.NodeName != "" {
			return "select the node with nodeSelector, in place of nodeName"
		}
		return "tolerate taints by key only"
	case scenario.Refused:
		return "create what its pods refer to"
	}
	// More nodes do nothing for a pod that has to go to one, or in a domain that is barred.
	orNodes := ", or add nodes that have room for it"
	switch {
	case w.Kind == workload.DaemonSet:
		orNodes = ", or clear that node for it"
	case c.TopologyKey != "" && c.TopologyKey != corev1.LabelHostname:
		orNodes = ", or add nodes in another " + lint.Domain(c.TopologyKey)
	}
	switch c.Filter {
	case scheduler.FilterNodeName:
		return "correct nodeName, or leave it unset"
	case scheduler.FilterNodeAffinity:
		return "widen the node rules, or add nodes that meet them"
	case scheduler.FilterCordon, scheduler.FilterTaint:
		return "tolerate the taint, or add nodes without it"
	case scheduler.FilterHostPort:
		return "use another host port or none" + orNodes
	case scheduler.FilterResources:
		return "ask for less" + orNodes
	case scheduler.FilterVolume:
		return "provide a volume for the claim on a node that the pod can use"
	case scheduler.FilterSpreadLabel:
		return "label the nodes, or make the constraint a preference"
	case scheduler.FilterSpread:
		return "loosen the spread constraint, or add nodes where it lacks them"
	case scheduler.FilterAffinity:
		return "make room beside the pods it must join, or make that a preference"
	case scheduler.FilterAntiAffinity:
		return "make the anti-affinity a preference" + orNodes
	case scheduler.FilterRepelled:
		return "loosen the anti-affinity of the pods that are in the way" + orNodes
	}
	return "see the install scenario"
}

func breach(w *workload.Workload, r *scenario.Result) lint.Finding {
	b := r.Breach
	domain := lint.Domain(b.TopologyKey)
	f := lint.Finding{Rule: lint.UnevenAfterDisruption, Field: b.Field, Help: "restart it afterwards, or run a descheduler"}
	f.Title, f.Detail = "can end with all its replicas "+lint.InOne(b.TopologyKey), "Its rule is only a preference"
	if b.Hard {
		f.Title, f.Detail = "can end up uneven across "+domain+"s", "The layout "+layout(b.Counts)+" exceeds maxSkew"
	}
	switch r.Scenario {
	case scenario.Install:
		f.Rule, f.Help = lint.EndsUneven, "make the rule required, or weaken what draws the pods there"
		f.Detail += ", and other scores or other pods outweigh it."
	case scenario.Rollout:
		f.Rule, f.Help = lint.EndsUneven, "make the rule required, or restart the workload after updates"
		f.Title += " after a rollout"
		f.Detail += ", and new pods are placed while the old ones still count."
		if key := lint.RevisionKey(w.Kind); key != "" {
			f.Help = "count each revision alone, with matchLabelKeys: [" + key + "]"
		}
	case scenario.Scale:
		f.Title += " after scaling down"
		f.Detail += ", and scale-down chooses pods without regard to it."
	default:
		f.Title += " after " + away(r)
		f.Detail += ", and nothing moves a pod back."
	}
	return f
}

// layout writes replicas per domain as "2/1/0".
func layout(counts []int) string {
	const shown = 8
	parts := make([]string, min(len(counts), shown))
	for i := range parts {
		parts[i] = strconv.Itoa(counts[i])
	}
	if len(counts) > shown {
		parts[shown-2], parts[shown-1] = "...", strconv.Itoa(counts[len(counts)-1])
	}
	return strings.Join(parts, "/")
}
