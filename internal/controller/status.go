package controller

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
)

// status returns the account's status. Conditions keep the transition times of stored.
func (a *account) status(stored v1alpha1.PolicyStatus) v1alpha1.PolicyStatus {
	status := v1alpha1.PolicyStatus{
		ObservedGeneration: a.policy.Generation,
		Workloads:          a.workloads,
		Pods:               a.pods,
		Conditions:         slices.Clone(stored.Conditions),
	}
	for _, ref := range slices.SortedFunc(maps.Keys(a.stalePods), compareRefs) {
		status.StalePods += a.stalePods[ref]
		if len(status.StaleWorkloads) < v1alpha1.MaxStaleWorkloads {
			status.StaleWorkloads = append(status.StaleWorkloads,
				v1alpha1.StaleWorkload{Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, StalePods: a.stalePods[ref]})
		}
	}

	set := func(kind string, c metav1.Condition) {
		// While a new workload awaits its check, the last word on this spec stands.
		if last := meta.FindStatusCondition(stored.Conditions, kind); c.Reason == reasonChecking && last != nil && last.ObservedGeneration == a.policy.Generation {
			return
		}
		c.Type, c.ObservedGeneration, c.Message = kind, a.policy.Generation, clip(c.Message)
		meta.SetStatusCondition(&status.Conditions, c)
	}
	set(v1alpha1.ConditionAccepted, a.accepted())
	set(v1alpha1.ConditionApplied, a.applied())
	set(v1alpha1.ConditionSchedulable, a.schedulable())
	return status
}

const reasonChecking = "Checking"

func condition(status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Status: status, Reason: reason, Message: message}
}

var notInUse = condition(metav1.ConditionUnknown, "NotAccepted", "The policy is invalid and not in use.")

func (a *account) accepted() metav1.Condition {
	switch {
	case a.policy.Invalid != nil:
		return condition(metav1.ConditionFalse, "Invalid", a.policy.Invalid.Error())
	case a.policy.Compiled.Audits():
		return condition(metav1.ConditionTrue, "Auditing", "The policy changes nothing; its status is as it would be in Enforce mode.")
	}
	return condition(metav1.ConditionTrue, "Enforcing", "The policy applies to pods as they are created, except those of DaemonSets.")
}

func (a *account) applied() metav1.Condition {
	if a.policy.Invalid != nil {
		return notInUse
	}
	if len(a.problems) > 0 {
		ref := slices.MinFunc(slices.Collect(maps.Keys(a.problems)), func(x, y workload.Ref) int {
			return cmp.Or(a.problems[x].compare(a.problems[y]), compareRefs(x, y))
		})
		status := metav1.ConditionFalse
		if a.problems[ref].reason == reasonSoftened {
			status = metav1.ConditionTrue
		}
		return condition(status, a.problems[ref].reason, "In "+ref.Namespace+", "+a.problems[ref].message+andOthers(len(a.problems)-1))
	}
	if a.workloads == 0 {
		return condition(metav1.ConditionFalse, "NoWorkloads", "The policy matches no workload outside the excluded namespaces.")
	}
	return condition(metav1.ConditionTrue, "Applied", "The policy can be applied to every workload that it matches.")
}

func (a *account) schedulable() metav1.Condition {
	if a.policy.Invalid != nil {
		return notInUse
	}
	worst, hanging, checked, unchecked := fit{verdict: scenario.Completes}, 0, 0, 0
	for ref := range a.doubted() {
		f, ok := a.fits[ref]
		if !ok {
			unchecked++
			continue
		}
		checked++
		if f.verdict.Hangs() {
			hanging++
		}
		worst = worse(worst, f.fit)
	}
	switch {
	case worst.verdict == scenario.Stuck:
		return condition(metav1.ConditionFalse, "Stuck", worst.why+andOthers(hanging-1))
	case worst.verdict == scenario.MayStick:
		return condition(metav1.ConditionFalse, "MayStick", worst.why+andOthers(hanging-1))
	case unchecked > 0 && checked >= maxChecked:
		return condition(metav1.ConditionUnknown, "Undecided", "Too many workloads are yet to run under the policy's rules to check them all.")
	case unchecked > 0:
		return condition(metav1.ConditionUnknown, reasonChecking, "The workloads are being checked.")
	case worst.verdict == scenario.Unknown:
		return condition(metav1.ConditionUnknown, "Undecided", worst.why)
	}
	return condition(metav1.ConditionTrue, "Fits", "The policy's rules leave no pod without a node.")
}

func andOthers(n int) string {
	if n == 0 {
		return ""
	}
	return " (and " + english.Count(n, "other workload") + ")"
}
