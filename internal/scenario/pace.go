package scenario

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

// A pace is an update strategy in whole pods.
type pace struct {
	// surge is how many pods may exist beyond the replicas, and unavailable how many
	// of the replicas may be missing.
	surge, unavailable int
}

var (
	quarter = intstr.FromString("25%")
	none    = intstr.FromInt32(0)
	one     = intstr.FromInt32(1)
)

func paceOf(w *workload.Workload, replicas int) pace {
	scaled := func(written *intstr.IntOrString, fallback intstr.IntOrString, roundUp bool) int {
		// A value that does not parse counts as 0. The static rules report it.
		n, _ := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(written, fallback), replicas, roundUp)
		return min(max(n, 0), replicas)
	}
	var p pace
	switch s := &w.Strategy; {
	case s.Type == workload.Recreate:
		p.unavailable = replicas
	case s.Type == workload.BlueGreen:
		p.surge = replicas
	case s.Type == cluster.UnknownStrategy && w.Kind != workload.StatefulSet:
		// No strategy needs more room than one under which no old pod stops first.
		p.surge = 1
	case s.Type == workload.OnDelete:
		// Someone deletes the pods, one at a time.
	case w.Kind == workload.StatefulSet:
		p.unavailable = scaled(s.MaxUnavailable, one, false)
	case w.Kind == workload.DaemonSet:
		if p.surge = scaled(s.MaxSurge, none, true); p.surge == 0 {
			p.unavailable = scaled(s.MaxUnavailable, one, true)
		}
	default:
		p = pace{scaled(s.MaxSurge, quarter, true), scaled(s.MaxUnavailable, quarter, false)}
	}
	if p == (pace{}) {
		p.unavailable = 1
	}
	return p
}
