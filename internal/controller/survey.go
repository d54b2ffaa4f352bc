package controller

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/placement"
)

// A surveyor compares what runs with what one set of policies asks for.
type surveyor struct {
	inventory *inventory.Inventory
	policies  *policy.Set
	excluded  []string
}

// A survey is the state of one workload.
type survey struct {
	// stalePods counts under the enforced policies, whether or not any still matches.
	stalePods int32
	standings map[inventory.PolicyName]*standing
}

// A standing is the state of one workload under one policy, which counts as
// enforced even in Audit mode.
type standing struct {
	// matched is false where the policy once placed pods that it no longer matches.
	matched         bool
	pods, stalePods int32
	problem         *problem

	// binds says that the policy has a share in the hard rules. If so, pods that all
	// run under those rules prove that they fit; doubtful says that they do not, and
	// waiting that some are yet to be tried by the scheduler.
	binds, doubtful, waiting bool
}

func (s *survey) of(name inventory.PolicyName) *standing {
	if s.standings[name] == nil {
		if s.standings == nil {
			s.standings = map[inventory.PolicyName]*standing{}
		}
		s.standings[name] = &standing{}
	}
	return s.standings[name]
}

func (v surveyor) placer(namespace string) placer {
	return placer{inventory: v.inventory, policies: v.policies, namespace: v.inventory.Namespace(namespace)}
}

func (v surveyor) survey(ref workload.Ref) (s survey) {
	if slices.Contains(v.excluded, ref.Namespace) {
		return s
	}
	placer, owner := v.placer(ref.Namespace), v.inventory.Workload(ref)
	if owner.HasTemplate {
		s.addTemplate(placer, owner.Workload)
	}
	byShape := map[inventory.Shape][]inventory.Pod{}
	for _, pod := range v.inventory.Pods(ref) {
		byShape[pod.Shape] = append(byShape[pod.Shape], pod)
	}
	for shape, pods := range byShape {
		if pod := shape.Pod(); !untouchable(pod) && !owner.Orphans(pod) {
			s.addPods(placer, owner, newStoredPod(pod), pods)
		}
	}
	for _, standing := range s.standings {
		standing.doubtful = standing.doubtful || standing.pods == 0 || standing.stalePods > 0
	}
	return s
}

func (s *survey) addTemplate(placer placer, w *workload.Workload) {
	match := placer.policies.Match(w, placer.namespace.Labels)
	switch {
	case w.Kind == workload.DaemonSet:
		for _, p := range match.Policies() {
			s.of(inventory.NameOf(p)).problem = &problem{
				reason:  reasonDaemonSet,
				message: w.String() + ": the controller never changes the pods of a DaemonSet; use kubestow render for it",
			}
		}
	case w.Template.Spec.NodeName == "":
		s.addMatch(placer, match, &w.Template.Spec, func(*standing, *policy.Result) {})
	}
}

// addPods takes pods of one shape.
func (s *survey) addPods(placer placer, owner inventory.Workload, shape storedPod, pods []inventory.Pod) {
	pods = slices.DeleteFunc(pods, func(p inventory.Pod) bool { return p.BornBound })
	if len(pods) == 0 {
		return
	}
	count, match := int32(len(pods)), placer.matchPod(owner, shape.original)
	misplaced := sync.OnceValue(func() bool { return anyMisplaced(placer.inventory, shape.Pod, pods) })
	enforced := s.addMatch(placer, match, &shape.original.Spec, func(standing *standing, result *policy.Result) {
		standing.pods += count
		if !shape.has(result) {
			standing.stalePods += count
		}
		standing.doubtful = standing.doubtful || standing.binds && misplaced()
		standing.waiting = standing.waiting || slices.ContainsFunc(pods, func(p inventory.Pod) bool { return p.Node == "" })
	})
	if shape.has(enforced) {
		return
	}
	s.stalePods += count
	for _, name := range placedBy(shape.Pod) {
		if !slices.ContainsFunc(match.Policies(), func(p *policy.Policy) bool { return inventory.NameOf(p) == name }) {
			s.of(name).stalePods += count
		}
	}
}

// addMatch calls visit for each matching policy, with the result under that policy.
// It returns the result under the enforced ones.
func (s *survey) addMatch(placer placer, match policy.Match, spec *corev1.PodSpec, visit func(*standing, *policy.Result)) *policy.Result {
	enforced, enforcedFailure := placer.admit(match, spec)
	for _, p := range match.Policies() {
		result, failure := enforced, enforcedFailure
		if p.Audits() {
			result, failure = placer.admit(match.Enforcing(p), spec)
		}
		standing := s.of(inventory.NameOf(p))
		standing.matched = true
		standing.binds = standing.binds || result != nil && binds(p, result)
		for _, problem := range problemsOf(match, result, failure) {
			if slices.Contains(problem.policies, p) && (standing.problem == nil || problem.compare(standing.problem) < 0) {
				standing.problem = &problem
			}
		}
		visit(standing, result)
	}
	return enforced
}

// binds reports whether p has a share in what can keep the pods of r off a node.
func binds(p *policy.Policy, r *policy.Result) bool {
	for rule := range r.Rules() {
		if r.PolicyOf(rule.From) != p && r.PolicyOf(rule.RenamedBy) != p {
			continue
		}
		switch rule.At.Field {
		case placement.NodeSelector, placement.RequiredNodeAffinity, placement.RequiredPodAffinity, placement.RequiredPodAntiAffinity:
			return true
		case placement.TopologySpreadConstraints:
			if r.Fields.TopologySpreadConstraints[rule.At.Index].WhenUnsatisfiable == corev1.DoNotSchedule {
				return true
			}
		}
	}
	return slices.ContainsFunc(r.Skipped, func(s placement.Skip) bool {
		return s.From.Field == placement.Tolerations && s.Reason == placement.Replaced && r.PolicyOf(s.By) == p
	})
}

// anyMisplaced reports whether a pod has found no node, or is on one that would no
// longer take it.
func anyMisplaced(inv *inventory.Inventory, shape *corev1.Pod, pods []inventory.Pod) bool {
	affinity := nodeaffinity.GetRequiredNodeAffinity(shape)
	return slices.ContainsFunc(pods, func(p inventory.Pod) bool {
		node := inv.Node(p.Node)
		if node == nil {
			return p.Unschedulable
		}
		fits, _ := affinity.Match(node)
		return !fits
	})
}
