package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/placement"
)

// podWebhook places pods as they are created. It allows every pod; where it cannot
// answer, it fails the call, which the API server is told to ignore.
//
// It is in the path of every pod, so it reads only the fields it needs, in one pass,
// where controller-runtime's admission package would parse the pod three times over.
type podWebhook struct {
	inventory *inventory.Inventory
	excluded  []string
	events    events.EventRecorder
}

// NewPodWebhook returns the handler for the creation of pods outside the excluded namespaces.
func NewPodWebhook(inv *inventory.Inventory, excluded []string, recorder events.EventRecorder) http.Handler {
	return &podWebhook{inventory: inv, excluded: excluded, events: recorder}
}

// podReview is the part of an AdmissionReview that bears on placement.
type podReview struct {
	Request struct {
		UID       types.UID `json:"uid"`
		Namespace string    `json:"namespace"`
		DryRun    bool      `json:"dryRun"`
		Object    struct {
			Metadata struct {
				Name            string                  `json:"name"`
				GenerateName    string                  `json:"generateName"`
				Labels          map[string]string       `json:"labels"`
				Annotations     map[string]string       `json:"annotations"`
				OwnerReferences []metav1.OwnerReference `json:"ownerReferences"`
			} `json:"metadata"`
			Spec struct {
				v1alpha1.Fields
				NodeName         string  `json:"nodeName"`
				RuntimeClassName *string `json:"runtimeClassName"`
			} `json:"spec"`
		} `json:"object"`
	} `json:"request"`
}

func (r *podReview) pod() *corev1.Pod {
	meta, spec := &r.Request.Object.Metadata, &r.Request.Object.Spec
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: r.Request.Namespace, Name: meta.Name, GenerateName: meta.GenerateName,
			Labels: meta.Labels, Annotations: meta.Annotations, OwnerReferences: meta.OwnerReferences,
		},
		Spec: corev1.PodSpec{NodeName: spec.NodeName, RuntimeClassName: spec.RuntimeClassName},
	}
	placement.SetFields(&pod.Spec, spec.Fields)
	return pod
}

// maxReviewBytes is twice the largest object that the API server takes.
const maxReviewBytes = 6 << 20

// trustedJSON saves tracking names that the API server never repeats.
var trustedJSON = jsontext.AllowDuplicateNames(true)

func (h *podWebhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	began, outcome := time.Now(), failed
	defer func() {
		admissions.WithLabelValues(string(outcome)).Inc()
		admissionSeconds.Observe(time.Since(began).Seconds())
	}()

	var review podReview
	if err := jsonv2.UnmarshalRead(http.MaxBytesReader(w, r.Body, maxReviewBytes), &review, trustedJSON); err != nil {
		log.Log.Error(err, "Cannot read an admission request")
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	d := h.decide(r.Context(), review.pod(), review.Request.DryRun)

	response := admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true, Warnings: d.warnings}
	if len(d.patch) > 0 {
		response.Patch, _ = json.Marshal(d.patch) // API types always encode
		response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	w.Header().Set("Content-Type", "application/json")
	if json.NewEncoder(w).Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Response: &response,
	}) == nil {
		outcome = d.outcome
	}
}

// A decision is the answer for one pod.
type decision struct {
	outcome  admissionResult
	patch    patch
	warnings []string
}

func (h *podWebhook) decide(ctx context.Context, pod *corev1.Pod, dryRun bool) decision {
	if pod.Spec.NodeName != "" || untouchable(pod) || slices.Contains(h.excluded, pod.Namespace) {
		return decision{outcome: skipped}
	}
	namespace, owner := h.inventory.Resolve(ctx, pod)
	placer := placer{inventory: h.inventory, policies: h.inventory.Policies().Set, namespace: namespace}
	match := placer.matchPod(owner, pod)
	result, failure := placer.admit(match, &pod.Spec)

	d := decision{outcome: unchanged}
	var annotations map[string]string
	if result != nil && result.Changed() {
		original := placement.FieldsOf(&pod.Spec)
		d.outcome, annotations = placed, stamp(original, result)
		d.patch.placement(&original, &result.Fields)
		log.Log.V(2).Info("Placed a pod", "namespace", pod.Namespace, "workload", owner.Workload, "policies", annotations[v1alpha1.PoliciesAnnotation])
	}
	d.patch.stringMap("/metadata/annotations", pod.Annotations, restamped(pod.Annotations, annotations))

	for _, p := range problemsOf(match, result, failure) {
		d.warnings = append(d.warnings, "kubestow: "+clip(p.message))
		if !dryRun && p.reason != reasonSoftened {
			h.record(pod, p)
		}
	}
	if failure != nil {
		d.outcome = conflict
	}
	return d
}

// restamped returns annotations with stamp in place of any that the pod was copied
// with, or with none if they would grow beyond what the API server takes.
func restamped(annotations, stamp map[string]string) map[string]string {
	unstamped := maps.Clone(annotations)
	delete(unstamped, v1alpha1.PoliciesAnnotation)
	delete(unstamped, cluster.ReceiptAnnotation)
	if stamp == nil {
		return unstamped
	}
	stamped := maps.Clone(stamp)
	maps.Copy(stamped, unstamped)
	if apivalidation.ValidateAnnotationsSize(stamped) != nil {
		return unstamped
	}
	return stamped
}

// maxPolicyEvents bounds the Events for one pod, however many policies match it.
const maxPolicyEvents = 3

// record puts an Event where the pod's creator looks for trouble, beside the
// controllers' FailedCreate, and on the policies at fault.
func (h *podWebhook) record(pod *corev1.Pod, p problem) {
	subject := &corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: cmp.Or(pod.Name, strings.TrimRight(pod.GenerateName, "-."))}
	if o := metav1.GetControllerOfNoCopy(pod); o != nil {
		subject = &corev1.ObjectReference{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: pod.Namespace, Name: o.Name, UID: o.UID}
	}
	const action = "PlacePod"
	h.events.Eventf(subject, nil, corev1.EventTypeWarning, p.reason, action, "%s", clip(p.message))
	for _, culprit := range p.policies[:min(len(p.policies), maxPolicyEvents)] {
		if stored := h.inventory.Policy(inventory.NameOf(culprit)); stored != nil && !culprit.Audits() {
			h.events.Eventf(referenceTo(stored), subject, corev1.EventTypeWarning, p.reason, action, "%s", clip(p.message))
		}
	}
}
