package controller

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// The bounds of one install check.
const (
	maxTrialWorkloads = 100
	// maxLonePods is for one workload that has no template.
	maxLonePods  = 500
	trialTimeout = 30 * time.Second
	trialBudget  = 20_000
)

// anyPod stands for the workloads of a policy that matches none yet.
var anyPod = workload.Ref{Kind: workload.Pod}

// A fit says whether a workload's pods would all find a node.
type fit struct {
	verdict scenario.Verdict
	// why is empty if they would.
	why string
}

// A trial installs some workloads afresh, under a policy, beside all that else runs.
type trial struct {
	refs []workload.Ref
	// installs has, for each of refs, its workload or else a workload for each pod.
	installs [][]*workload.Workload
}

// newTrial takes as many of refs as one check may hold, and at least one.
func (v surveyor) newTrial(p *policy.Policy, refs []workload.Ref) (t trial) {
	size := 0
	for _, ref := range refs {
		if size >= maxTrialWorkloads {
			break
		}
		installs := v.installsOf(p, ref)
		t.refs, t.installs, size = append(t.refs, ref), append(t.installs, installs), size+max(1, len(installs))
	}
	return t
}

func (v surveyor) installsOf(p *policy.Policy, ref workload.Ref) (installs []*workload.Workload) {
	if ref == anyPod {
		return anyPodUnder(p)
	}
	placer, owner := v.placer(ref.Namespace), v.inventory.Workload(ref)
	if owner.HasTemplate {
		match := v.policies.Match(owner.Workload, placer.namespace.Labels)
		if result, _ := placer.admit(match.Enforcing(p), &owner.Template.Spec); result != nil {
			installs = append(installs, result.Workload)
		}
		return installs
	}
	// The pods of a custom resource need not be alike, and each has its own volumes.
	pods := v.inventory.Pods(ref)
	slices.SortFunc(pods, func(a, b inventory.Pod) int { return cmp.Compare(a.Name, b.Name) })
	for _, pod := range pods[:min(len(pods), maxLonePods)] {
		original := newStoredPod(pod.Shape.Pod()).original
		if result, _ := placer.admit(placer.matchPod(owner, original).Enforcing(p), &original.Spec); result != nil {
			placement.SetFields(&original.Spec, result.Fields)
		}
		original.Name = pod.Name
		installs = append(installs, workload.FromPod(original))
	}
	return installs
}

// anyPodUnder returns a pod that needs nothing and tolerates everything, with the
// node rules of p's top level. If it finds no node, no pod will.
func anyPodUnder(p *policy.Policy) []*workload.Workload {
	w := workload.FromPod(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(p.Namespace, metav1.NamespaceDefault), Name: "any"},
		Spec:       corev1.PodSpec{Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}}},
	})
	top, err := policy.New(policy.Definition{Name: p.Name, Spec: v1alpha1.PolicySpec{Defaults: p.Spec.Defaults, Placement: p.Spec.Placement}})
	if err != nil {
		return nil
	}
	result, err := policy.NewSet(top).Match(w, nil).Apply()
	if err != nil || !binds(top, result) {
		return nil
	}
	if affinity := result.Workload.Template.Spec.Affinity; affinity != nil {
		result.Workload.Template.Spec.Affinity = &corev1.Affinity{NodeAffinity: affinity.NodeAffinity}
	}
	return []*workload.Workload{result.Workload}
}

// A ground is the cluster that trials run on.
type ground struct {
	*cluster.Cluster
	allPods bool
}

// newGround returns a function that builds the ground when first called. Where it
// cannot keep every pod, it keeps those that the trials' pods must be near.
func newGround(inv *inventory.Inventory, trials ...trial) func() (ground, error) {
	var sought []labels.Selector
	for _, t := range trials {
		for _, w := range slices.Concat(t.installs...) {
			sought = append(sought, requiredNeighbors(w.Template.Spec.Affinity)...)
		}
	}
	return sync.OnceValues(func() (ground, error) {
		c, allPods, err := inv.Cluster(sought)
		return ground{c, allPods}, err
	})
}

func requiredNeighbors(a *corev1.Affinity) (selectors []labels.Selector) {
	if a == nil || a.PodAffinity == nil {
		return nil
	}
	for _, term := range a.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		if selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector); err == nil {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

// run returns a fit for each of t.refs.
func (t trial) run(ctx context.Context, build func() (ground, error)) []fit {
	fits := slices.Repeat([]fit{{verdict: scenario.Completes}}, len(t.refs))
	installs := slices.Concat(t.installs...)
	if len(installs) == 0 {
		return fits
	}
	installChecks.Inc()
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	g, err := build()
	var outcomes []scenario.Outcome
	if err == nil {
		outcomes, err = scenario.Run(ctx, g.without(t.refs), installs, scenario.Options{Scenarios: []scenario.Name{scenario.Install}, Budget: trialBudget})
	}
	if err != nil {
		return slices.Repeat([]fit{{scenario.Unknown, "the check did not finish: " + err.Error()}}, len(t.refs))
	}
	for i, ref := range t.refs {
		if len(t.installs[i]) == maxLonePods {
			fits[i] = fit{scenario.Unknown, subjectOf(ref) + " has too many pods to check them all"}
		}
		for _, outcome := range outcomes[:len(t.installs[i])] {
			for _, result := range outcome.Results {
				fits[i] = worse(fits[i], g.fitOf(ref, result))
			}
		}
		outcomes = outcomes[len(t.installs[i]):]
	}
	return fits
}

func (g ground) without(refs []workload.Ref) *cluster.Cluster {
	gone, c := sets.New(refs...), *g.Cluster
	c.Pods = slices.DeleteFunc(slices.Clone(c.Pods), func(p *cluster.Pod) bool { return gone.Has(p.Owner) })
	return &c
}

func (g ground) fitOf(ref workload.Ref, r scenario.Result) fit {
	subject := subjectOf(ref)
	switch {
	case r.Verdict == scenario.Completes && !g.allPods && ref != anyPod:
		return fit{scenario.Unknown, fmt.Sprintf("the nodes suit the rules, but above %d pods the room that others take is not counted", inventory.MaxClusterPods)}
	case r.Verdict == scenario.Completes:
		return fit{verdict: r.Verdict}
	case r.Verdict == scenario.Unknown:
		return fit{r.Verdict, subject + " could not be checked: " + r.Reason}
	case len(g.Groups) > 0 && r.Cause.Filter == scheduler.FilterNodeAffinity:
		// An autoscaler may know of pools that have no node at present.
		return fit{scenario.Unknown, subject + " needs a kind of node that the autoscaler has not made yet: " + r.Cause.Explanation}
	case r.Verdict == scenario.MayStick:
		return fit{r.Verdict, subject + " may be left with no node: " + r.Cause.Explanation}
	}
	return fit{r.Verdict, subject + " would be left with no node: " + r.Cause.Explanation}
}

func subjectOf(ref workload.Ref) string {
	if ref == anyPod {
		return "any pod that the policy matches"
	}
	return ref.String() + " in " + ref.Namespace
}

// worse picks the same fit in whichever order it is given them.
func worse(a, b fit) fit {
	verdicts := []scenario.Verdict{scenario.Stuck, scenario.MayStick, scenario.Unknown, scenario.Completes}
	if cmp.Or(slices.Index(verdicts, a.verdict)-slices.Index(verdicts, b.verdict), cmp.Compare(a.why, b.why)) <= 0 {
		return a
	}
	return b
}

func compareRefs(a, b workload.Ref) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
