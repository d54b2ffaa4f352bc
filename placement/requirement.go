package placement

import (
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

// A requirement is one condition on a node's labels or fields.
type requirement struct {
	corev1.NodeSelectorRequirement
	onField bool
	from    Origin
}

func (r *requirement) sameKey(other *requirement) bool {
	return r.Key == other.Key && r.onField == other.onField
}

func labelIn(key string, values []string, from Origin) requirement {
	return requirement{
		NodeSelectorRequirement: corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values},
		from:                    from,
	}
}

// accepts reports whether r holds for a label with the given value, or for a
// label that is not present.
func accepts(r *corev1.NodeSelectorRequirement, value string, present bool) bool {
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return present && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !present || !slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpExists:
		return present
	case corev1.NodeSelectorOpDoesNotExist:
		return !present
	}
	bound, ok := boundOf(r)
	n, err := strconv.ParseInt(value, 10, 64)
	if !ok || !present || err != nil {
		return false
	}
	return r.Operator == corev1.NodeSelectorOpGt && n > bound || r.Operator == corev1.NodeSelectorOpLt && n < bound
}

func boundOf(r *corev1.NodeSelectorRequirement) (int64, bool) {
	if r.Operator != corev1.NodeSelectorOpGt && r.Operator != corev1.NodeSelectorOpLt || len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0], 10, 64)
	return bound, err == nil
}

// anyValue reports whether some state of on's label meets all the requirements
// that concern it and, if fail is set, fails on. It tries one value of each
// class that the requirements can tell apart.
func anyValue(all []requirement, on *requirement, fail bool) bool {
	try := func(value string, present bool) bool {
		for i := range all {
			if all[i].sameKey(on) && !accepts(&all[i].NodeSelectorRequirement, value, present) {
				return false
			}
		}
		return accepts(&on.NodeSelectorRequirement, value, present) != fail
	}
	tryValuesOf := func(r *requirement) bool {
		if bound, ok := boundOf(&r.NodeSelectorRequirement); ok {
			// The padding keeps these numbers out of any NotIn list.
			for _, n := range []int64{max(bound, 1) - 1, max(bound, 0), min(bound, math.MaxInt64-1) + 1} {
				if try("00000000000000000000"+strconv.FormatInt(n, 10), true) {
					return true
				}
			}
			return false
		}
		return slices.ContainsFunc(r.Values, func(v string) bool { return try(v, true) })
	}
	const unlisted = "\x00"
	if tryValuesOf(on) || try("", false) || try(unlisted, true) {
		return true
	}
	for i := range all {
		if all[i].sameKey(on) && tryValuesOf(&all[i]) {
			return true
		}
	}
	return false
}

// implies reports whether every node that meets all also meets r.
func implies(all []requirement, r *requirement) bool {
	// A rule meets itself on a second merge, and may list thousands of nodes.
	itself := func(o requirement) bool {
		return o.sameKey(r) && o.Operator == r.Operator && slices.Equal(o.Values, r.Values)
	}
	return slices.ContainsFunc(all, itself) || !anyValue(all, r, true)
}

// contradiction returns requirements on one key that no node meets together, or nil.
func contradiction(all []requirement) []requirement {
	for i := range all {
		if r := &all[i]; !anyValue(all[:i], r, false) {
			return slices.DeleteFunc(slices.Clone(all[:i+1]), func(other requirement) bool { return !other.sameKey(r) })
		}
	}
	return nil
}
