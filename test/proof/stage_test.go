package proof

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

const (
	// revisionKey is the annotation that a rollout adds to a template.
	revisionKey = "revision"
	// maxEvictions is where the drain gives up on pods that keep coming back.
	maxEvictions = 24
)

// A stage plays one plot on a real control plane.
type stage struct {
	*testing.T
	dice
	plot
	c      *controlplane.Cluster
	oracle *oracle
	job    *checktest.Job

	// drained is the node that is being emptied, and evictions counts them by workload.
	drained   string
	evictions map[workload.Ref]int
	// slowStart and slowStop make the kubelets dawdle.
	slowStart, slowStop bool
}

func newStage(t *testing.T, c *controlplane.Cluster, o *oracle, p plot, seed int) *stage {
	t.Helper()
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the input:\n%s", p)
		}
	})
	c.Reset(t)
	c.Apply(t, p.cluster)
	return &stage{T: t, dice: newDice(seed), plot: p, c: c, oracle: o, job: checktest.Load(t, p.app, p.cluster), evictions: map[workload.Ref]int{}}
}

func (s *stage) read() state     { return list(s.T, s.c, stateResources...) }
func (s *stage) readPods() state { return list(s.T, s.c, "pods") }

func (s *stage) focused() *workload.Workload {
	return s.job.Workloads[slices.IndexFunc(s.job.Workloads, func(w *workload.Workload) bool { return w.String() == s.focus })]
}

// dawdle lets the kubelets take their time, which brings out other orders.
func (s *stage) dawdle() {
	if s.slowStart = s.chance(40); s.slowStart {
		s.c.HoldReadiness(controlplane.AllPods)
	}
	if s.slowStop = s.chance(50); s.slowStop {
		s.c.HoldTermination(controlplane.AllPods)
	}
}

// begin sets off the plot's scenario. For scale, that is the way up.
func (s *stage) begin() {
	switch s.scenario {
	case scenario.Rollout:
		s.patch(s.focused().Ref, `{"spec": {"template": {"metadata": {"annotations": {%q: "2"}}}}}`, revisionKey)
	case scenario.Scale:
		s.scaleTo(s.job.Objects.Autoscalers[0].Spec.MaxReplicas)
	case scenario.Drain:
		s.c.Cordon(s, s.target)
		s.c.SyncScheduler(s)
		s.drained = s.target
	case scenario.ZoneLoss:
		s.c.LoseZone(s, s.target)
	}
}

func (s *stage) scaleTo(replicas int32) {
	s.patch(s.focused().Ref, `{"spec": {"replicas": %d}}`, replicas)
}

func (s *stage) patch(w workload.Ref, format string, args ...any) {
	_, err := s.c.Dynamic.Resource(appsv1.SchemeGroupVersion.WithResource(strings.ToLower(string(w.Kind))+"s")).Namespace(w.Namespace).
		Patch(s.Context(), w.Name, types.MergePatchType, fmt.Appendf(nil, format, args...), metav1.PatchOptions{})
	must(s, err)
}

// settle plays the kubelets and the drain until nothing more can happen: each pod is
// ready or fits no node, the controllers have seen that, and no eviction is allowed.
func (s *stage) settle() (end state) {
	s.Helper()
	controlplane.Eventually(s, func() error {
		before := s.readPods()
		for s.nudge(before) {
			before = s.readPods()
		}
		if busy := before.pods(func(p *corev1.Pod) bool { return !controlplane.Ready(p) && !controlplane.Unschedulable(p) }); len(busy) > 0 {
			return fmt.Errorf("%s is on its way:%s", busy[0].Name, before)
		}
		end = s.read()
		if err := end.controllersRest(); err != nil {
			return fmt.Errorf("%w%s", err, end)
		}
		s.oracle.load(s.T, end)
		for _, pod := range end.pods(controlplane.Unschedulable) {
			for node, r := range s.oracle.rule(s.T, pod) {
				if r.Fits {
					return fmt.Errorf("%s fits %s:%s", pod.Name, node, end)
				}
			}
		}
		sameVersion := func(a, b *corev1.Pod) bool { return a.ResourceVersion == b.ResourceVersion }
		if !slices.EqualFunc(only[*corev1.Pod](before), only[*corev1.Pod](end), sameVersion) || s.nudge(end) {
			return fmt.Errorf("pods are changing:%s", end)
		}
		return nil
	})
	return end
}

// nudge does one thing that is left to the test, if there is any.
func (s *stage) nudge(now state) bool {
	pods := only[*corev1.Pod](now)
	for _, i := range s.Perm(len(pods)) {
		switch pod := pods[i]; {
		case isGated(pod):
			s.ungate(pod)
		case pod.Spec.NodeName == "":
			continue
		case pod.DeletionTimestamp != nil && s.slowStop:
			s.c.Remove(s, pod)
		case pod.DeletionTimestamp != nil:
			continue
		case !controlplane.Ready(pod) && s.slowStart:
			s.markReady(pod, time.Now())
		case pod.Spec.NodeName != s.drained || hasReturned(now, pod) || !s.evict(pod):
			continue
		}
		return true
	}
	return false
}

// hasReturned reports whether a pod may have come back to the drained node before its
// predecessor has gone, which a drain would wait for.
func hasReturned(now state, pod *corev1.Pod) bool {
	cordon := &corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return corev1helpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, cordon, false) &&
		slices.ContainsFunc(now.podsOf(ownerOf(pod)), func(p *corev1.Pod) bool { return p.DeletionTimestamp != nil && p.Spec.NodeName == pod.Spec.NodeName })
}

// evict reports whether the drain could evict a pod.
func (s *stage) evict(pod *corev1.Pod) bool {
	owner := ownerOf(pod)
	if owner.Kind == workload.DaemonSet || s.evictions[owner] == maxEvictions || !controlplane.Ready(pod) {
		return false
	}
	err := s.c.Evict(s.Context(), pod)
	if isRefusal(err) {
		return false
	}
	must(s, err)
	s.evictions[owner]++
	return true
}

// isRefusal reports whether an eviction failed for its budget, or for having two.
func isRefusal(err error) bool {
	return apierrors.IsTooManyRequests(err) || err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}

// hangs reports whether a workload has come to rest short of its goal.
func (s *stage) hangs(end state, w workload.Ref) bool {
	return slices.ContainsFunc(end.podsOf(w), func(p *corev1.Pod) bool {
		return p.Spec.NodeName == "" || p.Spec.NodeName == s.drained ||
			slices.ContainsFunc(end.node(p.Spec.NodeName).Spec.Taints, func(t corev1.Taint) bool { return t.Key == corev1.TaintNodeUnreachable })
	})
}

func (s *stage) markReady(pod *corev1.Pod, since time.Time) {
	s.patchPod(pod, fmt.Sprintf(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": %q}]}}`,
		since.Format(time.RFC3339)), "status")
}

func isGated(pod *corev1.Pod) bool { return len(pod.Spec.SchedulingGates) > 0 }

func (s *stage) ungate(pod *corev1.Pod) { s.patchPod(pod, `{"spec": {"schedulingGates": null}}`) }

// patchPod passes over a pod that has gone.
func (s *stage) patchPod(pod *corev1.Pod, patch string, subresource ...string) {
	_, err := s.c.Client.CoreV1().Pods(pod.Namespace).
		Patch(s.Context(), pod.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...)
	if !apierrors.IsNotFound(err) {
		must(s, err)
	}
}
