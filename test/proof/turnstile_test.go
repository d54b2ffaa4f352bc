package proof

import (
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/workload"
)

// A turnstile is a webhook that delays a rollout's steps until a trace reaches them. It
// can only refuse: each step that it lets through is the real controller's own choice.
type turnstile struct {
	mu sync.Mutex
	passes
}

// passes say what may happen now.
type passes struct {
	all bool
	// deletions are pods. While there are any, a ReplicaSet may shrink as well.
	deletions []types.UID
	// daemonNode is where a DaemonSet may create an updated pod.
	daemonNode string
}

func (s *stage) newTurnstile() *turnstile {
	t := &turnstile{}
	server := httptest.NewTLSServer(t)
	s.Cleanup(server.Close)
	rule := func(group, resource string, operations ...registrationv1.OperationType) registrationv1.RuleWithOperations {
		return registrationv1.RuleWithOperations{
			Operations: operations,
			Rule:       registrationv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}},
		}
	}
	_, err := s.c.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(s.Context(), &registrationv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "turnstile"},
		Webhooks: []registrationv1.ValidatingWebhook{{
			Name: "turnstile.proof.kubestow.dev",
			ClientConfig: registrationv1.WebhookClientConfig{
				URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
			},
			Rules: []registrationv1.RuleWithOperations{
				rule("", "pods", registrationv1.Create, registrationv1.Delete), rule("apps", "replicasets", registrationv1.Update),
			},
			FailurePolicy: new(registrationv1.Ignore), SideEffects: new(registrationv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
		}},
	}, metav1.CreateOptions{})
	must(s, err)
	return t
}

func (t *turnstile) let(p passes) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.passes = p
}

func (t *turnstile) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: t.all || t.allow(review.Request)}
	_ = json.NewEncoder(w).Encode(&review) // The API server has hung up.
}

func (p *passes) allow(r *admissionv1.AdmissionRequest) bool {
	var pod corev1.Pod
	switch r.Operation {
	case admissionv1.Create:
		return json.Unmarshal(r.Object.Raw, &pod) == nil &&
			(ownerOf(&pod).Kind != workload.DaemonSet || pod.Annotations[revisionKey] == "" || nodeOfDaemon(&pod) == p.daemonNode)
	case admissionv1.Delete:
		return json.Unmarshal(r.OldObject.Raw, &pod) == nil && (pod.DeletionTimestamp != nil || slices.Contains(p.deletions, pod.UID))
	}
	var before, after appsv1.ReplicaSet
	return json.Unmarshal(r.OldObject.Raw, &before) == nil && json.Unmarshal(r.Object.Raw, &after) == nil &&
		(*after.Spec.Replicas >= *before.Spec.Replicas || len(p.deletions) > 0)
}
