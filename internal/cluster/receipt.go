package cluster

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// ReceiptAnnotation holds a [Receipt] as JSON. Pods outlive releases, so fields may be
// added to it but never changed.
const ReceiptAnnotation = "kubestow.dev/receipt"

// A Receipt is left on a pod that the webhook changed. A merge cannot be undone and
// not every pod has a template, so nothing else could tell what the pod would get now.
type Receipt struct {
	// Original is the placement that the pod came with.
	Original v1alpha1.Fields `json:"original"`
	// Digest is of the placement that the pod was given, which later webhooks may
	// add to without making the pod stale.
	Digest string `json:"digest"`
}

// ReceiptOf returns pod's receipt, if it has one that can be read.
func ReceiptOf(pod *corev1.Pod) (r Receipt, ok bool) {
	err := json.Unmarshal([]byte(pod.Annotations[ReceiptAnnotation]), &r)
	return r, err == nil
}
