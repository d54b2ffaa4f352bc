package controller_test

import (
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubestow/kubestow/internal/controller/inventory"
	"github.com/kubestow/kubestow/test/controlplane"
)

// emptyInventory has the controller's rights, and has not begun to watch.
func (f *fixture) emptyInventory() *inventory.Inventory {
	log.SetLogger(logr.Discard())
	direct, err := client.NewWithWatch(f.AsServiceAccount(f.t, home, "kubestow"), client.Options{})
	check(f.t, err)
	inv, err := inventory.New(direct)
	check(f.t, err)
	return inv
}

func TestOwnersThatAreNewerThanTheCacheAreReadLive(t *testing.T) {
	f := installed(t, controlplane.Shared(t))
	f.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: shop}}}`)
	f.Apply(t, workload("Deployment", "web", 1, ""))
	p, inv := &f.WaitForReady(t, "shop", "", 1)[0], f.emptyInventory()

	namespace, owner := inv.Resolve(t.Context(), p)
	if namespace.Labels["team"] != "shop" || owner.String() != "Deployment/web" || toJSON(owner.Selector) != `{"matchLabels":{"app":"web"}}` {
		t.Errorf("resolved to %s in %s", toJSON(owner), toJSON(namespace))
	}

	// With no such ReplicaSet, its name still tells the Deployment's.
	p.OwnerReferences[0].Name = "gone-" + p.Labels["pod-template-hash"]
	if _, owner := inv.Resolve(t.Context(), p); owner.String() != "Deployment/gone" || owner.HasTemplate {
		t.Errorf("resolved to %s", toJSON(owner))
	}
}
