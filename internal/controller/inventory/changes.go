package inventory

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// An Observer hears of the changes to what the inventory keeps, after they are
// made. Its methods are called concurrently and must not block.
type Observer interface {
	// PolicyChanged covers a policy's spec, status and existence.
	PolicyChanged(PolicyName)
	// WorkloadChanged covers a workload's own object, and its namespace's labels.
	WorkloadChanged(workload.Ref)
	// PodsChanged covers a workload's pods, and the labels of their nodes.
	PodsChanged(workload.Ref)
	// NodesChanged covers nodes and the other objects that decide where a pod fits.
	NodesChanged()
}

// Observe sets the one Observer, until stop is called.
func (inv *Inventory) Observe(o Observer) (stop func()) {
	inv.observer.Store(&o)
	return func() { inv.observer.Store(nil) }
}

// changed takes nil for the side on which the object does not exist.
func (inv *Inventory) changed(kind *cluster.Kind, before, after *record) {
	isPolicy := slices.Contains(policyKinds, kind.Kind)
	if isPolicy && !sameSpec(before.policy(), after.policy()) {
		inv.forgetPolicies()
	}
	observer := inv.observer.Load()
	if observer == nil {
		return
	}
	o, r := *observer, cmp.Or(after, before)
	switch {
	case isPolicy:
		o.PolicyChanged(PolicyName{Namespace: r.namespace, Name: r.name})
	case same(before, after):
	case slices.Contains(workloadKinds, kind.Kind):
		for _, r := range []*record{before, after} {
			if r != nil {
				inv.workloadChanged(o, workload.Kind(kind.Kind), r)
			}
		}
	default:
		inv.labelsChanged(o, kind, before, after)
		o.NodesChanged()
	}
}

func sameSpec(a, b *Policy) bool {
	return a != nil && b != nil && a.UID == b.UID && a.Generation == b.Generation
}

func same(a, b *record) bool {
	return a != nil && b != nil && a.content == b.content && equality.Semantic.DeepEqual(a.object, b.object)
}

func (inv *Inventory) workloadChanged(o Observer, kind workload.Kind, r *record) {
	if kind == workload.Pod {
		o.PodsChanged(inv.workloadOfPod(r))
		return
	}
	o.WorkloadChanged(workload.Ref{Kind: kind, Namespace: r.namespace, Name: r.name})
	if manager, ok := r.ownerRef(); ok {
		o.PodsChanged(manager)
	}
}

func (inv *Inventory) labelsChanged(o Observer, kind *cluster.Kind, before, after *record) {
	switch {
	case before.gone() || after.gone() || after.object == nil:
	case maps.Equal(before.object.GetLabels(), after.object.GetLabels()):
	case kind.Kind == namespaceKind:
		for ref := range inv.Workloads() {
			if ref.Namespace == after.name {
				o.WorkloadChanged(ref)
			}
		}
	case kind.Kind == nodeKind:
		for _, pod := range inv.shelves[string(workload.Pod)].all() {
			if pod.node.Value() == after.name {
				o.PodsChanged(inv.workloadOfPod(pod))
			}
		}
	}
}
