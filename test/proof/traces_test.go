package proof

import (
	"fmt"
	"testing"

	"github.com/kubestow/kubestow/internal/check/checktest"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/workload"
	"github.com/kubestow/kubestow/test/controlplane"
)

func TestTraces(t *testing.T) {
	c := controlplane.Shared(t)
	o, reached := newOracle(t, c.Client), tally{}
	for seed := *firstSeed; reached["traces"] < *traces; seed++ {
		p := randomPlot(t, seed)
		h := p.hang(t)
		if h == nil {
			continue
		}
		reached["traces"]++
		reached["steps"] += len(h.Trace)
		reached[string(h.Verdict)]++
		reached[string(h.Cause.Kind)]++
		reached[fmt.Sprintf("%s of a %s", h.Scenario, h.workload.Kind)]++
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) { newStage(t, c, o, p, seed).replay(h) })
	}
	reached.log(t)
	reached.require(t, "traces", string(scenario.Stuck), string(scenario.MayStick), string(scenario.NoNodeFits), string(scenario.EvictionRefused))
}

func TestTracesOfCases(t *testing.T) {
	c := controlplane.Shared(t)
	o := newOracle(t, c.Client)
	for _, known := range checktest.Cases(t) {
		if known.Verdict() == scenario.Completes {
			continue
		}
		t.Run(known.Name, func(t *testing.T) {
			p := plotOf(known)
			h := p.hang(t)
			if h == nil {
				t.Fatal("the model finds no hang")
			}
			newStage(t, c, o, p, *firstSeed).replay(h)
		})
	}
}

// A hang is a result with a trace to replay.
type hang struct {
	*scenario.Result
	workload workload.Ref
}

// hang returns the one with the longest trace among those of the plot, or nil.
func (p plot) hang(t *testing.T) (longest *hang) {
	t.Helper()
	for _, o := range p.predict(t, checktest.Load(t, p.app, p.cluster), scenario.Options{Target: p.target}) {
		for _, r := range o.Results {
			isPlayed := r.Scenario != scenario.Rollout || o.Workload.String() == p.focus
			if isPlayed && r.Verdict.Hangs() && r.Cause.Kind != scenario.NotInstalled && (longest == nil || len(r.Trace) > len(longest.Trace)) {
				longest = &hang{&r, o.Workload.Ref}
			}
		}
	}
	return longest
}
