package scenario

import "cmp"

// effort is how far a judge goes on one act. It is counted in states and walks, never in
// time, so that results are the same on every machine.
type effort struct {
	// deciding bounds a search for a verdict, and describing one for the layouts of an act
	// that is known to complete.
	deciding, describing int
	walks                int
}

const (
	// A Run shares these states out among its workloads.
	decidingStates, describingStates = 200_000, 16_000
	// A search of fewer states than this would seldom finish.
	fewestStates = 200
	// A first, small search settles most cases before anything else is tried.
	quickStates = 4_000

	// maxWalked bounds the workloads of one walk.
	maxWalked = 1_000
	// These bound the pods times nodes of an act's walks. The larger is for workloads
	// that between them want nearly all the room there is, where a hang is likely.
	walkedWork, walkedWorkUnderPressure = 300_000, 20_000_000
	highPressure                        = 0.9
)

// DefaultBudget returns the states of one search in a Run that reports on so many workloads.
func DefaultBudget(workloads int) int { return max(decidingStates/max(workloads, 1), fewestStates) }

// effortFor shares effort among workloads. The layouts of an assumed cluster tell users
// little, so less goes into describing them.
func effortFor(budget, workloads int, assumed bool) effort {
	workloads = max(workloads, 1)
	e := effort{deciding: cmp.Or(budget, DefaultBudget(workloads))}
	e.walks = min(max(e.deciding/fewestStates, 4), 64)
	e.describing = min(describingStates/workloads, quickStates, e.deciding)
	if assumed {
		e.describing /= 4
	}
	return e
}

func (e effort) sharedBy(acts int) effort {
	return effort{max(e.deciding/acts, min(e.deciding, quickStates)), e.describing / max(acts/2, 1), max(e.walks/acts, 4)}
}
