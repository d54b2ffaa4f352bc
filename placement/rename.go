package placement

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/api/v1alpha1"
)

// A RenameError reports a topology key that is renamed to one that is renamed in turn.
type RenameError struct {
	First, Second Origin
}

func (e *RenameError) Error() string {
	return fmt.Sprintf("%s renames topology key %s to %s, which %s renames in turn: map each old key straight to its final name",
		e.First.Layer.Name, e.First.Key, e.Second.Key, e.Second.Layer.Name)
}

func (m *merger) collectRenames(layers []*Layer) error {
	for _, l := range layers {
		if len(l.RenameTopologyKeys) == 0 {
			continue
		}
		for _, old := range slices.Sorted(maps.Keys(l.RenameTopologyKeys)) {
			key, from := string(l.RenameTopologyKeys[old]), Origin{Layer: l, Block: RenameBlock}.atKey(NoField, old)
			if by, ok := protects(layers, old); ok && l.Namespaced {
				m.skip(from, renaming{old, key}, Protected, by)
				continue
			}
			if m.renames == nil {
				m.renames = map[string]rule[string]{}
			}
			m.renames[old] = rule[string]{key, from}
		}
	}
	if m.renames == nil {
		return nil
	}
	for _, old := range slices.Sorted(maps.Keys(m.renames)) {
		first := m.renames[old]
		if second, ok := m.renames[first.value]; ok {
			return &RenameError{first.from, second.from}
		}
	}
	return nil
}

type renaming struct{ old, new string }

// protects finds a rule on a topology key in the replace or merge of a layer that is not namespaced.
func protects(layers []*Layer, key string) (Origin, bool) {
	for _, l := range layers {
		if l.Namespaced {
			continue
		}
		if l.Replace != nil && usesTopologyKey(l.Replace, key) {
			return Origin{Layer: l, Block: ReplaceBlock}, true
		}
		if l.Merge != nil && (usesTopologyKey(&l.Merge.Fields, key) || slices.ContainsFunc(l.Merge.Spread, func(s v1alpha1.Spread) bool {
			return s.TopologyKey() == key || s.Required && key == corev1.LabelHostname
		})) {
			return Origin{Layer: l, Block: MergeBlock}, true
		}
	}
	return Origin{}, false
}

func usesTopologyKey(f *v1alpha1.Fields, key string) bool {
	s := takeApart(f, Origin{})
	terms := slices.Concat(s.podAffinity.required, s.podAffinity.preferred, s.podAntiAffinity.required, s.podAntiAffinity.preferred)
	return constraintIndex(s.constraints, key) >= 0 ||
		slices.ContainsFunc(terms, func(t rule[corev1.WeightedPodAffinityTerm]) bool { return t.value.PodAffinityTerm.TopologyKey == key })
}

func (m *merger) renamed(key string) string {
	if r, ok := m.renames[key]; ok {
		return r.value
	}
	return key
}

// renameKey renames the topology key of the rule written at from, if it has a new name.
func (m *merger) renameKey(key *string, from Origin) bool {
	r, ok := m.renames[*key]
	if ok {
		*key = r.value
		if m.result.renamedBy == nil {
			m.result.renamedBy = map[Origin]Origin{}
		}
		m.result.renamedBy[from] = r.from
	}
	return ok
}

func (m *merger) rename(s *ruleSet) {
	if m.renames == nil {
		return
	}
	for _, terms := range [...]*podTerms{&s.podAffinity, &s.podAntiAffinity} {
		terms.required, terms.preferred = m.renameTerms(terms.required), m.renameTerms(terms.preferred)
	}
	s.constraints = m.renameConstraints(s.constraints)
}

// renameTerms keeps, of terms that become twins, the heavier.
func (m *merger) renameTerms(terms []rule[corev1.WeightedPodAffinityTerm]) []rule[corev1.WeightedPodAffinityTerm] {
	kept := terms[:0]
	for _, t := range terms {
		renamed := m.renameKey(&t.value.PodAffinityTerm.TopologyKey, t.from)
		i := slices.IndexFunc(kept, func(k rule[corev1.WeightedPodAffinityTerm]) bool {
			_, alsoRenamed := m.result.renamedBy[k.from]
			return (renamed || alsoRenamed) && m.twinTerms(k.value, t.value)
		})
		if i < 0 {
			kept = append(kept, t)
			continue
		}
		if t.value.Weight > kept[i].value.Weight {
			kept[i], t = t, kept[i]
		}
		m.skip(t.from, t.value, Collided, kept[i].from)
	}
	return kept
}

// renameConstraints keeps, where constraints from several keys end on one, those
// from the key that had the strictest.
func (m *merger) renameConstraints(all []rule[corev1.TopologySpreadConstraint]) []rule[corev1.TopologySpreadConstraint] {
	strictestOn := map[string]rule[corev1.TopologySpreadConstraint]{}
	for _, c := range all {
		key := m.renamed(c.value.TopologyKey)
		if rival, ok := strictestOn[key]; !ok || byStrictness(c, rival) < 0 {
			strictestOn[key] = c
		}
	}
	var kept []rule[corev1.TopologySpreadConstraint]
	for _, c := range all {
		old := c.value.TopologyKey
		strictest := strictestOn[m.renamed(old)]
		m.renameKey(&c.value.TopologyKey, c.from)
		if strictest.value.TopologyKey == old {
			kept = append(kept, c)
		} else {
			m.skip(c.from, c.value, Collided, strictest.from)
		}
	}
	return kept
}

// byStrictness orders hard before soft, then by rising maxSkew, then by falling minDomains.
func byStrictness(a, b rule[corev1.TopologySpreadConstraint]) int {
	if hard(a) != hard(b) {
		if hard(a) {
			return -1
		}
		return 1
	}
	one := int32(1)
	return cmp.Or(
		cmp.Compare(a.value.MaxSkew, b.value.MaxSkew),
		cmp.Compare(*cmp.Or(b.value.MinDomains, &one), *cmp.Or(a.value.MinDomains, &one)))
}
