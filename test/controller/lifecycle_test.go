package controller_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/test/controlplane"
)

const expiry = "kubestow_certificate_expiry_timestamp_seconds"

func (f *fixture) awaitRotation(r *replica) {
	f.t.Helper()
	before := r.metric(f.t, expiry)
	controlplane.Eventually(f.t, func() error {
		if r.metric(f.t, expiry) == before {
			return errors.New("the certificate has not changed")
		}
		return nil
	})
}

// createMany makes n pods while the test goes on. wait returns how many no policy placed.
func (f *fixture) createMany(n int) (wait func() (missed int32)) {
	var missed atomic.Int32
	var g errgroup.Group
	g.Go(func() error {
		for range n {
			p := pod("default", "load", "schedulerName: none")
			p.Name, p.GenerateName = "", "load-"
			created, err := f.Client.CoreV1().Pods(p.Namespace).Create(f.t.Context(), p, metav1.CreateOptions{})
			if err != nil {
				return err
			}
			if created.Spec.NodeSelector == nil {
				missed.Add(1)
			}
		}
		return nil
	})
	return func() int32 {
		f.t.Helper()
		check(f.t, g.Wait())
		return missed.Load()
	}
}

func TestEveryPodIsCreatedThroughKillsAndRotations(t *testing.T) {
	const shortLived = "--certificate-lifetime=15s"
	f := running(t, shortLived)
	f.setPolicy("", "p", "{"+toInfra+"}")
	r, missed := f.first, int32(0)
	during := func(pods int, event func()) {
		wait := f.createMany(pods)
		event()
		missed += wait()
	}

	during(100, func() {})
	for range 2 {
		during(150, func() { _ = r.Stop(syscall.SIGKILL) })
		during(150, func() { r = f.start(f.address, shortLived) })
		during(150, func() { f.awaitRotation(r) })
	}

	t.Logf("%d of 1000 pods missed their placement", missed)
	if missed == 0 || missed > 600 {
		t.Error("want pods missed while the controller was down, and only then")
	}
	f.awaitStatus("", "p", func(s v1alpha1.PolicyStatus) error {
		if s.Pods != 1000 || s.StalePods != missed || len(s.StaleWorkloads) != min(int(missed), v1alpha1.MaxStaleWorkloads) {
			return fmt.Errorf("want 1000 pods, %d of them stale", missed)
		}
		return nil
	})
}

// balance stands in for the Service: it hands each connection to the next backend that listens.
func balance(t *testing.T, address string, backends ...string) {
	listener, err := net.Listen("tcp", address)
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	splice := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for turn := 0; ; turn++ {
			front, err := listener.Accept()
			if err != nil {
				return
			}
			var back net.Conn
			for i := 0; back == nil && i < len(backends); i++ {
				back, _ = net.Dial("tcp", backends[(turn+i)%len(backends)])
			}
			if back == nil {
				front.Close()
				continue
			}
			go splice(front, back)
			go splice(back, front)
		}
	}()
}

func TestTwoReplicasMissNoPodThroughRotationsAndAHandover(t *testing.T) {
	const shortLived = "--certificate-lifetime=15s"
	f := installed(t, controlplane.Shared(t))
	addresses := []string{controlplane.FreeAddress(t), controlplane.FreeAddress(t)}
	balance(t, f.address, addresses...)
	leader := f.start(addresses[0], shortLived)
	f.setPolicy("", "p", "{"+toInfra+"}")
	f.awaitWebhook(leader)
	follower := f.start(addresses[1], shortLived)

	// Each new caBundle makes the API server connect afresh, and so to the other replica.
	const placed = `kubestow_admissions_total{result="placed"}`
	expiries := map[float64]bool{}
	mustPlace := func() {
		if got := placedBy(f.dryRun(pod("default", "web", ""))); got != "ClusterPlacementPolicy/p" {
			t.Fatalf("a pod was placed by %s", got)
		}
	}
	controlplane.Eventually(t, func() error {
		for range 20 {
			mustPlace()
		}
		if expiries[follower.metric(t, expiry)] = true; len(expiries) < 3 || follower.metric(t, placed) == 0 {
			return errors.New("want two rotations, and pods placed by the follower")
		}
		return nil
	})
	if got := follower.metric(t, "kubestow_workload_evaluations_total"); got != 0 {
		t.Errorf("the follower evaluated %v workloads for status", got)
	}

	check(t, leader.Stop(syscall.SIGTERM))
	mustPlace()
	f.setPolicy("", "p", "{priority: 1, "+toInfra+"}")
}

func TestAReplicaThatLosesItsLeaseGoesOnAdmitting(t *testing.T) {
	f := running(t)
	f.setPolicy("", "p", "{"+toInfra+"}")
	leases := f.Client.CoordinationV1().Leases(home)
	_, err := leases.Patch(t.Context(), "kubestow", types.MergePatchType, []byte(`{"spec": {"holderIdentity": "other", "leaseDurationSeconds": 3600}}`), metav1.PatchOptions{})
	check(t, err)
	controlplane.Eventually(t, func() error {
		if page, err := get("http://" + f.first.metrics + "/metrics"); err != nil || strings.Contains(page, "kubestow_stale_pods") {
			return errors.Join(errors.New("the replica still reports"), err)
		}
		return nil
	})

	if got := placedBy(f.dryRun(pod("default", "web", ""))); got != "ClusterPlacementPolicy/p" {
		t.Errorf("a pod was placed by %s", got)
	}
	check(t, leases.Delete(t.Context(), "kubestow", metav1.DeleteOptions{}))
	f.setPolicy("", "p", "{}")
}

func TestALostSecretIsReplaced(t *testing.T) {
	f := running(t)
	bundle := func() string { return string(f.mutating().Webhooks[0].ClientConfig.CABundle) }
	before := bundle()

	check(t, f.Client.CoreV1().Secrets(home).Delete(t.Context(), "kubestow", metav1.DeleteOptions{}))
	controlplane.Eventually(t, func() error {
		if strings.Contains(bundle(), before[:len(before)/2]) {
			return errors.New("the old authority is still trusted")
		}
		return nil
	})
	f.awaitWebhook(f.first)
}

func TestItListsInPagesWhereWatchesCannotStream(t *testing.T) {
	t.Setenv("KUBE_FEATURE_WatchListClient", "false")
	f := installed(t, controlplane.Shared(t))
	f.createMany(520)()
	f.start(f.address)
	f.setPolicy("", "p", "{}")
	f.awaitStatus("", "p", counts(520, 520, 0))
}

func TestItWaitsForCRDsThatAreNotYetServed(t *testing.T) {
	f := &fixture{Cluster: controlplane.Start(t), t: t, address: controlplane.FreeAddress(t)}
	p := f.Run(t, controlplane.Binary(t, "cmd/kubestow-controller"),
		"--kubeconfig", controlplane.Kubeconfig(t, f.Config), "--namespace", home, "--webhook-url", "https://"+f.address)
	controlplane.Eventually(t, func() error {
		p.MustBeRunning(t)
		_, err := f.Client.CoreV1().Secrets(home).Get(t.Context(), "kubestow", metav1.GetOptions{})
		return err
	})

	f.ApplyFiles(t, "charts/kubestow/crds/*.yaml")

	f.setPolicy("", "p", "{"+toInfra+"}")
}

func TestOutsideAClusterItRegistersWhatTheChartWould(t *testing.T) {
	f := installed(t, controlplane.Shared(t))
	wantMutating, wantValidating := f.mutating().Webhooks, f.validating().Webhooks
	f.Reset(t)

	p := f.Run(t, controlplane.Binary(t, "cmd/kubestow-controller"),
		"--kubeconfig", controlplane.Kubeconfig(t, f.Config), "--namespace", home, "--webhook-url", "https://"+f.address)
	f.setPolicy("", "p", "{"+toInfra+"}")
	controlplane.Eventually(t, func() error {
		if got := f.dryRun(pod("default", "web", "")).Spec.NodeSelector; got["pool"] != "infra" {
			return fmt.Errorf("nodeSelector = %v", got)
		}
		return nil
	})

	mutating, validating := f.mutating().Webhooks, f.validating().Webhooks
	mutating[0].ClientConfig.CABundle, validating[0].ClientConfig.CABundle = nil, nil
	if diff := cmp.Diff(wantMutating, mutating) + cmp.Diff(wantValidating, validating); diff != "" {
		t.Errorf("the chart (-) and the controller (+) register different webhooks:\n%s", diff)
	}
	check(t, p.Stop(syscall.SIGTERM))
	f.wantNoWebhooks()
}
