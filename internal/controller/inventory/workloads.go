package inventory

import (
	"context"
	"iter"
	"slices"
	"strings"
	"unique"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// Workloads yields everything that may be a workload.
func (inv *Inventory) Workloads() iter.Seq[workload.Ref] {
	return func(yield func(workload.Ref) bool) {
		seen := map[workload.Ref]bool{}
		for _, kind := range workloadKinds {
			for _, r := range inv.shelves[kind].all() {
				ref := workload.Ref{Kind: workload.Kind(kind), Namespace: r.namespace, Name: r.name}
				if ref.Kind == workload.Pod {
					ref = inv.workloadOfPod(r)
				} else if manager, ok := r.ownerRef(); ok {
					ref = manager
				}
				if !seen[ref] && !yield(ref) {
					return
				}
				seen[ref] = true
			}
		}
	}
}

// record returns nil for a kind that is not cached, too.
func (inv *Inventory) record(ref workload.Ref) *record {
	if s := inv.ownerShelf(ref.Kind); s != nil {
		return s.get(ref.Namespace, ref.Name)
	}
	return nil
}

// ownerShelf returns the shelf of a kind that has a pod template, or nil.
func (inv *Inventory) ownerShelf(kind workload.Kind) *shelf {
	if kind == workload.Pod || !slices.Contains(workloadKinds, string(kind)) {
		return nil
	}
	return inv.shelves[string(kind)]
}

func (inv *Inventory) workloadOfPod(pod *record) workload.Ref {
	direct, ok := pod.ownerRef()
	if !ok {
		return workload.Ref{Kind: workload.Pod, Namespace: pod.namespace, Name: pod.name}
	}
	if manager, ok := inv.record(direct).ownerRef(); ok {
		return manager
	}
	return direct
}

// A Workload is the top of a pod's chain of controllers.
type Workload struct {
	*workload.Workload
	// HasTemplate is false for a bare pod, a custom resource, and an object that is
	// missing or will make no more pods. Little more than the Ref is then known.
	HasTemplate bool
	// present says that the object is cached and not being deleted.
	present bool
}

// Orphans reports whether pod has outlived w, and so is about to be collected.
func (w Workload) Orphans(pod *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(pod)
	return !w.present && owner != nil &&
		(owner.APIVersion == appsv1.SchemeGroupVersion.String() || owner.APIVersion == batchv1.SchemeGroupVersion.String())
}

// Workload returns the workload that ref names.
func (inv *Inventory) Workload(ref workload.Ref) Workload {
	return inv.workload(ref, inv.record(ref))
}

func (inv *Inventory) workload(ref workload.Ref, r *record) Workload {
	opaque := Workload{Workload: &workload.Workload{Ref: ref}}
	if r.gone() {
		return opaque
	}
	object := r.unpack(inv.ownerShelf(ref.Kind).kind)
	if w := cluster.WorkloadOf(object); w != nil {
		return Workload{Workload: w, HasTemplate: true, present: true}
	}
	opaque.Labels, opaque.present = object.GetLabels(), object.GetDeletionTimestamp() == nil
	if rollout, ok := object.(*workload.ArgoRollout); ok {
		opaque.Selector = rollout.Spec.Selector // its template is a Deployment's
	}
	return opaque
}

// Resolve returns the namespace and the workload of a pod that is being created. It
// asks the API server for what is newer than the cache.
func (inv *Inventory) Resolve(ctx context.Context, pod *corev1.Pod) (*corev1.Namespace, Workload) {
	namespace := &corev1.Namespace{}
	if r := inv.find(ctx, inv.shelves[namespaceKind], "", pod.Namespace, ""); !r.gone() {
		namespace = r.object.(*corev1.Namespace)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	if owner == nil {
		return namespace, inv.workload(workload.Ref{Kind: workload.Pod, Namespace: pod.Namespace, Name: pod.Name}, nil)
	}
	ref := refTo(pod.Namespace, owner)
	s := inv.ownerShelf(ref.Kind)
	if s == nil || !strings.HasPrefix(owner.APIVersion, s.kind.Group+"/") {
		return namespace, inv.workload(ref, nil)
	}

	r := inv.find(ctx, s, ref.Namespace, ref.Name, owner.UID)
	manager, managed := r.ownerRef()
	if r == nil {
		manager = cluster.ManagerByName(ref, pod.Labels)
		managed = manager != ref
	}
	if managed {
		ref, r = manager, inv.find(ctx, inv.ownerShelf(manager.Kind), manager.Namespace, manager.Name, "")
	}
	return namespace, inv.workload(ref, r)
}

// A Pod is a pod that is neither finished nor terminating.
type Pod struct {
	Name string
	// Node is empty for a pod that is not bound.
	Node string
	// Unschedulable says that the scheduler has tried and found no node.
	Unschedulable bool
	// BornBound says that the pod was created with its node set.
	BornBound bool
	Shape     Shape
}

// A Shape is a pod less its name, node and status. Shapes are comparable.
type Shape struct{ packed unique.Handle[string] }

// Pod returns a new pod of the shape.
func (s Shape) Pod() *corev1.Pod {
	pod := &corev1.Pod{}
	mustUnmarshal(pod, s.packed)
	return pod
}

// Pods returns a workload's pods.
func (inv *Inventory) Pods(ref workload.Ref) []Pod {
	if _, managed := inv.record(ref).ownerRef(); managed {
		return nil
	}
	shelf := inv.shelves[string(workload.Pod)]
	records := shelf.ownedBy(ref)
	if ref.Kind == workload.Pod {
		self := shelf.get(ref.Namespace, ref.Name)
		if _, owned := self.ownerRef(); !owned && !self.gone() {
			records = append(records, self)
		}
	}
	for _, kind := range []workload.Kind{workload.ReplicaSet, workload.Job} {
		for _, part := range inv.ownerShelf(kind).ownedBy(ref) {
			records = append(records, shelf.ownedBy(workload.Ref{Kind: kind, Namespace: ref.Namespace, Name: part.name})...)
		}
	}
	pods := make([]Pod, len(records))
	for i, r := range records {
		pods[i] = Pod{Name: r.name, Node: r.node.Value(), Unschedulable: r.unschedulable, BornBound: r.bornBound, Shape: Shape{r.packed}}
	}
	return pods
}
