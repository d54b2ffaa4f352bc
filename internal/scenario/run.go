// Package scenario plays installs, rollouts, scaling, drains and zone losses in
// every order that Kubernetes could take, and says whether they finish.
//
// A judge tries three tools, cheapest first: counting (prove.go), a search of all
// orders (search.go) and seeded walks through single ones (walk.go). The last two
// run the same step function (play.go), over the pods of an arena.
package scenario

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// Options narrow a Run. The zero value plays every scenario for every workload.
type Options struct {
	Scenarios []Name
	// Target is the node to drain or the zone to lose. Empty means the worst of each.
	Target string
	// Only, if set, picks the workloads to report on. The others are still created.
	Only func(*workload.Workload) bool
	// Budget bounds the states of one search. Zero means DefaultBudget.
	Budget int
	// Progress is called, from one goroutine at a time, as workloads are finished.
	Progress func(done, total int)
}

func (o *Options) plays(name Name) bool {
	return len(o.Scenarios) == 0 || slices.Contains(o.Scenarios, name)
}

// Run plays the scenarios for workloads, which are created in c or take the place
// of their namesakes there. c.Objects must include those of the input. It returns
// an Outcome for each workload reported on, in the order given.
func Run(ctx context.Context, c *cluster.Cluster, workloads []*workload.Workload, opts Options) ([]Outcome, error) {
	w, err := newWorld(ctx, c, workloads, opts)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(w.reported))
	var (
		next     atomic.Int64
		progress sync.Mutex
		done     int
	)
	workers, running := errgroup.WithContext(ctx)
	for range min(runtime.GOMAXPROCS(0), len(outcomes)) {
		workers.Go(func() (err error) {
			for i := int(next.Add(1)) - 1; i < len(outcomes) && running.Err() == nil; i = int(next.Add(1)) - 1 {
				if outcomes[i], err = w.judge(w.reported[i]); err != nil {
					return err
				}
				if opts.Progress != nil {
					progress.Lock()
					done++
					opts.Progress(done, len(outcomes))
					progress.Unlock()
				}
			}
			return nil
		})
	}
	if err := cmp.Or(workers.Wait(), ctx.Err()); err != nil {
		return nil, err
	}
	return outcomes, nil
}

// judge turns a panic into an error: a fault in the model must not take down the webhook,
// which shares a process with its checks.
func (w *world) judge(s *subject) (o Outcome, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a bug in kubestow stopped the check of %s: %v", s.ref, fault)
		}
	}()
	return newJudge(w, s).outcome(), nil
}
