package policies_test

import (
	"encoding/json"
	"flag"
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/placementtest"
	"github.com/kubestow/kubestow/placement"
)

var seeds = flag.Int("seeds", 1500, "random inputs for each comparison with the API server")

func draw[T any](seed int, from func(placementtest.Drawer) T) T {
	return rapid.Custom(func(t *rapid.T) T { return from(placementtest.Drawer{T: t, Faulty: true}) }).Example(seed)
}

// refused reports whether err is the API server's verdict that an object is invalid.
func refused(t *testing.T, err error) bool {
	t.Helper()
	if err != nil && !apierrors.IsInvalid(err) {
		t.Fatal(err)
	}
	return err != nil
}

func TestValidateAgreesWithTheAPIServer(t *testing.T) {
	c := start(t)
	dryRun := metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}
	labels := map[string]string{"app": "web", "tier": "front"}
	podLabels := maps.Clone(labels)
	podLabels[appsv1.DefaultDeploymentUniqueLabelKey] = "abc"

	seen := map[[2]bool]int{}
	for seed := range *seeds {
		spec := corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}}
		placement.SetFields(&spec, draw(seed, placementtest.Drawer.Fields))
		_, workloadErr := c.Client.AppsV1().Deployments("default").Create(t.Context(), &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Name: "web"},
			Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: spec},
			},
		}, dryRun)
		_, podErr := c.Client.CoreV1().Pods("default").Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Labels: podLabels}, Spec: spec}, dryRun)

		onWorkload, onPods := placement.Validate(&spec, podLabels, nil)
		want := [2]bool{refused(t, workloadErr), refused(t, podErr)}
		if got := [2]bool{len(onWorkload) > 0, len(onWorkload)+len(onPods) > 0}; got != want {
			t.Fatalf("seed %d: the server says %v and %v; kubestow says %v and %v\n%s", seed, workloadErr, podErr, onWorkload, onPods, must(yaml.Marshal(spec)))
		}
		seen[want]++
	}
	t.Logf("refused as [workload pod]: %v", seen)
	if len(seen) < 3 {
		t.Errorf("the inputs drew only these verdicts: %v", seen)
	}
}

func TestKubestowRefusesAllThatTheCRDDoes(t *testing.T) {
	c := start(t)
	seen := map[[2]bool]int{}
	for seed := range *seeds {
		spec := draw(seed, func(d placementtest.Drawer) v1alpha1.PolicySpec {
			return placementtest.One(d,
				v1alpha1.PolicySpec{Defaults: new(d.Rules())},
				v1alpha1.PolicySpec{Workloads: []v1alpha1.WorkloadEntry{{Name: "w", Placement: v1alpha1.Placement{Replace: new(d.Fields())}}}})
		})
		text := document(v1alpha1.ClusterPlacementPolicyKind, string(must(json.Marshal(spec))))
		server, ours := verdicts(t, c, text)
		if refused(t, server) && ours == nil {
			t.Fatalf("seed %d: only the server refuses: %v\n%s", seed, server, text)
		}
		seen[[2]bool{server != nil, ours != nil}]++
	}
	t.Logf("refused by [the CRD, kubestow]: %v", seen)
	if seen[[2]bool{true, true}] == 0 || seen[[2]bool{false, false}] == 0 {
		t.Errorf("the inputs drew only these verdicts: %v", seen)
	}
}
