package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// An opening is a way in which an act can begin.
type opening struct {
	// before is where the previous act ended.
	before layout
	// drained is the cell of before that has the node which is cordoned.
	drained scheduler.Cell
}

// openings returns the ways in which the act can begin from a layout. A layout stands for
// its mirror images too, and does not say which node of a class is the drained one.
func (p *play) openings(before layout) []opening {
	if p.outage.Condition == scheduler.Healthy {
		return []opening{{before: before}}
	}
	zone := p.outage.Target
	if p.outage.Condition == scheduler.Cordoned {
		zone = p.model.ZoneOf(zone)
	}
	var all []opening
	for _, twin := range p.view.Twins(zone) {
		mirrored := p.view.Mirror(before, zone, twin)
		if p.outage.Condition == scheduler.Unreachable {
			all = append(all, opening{before: mirrored})
			continue
		}
		for _, cell := range mirrored {
			if cell.Class == p.view.ClassOf(p.outage.Target) {
				all = append(all, opening{mirrored, cell})
			}
		}
	}
	return all
}

// open brings on the act's outage in d, which holds o.before.
func (p *play) open(d *draft, o opening) {
	switch p.outage.Condition {
	case scheduler.Cordoned:
		d.cells[d.single(d.find(o.drained))].Condition = scheduler.Cordoned
	case scheduler.Unreachable:
		for i, cell := range d.cells {
			if !p.model.Hits(p.outage, p.nodeOf(cell)) {
				continue
			}
			d.cells[i].Condition = scheduler.Unreachable
			for _, e := range cell.Load.Entries {
				for n := int32(0); e.IsPod() && n < e.Count; n++ {
					d.change(i, e.Slot, e.Status, absent, Gone)
				}
			}
		}
	}
}

func (p *play) opened(o opening) layout {
	p.draft.reset(o.before)
	p.open(&p.draft, o)
	return slices.Clone(p.draft.settle())
}
