package placement

import (
	"iter"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A Result is a workload's placement after a merge, and how it came about.
type Result struct {
	// Fields is the new placement. What did not change is the target's own
	// memory; what did shares none with any input.
	Fields v1alpha1.Fields
	// Skipped lists the rules, the workload's and the layers', that are not in the result.
	Skipped []Skip

	rules     ruleSet
	changed   [partCount]bool
	renamedBy map[Origin]Origin
}

// Changed reports whether the new placement differs from the target's.
func (r *Result) Changed() bool { return r.changed != [partCount]bool{} }

// ChangedBy returns the layers that have a share in the changes, some more than once.
func (r *Result) ChangedBy() []*Layer {
	var layers []*Layer
	add := func(o Origin) {
		if o.Layer != nil {
			layers = append(layers, o.Layer)
		}
	}
	for rule := range r.Rules() {
		if r.changed[rule.At.Field.part()] {
			add(rule.From)
			add(rule.RenamedBy)
		}
	}
	for _, s := range r.Skipped {
		if s.From.Layer == nil && r.changed[s.From.Field.part()] {
			add(s.By)
			add(r.renamedBy[s.From])
		}
	}
	return layers
}

// A Rule is one rule of a result.
type Rule struct {
	// At is its place in the new pod spec.
	At   Slot
	From Origin
	// RenamedBy has a Layer if one renamed the rule's topology key.
	RenamedBy Origin
	value     any
}

// String describes the rule in one line.
func (r Rule) String() string { return describe(r.value) }

// Rules yields the rules of the new placement. A required node term is followed
// by its requirements, which may each have another origin.
func (r *Result) Rules() iter.Seq[Rule] {
	return func(yield func(Rule) bool) {
		more := true
		for p := range partCount {
			r.rules.each(p, func(at Slot, from Origin, value any) {
				more = more && yield(Rule{at, from, r.renamedBy[from], value})
				if t, ok := value.(nodeTerm); ok {
					counts := map[bool]int32{}
					for _, req := range t.requirements {
						at.Key, at.Requirement = requirementList(req.onField), counts[req.onField]
						counts[req.onField]++
						more = more && yield(Rule{At: at, From: req.from, value: req})
					}
				}
			})
		}
	}
}

type visitor func(at Slot, from Origin, value any)

func (s *ruleSet) each(p part, visit visitor) {
	switch p {
	case nodeSelectorPart:
		for _, l := range s.nodeSelector {
			visit(Slot{Field: NodeSelector, Key: l.value.key}, l.from, l.value)
		}
	case tolerationsPart:
		eachRule(s.tolerations, Tolerations, visit)
	case nodeAffinityPart:
		for i, t := range s.requiredNodes {
			visit(Slot{Field: RequiredNodeAffinity, Index: int32(i)}, t.from, t)
		}
		eachRule(s.preferredNodes, PreferredNodeAffinity, visit)
	case podAffinityPart:
		eachRule(s.podAffinity.required, RequiredPodAffinity, visit)
		eachRule(s.podAffinity.preferred, PreferredPodAffinity, visit)
	case podAntiAffinityPart:
		eachRule(s.podAntiAffinity.required, RequiredPodAntiAffinity, visit)
		eachRule(s.podAntiAffinity.preferred, PreferredPodAntiAffinity, visit)
	case constraintsPart:
		eachRule(s.constraints, TopologySpreadConstraints, visit)
	}
}

func eachRule[T any](rules []rule[T], f Field, visit visitor) {
	for i := range rules {
		visit(Slot{Field: f, Index: int32(i)}, rules[i].from, rules[i].value)
	}
}

// firstOf finds a rule of one part.
func (s *ruleSet) firstOf(p part) (first Origin, ok bool) {
	s.each(p, func(_ Slot, from Origin, _ any) {
		if !ok {
			first, ok = from, true
		}
	})
	return first, ok
}

// slot returns the place of a part as a whole.
func (p part) slot() Slot {
	for f := NodeSelector; ; f++ {
		if f.part() == p {
			return Slot{Field: f, Index: -1}
		}
	}
}

// A Skip is a rule that is not in a result.
type Skip struct {
	From   Origin
	Reason Reason
	// By is the rule or setting that is the cause, for the reasons that have one.
	By    Origin
	value any
}

// A Reason says why a rule is not in a result.
type Reason uint8

// The reasons. [Skip.Why] puts them in words.
const (
	Replaced        Reason = iota // a replace named its field
	Overridden                    // a merge took its place
	Softened                      // a merge put a soft constraint in the place of this hard one
	Narrowed                      // ANDing left nothing of this required node term
	Present                       // an equal rule is there already
	Collided                      // a rename put it on the key of a stricter rule
	Protected                     // a namespaced rename of a key that a cluster policy uses
	NoGap                         // a default for something that is already said
	Contradicted                  // a default that would leave no node
	AlreadyApart                  // a default spread on a key where own pods are kept apart
	WouldOutweigh                 // a default soft spread beside node preferences
	Disabled                      // the workload opted out of defaults
	NoReplicas                    // a spread for a kind that it skips
	UnknownSiblings               // the workload's own selector is unknown
)

// Warning reports whether the user should hear of the skip without asking.
func (s Skip) Warning() bool {
	return s.Reason == Softened || s.Reason == UnknownSiblings || s.Reason == Contradicted || s.Reason == Protected
}

// HasCause reports whether By is set.
func (s Skip) HasCause() bool {
	return s.Reason != NoReplicas && s.Reason != UnknownSiblings && (s.Reason != Disabled || s.By.Layer != nil)
}

// Rule describes the skipped rule in one line, starting with its field.
func (s Skip) Rule() string {
	switch s.value.(type) {
	case nil:
		return "all defaults"
	case v1alpha1.Spread, companionRule, renaming:
		return describe(s.value)
	case corev1.WeightedPodAffinityTerm:
		if s.From.Field == Spread {
			return PreferredPodAntiAffinity.String() + " " + describe(s.value)
		}
	}
	text := describe(s.value)
	if s.Reason == UnknownSiblings {
		text = strings.Replace(text, "no pods", "own pods", 1)
	}
	return s.From.Field.String() + " " + text
}

// Why gives the reason in words.
func (s Skip) Why() string {
	by := s.By.String()
	if !s.HasCause() {
		by = "the pod annotation " + v1alpha1.DisableDefaultsAnnotation
	}
	return [...]string{
		Replaced:        "dropped by " + by,
		Overridden:      "overridden by " + by,
		Softened:        "a hard constraint, displaced by a soft one from " + by,
		Narrowed:        "nothing is left of it beside the terms of " + by,
		Present:         "already given by " + by,
		Collided:        "once renamed, it collides with a stricter rule from " + by,
		Protected:       "a namespaced policy may not rename a key used by " + by,
		NoGap:           "no gap to fill: set by " + by,
		Contradicted:    "no node could satisfy it beside the node selector from " + by,
		AlreadyApart:    "already kept apart by " + by,
		WouldOutweigh:   "it would outweigh the node preferences from " + by,
		Disabled:        "turned off by " + by,
		NoReplicas:      "spread skips DaemonSets, Jobs and bare Pods",
		UnknownSiblings: "left out, as the workload's own selector is unknown: name the pod labels that siblings share in siblingLabelKeys",
	}[s.Reason]
}

// String describes the rule, its origin and the reason.
func (s Skip) String() string { return s.Rule() + " from " + s.From.String() + ": " + s.Why() }

func (m *merger) skip(from Origin, value any, reason Reason, by Origin) {
	if m.result.Skipped == nil {
		// Layers that meet on one workload mostly repeat or override each other.
		m.result.Skipped = make([]Skip, 0, 2*m.layerCount)
	}
	m.result.Skipped = append(m.result.Skipped, Skip{from, reason, by, value})
}

// dropPart empties one part of s, noting each of its rules as skipped.
func (m *merger) dropPart(s *ruleSet, p part, reason Reason, by Origin) {
	s.each(p, func(_ Slot, from Origin, value any) { m.skip(from, value, reason, by) })
	s.move(p, &ruleSet{})
}
