package placement_test

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
)

// deployment stands for the code with which an operator builds its workload.
func deployment(image string) *appsv1.Deployment {
	labels := map[string]string{"app": "web"}
	return &appsv1.Deployment{Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: image}}},
		},
	}}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ExampleApply() {
	defaults := v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: "node"}, {Over: "zone"}}}
	// In an operator, this is a field of its custom resource.
	user := v1alpha1.Placement{Merge: &v1alpha1.Rules{Fields: v1alpha1.Fields{NodeSelector: map[string]string{"pool": "infra"}}}}

	d, err := placement.Apply(deployment("web:1"), user, defaults)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(d.Spec.Template.Spec.NodeSelector)
	for _, t := range d.Spec.Template.Spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		fmt.Println(t.Weight, t.PodAffinityTerm.TopologyKey, t.PodAffinityTerm.LabelSelector.MatchLabels)
	}
	// Output:
	// map[pool:infra]
	// 100 kubernetes.io/hostname map[app:web]
	// 50 topology.kubernetes.io/zone map[app:web]
}

func ExampleUpdate() {
	var user v1alpha1.Placement
	oldDefaults := v1alpha1.Rules{Fields: v1alpha1.Fields{NodeSelector: map[string]string{"pool": "old"}}}
	newDefaults := v1alpha1.Rules{Fields: v1alpha1.Fields{NodeSelector: map[string]string{"pool": "new"}}}
	running := must(placement.Update(deployment("web:1"), nil, user, oldDefaults))

	running = must(placement.Update(deployment("web:1"), running, user, newDefaults))
	fmt.Println("after the operator's upgrade:", running.Spec.Template.Spec.NodeSelector)

	running = must(placement.Update(deployment("web:2"), running, user, newDefaults))
	fmt.Println("with the next image:", running.Spec.Template.Spec.NodeSelector)
	// Output:
	// after the operator's upgrade: map[pool:old]
	// with the next image: map[pool:new]
}

func ExampleWouldChange() {
	var user v1alpha1.Placement
	oldDefaults := v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: "node"}}}
	newDefaults := v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: "node"}, {Over: "zone"}}}
	running := must(placement.Apply(deployment("web:1"), user, oldDefaults))

	fmt.Println(placement.WouldChange(deployment("web:1"), running, user, oldDefaults))
	fmt.Println(placement.WouldChange(deployment("web:1"), running, user, newDefaults))
	// Output:
	// false <nil>
	// true <nil>
}

func ExampleExplain() {
	defaults := v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: "zone"}}}
	user := v1alpha1.Placement{Merge: &v1alpha1.Rules{Spread: []v1alpha1.Spread{{Over: "zone", Required: true}}}}

	for _, skip := range must(placement.Explain(deployment("web:1"), user, defaults)).Skipped {
		fmt.Println(skip)
	}
	// Output:
	// spread over zone from the operator's defaults: already kept apart by placement merge
}

func ExampleValidatePlacement() {
	user := v1alpha1.Placement{Replace: &v1alpha1.Fields{Tolerations: []corev1.Toleration{{Key: "infra", Effect: "Never"}}}}

	fmt.Println(placement.ValidatePlacement(user, field.NewPath("spec", "placement"))[0].Field)
	// Output:
	// spec.placement.replace.tolerations[0].effect
}
