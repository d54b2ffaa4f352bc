// Package scenario plays installs, rollouts, scaling, drains and zone losses in
// every order that Kubernetes could take, and says whether they finish.
package scenario

import (
	"context"
	"errors"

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
	// Budget bounds the states of one search. Zero means the default.
	Budget int
	// Progress is called, from one goroutine at a time, as workloads are finished.
	Progress func(done, total int)
}

// Run plays the scenarios for workloads, which are created in c or take the place
// of their namesakes there. c.Objects must include those of the input. It returns
// an Outcome for each workload reported on, in the order given.
func Run(ctx context.Context, c *cluster.Cluster, workloads []*workload.Workload, opts Options) ([]Outcome, error) {
	return nil, errors.New("the scenario search is not built yet")
}
