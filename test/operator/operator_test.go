package main

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
	"github.com/kubestow/kubestow/test/controlplane"
	"github.com/kubestow/kubestow/test/operator/api"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func webApp(image string, replicas int, placement string) string {
	return fmt.Sprintf("{apiVersion: example.kubestow.dev/v1, kind: WebApp, metadata: {name: web}, spec: {image: %s, replicas: %d, placement: %s}}",
		image, replicas, placement)
}

// start gives a cluster with three zones, each of one plain node and one tainted node in the pool infra.
func start(t *testing.T) *controlplane.Cluster {
	ctrl.SetLogger(logr.Discard())
	c := controlplane.Shared(t)
	c.ApplyFiles(t, "test/operator/crds/*.yaml")
	for _, zone := range []string{"a", "b", "c"} {
		infra := controlplane.Node("infra-"+zone, zone)
		infra.Labels["pool"] = "infra"
		infra.Spec.Taints = []corev1.Taint{{Key: "infra", Effect: corev1.TaintEffectNoSchedule}}
		c.AddNodes(t, controlplane.Node("plain-"+zone, zone), infra)
	}
	return c
}

func waitForLayout(t *testing.T, c *controlplane.Cluster, want map[string]int) {
	t.Helper()
	controlplane.Eventually(t, func() error {
		got := map[string]int{}
		for _, pod := range c.Pods(t, "default", "app=web") {
			got[pod.Spec.NodeName]++
		}
		if !maps.Equal(got, want) {
			return fmt.Errorf("pods per node = %v, want %v", got, want)
		}
		return nil
	})
}

func TestPodsLandAsTheResourceSays(t *testing.T) {
	c := start(t)
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- run(ctx, c.Config) }()
	defer func() {
		stop()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}()

	c.Apply(t, webApp("web", 3, "{}"))
	waitForLayout(t, c, map[string]int{"plain-a": 1, "plain-b": 1, "plain-c": 1})

	c.Apply(t, webApp("web", 6, "{merge: {nodeSelector: {pool: infra}, tolerations: [{key: infra, operator: Exists}], spread: [{over: zone, required: true}]}}"))
	waitForLayout(t, c, map[string]int{"infra-a": 2, "infra-b": 2, "infra-c": 2})

	c.Apply(t, webApp("web", 2, "{disableDefaults: true, replace: {nodeSelector: {kubernetes.io/hostname: plain-b}}}"))
	waitForLayout(t, c, map[string]int{"plain-b": 2})
	if a := c.Pods(t, "default", "app=web")[0].Spec.Affinity; a != nil {
		t.Errorf("with disableDefaults, a pod has affinity %v", a)
	}
}

var webKey = client.ObjectKey{Namespace: "default", Name: "web"}

// reconcile runs a release of the operator that has the given defaults, and returns the Deployment.
func reconcile(t *testing.T, c *controlplane.Cluster, defaults v1alpha1.Rules) *appsv1.Deployment {
	t.Helper()
	r := reconciler{must(client.New(c.Config, client.Options{Scheme: must(newScheme())})), defaults}
	// An update can lose to one of the Deployment's status.
	controlplane.Eventually(t, func() error {
		_, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: webKey})
		return err
	})
	return must(c.Client.AppsV1().Deployments(webKey.Namespace).Get(t.Context(), webKey.Name, metav1.GetOptions{}))
}

var newDefaults = v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: v1alpha1.OverZone, Required: true}}}

func TestNewDefaultsWaitForTheNextRollout(t *testing.T) {
	c := start(t)
	const user = "{merge: {architectures: [amd64]}, replace: {tolerations: []}}"
	c.Apply(t, webApp("web:1", 3, user))
	first := reconcile(t, c, defaults)
	c.WaitForReady(t, "default", "app=web", 3)

	// A generation that stays shows that the API server saw no change at all.
	for _, d := range []v1alpha1.Rules{defaults, defaults, newDefaults, newDefaults} {
		if got := reconcile(t, c, d).Generation; got != first.Generation {
			t.Fatalf("generation = %d, want %d", got, first.Generation)
		}
	}
	app := &api.WebApp{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	app.Spec.Placement.Merge = &v1alpha1.Rules{Architectures: []string{"amd64"}}
	if must(placement.WouldChange(deploymentFor(app), first, app.Spec.Placement, defaults)) ||
		!must(placement.WouldChange(deploymentFor(app), first, app.Spec.Placement, newDefaults)) {
		t.Error("WouldChange does not tell the old defaults from the new")
	}

	c.Apply(t, webApp("web:1", 4, user))
	if got := reconcile(t, c, newDefaults).Spec.Template; got.String() != first.Spec.Template.String() {
		t.Fatalf("scaling changed the template to %v", got)
	}

	c.Apply(t, webApp("web:2", 4, user))
	if got := reconcile(t, c, newDefaults).Spec.Template.Spec.TopologySpreadConstraints; len(got) != 1 {
		t.Errorf("with a new image, constraints = %v, want the new default", got)
	}
}

func TestTakingUpTheLibraryRestartsNothing(t *testing.T) {
	c := start(t)
	c.Apply(t, webApp("web:1", 3, "{}"))
	app := &api.WebApp{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "web"}, Spec: api.WebAppSpec{Image: "web:1", Replicas: 3}}
	before := must(c.Client.AppsV1().Deployments("default").Create(t.Context(), deploymentFor(app), metav1.CreateOptions{}))

	for range 2 {
		if got := reconcile(t, c, defaults).Spec.Template; got.String() != before.Spec.Template.String() {
			t.Fatalf("the template changed to %v", got)
		}
	}
}

func TestPlacementFitsTheLimitsOfACRD(t *testing.T) {
	c := start(t)
	crd := controlplane.Objects(t, string(must(os.ReadFile(filepath.Join("crds", "example.kubestow.dev_webapps.yaml")))))[0]
	if size := len(must(json.Marshal(crd))); size > 128<<10 {
		t.Errorf("the CRD takes %d bytes, over half of what kubectl apply can store", size)
	}
	err := c.TryApply(t, webApp("web", 1, "{replace: {affinity: {}}}"))
	if err == nil || !strings.Contains(err.Error(), "name the parts to replace") {
		t.Errorf("a bare affinity gave %v", err)
	}

	// CEL's cost is highest where a resource has any number of placements.
	version := crd.Object["spec"].(map[string]any)["versions"].([]any)[0]
	spec, _, _ := unstructured.NestedMap(version.(map[string]any), "schema", "openAPIV3Schema", "properties", "spec")
	one := must(json.Marshal(spec["properties"].(map[string]any)["placement"]))
	c.Apply(t, fmt.Sprintf(`{"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
 "metadata": {"name": "fleets.example.kubestow.dev"},
 "spec": {"group": "example.kubestow.dev", "scope": "Namespaced", "names": {"kind": "Fleet", "plural": "fleets"},
  "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "properties": {
   "list": {"type": "array", "items": %s}, "map": {"type": "object", "additionalProperties": %[1]s}}}}}]}}`, one))
}
