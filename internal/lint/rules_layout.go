package lint

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
)

// LayoutBreaksRule reports running pods that are where their rules would not put them.
var LayoutBreaksRule = &Rule{
	Name:     "layout-breaks-rule",
	Severity: Warning,
	Summary:  "Running pods already break their own rules",
	Doc: `Kubernetes checks placement rules only when it schedules a pod. Updates,
scale-downs, drains and relabelled nodes can all leave replicas over their maxSkew,
together against their anti-affinity, or on nodes that they no longer match. A soft
rule is reported where all replicas share one node or zone and there are others.
Only workloads that are judged as they run, with no INPUT, are reported.`,
	Remedy: "Restart the workload, or delete the crowded pods one at a time.",
	checkWorkload: func(p *pass) {
		if !p.inCluster() || !p.knowsNodes() || !evictable(p.w.Kind) {
			return
		}
		var strays []string
		for _, pod := range p.placed() {
			if !p.view().matches(p.nodes.named[pod.Spec.NodeName]) {
				strays = append(strays, pod.Name)
			}
		}
		if len(strays) > 0 {
			p.report(p.nodeRulesPath(), Finding{
				Title:  "runs on nodes that its node rules do not allow",
				Detail: fmt.Sprintf("That is so for %s (%s), which will move when next replaced.", english.Count(len(strays), "pod"), english.Some(strays, 3)),
				Help:   restart,
			})
		}
	},
	checkTerm: func(p *pass, t *term) {
		if !t.own || !t.Separates() || !p.inCluster() || !p.knowsNodes() || !evictable(p.w.Kind) {
			return
		}
		counts := p.countByDomain(t)
		if len(counts) == 0 {
			return
		}
		fullest := slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b string) int { return counts[a] - counts[b] })
		most, domain := counts[fullest], Domain(t.key)
		f := Finding{Title: "runs in a layout that breaks its " + t.String(), Help: restart}
		switch domains := p.view().use(t.key).open; {
		case most < 2:
			return
		case t.Hard && t.Kind == AntiAffinity:
			f.Detail = fmt.Sprintf("%d replicas share %s %s.", most, domain, fullest)
		case t.Hard:
			fewest := slices.Min(slices.Collect(maps.Values(counts)))
			if len(counts) < domains {
				fewest = 0
			}
			// Other pods that the constraint counts may be what evens it out.
			if most-fewest <= int(t.Constraint.MaxSkew) || p.firstOther(t) != nil {
				return
			}
			f.Detail = fmt.Sprintf("%d replicas run in %s %s and %d in the emptiest, while maxSkew is %d.", most, domain, fullest, fewest, t.Constraint.MaxSkew)
		case len(counts) == 1 && domains > 1 && most == len(p.placed()) && (t.Constraint == nil || most > int(t.Constraint.MaxSkew)):
			f.Detail = fmt.Sprintf("Its %d replicas all share %s %s.", most, domain, fullest)
		default:
			return
		}
		p.report(t.Path, f)
	},
}

const restart = "restart the workload, so that the scheduler places its pods again"

// placed returns the workload's pods that run on a known node.
func (p *pass) placed() []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(p.pods.ofOwner[p.w.Ref]), func(pod *cluster.Pod) bool { return p.nodes.named[pod.Spec.NodeName] == nil })
}

// countByDomain counts the running replicas by their node's value for a term's
// key. It counts none in the midst of an update, when the layout is passing.
func (p *pass) countByDomain(t *term) map[string]int {
	pods, counts := p.placed(), map[string]int{}
	for _, pod := range pods {
		for _, key := range append([]string{RevisionKey(p.w.Kind)}, *t.MatchLabelKeys...) {
			if pod.Labels[key] != pods[0].Labels[key] {
				return nil
			}
		}
		if value, ok := p.nodes.named[pod.Spec.NodeName].Labels[t.key]; ok {
			counts[value]++
		}
	}
	return counts
}

// inService reports whether a node is one that new pods could go to today.
func inService(node *corev1.Node) bool {
	return node.Name != "" && !node.Spec.Unschedulable && !slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	})
}
