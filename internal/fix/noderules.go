package fix

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/workload"
)

// renameNodeLabel puts the label that was meant in place of a retired or garbled
// one, and tolerates the taint of that name as the old one was.
func renameNodeLabel(f *report.Finding) []change {
	from, to := f.Written, f.Meant
	return []change{{text: "use " + to + " in place of " + from, cost: costMend, edit: func(w *workload.Workload) bool {
		spec := &w.Template.Spec
		value, found := spec.NodeSelector[from]
		if _, taken := spec.NodeSelector[to]; found {
			delete(spec.NodeSelector, from)
			if !taken {
				spec.NodeSelector[to] = value
			}
		}
		for _, term := range nodeTerms(spec) {
			for i, r := range term.MatchExpressions {
				if r.Key == from {
					term.MatchExpressions[i].Key, found = to, true
				}
			}
		}
		if !slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == to }) {
			for _, t := range spec.Tolerations {
				if t.Key == from {
					t.Key = to
					spec.Tolerations = append(spec.Tolerations, t)
				}
			}
		}
		return found
	}}}
}

// correctNodeValue puts the value that nodes have in place of another spelling of it.
func correctNodeValue(f *report.Finding) change {
	key, from, to := f.Written, f.WrittenValue, *f.MeantValue
	return change{text: fmt.Sprintf("use %q in place of %q for %s", to, from, key), cost: costMend, edit: func(w *workload.Workload) bool {
		spec := &w.Template.Spec
		value, found := spec.NodeSelector[key]
		if found = found && value == from; found {
			spec.NodeSelector[key] = to
		}
		for _, term := range nodeTerms(spec) {
			for _, r := range term.MatchExpressions {
				if i := slices.Index(r.Values, from); r.Key == key && i >= 0 {
					r.Values[i], found = to, true
				}
			}
		}
		return found
	}}
}

// tolerateTaints offers each set of taints that keeps pods off the nodes which their rules pick.
func tolerateTaints(c *cluster.Cluster, w *workload.Workload) []change {
	var changes []change
	tolerant := w.Template.Spec
	tolerant.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	for _, node := range lint.Usable(c, &tolerant) {
		var names []string
		var added []corev1.Toleration
		for _, taint := range lint.LastingTaints(node, w.Template.Spec.Tolerations) {
			names = append(names, taint.ToString())
			added = append(added, corev1.Toleration{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
		}
		text := "tolerate " + english.List(names)
		if len(added) == 0 || slices.ContainsFunc(changes, func(c change) bool { return c.text == text }) {
			continue
		}
		changes = append(changes, change{
			text: text, tradeOff: "its pods run on nodes that were set aside", cost: costPace + len(added),
			edit: func(w *workload.Workload) bool {
				w.Template.Spec.Tolerations = append(w.Template.Spec.Tolerations, added...)
				return true
			},
		})
	}
	return changes
}

func nodeTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return nil
	}
	var terms []corev1.NodeSelectorTerm
	if required := spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = slices.Clone(required.NodeSelectorTerms)
	}
	for _, preferred := range spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	return terms
}

// narrowTolerations puts the cluster's own taints in place of tolerations that
// cover the cordon, so that the pods keep every node they could use before.
func narrowTolerations(c *cluster.Cluster, w *workload.Workload) change {
	spec := &w.Template.Spec
	kept := slices.DeleteFunc(slices.Clone(spec.Tolerations), lint.CoversCordon)
	nodes := lint.Usable(c, spec)
	if c.Source == cluster.Assumed {
		nodes = []*corev1.Node{{Spec: corev1.NodeSpec{Taints: []corev1.Taint{{Key: lint.ControlPlaneRole, Effect: corev1.TaintEffectNoSchedule}}}}}
	}
	var keys []string
	for _, node := range nodes {
		if len(lint.LastingTaints(node, spec.Tolerations)) == 0 {
			for _, taint := range lint.LastingTaints(node, kept) {
				keys = append(keys, taint.Key)
			}
		}
	}
	keys = slices.Compact(slices.Sorted(slices.Values(keys)))
	text := "remove the toleration that covers the cordon"
	if len(keys) > 0 {
		text = "tolerate " + english.List(keys) + " in place of every taint"
	}
	return change{text: text, tradeOff: "pods keep off nodes with other taints, and leave failed ones", cost: costPace, edit: func(w *workload.Workload) bool {
		tolerations := &w.Template.Spec.Tolerations
		found := slices.ContainsFunc(*tolerations, lint.CoversCordon)
		*tolerations = slices.DeleteFunc(*tolerations, lint.CoversCordon)
		for _, key := range keys {
			*tolerations = append(*tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
		}
		if len(*tolerations) == 0 {
			*tolerations = nil
		}
		return found
	}}
}
