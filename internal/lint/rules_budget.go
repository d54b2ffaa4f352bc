package lint

import (
	"cmp"
	"fmt"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// A sharedPass is the check of objects that can concern several workloads.
type sharedPass struct {
	*world
	judged map[workload.Ref]*workload.Workload
	// budgets are the valid ones.
	budgets []*budget

	rule     *Rule
	findings []Finding
}

// A budget is a disruption budget and the pods it covers.
type budget struct {
	*cluster.Budget
	// covered are the judged workloads among them that drains evict.
	covered []*workload.Workload
	// least and start count the pods at the autoscalers' minimum and as they are now.
	least, start int
	matches      bool
	// unscaled is a DaemonSet or a Job among them, which has no count of replicas.
	unscaled *podSet
}

func (p *sharedPass) indexBudgets() {
	for i := range p.cluster.Budgets {
		b := &budget{Budget: &p.cluster.Budgets[i]}
		if len(validateBudget(b.Budget)) > 0 {
			continue
		}
		counted := map[workload.Ref]bool{}
		// Templates come before running pods, which count only where their
		// template lacks a label that something else adds.
		for set := range p.pods.matching(b.Namespace, b.Spec.Selector) {
			b.matches = true
			if kind := set.owner.Kind; kind == workload.DaemonSet || isJob(kind) && b.unscaled == nil {
				b.unscaled = set
			}
			switch {
			case counted[set.owner], isJob(set.owner.Kind) && set.running == 0:
			case set.running > 0:
				b.least, b.start = b.least+set.running, b.start+set.running
			case set.owner.Kind == workload.DaemonSet:
				b.least, b.start = cluster.Unlimited, cluster.Unlimited
			default:
				counted[set.owner] = true
				size := p.sizeOf(set.workload)
				b.least, b.start = b.least+size.Least, b.start+size.Start
				if w := p.judged[set.owner]; w != nil && evictable(w.Kind) && size.Start > 0 {
					b.covered = append(b.covered, w)
				}
			}
		}
		p.budgets = append(p.budgets, b)
	}
}

// report records a finding at a field of a budget, about w or, if that is nil, the budget.
func (p *sharedPass) report(b *cluster.Budget, w *workload.Workload, field source.Path, f Finding) {
	f.Budget, f.At = b, source.Locate(b.Source, field)
	f.Subject = workload.Ref{Kind: "PodDisruptionBudget", Namespace: b.Namespace, Name: b.Name}
	if w != nil {
		f.Subject, f.Workload = Subject(w), w
	}
	p.add(f)
}

func (p *sharedPass) add(f Finding) {
	f.Rule, f.Severity = p.rule, cmp.Or(f.Severity, p.rule.Severity)
	p.findings = append(p.findings, f)
}

// BudgetField returns the path of the setting that limits a budget's evictions.
func BudgetField(b *cluster.Budget) source.Path {
	if b.Spec.MaxUnavailable != nil {
		return source.Path{"spec", "maxUnavailable"}
	}
	return source.Path{"spec", "minAvailable"}
}

// BudgetBlocksEviction reports a budget that never lets a pod go.
var BudgetBlocksEviction = &Rule{
	Name:     "budget-blocks-eviction",
	Severity: Error,
	Summary:  "A disruption budget allows no eviction",
	Doc: `Even with every replica healthy the budget has no pod to spare, so draining any
node that holds one hangs, and node upgrades with it. A percentage in minAvailable
rounds up: 80% of 4 replicas is 4. A budget with maxUnavailable or a percentage also
allows none if it selects pods of a DaemonSet or Job, which have no count of replicas.

It is a warning where this holds only once an autoscaler has scaled down, or only
while a Job's pods exist.`,
	Remedy: "Use `maxUnavailable: 1`, or run more replicas than minAvailable.",
	checkShared: func(p *sharedPass) {
		for _, b := range p.budgets {
			if len(b.covered) == 0 {
				continue
			}
			f := Finding{Title: "can never be evicted", Help: "set maxUnavailable: 1 in the budget, or run more replicas"}
			why := b.blocks(b.start)
			if why == "" && b.unscaled != nil && (b.Spec.MaxUnavailable != nil || b.Spec.MinAvailable.Type == intstr.String) {
				p.reportUnscaled(b)
				continue
			}
			if why == "" && b.least > 0 {
				why = b.blocks(b.least)
				f.Severity, f.Title = Warning, "cannot be evicted once it has scaled down"
			}
			if why != "" {
				f.Detail = fmt.Sprintf("PodDisruptionBudget/%s %s, so a drain of a node that holds one hangs.", b.Name, why)
				p.report(b.Budget, b.covered[0], BudgetField(b.Budget), f)
			}
		}
	},
}

// reportUnscaled reports a budget that needs a count of replicas from a workload that has none.
func (p *sharedPass) reportUnscaled(b *budget) {
	owner := b.unscaled.owner
	f := Finding{Title: "can never be evicted", Help: "leave those pods out of the budget's selector"}
	f.Detail = fmt.Sprintf("PodDisruptionBudget/%s also selects the pods of %s, which has no count of replicas, so it allows no eviction", b.Name, owner)
	if isJob(owner.Kind) {
		f.Severity, f.Title = Warning, "cannot be evicted while "+owner.String()+" has a pod"
		f.Detail += " until they are deleted, even if they have finished"
		f.Narrowing = &metav1.LabelSelectorRequirement{Key: batchv1.JobNameLabel, Operator: metav1.LabelSelectorOpDoesNotExist}
	} else if w := b.unscaled.workload; w != nil {
		f.Narrowing = leavingOut(b.Spec.Selector, w.Selector)
	}
	f.Detail += "."
	p.report(b.Budget, b.covered[0], source.Path{"spec", "selector"}, f)
}

// leavingOut returns a requirement that takes from wide just the pods that narrow
// selects, or nil if no single one does.
func leavingOut(wide, narrow *metav1.LabelSelector) *metav1.LabelSelectorRequirement {
	if narrow == nil || len(narrow.MatchExpressions) > 0 {
		return nil
	}
	var more []metav1.LabelSelectorRequirement
	for key, value := range narrow.MatchLabels {
		if _, shared := wide.MatchLabels[key]; !shared {
			more = append(more, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{value}})
		}
	}
	if len(more) != 1 {
		return nil
	}
	return &more[0]
}

// blocks says why the budget lets none of so many healthy pods go, or returns "".
func (b *budget) blocks(pods int) string {
	scaled := func(value *intstr.IntOrString) int {
		n, _ := intstr.GetScaledValueFromIntOrPercent(value, pods, true) // the budget is valid
		return n
	}
	switch spec := b.Spec; {
	case spec.MaxUnavailable != nil && scaled(spec.MaxUnavailable) == 0:
		return "allows no pod to be unavailable"
	case spec.MaxUnavailable == nil && spec.MinAvailable == nil:
		return "sets neither minAvailable nor maxUnavailable, which lets no pod go"
	case spec.MinAvailable == nil || scaled(spec.MinAvailable) < pods:
		return ""
	case spec.MinAvailable.Type == intstr.String:
		return fmt.Sprintf("needs %s of %s available, which rounds up to %d", spec.MinAvailable, english.Count(pods, "pod"), pods)
	default:
		return fmt.Sprintf("needs %s available and covers %s", spec.MinAvailable, english.Count(pods, "pod"))
	}
}

// BudgetsOverlap reports pods that two budgets cover.
var BudgetsOverlap = &Rule{
	Name:     "budgets-overlap",
	Severity: Error,
	Summary:  "Two disruption budgets cover the same pods",
	Doc:      `The API server refuses to evict a pod that more than one budget selects, whatever the budgets allow.`,
	Remedy:   "Narrow a selector, or remove one of the budgets.",
	checkShared: func(p *sharedPass) {
		covering := map[*workload.Workload][]*budget{}
		for _, b := range p.budgets {
			for _, w := range b.covered {
				if covering[w] = append(covering[w], b); len(covering[w]) != 2 {
					continue
				}
				earlier := covering[w][0]
				// The one that covers more is the likelier mistake.
				blamed, other := b, earlier
				if cmp.Or(earlier.start-b.start, len(b.Spec.Selector.MatchLabels)-len(earlier.Spec.Selector.MatchLabels)) > 0 {
					blamed, other = earlier, b
				}
				p.report(blamed.Budget, w, source.Path{"spec", "selector"}, Finding{
					Title: "can never be evicted",
					Detail: fmt.Sprintf("PodDisruptionBudgets %s and %s both select its pods, and the API server evicts no pod that has two.",
						earlier.Name, b.Name),
					Help:      "narrow one budget's selector, or remove it",
					Narrowing: leavingOut(blamed.Spec.Selector, other.Spec.Selector),
				})
			}
		}
	},
}

// BudgetMatchesNothing reports a budget that protects no pod.
var BudgetMatchesNothing = &Rule{
	Name:     "budget-matches-nothing",
	Severity: Warning,
	Summary:  "A disruption budget selects no pod",
	Doc: `A drain can then take all the replicas it was meant for at once. A budget is
reported where it has no selector, nearly matches some pods or is named after a
workload, and as a note where the given cluster merely has no such pods yet.`,
	Remedy: "Select labels of the pod template, in the same namespace.",
	checkShared: func(p *sharedPass) {
		asked := map[[2]string]bool{}
		for _, b := range p.opts.Budgets {
			asked[[2]string{b.Namespace, b.Name}] = true
		}
		for _, b := range p.budgets {
			if b.matches || !asked[[2]string{b.Namespace, b.Name}] {
				continue
			}
			f := Finding{Title: "protects no pods", Help: "select the labels of the pods it is for"}
			if f.Detail, f.Severity = p.whyUnmatched(b); f.Detail != "" {
				p.report(b.Budget, nil, source.Path{"spec", "selector"}, f)
			}
		}
	},
}

func (p *sharedPass) whyUnmatched(b *budget) (string, Severity) {
	namespace, s := b.Namespace, b.Spec.Selector
	if s == nil {
		return "It has no selector, and a missing selector matches no pods.", Warning
	}
	detail := "No pod in namespace " + namespace + " matches " + describeSelector(s)
	if hint := p.pods.nearMiss(namespace, s); hint != "" {
		return detail + "; " + hint + ".", Warning
	}
	for _, kind := range []workload.Kind{workload.Deployment, workload.StatefulSet} {
		if w := p.judged[workload.Ref{Kind: kind, Namespace: namespace, Name: strings.TrimSuffix(b.Name, "-pdb")}]; w != nil {
			return detail + ", not even those of " + w.String() + ".", Warning
		}
	}
	if p.sees("pods", namespace) {
		return detail + ".", Note
	}
	return "", 0
}
