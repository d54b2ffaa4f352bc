package scenario

import (
	"slices"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// A layout says where the pods of an arena are, and is the whole state of a scenario:
// what each controller does next follows from it. Its cells are in order, and no two
// could be merged.
type layout = []scheduler.Cell

// A draft is a layout that is being changed.
type draft struct {
	view  *scheduler.View
	cells layout
	// tracer, if set, is told of each change.
	tracer *tracer
}

// absent is the status of a pod before it is bound and after it has gone.
const absent scheduler.Status = 255

func (d *draft) reset(to layout) { d.cells = append(d.cells[:0], to...) }

// find returns the index of a cell like at.
func (d *draft) find(at scheduler.Cell) int {
	return slices.IndexFunc(d.cells, func(cell scheduler.Cell) bool {
		return cell.Load == at.Load && cell.Class == at.Class && cell.Condition == at.Condition
	})
}

// single returns the index of a cell that has just one of the nodes of cell i.
func (d *draft) single(i int) int {
	if d.cells[i].Nodes == 1 {
		return i
	}
	d.cells[i].Nodes--
	d.cells = append(d.cells, d.cells[i])
	d.cells[len(d.cells)-1].Nodes = 1
	if d.tracer != nil {
		d.tracer.split(i)
	}
	return len(d.cells) - 1
}

// change gives one pod on each node of cell i another status.
func (d *draft) change(i int, slot int32, from, to scheduler.Status, what Action) {
	load := d.cells[i].Load
	if from == absent {
		load = d.view.Bind(int(slot), load, d.cells)
	} else if load = d.view.Change(load, scheduler.Entry{Slot: slot, Status: from, Count: -1}); to != absent {
		load = d.view.Change(load, scheduler.Entry{Slot: slot, Status: to, Count: 1})
	}
	d.cells[i].Load = load
	if d.tracer != nil {
		d.tracer.record(i, slot, what, to == absent)
	}
}

// settle returns the draft as a layout, which is valid until the draft changes.
func (d *draft) settle() layout {
	slices.SortFunc(d.cells, scheduler.CompareCells)
	merged := d.cells[:0]
	for _, cell := range d.cells {
		if last := len(merged) - 1; last >= 0 && scheduler.CompareCells(merged[last], cell) == 0 {
			merged[last].Nodes += cell.Nodes
		} else {
			merged = append(merged, cell)
		}
	}
	d.cells = merged
	return merged
}

// A roll counts the pods of one member in a layout.
type roll struct {
	// current and updated count its running pods of each revision.
	current, updated    int
	doomed, terminating int
	// exposed counts pods of any status on a node that is cordoned or unreachable.
	exposed int
	// ordinals has the slot and status of each pod of a StatefulSet.
	ordinals []scheduler.Entry
}

// callRoll counts the pods of all members. The result is valid until the next call.
func (p *play) callRoll(l layout) []roll {
	for i, m := range p.members {
		ordinals := p.rolls[i].ordinals[:0]
		for range m.ordinals {
			ordinals = append(ordinals, scheduler.Entry{Status: absent})
		}
		p.rolls[i] = roll{ordinals: ordinals}
	}
	for i := range l {
		cell := &l[i]
		for _, e := range cell.Load.Entries {
			if !e.IsPod() {
				continue
			}
			s := &p.slots[e.Slot]
			r, n := &p.rolls[s.member.index], int(e.Count*cell.Nodes)
			switch {
			case e.Status == scheduler.Terminating:
				r.terminating += n
			case e.Status == scheduler.Doomed:
				r.doomed += n
			case s.updated:
				r.updated += n
			default:
				r.current += n
			}
			if cell.Condition != scheduler.Healthy {
				r.exposed += n
			}
			if len(r.ordinals) > 0 {
				r.ordinals[s.ordinal] = e
			}
		}
	}
	return p.rolls
}

// podsOn counts the pods of m on one node of a cell, less the terminating ones.
func (a *arena) podsOn(cell *scheduler.Cell, m *member) (n int) {
	for _, e := range cell.Load.Entries {
		if e.Status < scheduler.Terminating && a.slots[e.Slot].member == m {
			n += int(e.Count)
		}
	}
	return n
}

// crowding returns the most pods of m on one node and in one zone.
func (a *arena) crowding(l layout, m *member) (w Worst) {
	zones := make([]int, len(a.model.Zones()))
	for i := range l {
		if n := a.podsOn(&l[i], m); n > 0 {
			w.Node = max(w.Node, n)
			if zone := a.model.ZoneOf(a.nodeOf(l[i])); zone >= 0 {
				zones[zone] += n * int(l[i].Nodes)
				w.Zone = max(w.Zone, zones[zone])
			}
		}
	}
	return w
}
