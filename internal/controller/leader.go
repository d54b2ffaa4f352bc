package controller

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubestow/kubestow/internal/controller/endpoint"
)

// whileLeading runs work whenever this replica holds the lease, until ctx ends. The
// manager's own election will not do: it ends the process when a lease is lost, and
// a replica must go on admitting pods through a slow spell of the API server.
func whileLeading(ctx context.Context, leases coordinationv1.LeasesGetter, namespace string, work func(context.Context)) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	var term sync.Mutex
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Name: endpoint.Name,
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: namespace, Name: endpoint.Name},
			Client:     leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		},
		LeaseDuration:   15 * time.Second,
		RenewDeadline:   10 * time.Second,
		RetryPeriod:     2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				term.Lock() // the elector does not wait for the last term's work
				defer term.Unlock()
				work(ctx)
			},
			OnStoppedLeading: func() {},
		},
	})
	for err == nil && ctx.Err() == nil {
		elector.Run(ctx)
	}
	return err
}
