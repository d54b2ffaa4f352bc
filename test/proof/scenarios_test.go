package proof

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/utils/ptr"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

func TestScenarios(t *testing.T) {
	c := controlplane.Shared(t)
	o, reached := newOracle(t, c.Client), tally{}
	for seed := *firstSeed; seed < *firstSeed+*scenarios; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { newStage(t, c, o, randomPlot(t, seed), seed).play(reached) })
	}
	reached.log(t)
	for _, name := range scenario.All {
		reached.require(t, "scenarios", "played: "+string(name))
	}
	reached.require(t, "scenarios", "really: completes", "really: hangs")
}

func TestCasesEndAsPredicted(t *testing.T) {
	c := controlplane.Shared(t)
	o := newOracle(t, c.Client)
	for i, known := range checktest.Cases(t) {
		t.Run(known.Name, func(t *testing.T) { newStage(t, c, o, plotOf(known), *firstSeed+i).play(tally{}) })
	}
}

func plotOf(c checktest.Case) plot {
	return plot{cluster: c.Cluster, app: c.App, scenario: c.Scenario, focus: c.Workload, target: c.Target}
}

// A forecast is the model's outcomes, by one of the ways in which it can be asked.
type forecast struct {
	how      string
	outcomes []scenario.Outcome
	// thorough is false if the model had no budget to look for breaches.
	thorough bool
	// anyTarget is true if the verdicts are those of the worst target, not the plot's.
	anyTarget bool
}

func (p plot) predict(t *testing.T, job *checktest.Job, opts scenario.Options) []scenario.Outcome {
	t.Helper()
	opts.Scenarios = []scenario.Name{scenario.Install, p.scenario}
	outcomes, err := scenario.Run(t.Context(), job.Cluster, job.Workloads, opts)
	must(t, err)
	return outcomes
}

func (s *stage) forecasts(how string, job *checktest.Job) []forecast {
	all := []forecast{
		{how: how, thorough: true, outcomes: s.predict(s.T, job, scenario.Options{Target: s.target})},
		{how: how + ", with no budget", outcomes: s.predict(s.T, job, scenario.Options{Target: s.target, Budget: 1})},
	}
	if s.target != "" {
		all = append(all, forecast{how: how + ", for any target", anyTarget: true, outcomes: s.predict(s.T, job, scenario.Options{})})
	}
	return all
}

// play installs the app and runs the scenario, and holds both to the forecasts.
func (s *stage) play(reached tally) {
	reached["played: "+string(s.scenario)]++
	forecasts := s.forecasts("from the files", s.job)
	s.c.Apply(s, s.app)
	installed := s.settle()
	s.judge(scenario.Install, forecasts, installed, installed, reached)
	if s.scenario == scenario.Install {
		return
	}
	if len(installed.pods(controlplane.Unschedulable)) == 0 {
		forecasts = append(forecasts, s.forecasts("from the running cluster", checktest.Load(s, s.app, toYAML(installed...)))...)
	}
	s.dawdle()
	s.begin()
	end := s.settle()
	if s.scenario == scenario.Scale && !s.hangs(end, s.focused().Ref) {
		s.scaleTo(*s.job.Objects.Autoscalers[0].Spec.MinReplicas)
		end = s.settle()
	}
	s.judge(s.scenario, forecasts, installed, end, reached)
}

func (s *stage) judge(name scenario.Name, forecasts []forecast, installed, end state, reached tally) {
	for i, f := range forecasts {
		for _, o := range f.outcomes {
			w := o.Workload.Ref
			at := slices.IndexFunc(o.Results, func(r scenario.Result) bool { return r.Scenario == name })
			if at < 0 || (name == scenario.Rollout || name == scenario.Scale) && w.String() != s.focus {
				continue
			}
			r := &o.Results[at]
			// A scenario that cannot start counts as one that hangs.
			hangs := slices.ContainsFunc(installed.podsOf(w), controlplane.Unschedulable) || s.hangs(end, w)
			if fault := f.faultOf(r, end, w, hangs); fault != "" {
				s.Errorf("%s of %s, %s, is %s, but %s\ninstalled:%s\nat the end:%s", name, w, f.how, r.Verdict, fault, installed, end)
			}
			reached["forecasts checked"]++
			if i == 0 {
				really := map[bool]string{false: "completes", true: "hangs"}[hangs]
				reached["really: "+really]++
				reached[fmt.Sprintf("%s: %s, and really %s", name, r.Verdict, really)]++
			}
		}
	}
}

// faultOf says how the end differs from all that r allows, or returns "".
func (f forecast) faultOf(r *scenario.Result, end state, w workload.Ref, hangs bool) string {
	switch {
	case f.anyTarget && r.Verdict != scenario.Completes:
		return ""
	case hangs && r.Verdict == scenario.Completes:
		return "it hangs"
	case hangs:
		return ""
	case r.Verdict == scenario.Stuck:
		return "it completes"
	}
	pods := end.podsOf(w)
	node, zone := most(end.countBy(hostKey, pods)), most(end.countBy(zoneKey, pods))
	if r.Verdict == scenario.Completes && (node > r.Worst.Node || zone > r.Worst.Zone) {
		return fmt.Sprintf("it ends with %d on a node and %d in a zone, and the worst is %+v", node, zone, r.Worst)
	}
	promisesSkew := f.thorough && r.Verdict == scenario.Completes && r.Breach == nil && (r.Scenario == scenario.Install || r.Scenario == scenario.Rollout)
	if key := end.exceededSkew(pods); promisesSkew && key != "" {
		return "with no breach foreseen, it ends beyond its maxSkew over " + key
	}
	return ""
}

func (s state) countBy(key string, pods []*corev1.Pod) map[string]int {
	counts := map[string]int{}
	for _, p := range pods {
		if domain, ok := s.node(p.Spec.NodeName).Labels[key]; ok {
			counts[domain]++
		}
	}
	return counts
}

func most(counts map[string]int) int {
	return slices.Max(append(slices.Collect(maps.Values(counts)), 0))
}

// exceededSkew returns the key of a hard constraint that counts only the given pods of
// one workload, and finds them too uneven.
func (s state) exceededSkew(own []*corev1.Pod) string {
	if len(own) == 0 {
		return ""
	}
	pod := own[max(0, slices.IndexFunc(own, func(p *corev1.Pod) bool { return p.Annotations[revisionKey] != "" }))]
	for _, c := range pod.Spec.TopologySpreadConstraints {
		selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
		counted := s.pods(func(p *corev1.Pod) bool {
			return err == nil && p.Namespace == pod.Namespace && selector.Matches(labels.Set(p.Labels))
		})
		if c.WhenUnsatisfiable != corev1.DoNotSchedule || slices.ContainsFunc(counted, func(p *corev1.Pod) bool { return ownerOf(p) != ownerOf(pod) }) {
			continue
		}
		counts := s.countBy(c.TopologyKey, slices.DeleteFunc(counted, func(p *corev1.Pod) bool { return !takesPart(s.node(p.Spec.NodeName), pod, &c) }))
		for _, n := range only[*corev1.Node](s) {
			if takesPart(n, pod, &c) && most(counts)-counts[n.Labels[c.TopologyKey]] > int(c.MaxSkew) {
				return c.TopologyKey
			}
		}
	}
	return ""
}

// takesPart reports whether a hard constraint of pod takes a node into account.
func takesPart(n *corev1.Node, pod *corev1.Pod, c *corev1.TopologySpreadConstraint) bool {
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(n)
	_, tainted := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, false)
	lacksKey := slices.ContainsFunc(pod.Spec.TopologySpreadConstraints, func(other corev1.TopologySpreadConstraint) bool {
		return other.WhenUnsatisfiable == corev1.DoNotSchedule && !labels.Set(n.Labels).Has(other.TopologyKey)
	})
	return !lacksKey && (selected || ptr.Deref(c.NodeAffinityPolicy, "") == corev1.NodeInclusionPolicyIgnore) &&
		(!tainted || ptr.Deref(c.NodeTaintsPolicy, "") != corev1.NodeInclusionPolicyHonor)
}
