package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/test/controlplane"
)

func namesOf(t *testing.T, snapshot, kind string) (names []string) {
	for _, o := range controlplane.Objects(t, snapshot) {
		if o.GetKind() == kind {
			names = append(names, o.GetName())
		}
	}
	return names
}

const withSecrets = `
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"password": "hunter2"}'}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}, annotations: {vault.example/token: hunter2}}
    spec:
      initContainers: [{name: setup, image: setup, command: [hunter2]}]
      containers:
      - name: web
        image: web
        args: [--password=hunter2]
        env: [{name: PASSWORD, value: hunter2}]
        livenessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hunter2}]}}
      volumes: [{name: keys, secret: {secretName: hunter2}}]
---
{apiVersion: v1, kind: Secret, metadata: {name: hunter2}, stringData: {password: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: cluster-autoscaler-status, namespace: kube-system}, data: {status: hunter2}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disks}, provisioner: disk.example, parameters: {key: hunter2}}
---
{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpus}, spec: {extendedResourceName: example.com/gpu}}
---
{apiVersion: kubestow.dev/v1alpha1, kind: PlacementPolicy, metadata: {name: clear}, spec: {replace: {tolerations: []}}}
`

func TestASnapshotHoldsNoSecretAndRepeatsExactly(t *testing.T) {
	c := controlplane.Shared(t)
	c.AddNodes(t, controlplane.Nodes(1, "a", "b")...)
	c.ApplyFiles(t, "charts/kubestow/crds/*.yaml")
	c.Apply(t, withSecrets)
	c.WaitForReady(t, "default", "app=web", 2)
	admin := newUser(t, c.Config)

	for _, format := range []string{"yaml", "json"} {
		snapshot, stderr := admin.run("snapshot", "-o", format)
		if strings.Contains(snapshot, "hunter2") || stderr != "" {
			t.Errorf("the snapshot has a secret, or came with a complaint: %s\n%s", stderr, snapshot)
		}
		for kind, want := range map[string]int{"Node": 2, "Pod": 2, "Deployment": 1, "StorageClass": 1, "DeviceClass": 1, "PlacementPolicy": 1, "ConfigMap": 1} {
			if got := namesOf(t, snapshot, kind); len(got) != want {
				t.Errorf("%s: got %v of kind %s, want %d", format, got, kind, want)
			}
		}
		if again, _ := admin.run("snapshot", "-o", format); again != snapshot {
			t.Errorf("a second snapshot differs:\n%s\nand then\n%s", snapshot, again)
		}
	}
}

// watch returns a config that reaches c through a proxy, and the requests made so far.
func watch(t *testing.T, c *controlplane.Cluster) (*rest.Config, func() []string) {
	t.Helper()
	target, err := url.Parse(c.Config.Host)
	if err != nil {
		t.Fatal(err)
	}
	proxy := httputil.NewSingleHostReverseProxy(target)
	if proxy.Transport, err = rest.TransportFor(c.Config); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var requests []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		requests = append(requests, r.Method+" "+r.URL.RequestURI())
		mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return &rest.Config{Host: server.URL}, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(requests)
	}
}

func TestListsArePagedAndNothingIsWritten(t *testing.T) {
	const pods = 1001
	c := controlplane.Shared(t)
	var group errgroup.Group
	group.SetLimit(8)
	for i := range pods {
		group.Go(func() error {
			_, err := c.Client.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)},
				Spec:       corev1.PodSpec{SchedulerName: "none", Containers: []corev1.Container{{Name: "app", Image: "app"}}},
			}, metav1.CreateOptions{})
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}

	config, requests := watch(t, c)
	snapshot, _ := newUser(t, config).run("snapshot")

	if got := len(namesOf(t, snapshot, "Pod")); got != pods {
		t.Errorf("the snapshot has %d pods, want %d", got, pods)
	}
	pages := 0
	for _, request := range requests() {
		if !strings.HasPrefix(request, "GET ") || strings.Contains(request, "secrets") || strings.Contains(request, "watch") {
			t.Errorf("unexpected request: %s", request)
		}
		if strings.HasPrefix(request, "GET /api/v1/pods?") {
			pages++
		}
	}
	if pages != 3 {
		t.Errorf("pods came in %d pages, want 3:\n%s", pages, strings.Join(requests(), "\n"))
	}
}

func TestTheExampleRoleIsEnoughToSeeEverything(t *testing.T) {
	c := controlplane.Shared(t)
	c.ApplyFiles(t, "charts/kubestow/crds/*.yaml")
	c.ApplyFiles(t, "examples/clusters/reader-role.yaml")
	c.Apply(t, withSecrets+`---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: ci}
roleRef: {kind: ClusterRole, name: kubestow-reader}
subjects: [{kind: User, name: ci}]`)
	ci := newUser(t, c.AsUser("ci"))
	controlplane.Eventually(t, func() error {
		snapshot, stderr, _ := ci.try(controlplane.Binary(t, "cmd/kubestow"), "snapshot")
		if stderr != "" || !strings.Contains(snapshot, "cluster-autoscaler-status") {
			return fmt.Errorf("something is unseen: %s\n%s", stderr, snapshot)
		}
		return nil
	})
}

func TestAClusterThatCannotBeReadIsAnErrorAndNoSnapshot(t *testing.T) {
	c := controlplane.Shared(t)
	expired := rest.CopyConfig(c.Config)
	expired.BearerToken = "expired"
	for want, u := range map[string]user{
		"neither nodes nor pods":   newUser(t, c.AsUser("nobody")),
		"log in again":             newUser(t, expired),
		"connection refused":       newUser(t, &rest.Config{Host: "https://" + controlplane.FreeAddress(t)}),
		"no cluster is configured": {t, save(t, "")},
	} {
		stdout, stderr, code := u.try(controlplane.Binary(t, "cmd/kubestow"), "snapshot")
		if code != 2 || stdout != "" || !strings.Contains(stderr, want) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("got exit code %d, output %q and %q; want 2, none and one line with %q", code, stdout, stderr, want)
		}
	}
}
