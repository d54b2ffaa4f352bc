package scheduler

import (
	"fmt"
	"math"
	"sync"
)

// A room says how much each node could still take beside one pod of some size. Pods that
// request the same share one.
type room struct {
	// spare is, for each node, how much of an average node that is in its scarcest
	// resource. It is negative where the pod itself does not fit.
	spare func() []float64
}

func (m *Model) roomFor(request amounts) *room {
	key := fmt.Sprint(request)
	if m.rooms[key] == nil {
		m.rooms[key] = &room{spare: sync.OnceValue(func() []float64 {
			spare := make([]float64, len(m.nodes))
			for i := range m.nodes {
				spare[i] = m.spareShare(&m.nodes[i], request)
			}
			return spare
		})}
	}
	return m.rooms[key]
}

func (m *Model) spareShare(n *node, request amounts) float64 {
	spare := math.MaxFloat64
	for r, amount := range request {
		if amount > 0 {
			spare = min(spare, float64(n.allocatable[r]-n.used.requested[r]-amount)/m.scale[r])
		}
	}
	return spare
}
