package proof

import (
	"context"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"
	schedulercache "k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/interpodaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeports"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumebinding"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumerestrictions"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/volumezone"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// An oracle is kube-scheduler's default profile, run in this process on given objects.
type oracle struct {
	ctx      context.Context
	profile  framework.Framework
	snapshot *schedulercache.Snapshot
	// informers are never started: load fills their stores.
	informers informers.SharedInformerFactory
}

func newOracle(t *testing.T, client kubernetes.Interface) *oracle {
	t.Helper()
	o := &oracle{
		ctx:       klog.NewContext(t.Context(), logr.Discard()),
		snapshot:  schedulercache.NewEmptySnapshot(),
		informers: informers.NewSharedInformerFactory(client, 0),
	}
	recorder := func(name string) events.EventRecorderLogger {
		return events.NewEventBroadcasterAdapterWithContext(o.ctx, client).NewRecorder(name)
	}
	s, err := kubescheduler.New(o.ctx, client, o.informers, nil, recorder,
		kubescheduler.WithNodeInfoSnapshot(o.snapshot), kubescheduler.WithParallelism(1))
	must(t, err)
	o.profile = s.Profiles[corev1.DefaultSchedulerName]
	return o
}

// load replaces all that the scheduler knows.
func (o *oracle) load(t *testing.T, objects []runtime.Object) {
	t.Helper()
	core, apps := o.informers.Core().V1(), o.informers.Apps().V1()
	fill[*corev1.Namespace](t, core.Namespaces().Informer(), objects)
	fill[*corev1.Service](t, core.Services().Informer(), objects)
	fill[*corev1.PersistentVolume](t, core.PersistentVolumes().Informer(), objects)
	fill[*corev1.PersistentVolumeClaim](t, core.PersistentVolumeClaims().Informer(), objects)
	fill[*appsv1.ReplicaSet](t, apps.ReplicaSets().Informer(), objects)
	fill[*appsv1.StatefulSet](t, apps.StatefulSets().Informer(), objects)
	fill[*storagev1.StorageClass](t, o.informers.Storage().V1().StorageClasses().Informer(), objects)
	var bound []*corev1.Pod
	for _, pod := range only[*corev1.Pod](objects) {
		if pod.Spec.NodeName != "" {
			bound = append(bound, pod)
		}
	}
	*o.snapshot = *schedulercache.NewSnapshot(bound, only[*corev1.Node](objects))
}

func fill[T runtime.Object](t *testing.T, informer cache.SharedIndexInformer, objects []runtime.Object) {
	t.Helper()
	must(t, informer.GetStore().Replace(nil, ""))
	for _, o := range only[T](objects) {
		must(t, informer.GetStore().Add(o))
	}
}

func only[T runtime.Object](objects []runtime.Object) []T {
	var all []T
	for _, o := range objects {
		if typed, ok := o.(T); ok {
			all = append(all, typed)
		}
	}
	return all
}

// A ruling is what the scheduler says of one node.
type ruling struct {
	Fits bool
	// Filter is 0 for a refusal that is not one node's own, as in PreFilter.
	Filter scheduler.Filter
	// Score and Total are set where several nodes fit.
	Score scheduler.Score
	Total int64
	Best  bool
}

// rule runs the filters and scores of one scheduling cycle, and returns the result by node.
func (o *oracle) rule(t *testing.T, pod *corev1.Pod) map[string]*ruling {
	t.Helper()
	nodes, err := o.snapshot.NodeInfos().List()
	must(t, err)
	rulings := map[string]*ruling{}
	for _, n := range nodes {
		rulings[n.Node().Name] = &ruling{}
	}
	if pod.Spec.NodeName != "" {
		for _, n := range nodes {
			rulings[n.Node().Name] = admitAsKubelet(pod, n)
		}
		return rulings
	}
	state := framework.NewCycleState()
	narrowed, status, _ := o.profile.RunPreFilterPlugins(o.ctx, state, pod)
	if status.IsRejected() {
		return rulings
	}
	must(t, status.AsError())
	var feasible []fwk.NodeInfo
	for _, n := range nodes {
		name := n.Node().Name
		switch status := o.profile.RunFilterPlugins(o.ctx, state, pod, n); {
		case !status.IsSuccess():
			if rulings[name].Filter = filterOf(status.Reasons()[0]); rulings[name].Filter == 0 {
				t.Fatalf("the model has no filter for %v", status)
			}
		case narrowed.AllNodes() || narrowed.NodeNames.Has(name):
			feasible = append(feasible, n)
		}
	}
	if len(feasible) == 1 {
		rulings[feasible[0].Node().Name] = &ruling{Fits: true, Best: true}
	} else if len(feasible) > 1 && o.profile.RunPreScorePlugins(o.ctx, state, pod, feasible).IsSuccess() {
		scores, status := o.profile.RunScorePlugins(o.ctx, state, pod, feasible)
		must(t, status.AsError())
		rank(scores, rulings)
	}
	return rulings
}

func rank(scores []fwk.NodePluginScores, rulings map[string]*ruling) {
	var top int64
	for _, node := range scores {
		top = max(top, node.TotalScore)
	}
	for _, node := range scores {
		weighted := map[string]int64{}
		for _, s := range node.Scores {
			weighted[s.Name] = s.Score
		}
		rulings[node.Name] = &ruling{Fits: true, Total: node.TotalScore, Best: node.TotalScore == top, Score: scheduler.Score{
			Taints:       weighted[names.TaintToleration] / 3,
			NodeAffinity: weighted[names.NodeAffinity] / 2,
			Spread:       weighted[names.PodTopologySpread] / 2,
			PodAffinity:  weighted[names.InterPodAffinity] / 2,
			Resources:    weighted[names.NodeResourcesFit],
			Balance:      weighted[names.NodeResourcesBalancedAllocation],
			Images:       weighted[names.ImageLocality],
			Volumes:      weighted[names.VolumeBinding],
		}}
	}
}

// admitAsKubelet runs the checks that are left for a pod which names its node.
func admitAsKubelet(pod *corev1.Pod, n fwk.NodeInfo) *ruling {
	if n.Node().Name != pod.Spec.NodeName {
		return &ruling{Filter: scheduler.FilterNodeName}
	}
	_, evicted := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), n.Node().Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect == corev1.TaintEffectNoExecute }, false)
	fits := !evicted && len(kubescheduler.AdmissionCheck(pod, n.(*framework.NodeInfo), false)) == 0
	return &ruling{Fits: fits, Best: fits}
}

// filterOf returns the filter that goes with one of the scheduler's reasons, or 0.
func filterOf(reason string) scheduler.Filter {
	switch {
	case strings.HasPrefix(reason, "Insufficient "), reason == "Too many pods":
		return scheduler.FilterResources
	case strings.HasPrefix(reason, "node(s) had untolerated taint"):
		return scheduler.FilterTaint
	}
	return filtersByReason[reason]
}

var filtersByReason = map[string]scheduler.Filter{
	nodeunschedulable.ErrReasonUnschedulable:                    scheduler.FilterCordon,
	nodeaffinity.ErrReasonPod:                                   scheduler.FilterNodeAffinity,
	nodeports.ErrReason:                                         scheduler.FilterHostPort,
	volumerestrictions.ErrReasonReadWriteOncePodConflict:        scheduler.FilterVolume,
	string(volumebinding.ErrReasonBindConflict):                 scheduler.FilterVolume,
	string(volumebinding.ErrReasonNodeConflict):                 scheduler.FilterVolume,
	volumezone.ErrReasonConflict:                                scheduler.FilterVolume,
	podtopologyspread.ErrReasonNodeLabelNotMatch:                scheduler.FilterSpreadLabel,
	podtopologyspread.ErrReasonConstraintsNotMatch:              scheduler.FilterSpread,
	interpodaffinity.ErrReasonAffinityRulesNotMatch:             scheduler.FilterAffinity,
	interpodaffinity.ErrReasonAntiAffinityRulesNotMatch:         scheduler.FilterAntiAffinity,
	interpodaffinity.ErrReasonExistingAntiAffinityRulesNotMatch: scheduler.FilterRepelled,
}
