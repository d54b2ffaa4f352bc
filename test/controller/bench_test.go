package controller_test

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/yaml"

	"github.com/kubestow/kubestow/internal/controller"
	"github.com/kubestow/kubestow/test/controlplane"
)

// typicalPolicy pins pods to a pool, and spreads them over nodes and zones.
const typicalPolicy = `{match: {namespaces: [shop]}, defaults: {spread: [{over: node}, {over: zone}]}, ` + toInfra + `}`

// typicalSpec is for no scheduler, so that its pods cost nothing after their creation.
var typicalSpec = func() (spec corev1.PodSpec) {
	if err := yaml.UnmarshalStrict([]byte(`
schedulerName: none
containers:
- name: app
  image: registry.example.com/shop/web:1.2.3
  args: [--listen=:8080, --config=/etc/web/config.yaml]
  env:
  - {name: LOG_LEVEL, value: info}
  - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
  - {name: PASSWORD, valueFrom: {secretKeyRef: {name: web, key: password}}}
  ports: [{name: http, containerPort: 8080}]
  resources: {requests: {cpu: 10m, memory: 128Mi}, limits: {memory: 256Mi}}
  readinessProbe: {httpGet: {path: /ready, port: http}}
  volumeMounts: [{name: config, mountPath: /etc/web}]
volumes: [{name: config, configMap: {name: web}}]`), &spec); err != nil {
		panic(err)
	}
	return spec
}()

func typicalPod(namespace, app string) *corev1.Pod {
	return &corev1.Pod{Spec: typicalSpec, ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: app + "-", Labels: map[string]string{
		"app": app, "app.kubernetes.io/part-of": "shop", "app.kubernetes.io/version": "1.2.3", appsv1.DefaultDeploymentUniqueLabelKey: "7d9c6b5f48",
	}}}
}

// replicaOfNew makes a Deployment of no replicas, and returns a pod that it owns
// directly, which the built-in controllers leave alone.
func (f *fixture) replicaOfNew(namespace, name string) (*corev1.Pod, error) {
	labels := map[string]string{"app": name}
	d, err := f.Client.AppsV1().Deployments(namespace).Create(f.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(0)), Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: typicalSpec},
		},
	}, metav1.CreateOptions{})
	p := typicalPod(namespace, name)
	p.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(d, appsv1.SchemeGroupVersion.WithKind("Deployment"))}
	return p, err
}

// addPolicies adds the typical policy and n-1 that match other pods, in five ways.
func (f *fixture) addPolicies(n int) {
	var all []string
	for i := range n - 1 {
		match := []string{
			"namespaces: [team-%d]", "names: [app-%d]", `names: ["app-%d-*"]`,
			"podSelector: {matchLabels: {app: app-%d}}", "namespaceSelector: {matchLabels: {team: team-%d}}",
		}[i%5]
		all = append(all, policyYAML("", fmt.Sprint("other-", i), "{match: {"+fmt.Sprintf(match, i)+"}, "+toInfra+"}"))
	}
	f.Apply(f.t, strings.Join(append(all, policyYAML("", "typical", typicalPolicy)), "\n---\n"))
}

// serveWebhook registers a webhook for the pods of one namespace.
func (f *fixture) serveWebhook(namespace string, handler http.HandlerFunc) {
	server := httptest.NewTLSServer(handler)
	f.t.Cleanup(server.Close)
	chart := f.mutating().Webhooks[0]
	_, err := f.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(f.t.Context(), &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: namespace},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name: namespace + ".example.com", Rules: chart.Rules, AdmissionReviewVersions: chart.AdmissionReviewVersions, SideEffects: chart.SideEffects,
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			ClientConfig: admissionregistrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
		}},
	}, metav1.CreateOptions{})
	check(f.t, err)
}

func fixedPatch(patch string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, Patch: []byte(patch), PatchType: new(admissionv1.PatchTypeJSONPatch),
		}
		_, _ = io.WriteString(w, toJSON(review))
	}
}

// BenchmarkPodCreation creates pods by turns through kubestow and through a webhook
// that gives the same placement as a fixed patch.
func BenchmarkPodCreation(b *testing.B) {
	for _, policies := range []int{1, 1000} {
		b.Run(fmt.Sprint("policies=", policies), func(b *testing.B) {
			f := installed(b, controlplane.Start(b))
			f.AddNamespace(b, "shop")
			f.AddNamespace(b, "fixed")
			configuration := f.mutating()
			excluded := &configuration.Webhooks[0].NamespaceSelector.MatchExpressions[0].Values
			*excluded = append(*excluded, "fixed")
			_, err := f.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Update(b.Context(), configuration, metav1.UpdateOptions{})
			check(b, err)
			f.addPolicies(policies)
			f.awaitWebhook(f.start(f.address))
			f.awaitEveryStatus()

			var pods [2]*corev1.Pod
			for i, namespace := range []string{"shop", "fixed"} {
				pods[i], err = f.replicaOfNew(namespace, "web")
				check(b, err)
			}
			want := f.dryRun(pods[0]).Spec
			f.serveWebhook("fixed", fixedPatch(fmt.Sprintf(`[{"op": "add", "path": "/spec/nodeSelector", "value": %s},
				{"op": "add", "path": "/spec/tolerations/-", "value": %s}, {"op": "add", "path": "/spec/affinity", "value": %s}]`,
				toJSON(want.NodeSelector), `{"key": "infra", "operator": "Exists"}`, toJSON(want.Affinity))))
			controlplane.Eventually(b, func() error {
				if f.dryRun(pods[1]).Spec.Affinity == nil {
					return errors.New("the fixed patch is not applied")
				}
				return nil
			})

			var times [2][]time.Duration
			for round := 0; b.Loop(); round++ {
				for _, i := range []int{round % 2, 1 - round%2} {
					began := time.Now()
					if f.create(pods[i]).Spec.Affinity == nil {
						b.Fatal("a pod was not placed")
					}
					times[i] = append(times[i], time.Since(began))
				}
			}
			ours, fixed := median(times[0]), median(times[1])
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "kubestow-ms")
			b.ReportMetric(fixed, "fixed-patch-ms")
			b.ReportMetric(ours/fixed, "ratio")
		})
	}
}

func median(times []time.Duration) (milliseconds float64) {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

func (f *fixture) awaitEveryStatus() {
	controlplane.Eventually(f.t, func() error {
		list, err := f.policies("").List(f.t.Context(), metav1.ListOptions{})
		check(f.t, err)
		for _, p := range list.Items {
			if status := toJSON(p.Object["status"]); status == "null" || strings.Contains(status, "Checking") {
				time.Sleep(time.Second) // a list of 1,000 policies is heavy
				return fmt.Errorf("%s has the status %s", p.GetName(), status)
			}
		}
		return nil
	})
}

// BenchmarkHandler times the webhook from the bytes of a request that the API server
// made for a Deployment's pod to the bytes of the response.
func BenchmarkHandler(b *testing.B) {
	for _, policies := range []int{1, 1000} {
		b.Run(fmt.Sprint("policies=", policies), func(b *testing.B) {
			f := installed(b, controlplane.Shared(b))
			f.addPolicies(policies)
			requests := make(chan []byte, 1)
			f.serveWebhook("shop", func(w http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				if bytes.Contains(body, []byte(`"kind":"ReplicaSet"`)) && len(requests) == 0 {
					requests <- body
				}
				http.Error(w, "only recording", http.StatusServiceUnavailable)
			})
			f.AddNamespace(b, "shop")
			controlplane.Eventually(b, func() error {
				if _, err := f.Client.CoreV1().Pods("shop").Create(b.Context(), typicalPod("shop", "probe"), metav1.CreateOptions{}); err == nil {
					return errors.New("the recording webhook is not called")
				}
				return nil
			})
			f.Apply(b, strings.Replace(workload("Deployment", "web", 1, ""), "{containers: [{name: app, image: app}], }", toJSON(typicalSpec), 1))
			request := <-requests

			inv := f.emptyInventory()
			check(b, inv.Sync(b.Context()))
			handler := controller.NewPodWebhook(inv, nil, events.NewFakeRecorder(0))

			body := bytes.NewReader(nil)
			call, response := httptest.NewRequest(http.MethodPost, "/", body), httptest.NewRecorder()
			b.ReportAllocs()
			cpu := cpuTime(b)
			for b.Loop() {
				body.Reset(request)
				response.Body.Reset()
				handler.ServeHTTP(response, call)
			}
			b.ReportMetric(float64(cpuTime(b)-cpu)/float64(b.N), "cpu-ns/op")
			b.ReportMetric(float64(len(request)), "request-bytes")
			var review admissionv1.AdmissionReview
			check(b, json.Unmarshal(response.Body.Bytes(), &review))
			if !bytes.Contains(review.Response.Patch, []byte("podAntiAffinity")) {
				b.Errorf("the pod was not placed: %s", response.Body)
			}
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
