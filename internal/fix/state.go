package fix

import (
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A state is the input with some changes made. It is never changed itself.
type state struct {
	cluster *cluster.Cluster
	// placed are the written workloads with policies applied.
	written, placed []*workload.Workload
}

// An edited workload is one with changes made, to it or to its budgets.
type edited struct {
	index           int
	written, placed *workload.Workload
	budgets         []cluster.Budget
}

func (s state) with(edits ...edited) state {
	next := state{cluster: s.cluster, written: slices.Clone(s.written), placed: slices.Clone(s.placed)}
	for _, e := range edits {
		next.written[e.index], next.placed[e.index] = e.written, e.placed
		if len(e.budgets) > 0 {
			next.cluster = next.cluster.With(cluster.Objects{Budgets: e.budgets})
		}
	}
	return next
}
