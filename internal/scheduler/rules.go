package scheduler

import (
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// A tally adds up pods in each domain of a topology. Every rule that looks at other
// pods is one: a host port, for example, refuses a node whose tally is not 0.
type tally struct {
	topology *topology
	// weigh returns what one pod adds to its domain.
	weigh func(*Pod) int32
	// residents are what the pods that stay where they are add.
	residents []hit

	filter Filter
	// field leads from the pod's spec to the rule; subject is its key, port or claim.
	field      source.Path
	subject    string
	constraint *constraint
}

type hit struct {
	node, weight int32
	pod          *Pod
}

// rules are the tallies that decide where one pod goes.
type rules struct {
	// refusing tallies must be 0 in a node's domain; affinity ones must not.
	refusing, affinity []*tally
	hardSpread         []*tally
	// softSpread and attraction are for scores.
	softSpread, attraction []*tally
}

// A ruleBuilder gathers the rules of pod, among peers that may be anywhere and the
// residents of all other workloads.
type ruleBuilder struct {
	rules
	model *Model
	pod   *Pod
	peers []*Pod
	// leftOut reports whether the residents of a workload are to be passed over.
	leftOut func(*Pod) bool
	scores  bool
}

func (b *ruleBuilder) build() *rules {
	b.addPorts()
	b.addExclusiveClaims()
	if !b.pod.reach.bound {
		b.addSpread()
		b.addPodAffinity()
	}
	return &b.rules
}

// count fills in the residents of t from the only pods that can add to it.
func (b *ruleBuilder) count(t *tally, candidates []*Pod) *tally {
	for _, p := range candidates {
		if b.leftOut(p) {
			continue
		}
		if weight := t.weigh(p); weight != 0 {
			for _, node := range p.homes {
				t.residents = append(t.residents, hit{node, weight, p})
			}
		}
	}
	return t
}

// ownedByAny returns whether a pod has the owner of one of pods.
func ownedByAny(pods []*Pod) func(*Pod) bool {
	// Most often they all have one.
	var others map[workload.Ref]bool
	for _, p := range pods {
		if p.Owner == pods[0].Owner {
			continue
		}
		if others == nil {
			others = map[workload.Ref]bool{}
		}
		others[p.Owner] = true
	}
	return func(p *Pod) bool { return p.Owner == pods[0].Owner || others[p.Owner] }
}

func oneIf(holds func(*Pod) bool) func(*Pod) int32 {
	return func(p *Pod) int32 {
		if holds(p) {
			return 1
		}
		return 0
	}
}
