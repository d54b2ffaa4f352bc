package controller_test

import (
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/internal/controller/endpoint"
	"github.com/kubestow/kubestow/test/controlplane"
)

func (f *fixture) mutating() *admissionregistrationv1.MutatingWebhookConfiguration {
	f.t.Helper()
	c, err := f.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Get(f.t.Context(), "kubestow", metav1.GetOptions{})
	check(f.t, err)
	return c
}

func (f *fixture) validating() *admissionregistrationv1.ValidatingWebhookConfiguration {
	f.t.Helper()
	c, err := f.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(f.t.Context(), "kubestow", metav1.GetOptions{})
	check(f.t, err)
	return c
}

func (f *fixture) wantNoWebhooks() {
	f.t.Helper()
	mutating, err := f.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().List(f.t.Context(), metav1.ListOptions{})
	check(f.t, err)
	validating, err := f.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(f.t.Context(), metav1.ListOptions{})
	check(f.t, err)
	if len(mutating.Items)+len(validating.Items) > 0 {
		f.t.Errorf("webhooks are left: %s %s", toJSON(mutating.Items), toJSON(validating.Items))
	}
}

func TestTheChartPassesCheck(t *testing.T) {
	for _, values := range []string{"replicas=2", "replicas=1", "hostNetwork=true"} {
		manifests := run(t, "", "helm", "template", "kubestow", chart(t), "--namespace", home, "--set", values)
		var report struct {
			Workloads []struct {
				Scenarios []struct{ Name, Verdict string }
			}
		}
		output := run(t, manifests, controlplane.Binary(t, "cmd/kubestow"), "check", "--fail-on", "warning", "-o", "json", "-")
		check(t, json.Unmarshal([]byte(output), &report))
		if len(report.Workloads) != 1 || len(report.Workloads[0].Scenarios) < 4 {
			t.Fatalf("%s: want one workload through four scenarios:\n%s", values, output)
		}
		for _, s := range report.Workloads[0].Scenarios {
			if s.Verdict != "completes" {
				t.Errorf("%s: %s is %s", values, s.Name, s.Verdict)
			}
		}
	}
}

// The other tests replace the Service with a URL, so this one follows it to the container.
func TestTheWebhooksLeadToTheContainersPort(t *testing.T) {
	var mutating admissionregistrationv1.MutatingWebhookConfiguration
	var service corev1.Service
	var deployment appsv1.Deployment
	targets := map[string]any{"MutatingWebhookConfiguration": &mutating, "Service": &service, "Deployment": &deployment}
	for _, object := range controlplane.Objects(t, run(t, "", "helm", "template", "release", chart(t), "--namespace", home, "--set", "webhookPort=10250")) {
		if target := targets[object.GetKind()]; target != nil {
			check(t, yaml.UnmarshalStrict([]byte(toJSON(object)), target))
		}
	}

	ref, template := mutating.Webhooks[0].ClientConfig.Service, deployment.Spec.Template
	servicePort, container := service.Spec.Ports[0], template.Spec.Containers[0]
	if ref.Namespace != service.Namespace || ref.Name != service.Name || *ref.Port != servicePort.Port || *ref.Path != endpoint.PodPath {
		t.Errorf("the webhook calls %s, and the Service is %s", toJSON(ref), toJSON(service))
	}
	if !labels.SelectorFromSet(service.Spec.Selector).Matches(labels.Set(template.Labels)) || servicePort.TargetPort.StrVal != container.Ports[0].Name {
		t.Errorf("the Service %s misses the pods %s", toJSON(service.Spec), toJSON(template))
	}
	if container.Ports[0].ContainerPort != 10250 || !slices.Contains(container.Args, "--webhook-address=:10250") {
		t.Errorf("the container does not listen on the port given: %s", toJSON(container))
	}
}

func TestTheValuesSchemaRefusesMistakes(t *testing.T) {
	run(t, "", "helm", "lint", "--strict", chart(t))
	for _, mistake := range []string{"replicaCount=3", "replicas=0", "certificateLifetime=1y", "affinity.podAntiAfinity.a=b"} {
		output, err := exec.CommandContext(t.Context(), "helm", "template", chart(t), "--set", mistake).CombinedOutput()
		if err == nil || !strings.Contains(string(output), "schema") {
			t.Errorf("--set %s: %v\n%s", mistake, err, output)
		}
	}
}

func TestHelmInstallUpgradeAndUninstall(t *testing.T) {
	f := newFixture(t, controlplane.Start(t))
	f.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: `+home+`, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	release, kubeconfig := f.loopbackChart(), controlplane.Kubeconfig(t, f.Config)
	helm := func(args ...string) {
		run(t, "", "helm", append(args, "--namespace", home, "--kubeconfig", kubeconfig)...)
	}

	helm("install", "kubestow", release)
	if pods := f.WaitForReady(t, home, "", 2); pods[0].Spec.NodeName == pods[1].Spec.NodeName {
		t.Error("the replicas share a node:", controlplane.Describe(pods))
	}
	r := f.start(f.address)
	f.awaitWebhook(r)
	f.setPolicy("", "p", "{"+toInfra+"}")
	bundle := f.mutating().Webhooks[0].ClientConfig.CABundle

	helm("upgrade", "kubestow", release, "--set", "excludedNamespaces={kube-system,monitoring}")
	if got := f.mutating().Webhooks[0].ClientConfig.CABundle; string(got) != string(bundle) {
		t.Error("the upgrade changed the caBundle")
	}
	if got := placedBy(f.dryRun(pod("default", "web", ""))); got != "ClusterPlacementPolicy/p" {
		t.Errorf("after the upgrade a pod was placed by %s", got)
	}

	// The replica goes on running, as a terminating pod would, and must put nothing back.
	helm("uninstall", "kubestow")
	f.WaitForReady(t, home, "", 0)
	f.wantNoWebhooks()
	if _, err := f.Client.CoreV1().Secrets(home).Get(t.Context(), "kubestow", metav1.GetOptions{}); !apierrors.IsNotFound(err) {
		t.Errorf("getting the Secret: %v, want not found", err)
	}
	if got := placedBy(f.dryRun(pod("default", "web", ""))); got != "no policy" {
		t.Errorf("after the uninstall a pod was placed by %s", got)
	}
	r.uninstalled = true
}

func TestTheControllerMayChangeNothingElse(t *testing.T) {
	f := installed(t, controlplane.Shared(t))
	for _, action := range []authorizationv1.ResourceAttributes{
		{Verb: "patch", Resource: "pods", Namespace: "default"},
		{Verb: "delete", Resource: "pods", Namespace: "default"},
		{Verb: "patch", Resource: "nodes"},
		{Verb: "patch", Group: "apps", Resource: "deployments", Namespace: "default"},
		{Verb: "patch", Group: "kubestow.dev", Resource: "clusterplacementpolicies"},
		{Verb: "list", Resource: "secrets", Namespace: home},
		{Verb: "get", Resource: "secrets", Namespace: "default", Name: "kubestow"},
		{Verb: "create", Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations"},
		{Verb: "patch", Group: "admissionregistration.k8s.io", Resource: "mutatingwebhookconfigurations", Name: "other"},
	} {
		review, err := f.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{User: "system:serviceaccount:" + home + ":kubestow", ResourceAttributes: &action},
		}, metav1.CreateOptions{})
		check(t, err)
		if review.Status.Allowed {
			t.Errorf("the controller may %s", toJSON(action))
		}
	}
}
