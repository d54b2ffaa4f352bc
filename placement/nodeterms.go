package placement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// MaxNodeTerms bounds the cross product of required node terms.
const MaxNodeTerms = 1024

// A nodeTerm is one alternative of required node affinity: a node must meet all
// of its requirements.
type nodeTerm struct {
	requirements []requirement
	from         Origin
}

func nodeTermsOf(s *corev1.NodeSelector, block Origin) []nodeTerm {
	if s == nil {
		return nil
	}
	terms := make([]nodeTerm, len(s.NodeSelectorTerms))
	for i, term := range s.NodeSelectorTerms {
		t := &terms[i]
		t.from = block.at(RequiredNodeAffinity, i)
		t.add(term.MatchExpressions, false)
		t.add(term.MatchFields, true)
	}
	return terms
}

func (t *nodeTerm) add(list []corev1.NodeSelectorRequirement, onField bool) {
	for i, r := range list {
		from := t.from
		from.Key, from.Requirement = requirementList(onField), int32(i)
		t.requirements = append(t.requirements, requirement{r, onField, from})
	}
}

func requirementList(onField bool) string {
	if onField {
		return "matchFields"
	}
	return "matchExpressions"
}

func (t nodeTerm) assemble() corev1.NodeSelectorTerm {
	var term corev1.NodeSelectorTerm
	for _, r := range t.requirements {
		list := &term.MatchExpressions
		if r.onField {
			list = &term.MatchFields
		}
		r.Values = slices.Clone(r.Values)
		*list = append(*list, r.NodeSelectorRequirement)
	}
	return term
}

// dead reports whether no node can meet t. To the scheduler an empty term is dead.
func (t nodeTerm) dead() bool {
	return len(t.requirements) == 0 || contradiction(t.requirements) != nil
}

func (t nodeTerm) implies(other nodeTerm) bool {
	for i := range other.requirements {
		if !implies(t.requirements, &other.requirements[i]) {
			return false
		}
	}
	return len(other.requirements) > 0
}

// and returns t with those of other's requirements that t does not yet imply.
func (t nodeTerm) and(other nodeTerm) nodeTerm {
	all := slices.Clip(t.requirements)
	for _, r := range other.requirements {
		if !implies(t.requirements, &r) {
			all = append(all, r)
		}
	}
	return nodeTerm{all, t.from}
}

func (t nodeTerm) same(other nodeTerm) bool {
	return sameSet(t.requirements, other.requirements, func(a, b requirement) bool {
		return a.onField == b.onField && sameNodeRequirement(a.NodeSelectorRequirement, b.NodeSelectorRequirement)
	})
}

// andTerms returns terms that hold where one of have and one of want both do.
// If it drops contradictory products, it also returns one's contradiction.
func andTerms(have, want []nodeTerm) (out []nodeTerm, conflict []requirement, err error) {
	live := slices.DeleteFunc(slices.Clone(want), nodeTerm.dead)
	if len(live) == 0 {
		return nil, nil, conflictIn(want[0].requirements, want[0].from)
	}
	if len(have) == 0 {
		return live, nil, nil
	}

	anyLive := false
	for _, h := range have {
		if dead := h.dead(); dead || slices.ContainsFunc(live, h.implies) {
			out, anyLive = append(out, h), anyLive || !dead
			continue
		}
		for _, w := range live {
			product := h.and(w)
			if c := contradiction(product.requirements); c != nil {
				conflict = c
			} else if anyLive = true; !slices.ContainsFunc(out, product.same) {
				out = append(out, product)
			}
			if len(out) > MaxNodeTerms {
				return nil, nil, &TooManyTermsError{From: w.from}
			}
		}
	}
	if !anyLive && conflict != nil {
		return nil, nil, conflictIn(conflict, live[0].from)
	}
	return out, conflict, nil
}

// Unsatisfiable returns rules that contradict each other if no node, whatever
// its labels, could meet the node selector and required node affinity of f.
// Otherwise it returns nil.
func Unsatisfiable(f v1alpha1.Fields) *ConflictError {
	s := takeApart(&f, Origin{})
	var first *ConflictError
	for _, t := range s.requiredNodes {
		var c *ConflictError
		if t.dead() {
			c = conflictIn(t.requirements, t.from)
		} else if sides := t.against(s.nodeSelector); sides != nil {
			c = conflictIn(sides, t.from)
		} else {
			return nil
		}
		first = cmp.Or(first, c)
	}
	return first
}

// nodeConflict returns an error if no node can meet both the node selector and
// the required terms, unless the workload's own rules bring that about alone.
// blamed is the contradiction in a term that a merge has dropped, if any.
func nodeConflict(selector []rule[label], terms []nodeTerm, blamed []requirement) *ConflictError {
	if len(selector) == 0 {
		return nil
	}
	for _, t := range terms {
		if t.dead() {
			continue
		}
		c := t.against(selector)
		if c == nil {
			return nil
		}
		if blamed == nil && slices.ContainsFunc(c, func(r requirement) bool { return r.from.Layer != nil }) {
			blamed = c
		}
	}
	if blamed == nil {
		return nil
	}
	return conflictIn(blamed, Origin{})
}

// against returns a selector entry and a requirement of t that exclude each other, or nil.
func (t nodeTerm) against(selector []rule[label]) []requirement {
	for _, r := range t.requirements {
		for _, l := range selector {
			if !r.onField && r.Key == l.value.key && !accepts(&r.NodeSelectorRequirement, l.value.value, true) {
				return []requirement{labelIn(r.Key, []string{l.value.value}, l.from), r}
			}
		}
	}
	return nil
}

// A ConflictError reports rules that no node can meet together.
type ConflictError struct {
	// Sides holds each rule and its origin. There are two, unless it takes more
	// to contradict each other, or one rule contradicts itself.
	Sides []Demand
}

// A Demand is one side of a conflict.
type Demand struct {
	// Rule reads like "pool in (a, b)".
	Rule string
	From Origin
}

func (e *ConflictError) Error() string {
	return e.Describe(func(d Demand) string { return d.Rule + " from " + d.From.String() })
}

// Describe is Error with the caller's words for each side.
func (e *ConflictError) Describe(side func(Demand) string) string {
	sides := make([]string, len(e.Sides))
	for i, d := range e.Sides {
		sides[i] = side(d)
	}
	if len(sides) == 1 {
		return "no node can satisfy " + sides[0]
	}
	return "no node can satisfy both " + strings.Join(sides, " and ")
}

// conflictIn describes the contradiction within a term, which was written at from.
func conflictIn(all []requirement, from Origin) *ConflictError {
	if len(all) == 0 {
		return &ConflictError{Sides: []Demand{{"an empty node selector term", from}}}
	}
	sides := contradiction(all)
	// Keep only the requirements that it takes.
	for i := len(sides) - 2; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(sides), i, i+1); contradiction(fewer) != nil {
			sides = fewer
		}
	}
	e := &ConflictError{}
	for _, r := range sides {
		e.Sides = append(e.Sides, Demand{describeRequirement(r.Key, string(r.Operator), r.Values), r.from})
	}
	return e
}

// A TooManyTermsError reports a cross product of more than [MaxNodeTerms] terms.
type TooManyTermsError struct {
	// From is the term whose merge passed the limit.
	From Origin
}

func (e *TooManyTermsError) Error() string {
	return fmt.Sprintf("combining the required node terms of %s gives more than %d terms: list alternatives as the values of one In expression",
		e.From, MaxNodeTerms)
}
