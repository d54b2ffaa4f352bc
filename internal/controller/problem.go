package controller

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/placement"
)

// The reasons of Events and of the Applied condition, gravest first.
const (
	reasonConflict    = "Conflict"
	reasonRuleLeftOut = "RuleLeftOut"
	reasonDaemonSet   = "DaemonSetNotPlaced"
	// reasonSoftened is what the policy asks for, so it is only a warning.
	reasonSoftened = "RuleSoftened"
)

// A problem is a way in which pods do not get what policies ask for.
type problem struct {
	reason, message string
	policies        []*policy.Policy
}

// problemsOf takes the two results of [placer.admit].
func problemsOf(m policy.Match, result *policy.Result, failure error) (problems []problem) {
	if failure != nil {
		p := problem{reasonConflict, "no policy is applied to " + failure.Error(), m.Policies()}
		if result != nil {
			p.message = "only cluster policies are applied to " + failure.Error()
			p.policies = slices.DeleteFunc(p.policies, func(p *policy.Policy) bool { return !p.Namespaced() })
		} else if e, ok := errors.AsType[*policy.ApplyError](failure); ok {
			// All that match lose, but those in the conflict come first.
			p.policies = slices.Concat(e.Policies, slices.DeleteFunc(p.policies, func(p *policy.Policy) bool { return slices.Contains(e.Policies, p) }))
		}
		problems = append(problems, p)
	}
	if result == nil {
		return problems
	}
	for _, skip := range result.Skipped {
		if !skip.Warning() {
			continue
		}
		reason, author := reasonRuleLeftOut, skip.From
		if skip.Reason == placement.Softened {
			reason, author = reasonSoftened, skip.By
		}
		if p := m.PolicyOf(author); p != nil {
			problems = append(problems, problem{reason, result.Workload.String() + ": " + skip.String(), []*policy.Policy{p}})
		}
	}
	return problems
}

// compare puts the graver problem first.
func (p *problem) compare(other *problem) int {
	reasons := []string{reasonConflict, reasonRuleLeftOut, reasonDaemonSet, reasonSoftened}
	return cmp.Or(slices.Index(reasons, p.reason)-slices.Index(reasons, other.reason), cmp.Compare(p.message, other.message))
}

// clip shortens a message to what an Event may hold, which suits a condition too.
func clip(message string) string {
	const limit, ellipsis = 1024, "…"
	if len(message) <= limit {
		return message
	}
	return strings.ToValidUTF8(message[:limit-len(ellipsis)], "") + ellipsis
}

func referenceTo(p *inventory.Policy) *corev1.ObjectReference {
	return &corev1.ObjectReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: p.Kind, Namespace: p.Namespace, Name: p.Name, UID: p.UID}
}
