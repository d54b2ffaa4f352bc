package placement_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/placement"
)

var injectedUnreachable = corev1.Toleration{
	Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
}

// webTarget returns a workload that selects app=web, whose pods also have tier=front.
func webTarget(kind string, f v1alpha1.Fields) *placement.Target {
	template := &corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"app": "web", "tier": "front"}}}
	placement.SetFields(&template.Spec, f)
	return &placement.Target{Kind: kind, Namespace: "shop", Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}}, Template: template}
}

var longhand = strings.NewReplacer(
	"REQUIRED", "requiredDuringSchedulingIgnoredDuringExecution",
	"PREFERRED", "preferredDuringSchedulingIgnoredDuringExecution",
	"HOST", corev1.LabelHostname, "ZONE", corev1.LabelTopologyZone, "ARCH", corev1.LabelArchStable)

// fromYAML decodes text, in which the capitals of longhand stand for long names.
func fromYAML[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(longhand.Replace(text)), &value); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return value
}

func toYAML(values ...any) string {
	data, err := yaml.Marshal(values)
	if err != nil {
		panic(err)
	}
	return string(data)
}
