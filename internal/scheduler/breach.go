package scheduler

import (
	"slices"

	"github.com/kubestow/kubestow/internal/source"
)

// A Breach is a layout that one of a pod's rules was written to prevent.
type Breach struct {
	// Field leads from the pod's spec to the rule.
	Field source.Path
	Key   string
	// Hard is true for a DoNotSchedule constraint whose maxSkew is exceeded, and false
	// for a preference under which all replicas share one domain.
	Hard bool
	// Counts are the replicas in each domain, largest first.
	Counts []int
}

// Breach returns how the pods of the given slot's workload go against its rules in a
// layout, or nil.
func (v *View) Breach(slot int, cells []Cell) *Breach {
	if b := v.hardBreach(slot, cells); b != nil || v.scope.FiltersOnly {
		return b
	}
	return v.softBreach(slot, cells)
}

func (v *View) hardBreach(slot int, cells []Cell) *Breach {
	c := &cycle{view: v, pod: v.pods[slot], plan: v.plans[slot], cells: cells}
	for _, t := range c.plan.hardSpread {
		if t.constraint.self == 0 || len(t.residents) > 0 || v.weighsOthers(t, c.pod) {
			continue
		}
		counts, least, domains := c.countSpread(t)
		if domains > 0 && slices.Max(counts)-least > t.constraint.maxSkew {
			return &Breach{Field: t.field, Key: t.subject, Hard: true, Counts: c.byDomain(t, counts)}
		}
	}
	return nil
}

func (v *View) weighsOthers(t *counter, p *Pod) bool {
	for slot, weight := range t.weights {
		if weight != 0 && v.pods[slot].Owner != p.Owner {
			return true
		}
	}
	return false
}

// byDomain turns the counts of cells into those of the counted domains, largest first.
func (c *cycle) byDomain(t *counter, counts []int32) []int {
	var all []int
	seen := c.domainSet(t)
	for i, cell := range c.cells {
		switch d := c.domain(t, i); {
		case !c.counts(t, i):
		case t.topology.perNode:
			all = append(all, slices.Repeat([]int{int(counts[i])}, int(cell.Nodes))...)
		case !seen[d]:
			seen[d] = true
			all = append(all, int(counts[i]))
		}
	}
	slices.Sort(all)
	slices.Reverse(all)
	return all
}

// softBreach finds all replicas in one domain, though another would fit. A pod that asks
// to be near something may mean to share a zone, but never one node.
func (v *View) softBreach(slot int, cells []Cell) *Breach {
	p := v.pods[slot]
	isDrawn := p.Prefers() || slices.ContainsFunc(p.terms, func(t *term) bool { return t.weight > 0 })
	c := &cycle{view: v, cells: cells}
	check := func(field source.Path, key string, over *topology) *Breach {
		home, replicas := c.soleDomain(p, over)
		if replicas < 2 || isDrawn && !over.perNode {
			return nil
		}
		for _, i := range v.filter(slot, cells).feasible {
			if over.domain[c.node(i)] >= 0 && !c.sameDomain(over, i, home) {
				return &Breach{Field: field, Key: key, Counts: []int{replicas}}
			}
		}
		return nil
	}
	for _, t := range p.terms {
		if t.weight < 0 && t.kind == preferredTerm && t.selects(p) {
			if b := check(t.field, t.key, t.topology); b != nil {
				return b
			}
		}
	}
	for _, s := range p.spread {
		if !s.hard && !s.builtIn && s.self == 1 {
			if b := check(s.field, s.key, s.topology); b != nil && b.Counts[0] > int(s.maxSkew) {
				return b
			}
		}
	}
	return nil
}

// soleDomain returns a cell of the one domain that holds all pods of p's workload, and
// how many those are. It returns no pods if there is no such domain.
func (c *cycle) soleDomain(p *Pod, over *topology) (home, replicas int) {
	for i, cell := range c.cells {
		for _, e := range cell.Load.Entries {
			if e.Status >= Terminating || c.view.pods[e.Slot].Owner != p.Owner {
				continue
			}
			if over.domain[c.node(i)] < 0 || over.perNode && cell.Nodes > 1 || replicas > 0 && !c.sameDomain(over, i, home) {
				return 0, 0
			}
			home, replicas = i, replicas+int(e.Count*cell.Nodes)
		}
	}
	return home, replicas
}
