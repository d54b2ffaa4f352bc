package controlplane_test

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kubestow/kubestow/test/controlplane"
)

const web = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: web, image: web}]
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: web}}}
`

func twoPodsInTwoZones(t *testing.T) *controlplane.Cluster {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.Apply(t, web)
	c.WaitForReady(t, "shop", "app=web", 2)
	return c
}

func TestDrainMovesPods(t *testing.T) {
	c := twoPodsInTwoZones(t)
	c.AddNodes(t, controlplane.Node("spare", "a"))
	if err := c.Drain(t, "a-1", nil); err != nil {
		t.Fatal(err)
	}
	for _, pod := range c.WaitForReady(t, "shop", "app=web", 2) {
		if pod.Spec.NodeName == "a-1" {
			t.Errorf("%s is on the drained node", pod.Name)
		}
	}
}

func TestDrainReportsABudgetsRefusal(t *testing.T) {
	c := twoPodsInTwoZones(t)
	c.Apply(t, `{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web, namespace: shop},
 spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}`)
	if err := c.Drain(t, "a-1", func(error) bool { return true }); !apierrors.IsTooManyRequests(err) {
		t.Errorf("Drain = %v, want the budget's refusal", err)
	}
}

func TestLostZoneTakesNoPods(t *testing.T) {
	c := twoPodsInTwoZones(t)
	c.LoseZone(t, "a")
	c.WaitForUnschedulable(t, "shop", "app=web")
}

func TestHeldPodsStayUntilReleased(t *testing.T) {
	c := twoPodsInTwoZones(t)
	c.HoldTermination(controlplane.AllPods)
	c.HoldReadiness(controlplane.AllPods)
	old := c.Pods(t, "shop", "")[0]
	if err := c.Evict(t.Context(), &old); err != nil {
		t.Fatal(err)
	}
	next := c.WaitForUnschedulable(t, "shop", "app=web")

	c.Remove(t, &old)
	controlplane.Eventually(t, func() (err error) {
		next, err = c.Client.CoreV1().Pods("shop").Get(t.Context(), next.Name, metav1.GetOptions{})
		if err == nil && next.Spec.NodeName == "" {
			err = fmt.Errorf("%s is not bound", next.Name)
		}
		return err
	})
	if next.Status.Phase != corev1.PodPending {
		t.Errorf("the held pod is %s", next.Status.Phase)
	}
	c.HoldReadiness(nil)
	c.WaitForReady(t, "shop", "app=web", 2)
}

func TestResetLeavesNothing(t *testing.T) {
	c := twoPodsInTwoZones(t)
	began := time.Now()
	c.Reset(t)
	t.Log("reset took", time.Since(began))
	if pods := c.Pods(t, "", ""); len(pods) > 0 {
		t.Error("pods are left:", controlplane.Describe(pods))
	}
	if _, err := c.Client.CoreV1().Namespaces().Get(t.Context(), "shop", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("getting the namespace: %v, want not found", err)
	}
}

func TestRBACBindsOtherIdentities(t *testing.T) {
	c := controlplane.Shared(t)
	c.Apply(t, `{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}`)
	for _, client := range []*kubernetes.Clientset{
		kubernetes.NewForConfigOrDie(c.AsUser("someone")),
		kubernetes.NewForConfigOrDie(c.AsServiceAccount(t, "default", "robot")),
	} {
		if _, err := client.CoreV1().Nodes().List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("listing nodes: %v, want forbidden", err)
		}
	}
}

func TestApplyRefusesAWebhookWithoutALoopbackURL(t *testing.T) {
	err := controlplane.Shared(t).TryApply(t, `
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: other}
webhooks: [{name: other.example.com, clientConfig: {}}]`)
	if err == nil || !strings.Contains(err.Error(), "127.0.0.1") {
		t.Errorf("TryApply = %v, want a refusal", err)
	}
}

func TestNothingOutlivesAKilledTestBinary(t *testing.T) {
	if os.Getenv("BE_KILLED") != "" {
		fmt.Println(strings.TrimPrefix(controlplane.Shared(t).Config.Host, "https://"))
		time.Sleep(time.Minute)
		return
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "BE_KILLED=1")
	stdout, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	address, _ := bufio.NewReader(stdout).ReadString('\n')
	listens := func() bool {
		conn, err := net.Dial("tcp", strings.TrimSpace(address))
		return err == nil && conn.Close() == nil
	}
	if !listens() {
		t.Fatalf("no API server at %q", address)
	}

	_ = child.Process.Kill()
	_ = child.Wait()
	controlplane.Eventually(t, func() error {
		if listens() {
			return fmt.Errorf("the API server still listens on %s", address)
		}
		return nil
	})
}
