package scenario

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

func provisioning(c *cluster.Cluster, provisioner string) *cluster.Cluster {
	c.StorageClasses = append(c.StorageClasses, &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: "disk"}, Provisioner: provisioner, VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	})
	return c
}

func autoscaling(c *cluster.Cluster, name string, fewest, most int32) *cluster.Cluster {
	a := &autoscalingv2.HorizontalPodAutoscaler{ObjectMeta: metav1.ObjectMeta{Namespace: "default"}}
	a.Spec.ScaleTargetRef = autoscalingv2.CrossVersionObjectReference{Kind: "Deployment", Name: name}
	a.Spec.MinReplicas, a.Spec.MaxReplicas = &fewest, most
	c.Autoscalers = append(c.Autoscalers, cluster.Autoscaler{HorizontalPodAutoscaler: a})
	return c
}

func spec(change func(*corev1.PodSpec)) setting {
	return func(w *workload.Workload) { change(&w.Template.Spec) }
}

// uneven gives no two nodes the same size.
func uneven(c *cluster.Cluster) *cluster.Cluster {
	for i, n := range c.Nodes {
		n.Status.Allocatable["cpu"] = *resource.NewMilliQuantity(int64(4000+7*i), resource.DecimalSI)
	}
	return c
}

func input(workloads ...*workload.Workload) []*workload.Workload { return workloads }

func TestVerdicts(t *testing.T) {
	onePerNode, assumed := avoids("web", host), func() *cluster.Cluster { return cluster.Assume(cluster.GrowsIfShown) }
	critical := spec(func(s *corev1.PodSpec) { s.PriorityClassName = "system-cluster-critical" })
	inferred := func(replicas int) *workload.Workload {
		return deployment("web", replicas, onePerNode, func(w *workload.Workload) { w.Strategy.Type = cluster.UnknownStrategy })
	}
	evenly := func(names ...string) (all []*workload.Workload) {
		for _, name := range names {
			all = append(all, deployment(name, 3, cpu("1"), spreads(zone, perRevision)))
		}
		return all
	}
	midUpdate := func(w *workload.Workload) { w.MidUpdate = true }
	inZones := func(names ...string) setting {
		return spec(func(s *corev1.PodSpec) {
			s.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: zone, Operator: "In", Values: names}}}},
			}}
		})
	}
	for _, test := range []struct {
		name      string
		cluster   *cluster.Cluster
		workloads []*workload.Workload
		scenario  Name
		target    string
		want      Verdict
		// says is part of the explanation or the reason.
		says string
	}{
		{"a surge pod needs a fourth node", zones(3), input(deployment("web", 3, onePerNode)), Rollout, "", Stuck, "25% of 3 rounds down to 0"},
		{"an old pod makes way", zones(3), input(deployment("web", 3, onePerNode, rolling(1, 1))), Rollout, "", Completes, ""},
		{"a group adds the fourth node", growing(zones(3), "a", 1), input(deployment("web", 3, onePerNode)), Rollout, "", Completes, ""},
		{"a group runs out", growing(zones(3), "a", 1), input(deployment("web", 5, onePerNode)), Install, "", Stuck, "4 replicas fill 4 nodes"},
		{"blue-green needs twice the nodes", zones(3), input(deployment("web", 2, onePerNode, func(w *workload.Workload) { w.Strategy.Type = workload.BlueGreen })), Rollout, "", Stuck, "blue-green"},
		{"a StatefulSet reuses its nodes", zones(3), input(statefulSet("web", 3, onePerNode)), Rollout, "", Completes, ""},
		{"a surging DaemonSet meets its own port", zones(2), input(newWorkload(workload.DaemonSet, "agent", 0, hostPort, rolling(1, 0))), Rollout, "", Stuck, "port 80"},
		{"a DaemonSet can lose its room", zones(2), input(newWorkload(workload.DaemonSet, "agent", 0, cpu("2")), deployment("web", 1, cpu("3"))), Install, "", MayStick, "cpu"},
		{"small pods can break up the room", zones(2), input(deployment("big", 1, cpu("3500m")), deployment("small", 2, cpu("1"))), Install, "", MayStick, "cpu"},
		{"a partner comes first in any order", zones(3), input(deployment("web", 2, joins("db", host)), deployment("db", 1)), Install, "", Completes, ""},
		{"a partner is missing", zones(3), input(deployment("web", 1, joins("db", host))), Install, "", Stuck, "must share a node"},
		{"the autoscaler's maximum does not fit", autoscaling(zones(3), "web", 2, 4), input(deployment("web", 2, onePerNode)), Scale, "", Stuck, "3 replicas fill 3 nodes"},
		{"a zonal volume has no other node", provisioning(zones(1, 1, 1), "ebs.csi.aws.com"), input(statefulSet("db", 3, withVolume)), Drain, "a1", Stuck, "volume of data-db-"},
		{"a zonal volume has another node", provisioning(zones(2, 2, 2), "ebs.csi.aws.com"), input(statefulSet("db", 3, withVolume, spreads(zone))), Drain, "", Completes, ""},
		{"a network volume goes along", provisioning(zones(1, 1, 1), "rook-ceph.rbd.csi.ceph.com"), input(statefulSet("db", 3, withVolume)), ZoneLoss, "", Completes, ""},
		{"a file lists no storage", zones(3), input(statefulSet("db", 1, withVolume)), Install, "", Unknown, "StorageClasses"},
		{"its pods run all the same", running(zones(3), statefulSet("db", 1), "a1"), input(statefulSet("db", 1, withVolume)), Install, "", Completes, ""},
		{"a drained node may hold no pod", budgeted(zones(3), app("web"), 0), input(deployment("web", 1)), Drain, "a1", MayStick, "allows no eviction"},
		{"some node always does", budgeted(zones(3), app("web"), 0), input(deployment("web", 1)), Drain, "", Stuck, "allows no eviction"},
		{"a replacement always returns", zones(1, 1), input(deployment("web", 2, cpu("1"), toleratesAll)), Drain, "b1", Stuck, "returns"},
		{"spread workloads leave each other room", zones(2, 2, 2), evenly("a", "b", "c", "d", "e"), Rollout, "", Completes, ""},
		{"two budgets", budgeted(budgeted(zones(3), app("web"), 1), app("web"), 1), input(deployment("web", 3)), Drain, "a1", Stuck, "both cover"},
		{"another workload has two", budgeted(budgeted(zones(3), app("db"), 1), &metav1.LabelSelector{}, 1), input(deployment("web", 1), deployment("db", 1)), Drain, "a1", Unknown, "out of date"},
		{"a replacement lands in the lost zone", zones(1, 1), input(deployment("web", 2, onePerNode, toleratesAll)), ZoneLoss, "a", Stuck, "lost zone"},
		{"a running workload starts where it is", running(zones(3), deployment("web", 2), "a1", "a1"), input(deployment("web", 2, cpu("4"))), Drain, "a1", Completes, ""},
		{"a new version is larger", running(zones(2), deployment("web", 2, cpu("2")), "a1", "a2"), input(deployment("web", 2, cpu("3"))), Rollout, "", Stuck, "cpu"},
		{"a new version adds replicas", running(zones(3), deployment("web", 3, onePerNode), "a1", "a2", "a3"), input(deployment("web", 4, rolling(1, 2))), Install, "", Completes, ""},
		{"the same version adds replicas", running(zones(3), deployment("web", 3, onePerNode), "a1", "a2", "a3"), input(deployment("web", 4, onePerNode)), Install, "", Stuck, "3 nodes"},
		{"any strategy has room", running(zones(3), inferred(2), "a1", "a2"), input(inferred(2)), Rollout, "", Completes, ""},
		{"only some strategies have room", running(zones(2), inferred(2), "a1", "a2"), input(inferred(2)), Rollout, "", Unknown, "update strategy"},
		{"an old pod has another template", running(zones(2), deployment("web", 1), "a1"), input(deployment("web", 1, midUpdate)), Drain, "a1", Unknown, "unfinished"},
		{"a drain leaves it alone", running(zones(2), deployment("web", 1), "a1"), input(deployment("web", 1, midUpdate)), Drain, "a2", Completes, ""},
		{"preemption might help", running(zones(1), deployment("old", 1, cpu("3")), "a1"), input(deployment("web", 1, cpu("3"), critical)), Install, "", Unknown, "lower priority"},
		{"preemption cannot help", running(zones(1), deployment("old", 1), "a1"), input(deployment("web", 1, cpu("5"), critical)), Install, "", Stuck, "cpu"},
		{"another scheduler", zones(3), input(deployment("web", 1, spec(func(s *corev1.PodSpec) { s.SchedulerName = "volcano" }))), Install, "", Unknown, "volcano"},
		{"there are no nodes", zones(), input(deployment("web", 1)), Install, "", Stuck, "no nodes"},
		{"a budget covers a Job", budgeted(zones(3), &metav1.LabelSelector{}, 1), input(deployment("web", 3), newWorkload(workload.Job, "migrate", 1)), Drain, "", Stuck, "no count of pods"},
		{"a file leaves out a workload's pods", running(zones(2), deployment("proxy", 2, hostPort)), input(deployment("web", 1, hostPort)), Install, "", MayStick, "port 80"},
		{"a bare pod is not replaced", zones(1), input(newWorkload(workload.Pod, "web", 1)), Drain, "a1", Stuck, "bare pod"},
		{"a swap needs no spare room", uneven(zones(2, 2)), input(statefulSet("db", 16, cpu("1"), spreads(zone))), Rollout, "", Completes, ""},
		{"a later scenario cannot start", zones(2), input(deployment("web", 3, onePerNode)), Drain, "", Stuck, "install hangs"},

		{"assumed nodes have any size", assumed(), input(deployment("web", 30, onePerNode, cpu("500"))), Rollout, "", Completes, ""},
		{"assumed partners exist", assumed(), input(deployment("web", 2, joins("db", host))), Drain, "", Completes, ""},
		{"assumed zones are three", assumed(), input(deployment("web", 3, avoids("web", zone))), Rollout, "", Stuck, "3 zones"},
		{"named zones are as many as named", assumed(), input(deployment("web", 3, avoids("web", zone), inZones("x", "y"))), Install, "", Stuck, "2 zones"},

		{"40 replicas roll on 1,000 nodes", uneven(zones(334, 333, 333)), input(deployment("web", 40, onePerNode, spreads(zone), spreads(host))), Rollout, "", Completes, ""},
		{"40 replicas lose a zone", uneven(zones(334, 333, 333)), input(deployment("web", 40, spreads(zone))), ZoneLoss, "", Stuck, "still counts"},
		{"40 replicas survive it", uneven(zones(334, 333, 333)), input(deployment("web", 40, spreads(zone, honoringTaints))), ZoneLoss, "", Completes, ""},
		{"40 replicas under a closed budget", budgeted(uneven(zones(334, 333, 333)), app("web"), 0), input(deployment("web", 40)), Drain, "", Stuck, "no eviction"},
		{"3 replicas fill 3 large zones", uneven(zones(334, 333, 333)), input(deployment("web", 3, avoids("web", zone))), Rollout, "", Stuck, "3 zones"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := playOne(t, test.cluster, test.scenario, test.target, test.workloads...)
			if got.Verdict != test.want || !strings.Contains(got.describe(), test.says) {
				t.Errorf("want %s with %q, got\n%s", test.want, test.says, got.describe())
			}
		})
	}
}

func TestRolloutEndsSkewedUnlessRevisionsCountApart(t *testing.T) {
	for _, c := range []*cluster.Cluster{zones(1, 1, 1), cluster.Assume(cluster.GrowsIfShown), uneven(zones(100, 100, 100))} {
		together := playOne(t, c, Rollout, "", deployment("web", 6, spreads(zone)))
		if b := together.Breach; b == nil || !b.Hard || b.Counts[0]-b.Counts[2] < 2 {
			t.Errorf("on %d nodes, breach = %+v, want a skew of 2 or more", len(c.Nodes), b)
		}
		if apart := playOne(t, c, Rollout, "", deployment("web", 6, spreads(zone, perRevision))); apart.Breach != nil {
			t.Errorf("on %d nodes, want no breach, got\n%s", len(c.Nodes), apart.describe())
		}
	}
}

func TestScaleDownIgnoresZones(t *testing.T) {
	got := playOne(t, autoscaling(zones(4, 1, 1), "web", 3, 9), Scale, "", deployment("web", 3, spreads(zone)))
	if got.Verdict != Completes || got.Worst.Zone != 3 || got.Breach == nil {
		t.Errorf("want all 3 replicas in the large zone, got\n%s", got.describe())
	}
}

func TestTraceIsShortest(t *testing.T) {
	got := playOne(t, zones(3), Rollout, "", deployment("web", 3, avoids("web", host)))
	var actions []Action
	for _, step := range got.Trace {
		actions = append(actions, step.Action)
	}
	if want := []Action{Runs, Runs, Runs, Pending, Blocked}; !slices.Equal(actions, want) {
		t.Errorf("got\n%s\nwant the actions %v", got.describe(), want)
	}
}

func TestSpentBudgetIsUnknown(t *testing.T) {
	web := deployment("web", 12, spreads(zone), spreads(host))
	outcomes, err := Run(t.Context(), uneven(zones(2, 2, 2)), input(web), Options{Scenarios: []Name{Install}, Budget: 5})
	if err != nil {
		t.Fatal(err)
	}
	if got := outcomes[0].Results[0]; got.Verdict != Unknown || !strings.Contains(got.Reason, "5 states") {
		t.Errorf("want unknown for lack of states, got\n%s", got.describe())
	}
}

func TestResultsDoNotDependOnTheOrderOfWorkers(t *testing.T) {
	var workloads []*workload.Workload
	for i := range 6 {
		name := fmt.Sprint("app-", i)
		workloads = append(workloads, deployment(name, 2, cpu("1300m"), avoids(name, host)))
	}
	var first []string
	for run := range 3 {
		outcomes, err := Run(t.Context(), zones(2, 1, 1), workloads, Options{Budget: 500})
		if err != nil {
			t.Fatal(err)
		}
		var all []string
		for _, o := range outcomes {
			for _, r := range o.Results {
				all = append(all, r.describe())
			}
		}
		if run == 0 {
			first = all
		} else if !reflect.DeepEqual(all, first) {
			t.Fatalf("run %d gave\n%s\nbut the first gave\n%s", run, strings.Join(all, "\n"), strings.Join(first, "\n"))
		}
	}
}

func TestNothingCompletesWithoutNodes(t *testing.T) {
	for seed := range 100 {
		c, workloads := draw(rand.New(rand.NewPCG(uint64(seed), 2)))
		c.Nodes, c.Pods, c.Groups = nil, nil, nil
		outcomes, err := Run(t.Context(), c, workloads, Options{})
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		for _, o := range outcomes {
			if r := o.Results[0]; o.Replicas > 0 && r.Verdict != Stuck {
				t.Errorf("seed %d: %s:\n%s", seed, o.Workload, r.describe())
			}
		}
	}
}

func TestRunRefusesAnUnknownTarget(t *testing.T) {
	_, err := Run(t.Context(), zones(2), input(deployment("web", 1)), Options{Target: "a9"})
	if err == nil || !strings.Contains(err.Error(), "a1, a2") {
		t.Errorf("error = %v, want one that lists the nodes", err)
	}
}

func TestRunStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Run(ctx, zones(2), input(deployment("web", 1)), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error = %v, want context.Canceled", err)
	}
}

func BenchmarkTypicalWorkload(b *testing.B) {
	c, web := zones(4, 4, 4), deployment("web", 4, dislikes("web", host), spreads(zone, honoringTaints, perRevision))
	budgeted(autoscaling(c, "web", 4, 10), app("web"), 1)
	for b.Loop() {
		if _, err := Run(b.Context(), c, input(web), Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
