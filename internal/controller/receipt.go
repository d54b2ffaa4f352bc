package controller

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/placement"
)

func digest(f v1alpha1.Fields) string {
	data, _ := json.Marshal(essential(f)) // API types always encode
	sum := sha256.Sum256(data)
	return base64.RawURLEncoding.EncodeToString(sum[:12])
}

// essential drops the injected tolerations, and makes empty fields absent.
func essential(f v1alpha1.Fields) v1alpha1.Fields {
	if f.Tolerations = placement.WithoutInjected(f.Tolerations); len(f.Tolerations) == 0 {
		f.Tolerations = nil
	}
	if len(f.NodeSelector) == 0 {
		f.NodeSelector = nil
	}
	if len(f.TopologySpreadConstraints) == 0 {
		f.TopologySpreadConstraints = nil
	}
	return f
}

// stamp returns the annotations for a pod that had the placement original until r changed it.
func stamp(original v1alpha1.Fields, r *policy.Result) map[string]string {
	var names []string
	for _, p := range r.Changers() {
		names = append(names, p.String())
	}
	data, _ := json.Marshal(cluster.Receipt{Original: essential(original), Digest: digest(r.Fields)})
	return map[string]string{v1alpha1.PoliciesAnnotation: strings.Join(names, ","), cluster.ReceiptAnnotation: string(data)}
}

// placedBy returns the policies that changed a stored pod.
func placedBy(pod *corev1.Pod) (names []inventory.PolicyName) {
	for entry := range strings.SplitSeq(pod.Annotations[v1alpha1.PoliciesAnnotation], ",") {
		switch kind, name, _ := strings.Cut(entry, "/"); kind {
		case v1alpha1.ClusterPlacementPolicyKind:
			names = append(names, inventory.PolicyName{Name: name})
		case v1alpha1.PlacementPolicyKind:
			names = append(names, inventory.PolicyName{Namespace: pod.Namespace, Name: name})
		}
	}
	return names
}

// A storedPod is a pod that exists, beside the pod that was asked for.
type storedPod struct {
	*corev1.Pod
	original *corev1.Pod
	digest   string
}

func newStoredPod(pod *corev1.Pod) storedPod {
	r, ok := cluster.ReceiptOf(pod)
	if !ok {
		r = cluster.Receipt{Original: placement.FieldsOf(new(cluster.TemplateOf(&cluster.Pod{Pod: pod}).Spec))}
	}
	original := *pod
	placement.SetFields(&original.Spec, r.Original)
	return storedPod{Pod: pod, original: &original, digest: r.Digest}
}

// has reports whether the pod has the placement of r, the result for its original.
// A nil result leaves a pod as it came.
func (p storedPod) has(r *policy.Result) bool {
	if r == nil || !r.Changed() {
		return p.digest == "" || placement.Equivalent(&p.Spec, &p.original.Spec, p.Labels)
	}
	return p.digest == digest(r.Fields) || placement.Equivalent(&p.Spec, &r.Workload.Template.Spec, p.Labels)
}
