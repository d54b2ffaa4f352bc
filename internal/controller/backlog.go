package controller

import (
	"sync"

	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/internal/workload"
)

// A backlog is an [inventory.Observer] that gathers changes for the next pass.
type backlog struct {
	mu sync.Mutex
	changes
}

type changes struct {
	policies []inventory.PolicyName
	// workloads is true where the workload itself changed, and false where its pods did.
	workloads map[workload.Ref]bool
	nodes     bool
}

func (b *backlog) PolicyChanged(name inventory.PolicyName) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.policies = append(b.policies, name)
}

func (b *backlog) WorkloadChanged(ref workload.Ref) { b.add(ref, true) }
func (b *backlog) PodsChanged(ref workload.Ref)     { b.add(ref, false) }

func (b *backlog) add(ref workload.Ref, itself bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.workloads == nil {
		b.workloads = map[workload.Ref]bool{}
	}
	b.workloads[ref] = b.workloads[ref] || itself
}

func (b *backlog) NodesChanged() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.nodes = true
}

func (b *backlog) take() (c changes) {
	b.mu.Lock()
	defer b.mu.Unlock()
	c, b.changes = b.changes, changes{}
	return c
}
