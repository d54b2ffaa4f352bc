package scenario

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/scheduler"
)

// daemonSets mirrors the DaemonSet controller: one pod for each node that the template's
// node rules and tolerations allow.
type daemonSets struct{}

// daemonTolerations are those that the controller adds, beyond the ones every pod gets.
func daemonTolerations(hostNetwork bool) []corev1.Toleration {
	keys := []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable}
	if hostNetwork {
		keys = append(keys, corev1.TaintNodeNetworkUnavailable)
	}
	var tolerations []corev1.Toleration
	for _, key := range keys {
		tolerations = append(tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	return tolerations
}

// A daemon is what one DaemonSet has on one node.
type daemon struct {
	// old is the pod that is not updated. Its Count is 0 if there is none.
	old                          scheduler.Entry
	wanted, updated, terminating bool
}

func (p *play) daemonOn(cell *scheduler.Cell, m *member) daemon {
	d := daemon{wanted: cell.Condition != scheduler.Unreachable && m.current[0].Wants(p.nodeOf(*cell))}
	for _, e := range cell.Load.Entries {
		switch {
		case !e.IsPod() || p.slots[e.Slot].member != m:
		case e.Status == scheduler.Terminating:
			d.terminating = true
		case p.slots[e.Slot].updated:
			d.updated = true
		default:
			d.old = e
		}
	}
	return d
}

func (d daemon) isMissing() bool { return d.wanted && d.old.Count == 0 && !d.updated }

func (daemonSets) appendWants(wants []want, p *play, l layout, m *member, _ *roll) []want {
	if !m.isFresh() && p.focus != m.subject {
		return wants
	}
	slot, surge := m.currentSlot, 0
	if p.isRolling(m) {
		slot, surge = m.updatedSlot, m.pace.surge
		for i := range l {
			if d := p.daemonOn(&l[i], m); d.updated && d.old.Count > 0 {
				surge -= int(l[i].Nodes)
			}
		}
	}
	for i := range l {
		d := p.daemonOn(&l[i], m)
		if d.isMissing() && !d.terminating || surge > 0 && d.wanted && d.old.Count > 0 && !d.updated {
			wants = append(wants, want{slot, i})
		}
	}
	return wants
}

func (p *play) appendDaemonPlacements(moves []move, l layout, wants []want) []move {
	refusals := p.view.Filter(int(wants[0].slot), l)
	for _, w := range wants {
		if refusals[w.cell].Filter == 0 {
			moves = append(moves, move{kind: schedule, at: l[w.cell], slot: w.slot})
			if p.nodesAreIndependent() {
				break
			}
		}
	}
	return moves
}

// nodesAreIndependent reports whether one order of the nodes can stand for all, as it
// can for a DaemonSet that is alone and looks at no other node.
func (p *play) nodesAreIndependent() bool {
	return len(p.members) == 1 && !p.members[0].current[0].LooksBeyondNode()
}

func (daemonSets) appendDeletions(moves []move, p *play, l layout, m *member, _ *roll) []move {
	if !p.isRolling(m) {
		return moves
	}
	allowed := m.pace.unavailable
	if p.nodesAreIndependent() {
		allowed = min(allowed, 1)
	}
	for i := range l {
		if p.daemonOn(&l[i], m).isMissing() {
			allowed -= int(l[i].Nodes)
		}
	}
	for i := range l {
		if d := p.daemonOn(&l[i], m); d.old.Count > 0 && (d.updated || !d.wanted || allowed > 0) {
			moves = append(moves, move{kind: deleteOne, at: l[i], slot: d.old.Slot, from: d.old.Status})
			if p.nodesAreIndependent() {
				break
			}
		}
	}
	return moves
}

func (daemonSets) isDone(p *play, l layout, m *member, r *roll) bool {
	if p.isRolling(m) && r.current > 0 {
		return false
	}
	for i := range l {
		if (m.isFresh() || p.focus == m.subject) && p.daemonOn(&l[i], m).isMissing() {
			return false
		}
	}
	return true
}
