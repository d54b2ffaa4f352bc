package proof

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

// A replay leads the real controllers and scheduler through a trace. It decides only
// what Kubernetes leaves open: gates order the pods, a nomination picks among the nodes
// with the top score, ages break a ReplicaSet's ties, and a turnstile settles races.
type replay struct {
	*stage
	*hang
	turnstile *turnstile
	// surges is true for the rollout of a DaemonSet that starts new pods beside the old ones.
	surges bool
}

func (s *stage) replay(h *hang) {
	r := &replay{stage: s, hang: h, turnstile: &turnstile{}}
	s.Cleanup(func() {
		if s.Failed() {
			s.Logf("%s of %s is %s: %s\n%s", h.Scenario, h.workload, h.Verdict, h.Cause.Explanation, describe(h.Trace...))
		}
	})
	if h.Scenario == scenario.Rollout {
		r.turnstile = s.newTurnstile()
	}
	s.c.HoldTermination(controlplane.AllPods)
	s.c.Apply(s, r.gatedApp())
	steps := r.layOut()
	r.surges = h.Scenario == scenario.Rollout && h.workload.Kind == workload.DaemonSet && steps[0].Action == scenario.Scheduled
	s.c.HoldReadiness(r.startsLate)
	if h.Scenario != scenario.Install {
		s.begin()
	}
	for i := 0; i < len(steps); i++ {
		switch step := steps[i]; step.Action {
		case scenario.Scheduled:
			r.schedule(step)
		case scenario.Stopping:
			i += r.stop(steps[i:]) - 1
		case scenario.Evicted:
			r.evictAt(step)
		case scenario.Gone:
			r.vanish(step)
		case scenario.Pending:
			r.leavePending(step)
		}
	}

	r.turnstile.let(passes{all: true})
	s.c.HoldReadiness(nil)
	s.c.HoldTermination(nil)
	r.wake()
	end := s.settle()
	if !s.hangs(end, h.workload) {
		s.Fatalf("left alone after the trace, it completes:%s", end)
	}
	if h.Cause.Kind == scenario.EvictionRefused && !slices.ContainsFunc(end.podsOf(h.workload), func(p *corev1.Pod) bool {
		return p.Spec.NodeName == s.drained && isRefusal(s.c.Evict(s.Context(), p))
	}) {
		s.Errorf("no eviction is refused:%s", end)
	}
}

// startsLate picks the pods that become ready only when the trace stops their predecessors.
// A DaemonSet that has such a pod to stop does nothing else until it has.
func (r *replay) startsLate(pod *corev1.Pod) bool {
	return r.surges && pod.Annotations[revisionKey] != ""
}

func describe(steps ...scenario.Step) string {
	var text strings.Builder
	for _, s := range steps {
		fmt.Fprintln(&text, s.Action, s.Workload, s.Pod, s.Revision, s.Node, s.Note)
		for _, r := range s.Refusals {
			fmt.Fprintln(&text, "\t", slices.Collect(r.Nodes), r.Reason)
		}
	}
	return text.String()
}

// gatedApp returns the app with pods that wait until the replay lets them go.
func (r *replay) gatedApp() string {
	objects := controlplane.Objects(r, r.app)
	for _, o := range objects {
		if _, hasPods, _ := unstructured.NestedMap(o.Object, "spec", "template"); hasPods {
			gates := []any{map[string]any{"name": "kubestow.dev/replay"}}
			must(r, unstructured.SetNestedSlice(o.Object, gates, "spec", "template", "spec", "schedulingGates"))
		}
	}
	return toYAML(objects...)
}

// isAbout reports whether a step could be about a pod.
func isAbout(step scenario.Step, pod *corev1.Pod) bool {
	node := pod.Spec.NodeName
	if ownerOf(pod).Kind == workload.DaemonSet {
		node = nodeOfDaemon(pod)
	}
	return ownerOf(pod) == step.Workload && (step.Pod == "" || step.Pod == pod.Name) && (node == "" || node == step.Node) &&
		(step.Revision == scenario.New) == (pod.Annotations[revisionKey] != "")
}

// await returns a pod for a step, once there is one in the right state.
func (r *replay) await(step scenario.Step, is func(*corev1.Pod) bool) (pod *corev1.Pod) {
	r.Helper()
	controlplane.Eventually(r, func() error {
		now := r.readPods()
		found := now.pods(func(p *corev1.Pod) bool { return isAbout(step, p) && is(p) })
		if len(found) == 0 {
			r.wake()
			return fmt.Errorf("no pod is there for the step: %s%s", describe(step), now)
		}
		pod = found[0]
		return nil
	})
	return pod
}

// wake has the controllers try again at once what the turnstile refused them.
func (r *replay) wake() {
	if r.Scenario != scenario.Rollout {
		return
	}
	touch := fmt.Sprintf(`{"metadata": {"annotations": {"woken": "%d"}}}`, r.Int())
	r.patch(r.workload, "%s", touch)
	old := r.readPods().pods(func(p *corev1.Pod) bool { return ownerOf(p) == r.workload && p.Annotations[revisionKey] == "" })
	if len(old) > 0 {
		r.patchPod(old[0], touch)
	}
}

// schedule has the real scheduler make a placement, which must be one of its best.
func (r *replay) schedule(step scenario.Step) {
	r.turnstile.let(passes{daemonNode: step.Node})
	pod := r.await(step, isGated)
	r.oracle.load(r.T, r.read())
	if rulings := r.oracle.rule(r.T, pod); !rulings[step.Node].Best {
		var text strings.Builder
		for _, node := range slices.Sorted(maps.Keys(rulings)) {
			fmt.Fprintf(&text, "\n\t%s %+v", node, *rulings[node])
		}
		r.Fatalf("the scheduler would not take the step: %s%s%s", describe(step), &text, r.readPods())
	}
	r.place(pod, step.Node)
}

// place nominates a node, which the scheduler takes if its filters allow.
func (r *replay) place(pod *corev1.Pod, node string) {
	r.patchPod(pod, fmt.Sprintf(`{"status": {"nominatedNodeName": %q}}`, node), "status")
	r.ungate(pod)
	if pod = r.awaitScheduler(pod); pod.Spec.NodeName != node {
		r.Fatalf("the scheduler does not put %s on %s:%s", pod.Name, node, r.readPods())
	}
}

// awaitScheduler returns a pod once it is unschedulable, or placed and as ready as it may be.
func (r *replay) awaitScheduler(pod *corev1.Pod) *corev1.Pod {
	controlplane.Eventually(r, func() (err error) {
		pod, err = r.c.Client.CoreV1().Pods(pod.Namespace).Get(r.Context(), pod.Name, metav1.GetOptions{})
		must(r, err)
		isPlaced := controlplane.Ready(pod) || r.startsLate(pod) && pod.Spec.NodeName != ""
		if !isPlaced && !controlplane.Unschedulable(pod) {
			return errors.New("the scheduler has not decided on" + state{pod}.String())
		}
		return nil
	})
	return pod
}

// stop lets a controller delete the pods of the first steps, as far as those are deletions.
func (r *replay) stop(steps []scenario.Step) (taken int) {
	now := r.awaitReplicaSets()
	var victims []types.UID
	for taken < len(steps) && steps[taken].Action == scenario.Stopping {
		candidates := now.pods(func(p *corev1.Pod) bool {
			return isAbout(steps[taken], p) && controlplane.Ready(p) && !slices.Contains(victims, p.UID)
		})
		if len(candidates) == 0 {
			r.Fatalf("no pod is there for the step: %s%s", describe(steps[taken]), now)
		}
		for _, successor := range now.pods(func(p *corev1.Pod) bool { return r.startsLate(p) && p.Spec.NodeName == steps[taken].Node }) {
			r.c.MarkReady(r, successor)
		}
		victims, taken = append(victims, slices.MaxFunc(candidates, compareReadyTimes).UID), taken+1
	}
	r.turnstile.let(passes{deletions: victims})
	controlplane.Eventually(r, func() error {
		now := r.readPods()
		if len(now.pods(func(p *corev1.Pod) bool { return p.DeletionTimestamp == nil && slices.Contains(victims, p.UID) })) > 0 {
			r.wake()
			return fmt.Errorf("the controller does not take the steps:\n%s%s", describe(steps[:taken]...), now)
		}
		return nil
	})
	r.turnstile.let(passes{})
	return taken
}

// awaitReplicaSets waits until they count all their ready pods, which decides how many
// a Deployment stops in one batch.
func (r *replay) awaitReplicaSets() (now state) {
	controlplane.Eventually(r, func() error {
		now = list(r.T, r.c, "replicasets", "pods")
		for _, set := range only[*appsv1.ReplicaSet](now) {
			ready := now.pods(func(p *corev1.Pod) bool { return metav1.IsControlledBy(p, set) && controlplane.Ready(p) })
			if len(ready) != int(set.Status.AvailableReplicas) {
				return fmt.Errorf("the status of %s lags", set.Name)
			}
		}
		return nil
	})
	return now
}

func (r *replay) evictAt(step scenario.Step) {
	pod := r.await(step, controlplane.Ready)
	controlplane.Eventually(r, func() error { return r.c.Evict(r.Context(), pod) })
}

func (r *replay) vanish(step scenario.Step) {
	// A lost zone's pods have gone with it.
	if r.Scenario != scenario.ZoneLoss {
		r.c.Remove(r, r.await(step, func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil }))
	}
}

// leavePending requires the scheduler to refuse a pod for the step's reasons.
func (r *replay) leavePending(step scenario.Step) {
	want := map[scheduler.Filter]int{}
	for _, refusal := range step.Refusals {
		want[refusal.Filter] += refusal.Count
		step.Node = slices.Collect(refusal.Nodes)[0]
	}
	r.turnstile.let(passes{daemonNode: step.Node})
	pod := r.await(step, isGated)
	r.ungate(pod)
	pod = r.awaitScheduler(pod)
	if !controlplane.Unschedulable(pod) {
		r.Fatalf("the pending pod is placed on %s", pod.Spec.NodeName)
	}
	message := conditionOf(pod, corev1.PodScheduled).Message
	got := refusalCounts(message)
	if step.Workload.Kind == workload.DaemonSet && len(got) == 1 {
		// The step may stand for the pods of several nodes, each refused by its own.
		want = map[scheduler.Filter]int{step.Refusals[len(step.Refusals)-1].Filter: 1}
	}
	if !maps.Equal(got, want) {
		r.Errorf("the trace counts the refusals %v, and the scheduler says: %s", want, message)
	}
}

// refusalCounts reads "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) were unschedulable. …".
func refusalCounts(message string) map[scheduler.Filter]int {
	_, message, _ = strings.Cut(message, ": ")
	message, _, _ = strings.Cut(message, ". ")
	counts := map[scheduler.Filter]int{}
	for refusal := range strings.SplitSeq(strings.TrimSuffix(message, "."), ", ") {
		nodes, reason, _ := strings.Cut(refusal, " ")
		if n, err := strconv.Atoi(nodes); err == nil && filterOf(reason) != 0 {
			counts[filterOf(reason)] += n
		}
	}
	return counts
}

func conditionOf(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	return &pod.Status.Conditions[slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })]
}
