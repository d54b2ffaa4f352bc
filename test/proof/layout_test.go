package proof

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

// layOut has the scheduler place the pods that run when the trace begins, and returns
// the steps after those.
func (r *replay) layOut() []scenario.Step {
	count := slices.IndexFunc(r.Trace, func(s scenario.Step) bool { return s.Action != scenario.Runs })
	// Bare pods came with the cluster.
	runs := slices.DeleteFunc(slices.Clone(r.Trace[:count]), func(s scenario.Step) bool { return s.Workload.Kind == workload.Pod })
	search := orderSearch{replay: r, steps: runs, failed: map[uint64]bool{}}
	for _, step := range search.steps {
		// An ordered StatefulSet has made only its first pod so far.
		step.Pod = ""
		pod := r.await(step, isGated)
		pod.Spec.Volumes = nil
		search.pods = append(search.pods, pod)
	}
	order, found := search.from(r.read(), 0)
	if !found {
		r.Fatal("the filters allow no order in which the pods could have got to where the trace begins")
	}
	for _, step := range order {
		r.place(r.await(step, isGated), step.Node)
	}
	if r.workload.Kind == workload.Deployment && r.Scenario == scenario.Rollout {
		r.age(r.Trace[count:])
	}
	return r.Trace[count:]
}

// An orderSearch finds an order of placements that the scheduler's filters allow.
type orderSearch struct {
	*replay
	steps  []scenario.Step
	pods   []*corev1.Pod
	failed map[uint64]bool
}

// from returns an order of the steps whose bits are not set in taken.
func (o *orderSearch) from(now state, taken uint64) (order []scenario.Step, found bool) {
	if taken == 1<<len(o.steps)-1 || o.failed[taken] {
		return nil, !o.failed[taken]
	}
	for i, step := range o.steps {
		waits := i > 0 && o.steps[i-1].Workload == step.Workload && taken&(1<<(i-1)) == 0 && o.isOrdered(step.Workload)
		if taken&(1<<i) != 0 || waits {
			continue
		}
		if o.oracle.load(o.T, now); !o.oracle.rule(o.T, o.pods[i])[step.Node].Fits {
			continue
		}
		bound := new(*o.pods[i])
		bound.UID, bound.Spec.NodeName = types.UID(fmt.Sprint(i)), step.Node
		if rest, found := o.from(append(slices.Clip(now), bound), taken|1<<i); found {
			return append([]scenario.Step{step}, rest...), true
		}
	}
	o.failed[taken] = true
	return nil, false
}

func (o *orderSearch) isOrdered(ref workload.Ref) bool {
	return slices.ContainsFunc(o.job.Workloads, func(w *workload.Workload) bool {
		return w.Ref == ref && w.Kind == workload.StatefulSet && w.Strategy.PodManagement != appsv1.ParallelPodManagement
	})
}

// age makes the pods that stop sooner in the steps the younger ones. That is the last
// thing that a ReplicaSet looks at, and it does so on a logarithmic scale.
func (r *replay) age(steps []scenario.Step) {
	pods, age := r.readPods().podsOf(r.workload), 10*time.Minute
	var victims []*corev1.Pod
	for _, step := range steps {
		if i := slices.IndexFunc(pods, func(p *corev1.Pod) bool { return isAbout(step, p) }); i >= 0 && step.Action == scenario.Stopping {
			victims, pods = append(victims, pods[i]), slices.Delete(pods, i, i+1)
		}
	}
	for _, pod := range append(victims, pods...) {
		if controlplane.Ready(pod) {
			r.markReady(pod, time.Now().Add(-age))
			age *= 3
		}
	}
}

func compareReadyTimes(a, b *corev1.Pod) int {
	return conditionOf(a, corev1.PodReady).LastTransitionTime.Compare(conditionOf(b, corev1.PodReady).LastTransitionTime.Time)
}
