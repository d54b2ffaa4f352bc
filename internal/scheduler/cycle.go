package scheduler

import (
	"cmp"
	"math"
	"slices"
)

const maxScore = 100

// A Refusal says why a node does not fit a pod. The zero Refusal means that it does.
type Refusal struct {
	Filter Filter

	rule     *tally
	resource int
	claim    *claimUse
	// bound is true if claim has got its volume elsewhere.
	bound bool
}

// A Score is what each plugin gives a node, from 0 to 100.
type Score struct {
	Taints, NodeAffinity, Spread, PodAffinity, Resources, Balance, Images, Volumes int64
}

// Total weighs the scores as the default profile does.
func (s *Score) Total() int64 {
	return 3*s.Taints + 2*(s.NodeAffinity+s.Spread+s.PodAffinity) + s.Resources + s.Balance + s.Images + s.Volumes
}

// A cycle is one attempt to schedule a pod in one layout. Its lists are by cell.
type cycle struct {
	view     *View
	pod      *Pod
	plan     *plan
	cells    []Cell
	refusals []Refusal
	feasible []int
	scores   []Score
}

// scratch is memory that every cycle of a View uses in turn.
type scratch struct {
	cycle          cycle
	key            []byte
	parts          [][]byte
	counts, totals []int32
	seen           []bool
	raw            []int64
	sums           []float64
	scored         []int
	ranked         []rankedCell
}

// resize returns *buffer with length n and all zero.
func resize[T any](buffer *[]T, n int) []T {
	*buffer = slices.Grow((*buffer)[:0], n)[:n]
	clear(*buffer)
	return *buffer
}

// Filter returns, for each cell, why its nodes refuse the pod of the given slot. Like
// the results of Scores and Best, that is valid until the next call on v.
func (v *View) Filter(slot int, cells []Cell) []Refusal { return v.filter(slot, cells).refusals }

// Scores returns the score of each cell that Filter lets through.
func (v *View) Scores(slot int, cells []Cell) []Score { return v.filter(slot, cells).score().scores }

// Best returns the cells on whose nodes the scheduler could put the pod.
func (v *View) Best(slot int, cells []Cell) []int {
	c := v.filter(slot, cells)
	if len(c.feasible) < 2 || v.scope.FiltersOnly {
		return c.feasible
	}
	return c.score().winners()
}

func (v *View) filter(slot int, cells []Cell) *cycle {
	c := &v.scratch.cycle
	c.view, c.pod, c.plan, c.cells = v, v.pods[slot], v.plans[slot], cells
	resize(&c.refusals, len(cells))
	for i := range cells {
		c.filterNode(i)
	}
	if len(c.pod.volumes.unbound) > 0 {
		c.filterClaims()
	}
	c.filterSpread()
	c.filterAffinity()
	for _, t := range c.plan.refusing {
		for i, n := range c.count(t, nil) {
			if n > 0 {
				c.refuse(i, t.filter, t.tally)
			}
		}
	}
	c.feasible = c.feasible[:0]
	for i := range cells {
		if c.refusals[i].Filter == 0 {
			c.feasible = append(c.feasible, i)
		}
	}
	if c.pod.reach.unscorable && c.feasibleNodes() > 1 {
		for _, i := range c.feasible {
			c.refuse(i, FilterNodeAffinity, nil)
		}
		c.feasible = c.feasible[:0]
	}
	return c
}

// filterNode runs the filters that look at one node alone.
func (c *cycle) filterNode(i int) {
	p, cell, node := c.pod, &c.cells[i], c.node(i)
	if f := p.reach.refusal(node, cell.Condition); f != 0 {
		c.refusals[i].Filter = f
		return
	}
	if r := shortOf(p.usage.requested, c.allocatable(i), c.used(i).requested, cell.Load.usage.requested); r >= 0 || p.lacking != "" {
		c.refusals[i] = Refusal{Filter: FilterResources, resource: r}
	} else if p.volumes.nodes != nil && !p.volumes.nodes.has(node) {
		c.refusals[i] = Refusal{Filter: FilterVolume, claim: &p.volumes.limit, bound: true}
	}
}

// refuse records a refusal, unless the scheduler would have stopped at an earlier one.
func (c *cycle) refuse(cell int, f Filter, rule *tally) bool {
	if earlier := c.refusals[cell].Filter; earlier != 0 && earlier <= f {
		return false
	}
	c.refusals[cell] = Refusal{Filter: f, rule: rule}
	return true
}

func (c *cycle) node(cell int) int { return c.view.Classes[c.cells[cell].Class].Example }

func (c *cycle) allocatable(cell int) amounts { return c.view.model.nodes[c.node(cell)].allocatable }

// used returns what the residents take of a cell's node. Those of an unreachable one have gone.
func (c *cycle) used(cell int) *usage {
	if c.cells[cell].Condition == Unreachable {
		return &c.view.empty.usage
	}
	return c.view.Classes[c.cells[cell].Class].used
}

func (c *cycle) domain(t *counter, cell int) int32 { return t.topology.domain[c.node(cell)] }

// domainSet returns a set of no domains. It is nil for a topology of single nodes.
func (c *cycle) domainSet(t *counter) []bool {
	if t.topology.perNode {
		return nil
	}
	return resize(&c.view.scratch.seen, len(t.topology.values))
}

func (c *cycle) feasibleNodes() (n int) {
	for _, i := range c.feasible {
		n += int(c.cells[i].Nodes)
	}
	return n
}

// countOnNodes returns the tally of one node of each cell.
func (c *cycle) countOnNodes(t *counter) []int32 {
	counts := resize(&c.view.scratch.counts, len(c.cells))
	for i := range c.cells {
		cell := &c.cells[i]
		if cell.Condition != Unreachable {
			counts[i] = t.base[cell.Class]
		}
		for _, e := range cell.Load.Entries {
			if e.Status < Terminating || e.Status == Terminating && t.constraint == nil {
				counts[i] += t.weights[e.Slot] * e.Count
			}
		}
	}
	return counts
}

// count returns the tally of each cell's domain, or 0 if it has none. If include is
// not nil, only the cells that it picks add to it.
func (c *cycle) count(t *counter, include func(cell int) bool) []int32 {
	counts := c.countOnNodes(t)
	for i, n := range counts {
		if n != 0 && (c.domain(t, i) < 0 || include != nil && !include(i)) {
			counts[i] = 0
		}
	}
	if t.topology.perNode {
		return counts
	}
	// The extra total stays 0, for the cells with domain -1.
	totals := resize(&c.view.scratch.totals, len(t.topology.values)+1)
	for i, n := range counts {
		totals[c.domain(t, i)+1] += n * c.cells[i].Nodes
	}
	for i := range counts {
		counts[i] = totals[c.domain(t, i)+1]
	}
	return counts
}

func (c *cycle) score() *cycle {
	resize(&c.scores, len(c.cells))
	r := c.pod.reach
	var mostTaints, mostPreferred int64
	at := func(numbers []int32, cell int) int64 {
		if numbers == nil {
			return 0
		}
		return int64(numbers[c.node(cell)])
	}
	for _, i := range c.feasible {
		mostTaints, mostPreferred = max(mostTaints, at(r.softTaints, i)), max(mostPreferred, at(r.preference, i))
	}
	for _, i := range c.feasible {
		load, s := &c.cells[i].Load.usage, &c.scores[i]
		s.Taints, s.Images = maxScore, at(c.plan.images, i)
		if mostTaints > 0 {
			s.Taints -= maxScore * at(r.softTaints, i) / mostTaints
		}
		if mostPreferred > 0 {
			s.NodeAffinity = maxScore * at(r.preference, i) / mostPreferred
		}
		s.Resources = leastAllocated(c.allocatable(i), c.scoredWith(i, [2]int64{}))
		used := [2]int64{c.used(i).requested[cpu] + load.requested[cpu], c.used(i).requested[memory] + load.requested[memory]}
		s.Balance = balancedAllocation(c.allocatable(i), used, c.pod.usage.requested)
	}
	c.scoreSpread()
	c.scoreAffinity()
	c.scoreVolumes()
	return c
}

// scoredWith returns what NodeResourcesFit takes a cell's node to hold with the pod and more.
func (c *cycle) scoredWith(cell int, more [2]int64) [2]int64 {
	for r := range more {
		more[r] += c.used(cell).scored[r] + c.cells[cell].Load.usage.scored[r] + c.plan.scored[r]
	}
	return more
}

func (c *cycle) rawScores() []int64 { return resize(&c.view.scratch.raw, len(c.cells)) }

// span returns the least and the most of the feasible cells' raw scores.
func (c *cycle) span(raw []int64) (least, most int64) {
	least, most = math.MaxInt64, math.MinInt64
	for _, i := range c.feasible {
		least, most = min(least, raw[i]), max(most, raw[i])
	}
	return least, most
}

// A rankedCell has the lowest and highest total that a crowd could leave a cell with.
type rankedCell struct {
	cell      int
	low, high int64
}

// winners returns the feasible cells that can have the top score of a sample.
func (c *cycle) winners() []int {
	ranked := c.view.scratch.ranked[:0]
	bar := int64(0)
	for _, i := range c.feasible {
		total := c.scores[i].Total()
		r := rankedCell{i, total, total}
		if crowd := c.view.scope.Crowd; crowd != nil && crowd.onOneNode.requested[podCount] > 0 {
			allocatable := c.allocatable(i)
			blur := balanceRange(allocatable, c.pod.usage.requested)
			r.low -= c.scores[i].Resources - leastAllocated(allocatable, c.scoredWith(i, crowd.onOneNode.scored)) + blur
			r.high += blur
		}
		ranked = append(ranked, r)
		bar = max(bar, r.low)
	}
	c.view.scratch.ranked = ranked
	if sample := c.view.model.SampleSize(); c.feasibleNodes() > sample {
		// The easiest sample to win holds the nodes with the lowest scores.
		ranked = slices.SortedFunc(slices.Values(ranked), func(a, b rankedCell) int { return cmp.Compare(a.low, b.low) })
		for i := 0; sample > 0; i++ {
			bar, sample = ranked[i].low, sample-int(c.cells[ranked[i].cell].Nodes)
		}
	}
	c.feasible = c.feasible[:0]
	for _, r := range c.view.scratch.ranked {
		if r.high >= bar {
			c.feasible = append(c.feasible, r.cell)
		}
	}
	return c.feasible
}

// SampleSize returns how many nodes that fit the scheduler looks for before it scores them.
func (m *Model) SampleSize() int {
	return max(100, m.Nodes()*max(5, 50-m.Nodes()/125)/100)
}
