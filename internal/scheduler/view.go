package scheduler

// A Scope says which pods a View follows. Their owners' residents are left out of
// the cluster; Placed puts back those that are to be followed.
type Scope struct {
	// Pods are numbered by their slot in this list. One Pod may have several slots.
	Pods   []*Pod
	Placed []Placed
	// Crowd is other pods that may be anywhere, which blurs the resource scores.
	Crowd *Crowd
	// FiltersOnly lets any node that fits win, which makes more nodes interchangeable.
	FiltersOnly bool
	// MostPods bounds how many of Pods are ever bound at once.
	MostPods int
	// Preemptor, if set, leaves out all residents of lower priority.
	Preemptor *Pod
}

// Placed is a pod that is on a node from the start.
type Placed struct {
	Slot, Node int
	Status     Status
}

// A View follows a few pods through layouts of the cluster. It sorts the nodes into
// classes whose members those pods cannot tell apart, so that a layout is a short
// list of cells. A View is not safe for concurrent use.
type View struct {
	Classes []Class

	model *Model
	scope Scope
	pods  []*Pod
	// plans has an entry for each slot, nil if its pod is never scheduled.
	plans         []*plan
	distinctPlans []*plan

	// plain and special say which class each node had before they were renumbered.
	plain      *plainClasses
	special    map[int]int32
	renumbered []int32
	// zones starts with the nodes that have none.
	zones    []zoneClasses
	hasTwins bool

	claims     []*claim
	claimSlots map[string]int32
	loads      map[string]*Load
	empty      *Load
	scratch    scratch
}

// A plan is the rules of one pod, laid out by slot and class.
type plan struct {
	refusing, affinity, hardSpread, softSpread, attraction []*counter

	images []int32
	// scored is what NodeResourcesFit takes the pod to request.
	scored [2]int64
}

type counter struct {
	*tally
	// weights is by slot, and base, the weight of each node's residents, by class.
	weights, base []int32
	// counted is the nodes that a spread constraint takes into account.
	counted nodeSet
}

// NewView returns a View of the cluster for the pods of scope.
func (m *Model) NewView(scope Scope) *View {
	v := &View{model: m, scope: scope, pods: scope.Pods, claimSlots: map[string]int32{}, loads: map[string]*Load{}}
	v.empty = v.intern(nil)
	isFollowed := ownedByAny(v.pods)
	leftOut := func(p *Pod) bool {
		return isFollowed(p) || scope.Preemptor != nil && p.Priority < scope.Preemptor.Priority
	}

	// Pods that differ only in their claims, as a StatefulSet's do, share a spec and a plan.
	var peers []*Pod
	v.plans = make([]*plan, len(v.pods))
	for _, p := range v.pods {
		if len(peers) == 0 || peers[len(peers)-1].spec != p.spec {
			peers = append(peers, p)
		}
	}
	for slot, p := range v.pods {
		switch {
		case p.reach == nil:
		case slot > 0 && v.pods[slot-1].spec == p.spec:
			v.plans[slot] = v.plans[slot-1]
		default:
			b := ruleBuilder{model: m, pod: p, peers: peers, leftOut: leftOut, scores: !scope.FiltersOnly}
			v.plans[slot] = v.newPlan(p, b.build())
			v.distinctPlans = append(v.distinctPlans, v.plans[slot])
		}
		for _, c := range p.volumes.unbound {
			if _, known := v.claimSlots[c.id]; !known {
				v.claimSlots[c.id] = int32(len(v.claims))
				v.claims = append(v.claims, c)
			}
		}
	}
	v.classify()
	for _, p := range v.distinctPlans {
		for t := range p.counters {
			t.base = make([]int32, len(v.Classes))
			for _, h := range t.residents {
				if class := v.ClassOf(int(h.node)); v.Classes[class].Example == int(h.node) {
					t.base[class] += h.weight
				}
			}
		}
	}
	return v
}

func (v *View) newPlan(p *Pod, r *rules) *plan {
	layOut := func(tallies []*tally) []*counter {
		counters := make([]*counter, len(tallies))
		for i, t := range tallies {
			c := &counter{tally: t, weights: make([]int32, len(v.pods))}
			for slot, other := range v.pods {
				if slot > 0 && v.pods[slot-1].spec == other.spec {
					c.weights[slot] = c.weights[slot-1]
				} else {
					c.weights[slot] = t.weigh(other)
				}
			}
			if t.constraint != nil {
				c.counted = p.counted(t.constraint, v.model.whole.labelled)
			}
			counters[i] = c
		}
		return counters
	}
	laidOut := &plan{
		refusing: layOut(r.refusing), affinity: layOut(r.affinity), hardSpread: layOut(r.hardSpread),
		softSpread: layOut(r.softSpread), attraction: layOut(r.attraction),
	}
	if !v.scope.FiltersOnly {
		laidOut.images, laidOut.scored = v.model.imageScores(p), p.scoredAsIncoming()
	}
	return laidOut
}

func (p *plan) counters(yield func(*counter) bool) {
	for _, list := range [...][]*counter{p.refusing, p.affinity, p.hardSpread, p.softSpread, p.attraction} {
		for _, c := range list {
			if !yield(c) {
				return
			}
		}
	}
}

// Start returns the layout before anything has happened.
func (v *View) Start() []Cell {
	var cells []Cell
	for i, class := range v.Classes {
		if class.Headroom == 0 {
			cells = append(cells, Cell{Class: int32(i), Load: class.Start, Nodes: int32(class.Size)})
		}
	}
	return cells
}

// Lingers reports whether a terminating pod of the given slot can make a difference
// to a pod that is scheduled meanwhile. Where only filters count, one that merely
// keeps pods off a node does not, unless that could make the cluster grow.
func (v *View) Lingers(slot int) bool {
	refusalsMatter := !v.scope.FiltersOnly || len(v.model.nodes) > v.model.Nodes()
	if refusalsMatter && v.pods[slot].usage.requested[podCount] > 0 {
		return true
	}
	for _, p := range v.distinctPlans {
		for t := range p.counters {
			if t.weights[slot] != 0 && t.constraint == nil && (refusalsMatter || t.filter == FilterAffinity) {
				return true
			}
		}
	}
	return false
}
