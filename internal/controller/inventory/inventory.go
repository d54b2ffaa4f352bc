// Package inventory is the controller's cache of the cluster: the policies, and what
// scheduling needs to know of pods, workloads and nodes.
package inventory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kubestow/kubestow/api/v1alpha1"
	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// The kinds that are cached besides workloads and policies.
const (
	nodeKind         = "Node"
	namespaceKind    = "Namespace"
	runtimeClassKind = "RuntimeClass"
)

var (
	policyKinds = []string{v1alpha1.ClusterPlacementPolicyKind, v1alpha1.PlacementPolicyKind}
	// workloadKinds make pods, or are pods.
	workloadKinds = []string{"Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Rollout", "CronJob", "Job", "Pod"}
	// settingKinds decide, together with other pods, whether a pod finds a node.
	settingKinds = []string{
		nodeKind, namespaceKind, runtimeClassKind, "PriorityClass", "LimitRange",
		"StorageClass", "PersistentVolume", "PersistentVolumeClaim",
	}
)

// An Inventory is safe for concurrent use. What it returns must not be changed.
type Inventory struct {
	client    client.WithWatch
	shelves   map[string]*shelf
	liveReads *rate.Limiter
	policies  atomic.Pointer[func() *Policies]
	observer  atomic.Pointer[Observer]
}

// A shelf holds the records of one kind.
type shelf struct {
	kind     *cluster.Kind
	informer cache.SharedIndexInformer
	cache.Indexer
}

// New returns an empty Inventory. c must read from the API server.
func New(c client.WithWatch) (*Inventory, error) {
	inv := &Inventory{client: c, shelves: map[string]*shelf{}, liveReads: rate.NewLimiter(100, 200)}
	inv.forgetPolicies()
	for _, kind := range cluster.Kinds() {
		if !slices.Contains(slices.Concat(policyKinds, workloadKinds, settingKinds), kind.Kind) {
			continue
		}
		informer, err := inv.newInformer(kind)
		if err != nil {
			return nil, err
		}
		inv.shelves[kind.Kind] = &shelf{kind: kind, informer: informer, Indexer: informer.GetIndexer()}
	}
	return inv, nil
}

// Sync keeps the inventory up to date until ctx ends. It returns once the inventory is
// full, or ctx has ended.
func (inv *Inventory) Sync(ctx context.Context) error {
	var synced []cache.InformerSynced
	for _, s := range inv.shelves {
		if s.kind.Kind == string(workload.Rollout) && meta.IsNoMatchError(inv.served(s.kind)) {
			go inv.watchOnceServed(ctx, s)
			continue
		}
		if err := inv.awaitServed(ctx, s.kind); err != nil {
			return err
		}
		go s.informer.RunWithContext(ctx)
		synced = append(synced, s.informer.HasSynced)
	}
	cache.WaitForCacheSync(ctx.Done(), synced...)
	inv.forgetPolicies() // handlers may trail the stores
	return nil
}

func (inv *Inventory) served(kind *cluster.Kind) error {
	_, err := inv.client.RESTMapper().RESTMapping(kind.GroupKind(), kind.Version)
	return err
}

// crdPatience allows for a CRD that was applied a moment ago, and is not yet served.
const crdPatience = 15 * time.Second

func (inv *Inventory) awaitServed(ctx context.Context, kind *cluster.Kind) error {
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, crdPatience, true, func(context.Context) (bool, error) {
		if err := inv.served(kind); !meta.IsNoMatchError(err) {
			return true, err
		}
		return false, nil
	})
	switch {
	case ctx.Err() != nil:
		return nil //nolint:nilerr // asked to stop
	case wait.Interrupted(err):
		return fmt.Errorf("the cluster does not serve %s: apply charts/kubestow/crds/ first", kind.Kind)
	}
	return err
}

func (inv *Inventory) watchOnceServed(ctx context.Context, s *shelf) {
	isServed := func(context.Context) (bool, error) { return inv.served(s.kind) == nil, nil }
	if wait.PollUntilContextCancel(ctx, time.Minute, false, isServed) == nil {
		s.informer.RunWithContext(ctx)
	}
}

// get returns nil if there is no such record.
func (s *shelf) get(namespace, name string) *record {
	item, _, _ := s.GetByKey(cache.NewObjectName(namespace, name).String()) // a store in memory cannot fail
	r, _ := item.(*record)
	return r
}

func (s *shelf) all() []*record { return records(s.List()) }

func (s *shelf) ownedBy(owner workload.Ref) []*record {
	items, _ := s.ByIndex(ownerIndex, ownerKey(owner)) // every shelf has the index
	return records(items)
}

func records(items []any) []*record {
	all := make([]*record, 0, len(items))
	for _, item := range items {
		if r := item.(*record); !r.gone() {
			all = append(all, r)
		}
	}
	return all
}

// cached returns the zero T for an object that is not in the inventory.
func cached[T cluster.Object](inv *Inventory, kind, name string) (object T) {
	s := inv.shelves[kind]
	if r := s.get("", name); r != nil {
		object, _ = r.unpack(s.kind).(T)
	}
	return object
}

// Node returns the named node, or nil.
func (inv *Inventory) Node(name string) *corev1.Node {
	return cached[*corev1.Node](inv, nodeKind, name)
}

// RuntimeClass returns the named class, or nil.
func (inv *Inventory) RuntimeClass(name string) *nodev1.RuntimeClass {
	return cached[*nodev1.RuntimeClass](inv, runtimeClassKind, name)
}

// Namespace returns the named namespace, with no labels if it is unknown.
func (inv *Inventory) Namespace(name string) *corev1.Namespace {
	return cmp.Or(cached[*corev1.Namespace](inv, namespaceKind, name), &corev1.Namespace{})
}
