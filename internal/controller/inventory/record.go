package inventory

import (
	"bytes"
	"encoding/json"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A record is what an informer stores in place of an object. Even an empty Pod
// struct takes over a kilobyte, so objects are trimmed and then kept as protocol
// buffers, with one copy for all the pods that differ only in name and node.
type record struct {
	namespace, name, resourceVersion string
	content
	// object is set in place of packed for the kinds that are few and often read.
	object cluster.Object
}

// content is the comparable part of a record.
type content struct {
	uid types.UID // empty for pods
	// owner is the controller of a pod, or the workload that a ReplicaSet or Job is part of.
	owner  unique.Handle[workload.Ref]
	packed unique.Handle[string]

	// The rest are for pods.
	node                     unique.Handle[string]
	unschedulable, bornBound bool
}

type protoMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func newRecord(kind *cluster.Kind, received metav1.Object) (*record, error) {
	r := &record{namespace: received.GetNamespace(), name: received.GetName(), resourceVersion: received.GetResourceVersion()}
	full, err := typed(kind, received)
	if err != nil {
		return nil, err
	}
	if slices.Contains(policyKinds, kind.Kind) {
		r.object = newPolicy(full)
		return r, nil
	}
	pod, isPod := full.(*corev1.Pod)
	if ref := metav1.GetControllerOfNoCopy(full); ref != nil {
		if _, managed := cluster.ManagerOf(full); managed || isPod {
			r.owner = unique.Make(refTo(r.namespace, ref))
		}
	}
	trimmed := cluster.Trim(full)
	if trimmed == nil || isPod && pod.DeletionTimestamp != nil {
		return r, nil
	}
	trimmed.SetGenerateName(full.GetGenerateName()) // policies match on it
	if isPod {
		r.takeParticulars(pod, trimmed.(*corev1.Pod))
	} else {
		r.uid = full.GetUID()
	}

	message, ok := trimmed.(protoMessage)
	if !ok || kind.Kind == nodeKind || kind.Kind == namespaceKind {
		r.object = trimmed
		return r, nil
	}
	data, err := message.Marshal()
	r.packed = unique.Make(string(data))
	return r, err
}

func typed(kind *cluster.Kind, received metav1.Object) (cluster.Object, error) {
	u, ok := received.(*unstructured.Unstructured)
	if !ok {
		return received.(cluster.Object), nil
	}
	data, err := u.MarshalJSON()
	if err != nil {
		return nil, err
	}
	object := kind.New()
	return object, json.Unmarshal(data, object)
}

// takeParticulars moves into r what tells a pod from its siblings.
func (r *record) takeParticulars(full, trimmed *corev1.Pod) {
	r.node = unique.Make(full.Spec.NodeName)
	r.unschedulable = slices.ContainsFunc(full.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable
	})
	// Binding records no field manager, so whoever manages nodeName created the pod with it.
	r.bornBound = slices.ContainsFunc(full.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
	trimmed.Name, trimmed.Spec.NodeName, trimmed.Status = "", "", corev1.PodStatus{}
	trimmed.CreationTimestamp = metav1.Unix(1, 0) // none at all marks a hand-written object
}

func refTo(namespace string, owner *metav1.OwnerReference) workload.Ref {
	return workload.Ref{Kind: workload.Kind(owner.Kind), Namespace: namespace, Name: owner.Name}
}

// gone reports whether r stands for nothing: a pod that is finished or terminating.
func (r *record) gone() bool {
	return r == nil || r.object == nil && r.packed == unique.Handle[string]{}
}

func (r *record) ownerRef() (ref workload.Ref, ok bool) {
	if r == nil || r.owner == (unique.Handle[workload.Ref]{}) {
		return ref, false
	}
	return r.owner.Value(), true
}

// unpack returns the trimmed object, or nil if r is gone. Of a pod it returns the
// part that siblings share.
func (r *record) unpack(kind *cluster.Kind) cluster.Object {
	if r.gone() {
		return nil
	}
	if r.object != nil {
		return r.object
	}
	object := kind.New()
	mustUnmarshal(object.(protoMessage), r.packed)
	return object
}

func mustUnmarshal(into protoMessage, packed unique.Handle[string]) {
	if err := into.Unmarshal([]byte(packed.Value())); err != nil {
		panic(err) // this process encoded it
	}
}

// GetObjectMeta gives informers the key and version of r.
func (r *record) GetObjectMeta() metav1.Object {
	return &metav1.ObjectMeta{Namespace: r.namespace, Name: r.name, ResourceVersion: r.resourceVersion}
}

// GetObjectKind implements [runtime.Object].
func (*record) GetObjectKind() schema.ObjectKind { return schema.EmptyObjectKind }

// DeepCopyObject implements [runtime.Object]. Records never change.
func (r *record) DeepCopyObject() runtime.Object { return r }
