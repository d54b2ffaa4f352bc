package cli

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
)

// A pace says how far the heap may grow between collections: by percent, but at least to
// floor and at most to limit. Parsing makes much garbage and keeps little, so with no floor
// the collector would run every few documents, and take a quarter of the time.
type pace struct {
	percent      int
	floor, limit int64
}

var (
	streamingPace = pace{percent: 100, floor: 36 << 20, limit: math.MaxInt64}
	// holdingPace is for the commands that keep most of what they read until they end. Its
	// limit holds the largest cluster that Kubernetes supports within 2 GiB.
	holdingPace = pace{percent: 300, floor: 80 << 20, limit: 1700 << 20}

	currentPace atomic.Pointer[pace]
)

// adopt sets the collector's pace, unless the user has.
func (p *pace) adopt() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	if currentPace.Swap(p) == nil {
		afterEachCollection(func() { currentPace.Load().apply() })
	}
	p.apply()
}

// apply spells the floor as a percentage of what is live, since the runtime has no setting for one.
func (p *pace) apply() {
	const leastHeap = 4 << 20 // which the runtime scales by the percentage too
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	toFloor := 100*p.floor/max(int64(live[0].Value.Uint64()), leastHeap) - 100
	debug.SetGCPercent(max(p.percent, int(toFloor)))
	debug.SetMemoryLimit(p.limit)
}

func afterEachCollection(do func()) {
	runtime.AddCleanup(new(*byte), func(do func()) {
		do()
		afterEachCollection(do)
	}, do)
}
