package controller_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/controlplane"
)

// BenchmarkMemory reports the leader's peak resident memory, on Linux. There is a node
// for every 20 pods. Half the pods are replicas, 20 to a Deployment; the others each
// have labels of their own, so that they share nothing.
func BenchmarkMemory(b *testing.B) {
	f := installed(b, controlplane.Start(b))
	f.AddNamespace(b, "shop")
	r := f.start(f.address)
	f.awaitWebhook(r)
	etcd, err := clientv3.NewFromURL(f.EtcdURL)
	check(b, err)
	defer etcd.Close()
	const perGroup = 40
	groups := 0
	for _, pods := range []int{10_000, 100_000} {
		f.setPolicy("", "typical", typicalPolicy)
		var g errgroup.Group
		g.SetLimit(8)
		for ; groups < pods/perGroup; groups++ {
			name := fmt.Sprint("web-", groups)
			g.Go(func() error { return f.addGroup(etcd, name, perGroup/2) })
		}
		check(b, g.Wait())
		report := func(when string) {
			f.awaitStatus("", "typical", func(s v1alpha1.PolicyStatus) error {
				if int(s.Pods) != pods || strings.Contains(toJSON(s.Conditions), "Checking") {
					return fmt.Errorf("want %d pods, and the check done", pods)
				}
				return nil
			})
			peak := peakMiB(b, r)
			b.Logf("%d pods, %s: %.0f MiB", pods, when, peak)
			b.ReportMetric(peak, fmt.Sprintf("MiB-%dk-%s", pods/1000, when))
		}
		report("grown")

		// A cold start, and then a change that makes every pod stale.
		for _, streamed := range []string{"false", "true"} {
			check(b, r.Stop(syscall.SIGTERM))
			b.Setenv("KUBE_FEATURE_WatchListClient", streamed)
			r = f.start(f.address)
			f.setPolicy("", "typical", strings.Replace(typicalPolicy, "pool: infra", "pool: infra, streamed: '"+streamed+"'", 1))
			report(map[string]string{"false": "listed", "true": "streamed"}[streamed])
		}
	}
	b.ReportMetric(0, "ns/op")
}

// addGroup adds two nodes, a Deployment of n pods, and n pods that stand alone. One pod
// of each sort goes through admission, and running copies go straight into etcd,
// which is many times faster.
func (f *fixture) addGroup(etcd *clientv3.Client, name string, n int) error {
	ctx, nodes := f.t.Context(), controlplane.Nodes(2, name)
	for _, node := range nodes {
		node.Labels[corev1.LabelTopologyZone], node.Labels["pool"] = "a", "infra"
		for i := range 15 {
			node.Labels[fmt.Sprint("cloud.example.com/property-", i)] = "some-value"
		}
		node.Status.Capacity = corev1.ResourceList{"cpu": resource.MustParse("8"), "memory": resource.MustParse("32Gi"), "pods": resource.MustParse("110")}
		if _, err := f.Client.CoreV1().Nodes().Create(ctx, node, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	replica, err := f.replicaOfNew("shop", name)
	if err != nil {
		return err
	}
	for _, p := range []*corev1.Pod{replica, typicalPod("shop", name+"-lone")} {
		p, err := f.Client.CoreV1().Pods("shop").Create(ctx, p.DeepCopy(), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err != nil {
			return err
		}
		for i := range n {
			p.Name, p.UID = fmt.Sprint(p.GenerateName, i), uuid.NewUUID()
			p.Spec.NodeName, p.Status.Phase = nodes[i%2].Name, corev1.PodRunning
			if len(p.OwnerReferences) == 0 {
				p.Labels["app"] = p.Name
			}
			stored, err := runtime.Encode(storageEncoder, p)
			if err != nil {
				return err
			}
			// Not in one transaction: watches need a revision for each object.
			if _, err := etcd.Put(ctx, "/registry/pods/shop/"+p.Name, string(stored)); err != nil {
				return err
			}
		}
	}
	return nil
}

var storageEncoder = scheme.Codecs.EncoderForVersion(protobuf.NewSerializer(scheme.Scheme, scheme.Scheme), corev1.SchemeGroupVersion)

func peakMiB(b *testing.B, r *replica) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", r.PID()))
	check(b, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(rest, &kibibytes)
	check(b, err)
	return kibibytes / 1024
}
