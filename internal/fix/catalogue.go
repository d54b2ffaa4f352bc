package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

// candidates returns the changes that might mend a finding. None is known to until it is tried.
func candidates(c *cluster.Cluster, f *report.Finding, replicas int) []change {
	w := f.Workload
	rule := cmp.Or(f.Cause, f.Rule)
	var changes []change
	switch {
	case f.Narrowing != nil:
		changes = append(changes, narrowBudget(f.Budget, *f.Narrowing))
	case f.Budget != nil && rule != lint.BudgetsOverlap && f.Field == nil:
		changes = append(changes, allowOneEviction(f.Budget, replicas)...)
	case f.MeantValue != nil:
		changes = append(changes, correctNodeValue(f))
	case hangs(f) && f.Result.Target == "" && f.Result.Cause.Filter == scheduler.FilterTaint:
		changes = append(changes, tolerateTaints(c, w)...)
	}
	switch rule {
	case lint.ToleratesCordon:
		changes = append(changes, narrowTolerations(c, w))
	case lint.RolloutStuck, lint.ClaimNotShareable:
		changes = append(changes, stopOneFirst(w, replicas)...)
	}
	blamed := false
	for _, t := range lint.Terms(w) {
		if f.Concerns(t.Path) {
			blamed = true
			changes = append(changes, mendTerm(w, t, f, rule)...)
		}
	}
	if f.Meant != "" && !blamed {
		changes = append(changes, renameNodeLabel(f)...)
	}
	if f.Result == nil || f.Result.Cause != nil && f.Result.Cause.Kind == scenario.PodReturns {
		return changes
	}
	// Rules get in each other's way, so any may need mending, but only one that turns
	// the pod away is weakened, and first the one that is to blame.
	for _, t := range lint.Terms(w) {
		switch {
		case f.Result.Verdict.Hangs() && t.Hard:
			for _, c := range loosen(w, t, f) {
				if c.cost >= costLoosen && blamed && !f.Concerns(t.Path) {
					if c.cost++; !refusedBy(f, filterOf[t.Kind]) {
						continue
					}
				}
				changes = append(changes, c)
			}
		case f.Rule == lint.EndsUneven && t.Separates():
			changes = append(changes, countPerRevision(w, t)...)
		}
	}
	return changes
}

// mendTerm returns the changes that make a faulty term do what it was written for.
func mendTerm(w *workload.Workload, t lint.Term, f *report.Finding, rule *lint.Rule) []change {
	switch rule {
	case lint.TopologyKeyUnknown, lint.TopologyKeyUniform, lint.TopologyKeyPartial, lint.DeprecatedLabel:
		changes := preferInstead(w, t)
		if f.Meant != "" {
			c := termChange(t, costMend, "use topologyKey: "+f.Meant+" in place of "+*t.Key, "", func(_ *workload.Workload, t lint.Term) { *t.Key = f.Meant })
			c.where = ""
			changes = append(changes, c)
		}
		if rule != lint.DeprecatedLabel && t.Separates() {
			changes = append(changes, addSpread(w, corev1.LabelHostname)...)
		}
		return changes
	case lint.DefaultSpreadLost, lint.DuplicateSpreadKey:
		return slices.Concat(preferInstead(w, softTwin(w, t)), addSpread(w, corev1.LabelHostname))
	case lint.SelectorMissesOwnPods:
		if key := lint.RevisionKey(w.Kind); lint.CountsOtherRevisions(w, t) {
			return []change{termChange(t, costMend, "move "+key+" from mismatchLabelKeys to matchLabelKeys", "", func(_ *workload.Workload, t lint.Term) {
				t.Pod.MismatchLabelKeys = without(t.Pod.MismatchLabelKeys, slices.Index(t.Pod.MismatchLabelKeys, key))
				t.Pod.MatchLabelKeys = append(t.Pod.MatchLabelKeys, key)
			})}
		}
		if t.Kind == lint.AntiAffinity {
			return addSpread(w, *t.Key) // keeping away from the other role may be meant too
		}
		return selectOwnPods(w, t)
	case lint.SelectorMatchesNothing:
		if f.MeantOwnPods {
			return selectOwnPods(w, t)
		}
		if f.MeantNamespace != "" {
			return []change{termChange(t, costMend, "add "+f.MeantNamespace+" to namespaces", "",
				func(_ *workload.Workload, t lint.Term) { t.Pod.Namespaces = append(t.Pod.Namespaces, f.MeantNamespace) })}
		}
	case lint.SelectorMissing, lint.SelectorCatchesOthers:
		return selectOwnPods(w, t)
	case lint.SpreadTooLoose:
		return []change{termChange(t, costMend, "set maxSkew: 1", "", func(_ *workload.Workload, t lint.Term) { t.Constraint.MaxSkew = 1 })}
	case lint.LabelKeyWeakens:
		return mendLabelKey(t, f)
	case lint.EndsUneven:
		if t.Kind == lint.AntiAffinity && !t.Hard {
			return raiseWeight(w, t)
		}
		if t.Kind == lint.Spread && !t.Hard {
			return addSpread(w, *t.Key)
		}
	}
	return nil
}

func stopOneFirst(w *workload.Workload, replicas int) []change {
	one, none := intstr.FromInt32(1), intstr.FromInt32(0)
	c := change{text: "set maxUnavailable: 1", setting: "strategy", cost: costPace, part: strategyPart}
	c.tradeOff = fmt.Sprintf("an update runs on %d of %d replicas at times", replicas-1, replicas)
	if replicas == 1 {
		c.tradeOff = "the only replica is down for a while in each update"
	}
	withoutSurge := c
	withoutSurge.text, withoutSurge.cost = "set maxUnavailable: 1 and maxSurge: 0", costPace+1
	withoutSurge.edit = func(w *workload.Workload) bool {
		w.Strategy.MaxUnavailable, w.Strategy.MaxSurge = &one, &none
		return true
	}
	c.edit = func(w *workload.Workload) bool {
		w.Strategy.MaxUnavailable = &one
		return true
	}
	switch {
	case w.Strategy.Type != "" && w.Strategy.Type != workload.RollingUpdate:
		return nil
	case w.Kind == workload.DaemonSet:
		withoutSurge.tradeOff = "each node is without its pod for a while in an update"
		return []change{withoutSurge}
	case w.Kind == workload.Deployment || w.Kind == workload.Rollout:
		return []change{c, withoutSurge}
	}
	return nil
}

func allowOneEviction(b *cluster.Budget, replicas int) []change {
	one := intstr.FromInt32(1)
	if b.Spec.MaxUnavailable != nil && *b.Spec.MaxUnavailable == one {
		return nil
	}
	changed := cluster.Budget{PodDisruptionBudget: b.DeepCopy(), Source: b.Source}
	changed.Spec.MinAvailable, changed.Spec.MaxUnavailable = nil, &one
	c := change{text: "give PodDisruptionBudget/" + b.Name + " maxUnavailable: 1", cost: costPace, part: budgetPart, budget: &changed}
	c.tradeOff = "a drain may take one replica away"
	if replicas == 1 {
		c.tradeOff = "a drain takes the only replica away for a while; a second replica would avoid that"
	}
	return []change{c}
}

func narrowBudget(b *cluster.Budget, by metav1.LabelSelectorRequirement) change {
	changed := cluster.Budget{PodDisruptionBudget: b.DeepCopy(), Source: b.Source}
	changed.Spec.Selector.MatchExpressions = append(changed.Spec.Selector.MatchExpressions, by)
	label := strings.Join(append([]string{by.Key}, by.Values...), "=")
	return change{text: "leave pods labelled " + label + " out of PodDisruptionBudget/" + b.Name, cost: costMend, part: budgetPart, budget: &changed}
}

func raiseWeight(w *workload.Workload, t lint.Term) []change {
	weight := func(w *workload.Workload, t lint.Term) *int32 {
		return &affinityPart(w, t.Kind).PreferredDuringSchedulingIgnoredDuringExecution[t.Index].Weight
	}
	if *weight(w, t) == maxWeight {
		return nil
	}
	return []change{termChange(t, costPace, "set weight: 100", "its other preferences count for less",
		func(w *workload.Workload, t lint.Term) { *weight(w, t) = maxWeight })}
}

// loosen returns the ways to let a hard term allow more, from harmless to drastic.
func loosen(w *workload.Workload, t lint.Term, f *report.Finding) []change {
	var changes, perRevision []change
	if f.Result.Scenario == scenario.Rollout {
		perRevision = countPerRevision(w, t)
	}
	domain := lint.Domain(*t.Key)
	c := t.Constraint
	if c == nil {
		tradeOff := "pods may share a " + domain + " when no other has room"
		if t.Kind == lint.Affinity {
			tradeOff = "pods may run in another " + domain + " than those they should join"
		}
		if other := f.Result.Cause.Other; other != nil && lint.SelectsOwnPods(w, t) {
			for _, c := range selectOwnPods(w, t) {
				c.cost, c.tradeOff = costLoosen, "its pods may share a "+domain+" with those of "+other.String()
				changes = append(changes, c)
			}
		}
		return append(slices.Concat(perRevision, changes), termChange(t, costSoften, "change required to preferred", tradeOff, func(w *workload.Workload, t lint.Term) {
			term := *t.Pod
			removeTerm(w, t)
			prefer(w, t.Kind, term)
		}))
	}
	edit := func(cost int, text, tradeOff string, edit func(*corev1.TopologySpreadConstraint)) {
		changes = append(changes, termChange(t, cost, text, tradeOff, func(_ *workload.Workload, t lint.Term) { edit(t.Constraint) }))
	}
	honor := corev1.NodeInclusionPolicyHonor
	if (c.NodeTaintsPolicy == nil || *c.NodeTaintsPolicy != honor) && taintsMatter(f) {
		edit(costMend, "set nodeTaintsPolicy: Honor", "tainted, cordoned and lost nodes no longer count, so replicas can be uneven once they return",
			func(c *corev1.TopologySpreadConstraint) { c.NodeTaintsPolicy = &honor })
	}
	if c.NodeAffinityPolicy != nil && *c.NodeAffinityPolicy != honor {
		edit(costMend, "set nodeAffinityPolicy: Honor", "", func(c *corev1.TopologySpreadConstraint) { c.NodeAffinityPolicy = &honor })
	}
	// This comes second, since it only hides a domain that should not count.
	changes = append(changes, perRevision...)
	if c.MinDomains != nil {
		first := len(changes)
		// Spreading over at least two is what minDomains is mostly for.
		for _, n := range slices.Compact([]int32{*c.MinDomains - 1, min(*c.MinDomains-1, 3), 2}) {
			if n >= 2 && n < *c.MinDomains {
				edit(costPace+1+len(changes)-first, fmt.Sprintf("set minDomains: %d", n), "replicas may use as few as "+english.Count(int(n), domain),
					func(c *corev1.TopologySpreadConstraint) { c.MinDomains = &n })
			}
		}
		edit(costLoosen, "remove minDomains", "replicas may all use one "+domain+" if there is no other",
			func(c *corev1.TopologySpreadConstraint) { c.MinDomains = nil })
		for i := first; i < len(changes); i++ {
			changes[i].setting = "minDomains"
		}
	}
	if c.MaxSkew == 1 {
		edit(costLoosen, "set maxSkew: 2", "one "+domain+" may hold two replicas more than another",
			func(c *corev1.TopologySpreadConstraint) { c.MaxSkew = 2 })
	}
	edit(costSoften, "set whenUnsatisfiable: ScheduleAnyway", "the spread over "+domain+"s is no longer guaranteed",
		func(c *corev1.TopologySpreadConstraint) {
			c.WhenUnsatisfiable, c.MinDomains = corev1.ScheduleAnyway, nil
		})
	return changes
}

// taintsMatter reports whether a finding's hang may have to do with tainted or cordoned nodes.
func taintsMatter(f *report.Finding) bool {
	return f.Result.Cause.Kind == scenario.EvictionRefused || refusedBy(f, scheduler.FilterCordon) || refusedBy(f, scheduler.FilterTaint)
}

var filterOf = map[lint.TermKind]scheduler.Filter{
	lint.Spread: scheduler.FilterSpread, lint.Affinity: scheduler.FilterAffinity, lint.AntiAffinity: scheduler.FilterAntiAffinity,
}

// refusedBy reports whether a filter keeps a finding's Pending pod off some node.
func refusedBy(f *report.Finding, filter scheduler.Filter) bool {
	return slices.ContainsFunc(f.Result.Trace, func(s scenario.Step) bool {
		return slices.ContainsFunc(s.Refusals, func(r scenario.Refusal) bool { return r.Filter == filter })
	})
}

func countPerRevision(w *workload.Workload, t lint.Term) []change {
	key := lint.RevisionKey(w.Kind)
	// With the key, a term would no longer see the pods of other workloads.
	if key == "" || slices.Contains(*t.MatchLabelKeys, key) || !lint.SelectsOwnPods(w, t) {
		return nil
	}
	cost, tradeOff := costMend, ""
	if t.Hard && t.Kind != lint.Spread {
		cost, tradeOff = costLoosen, "an old and a new pod may share a "+lint.Domain(*t.Key)+" during an update"
		if t.Kind == lint.Affinity {
			tradeOff = "new pods need not join the old ones"
		}
	}
	return []change{termChange(t, cost, "add matchLabelKeys: ["+key+"]", tradeOff,
		func(_ *workload.Workload, t lint.Term) { *t.MatchLabelKeys = append(*t.MatchLabelKeys, key) })}
}

func selectOwnPods(w *workload.Workload, t lint.Term) []change {
	own := lint.OwnSelector(w)
	if own == nil || !t.Separates() {
		return nil
	}
	return []change{termChange(t, costMend, "select its own pods", "",
		func(_ *workload.Workload, t lint.Term) { *t.Selector = own.DeepCopy() })}
}

func addSpread(w *workload.Workload, key string) []change {
	own := lint.OwnSelector(w)
	if own == nil || slices.ContainsFunc(lint.Terms(w), func(t lint.Term) bool {
		return t.Kind == lint.AntiAffinity && *t.Key == key && lint.SelectsOwnPods(w, t)
	}) {
		return nil
	}
	return []change{{
		text: "add preferred anti-affinity to its own pods over " + lint.Domain(key) + "s", cost: costPace + 1,
		edit: func(w *workload.Workload) bool {
			prefer(w, lint.AntiAffinity, corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: own.DeepCopy(), MatchLabelKeys: perRevision(w)})
			return true
		},
	}}
}

// preferInstead rewrites a soft constraint in the form that copes with missing labels.
func preferInstead(w *workload.Workload, t lint.Term) []change {
	if t.Kind != lint.Spread || t.Hard || *t.Selector == nil {
		return nil
	}
	keys := *t.MatchLabelKeys
	if len(keys) == 0 && lint.SelectsOwnPods(w, t) {
		keys = perRevision(w)
	}
	c := termChange(t, costPace, "write the soft "+t.String()+" as preferred anti-affinity", "", func(w *workload.Workload, t lint.Term) {
		term := corev1.PodAffinityTerm{TopologyKey: *t.Key, LabelSelector: *t.Selector, MatchLabelKeys: slices.Clone(keys)}
		removeTerm(w, t)
		prefer(w, lint.AntiAffinity, term)
	})
	c.where = ""
	return []change{c}
}

// softTwin returns the soft constraint on t's key, or else t.
func softTwin(w *workload.Workload, t lint.Term) lint.Term {
	for _, o := range lint.Terms(w) {
		if o.Kind == lint.Spread && !o.Hard && *o.Key == *t.Key {
			return o
		}
	}
	return t
}

func mendLabelKey(t lint.Term, f *report.Finding) []change {
	for i, key := range *t.MatchLabelKeys {
		if !slices.Equal(f.Field, t.Path.Key("matchLabelKeys").Index(i)) {
			continue
		}
		if f.Meant != "" {
			return []change{termChange(t, costMend, "count by "+f.Meant+" in place of "+key, "",
				func(_ *workload.Workload, t lint.Term) { (*t.MatchLabelKeys)[i] = f.Meant })}
		}
		return []change{termChange(t, costMend, "remove "+key+" from matchLabelKeys", "",
			func(_ *workload.Workload, t lint.Term) { *t.MatchLabelKeys = without(*t.MatchLabelKeys, i) })}
	}
	return nil
}
