package scenario

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/scheduler"
	"github.com/kubestow/kubestow/internal/workload"
)

var seeds = flag.Int("seeds", 400, "how many random scenarios to try")

// The plain search follows every workload at once and proves nothing by counting. Each
// shortcut that a judge takes must agree with it.
func TestShortcutsAgreeWithThePlainSearch(t *testing.T) {
	seen := map[string]int{}
	for seed := range *seeds {
		c, workloads := draw(rand.New(rand.NewPCG(uint64(seed), 1)))
		w, err := newWorld(t.Context(), c, workloads, Options{})
		if err != nil {
			t.Fatal(err)
		}
		for _, s := range w.reported {
			for _, a := range actsOf(w, s) {
				if problem := compareWithPlainSearch(w, s, a, seen); problem != "" {
					t.Errorf("seed %d, %s, %+v: %s\n%s", seed, s, a, problem, sketch(c, workloads))
					break
				}
			}
		}
	}
	t.Log(seen)
	for _, kind := range []string{"proved to complete", "proved to hang", string(Completes), string(MayStick), string(Stuck)} {
		if seen[kind] < *seeds/40 {
			t.Errorf("only %d acts were %s", seen[kind], kind)
		}
	}
}

func actsOf(w *world, s *subject) []act {
	acts := []act{{}, {focus: s, updates: true, replicas: s.replicas}, {focus: s, replicas: s.most}}
	if !s.moves() {
		return acts[:2]
	}
	for node := range w.model.Nodes() {
		acts = append(acts, act{outage: scheduler.Outage{Condition: scheduler.Cordoned, Target: node}})
	}
	for zone := range w.model.Zones() {
		acts = append(acts, act{outage: scheduler.Outage{Condition: scheduler.Unreachable, Target: zone}})
	}
	return acts
}

func compareWithPlainSearch(w *world, s *subject, a act, seen map[string]int) (problem string) {
	j := newJudge(w, s)
	plain := w.arenaFor(j.arenas, w.subjects, scheduler.Outage{}, false)
	truth, exhaustive := plain.evidenceOn(s, inquiry{act: a, states: 3000})
	start, _ := plain.evidenceOn(s, inquiry{states: 3000})
	if !exhaustive || a != (act{}) && start.hang != nil {
		return ""
	}
	want := Completes
	if truth.hang != nil {
		if want = Stuck; truth.completes {
			want = MayStick
		}
	}
	seen[string(want)]++
	if problem = compareCounting(j, a, want, seen); problem != "" {
		return problem
	}
	// Counting allows for nodes that are added for an unlinked workload; a search does not.
	if linked, _ := j.cast(a.outage, hardLinks, maxSearched); len(w.cluster.Groups) > 0 && len(linked) < len(w.reported) {
		return ""
	}
	filters := trial{judge: j, act: a}
	if completes := filters.searchFilters(3000); completes && want != Completes || filters.stuck && want != Stuck {
		return fmt.Sprint("the search of filters alone disagrees: it is ", want)
	}
	// A DaemonSet is counted on the nodes that exist.
	hasFixedSize := s.Kind != workload.DaemonSet || len(w.cluster.Groups) == 0
	if bound := j.bound(a).Worst; want == Completes && hasFixedSize && (bound.Node < truth.worst.Node || bound.Zone < truth.worst.Zone) {
		return fmt.Sprintf("the bound %+v is below %+v", bound, truth.worst)
	}
	got := j.decide(a, effort{deciding: 3000, describing: 1000, walks: 4})
	switch {
	case got.Verdict == Unknown, got.Verdict == MayStick && want != MayStick:
		seen["hedged"]++
	case got.Verdict != want:
		return fmt.Sprintf("it is %s, but the judge says\n%s", want, got.describe())
	case !hasFixedSize || want != Completes && !got.Worst.Exact:
	case got.Worst.Node < truth.worst.Node || got.Worst.Zone < truth.worst.Zone,
		got.Worst.Exact && want == Completes && (got.Worst.Node != truth.worst.Node || got.Worst.Zone != truth.worst.Zone):
		return fmt.Sprintf("the worst is %+v, but the judge says\n%s", truth.worst, got.describe())
	}
	return checkTrace(w, got)
}

func compareCounting(j *judge, a act, want Verdict, seen map[string]int) (problem string) {
	s := j.subject
	if j.provesCompletion(s, a) || a.outage.Condition == scheduler.Cordoned && j.provesCompletion(s, act{outage: anyNode}) {
		if seen["proved to complete"]++; want != Completes {
			return fmt.Sprint("counting proves that it completes, but it is ", want)
		}
	}
	if j.provesHang(s, a) {
		if seen["proved to hang"]++; want != Stuck {
			return fmt.Sprint("counting proves that it hangs, but it is ", want)
		}
	}
	return ""
}

// checkTrace follows a trace as a reader would.
func checkTrace(w *world, r Result) (problem string) {
	type pod struct {
		workload.Ref
		name, node string
		Revision
	}
	pods, nodes := map[pod]int{}, w.model.Nodes()
	for _, s := range r.Trace {
		p := pod{s.Workload, s.Pod, s.Node, s.Revision}
		switch s.Action {
		case Runs, Scheduled:
			pods[p]++
		case Gone:
			pods[p]--
		case NodeAdded:
			nodes++
		}
		refused := 0
		for _, refusal := range s.Refusals {
			if names := slices.Compact(slices.Sorted(refusal.Nodes)); len(names) != refusal.Count {
				return fmt.Sprintf("%d nodes %s, but they are %v", refusal.Count, refusal.Reason, names)
			}
			refused += refusal.Count
		}
		if pods[p] < 0 || (s.Action == Stopping || s.Action == Evicted) && pods[p] == 0 ||
			s.Action == Pending && s.Workload.Kind != workload.DaemonSet && refused != nodes {
			return fmt.Sprintf("the step %+v makes no sense in\n%s", s, r.describe())
		}
	}
	if r.Verdict.Hangs() && (r.Cause == nil || len(r.Trace) == 0) {
		return "a hang has no cause or no trace"
	}
	return ""
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func draw(random *rand.Rand) (*cluster.Cluster, []*workload.Workload) {
	d := dice{random}
	c := drawCluster(d)
	names := []string{"web", "db", "cache"}[:oneOf(d, 1, 1, 2, 2, 3)]
	var workloads []*workload.Workload
	for _, name := range names {
		w := drawWorkload(d, name, names)
		workloads = append(workloads, w)
		if d.oneIn(3) {
			budgeted(c, oneOf(d, w.Selector, w.Selector, &metav1.LabelSelector{}), oneOf(d, 0, 1, 1, 2))
			if spec := &c.Budgets[len(c.Budgets)-1].Spec; d.oneIn(3) {
				spec.MinAvailable, spec.MaxUnavailable = spec.MaxUnavailable, nil
			}
		}
		if w.Kind == workload.DaemonSet {
			continue
		}
		if d.oneIn(4) {
			a := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace}}
			a.Spec.ScaleTargetRef, a.Spec.MaxReplicas = autoscalingv2.CrossVersionObjectReference{Kind: string(w.Kind), Name: name}, *w.Replicas+2
			c.Autoscalers = append(c.Autoscalers, cluster.Autoscaler{HorizontalPodAutoscaler: a})
		}
		if d.oneIn(4) && w.ClaimTemplates == nil {
			var nodes []string
			for range *w.Replicas {
				nodes = append(nodes, oneOf(d, c.Nodes...).Name)
			}
			running(c, oneOf(d, w, w, newWorkload(w.Kind, name, int(*w.Replicas), cpu("1"))), nodes...)
		}
	}
	return c, workloads
}

func drawCluster(d dice) *cluster.Cluster {
	c := zones(oneOf(d, []int{3}, []int{1, 1, 1}, []int{2, 2}, []int{2, 1, 1}, []int{2, 2, 2}, []int{3, 1})...)
	isLoaded := d.oneIn(4)
	for _, n := range c.Nodes {
		if isLoaded {
			n.Status.Allocatable["cpu"] = resource.MustParse(oneOf(d, "2", "3", "4", "6"))
		}
		switch d.IntN(16) {
		case 0:
			n.Spec.Taints = []corev1.Taint{{Key: "special", Effect: corev1.TaintEffectNoSchedule}}
		case 1, 2:
			n.Status.Allocatable["cpu"] = resource.MustParse(oneOf(d, "2", "8"))
		case 3:
			delete(n.Labels, zone)
		}
	}
	for d.oneIn(5) && len(c.Groups) < 2 {
		growing(c, string(rune('a'+2*len(c.Groups))), oneOf(d, 1, 2, cluster.Unlimited))
	}
	if d.oneIn(4) {
		running(c, deployment("old", 1, cpu(oneOf(d, "100m", "3")), oneOf(d, hostPort, avoids("web", host), dislikes("web", zone))), oneOf(d, c.Nodes...).Name)
	}
	for i, n := range c.Nodes {
		if isLoaded && d.oneIn(2) {
			running(c, deployment(fmt.Sprint("load-", i), 1, cpu(oneOf(d, "500m", "1", "2"))), n.Name)
		}
	}
	c.StorageClasses = []*storagev1.StorageClass{{
		ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Provisioner: oneOf(d, "ebs.csi.aws.com", "rancher.io/local-path"),
		VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}}
	return c
}

func drawWorkload(d dice, name string, names []string) *workload.Workload {
	kind := oneOf(d, workload.Deployment, workload.Deployment, workload.Deployment, workload.StatefulSet, workload.StatefulSet, workload.DaemonSet)
	w := newWorkload(kind, name, 1+d.IntN(7-2*len(names)+1), cpu(oneOf(d, "100m", "100m", "1", "1500m", "3")))
	other := func() string { return oneOf(d, append(slices.Clone(names), name, "old")...) }
	for range d.IntN(3) {
		oneOf(d, avoids(name, host), avoids(other(), oneOf(d, host, zone)), dislikes(other(), oneOf(d, host, zone)), hostPort,
			oneOf(d, joins(other(), oneOf(d, host, zone)), toleratesAll))(w)
	}
	for _, key := range []string{zone, host} {
		if kind != workload.DaemonSet && d.oneIn(3) {
			spreads(key, func(c *corev1.TopologySpreadConstraint) { drawConstraint(d, c, other()) })(w)
		}
	}
	switch {
	case kind == workload.StatefulSet:
		w.Strategy.PodManagement = oneOf(d, appsv1.OrderedReadyPodManagement, appsv1.ParallelPodManagement)
		oneOf(d, withVolume, rolling(0, 2), cpu("100m"))(w)
	case d.oneIn(2):
		oneOf(d, rolling(1, 0), rolling(0, 1), rolling(1, 1), rolling(2, 0))(w)
	case kind == workload.Deployment && d.oneIn(4):
		w.Strategy.Type = oneOf(d, workload.Recreate, workload.BlueGreen)
	}
	return w
}

func drawConstraint(d dice, c *corev1.TopologySpreadConstraint, other string) {
	c.MaxSkew = oneOf[int32](d, 1, 1, 2)
	if d.oneIn(2) {
		honoringTaints(c)
	}
	if d.oneIn(3) {
		perRevision(c)
	}
	switch d.IntN(8) {
	case 0:
		c.WhenUnsatisfiable = corev1.ScheduleAnyway
	case 1:
		c.MinDomains = new(int32(3))
	case 2:
		c.LabelSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "app", Operator: metav1.LabelSelectorOpIn, Values: []string{other, oneOf(d, "web", "db")}},
		}}
	}
}

// sketch describes a drawn scenario in a few lines.
func sketch(c *cluster.Cluster, workloads []*workload.Workload) string {
	var b strings.Builder
	for _, n := range c.Nodes {
		fmt.Fprintf(&b, "%s(zone %s, cpu %s, %d taints) ", n.Name, n.Labels[zone], n.Status.Allocatable.Cpu(), len(n.Spec.Taints))
	}
	for _, g := range c.Groups {
		fmt.Fprintf(&b, "%s(%d) ", g.Name, g.Headroom)
	}
	for _, p := range c.Pods {
		fmt.Fprintf(&b, "%s(on %s, cpu %s) ", p.Name, p.Spec.NodeName, p.Spec.Containers[0].Resources.Requests.Cpu())
	}
	for _, budget := range c.Budgets {
		fmt.Fprintf(&b, "budget(%v, %s) ", budget.Spec.Selector.MatchLabels, budget.Spec.MaxUnavailable)
	}
	noise := regexp.MustCompile(`"name":"app",|DuringSchedulingIgnoredDuringExecution|"[a-zA-Z]+":(\{\}|null|""|0),?|"`)
	for _, w := range workloads {
		spec, _ := json.Marshal([]any{w.Template.Spec, w.Strategy})
		fmt.Fprintf(&b, "\n%d of %s, %d claims by %s: %s", *w.Replicas, w, len(w.ClaimTemplates), c.StorageClasses[0].Provisioner, noise.ReplaceAll(spec, nil))
	}
	return b.String()
}
