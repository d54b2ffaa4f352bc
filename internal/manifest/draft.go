package manifest

import (
	"encoding/json"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/source"
)

// A draft is what a tree should come to say. The tree itself is never modified: the
// draft shares every node that stays as it is.
type draft struct {
	root *yaml.Node
	// from maps each collection that was changed to the written one it stems from.
	from  map[*yaml.Node]*yaml.Node
	nodes arena
}

// Set changes the field at path from before, the value that was decoded from it, to
// after. Only the difference between the two is written, so what their type does not
// know survives. A nil after removes the field, and missing mappings on the way to it
// are made. Set has an effect only during [Rewrite], and o goes on reading as it was.
func (o *Object) Set(path source.Path, before, after any) error {
	if o.tree.draft == nil {
		o.tree.draft = &draft{root: o.tree.root, from: map[*yaml.Node]*yaml.Node{}}
	}
	d := o.tree.draft
	was, err := d.toNode(before)
	if err != nil {
		return err
	}
	now, err := d.toNode(after)
	if err != nil || equal(was, now) {
		return err
	}
	root, ok := d.update(d.root, o.path.Key(path...), was, now)
	if !ok {
		return source.Errorf(o.Position(), "%s has no place for %s", o, path)
	}
	d.root = root
	return nil
}

// SetPlacement gives w, one of o's workloads, the placement fields of spec.
func (o *Object) SetPlacement(w Workload, spec *corev1.PodSpec) error {
	type placement struct {
		NodeSelector map[string]string                 `json:"nodeSelector,omitempty"`
		Tolerations  []corev1.Toleration               `json:"tolerations,omitempty"`
		Affinity     *corev1.Affinity                  `json:"affinity,omitempty"`
		Spread       []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
	}
	of := func(s *corev1.PodSpec) placement {
		return placement{s.NodeSelector, s.Tolerations, s.Affinity, s.TopologySpreadConstraints}
	}
	before, after, path := of(&w.Template.Spec), of(spec), w.PodSpecPath()
	// Clearing the parts of affinity that we know must not take a newer one along.
	if after.Affinity == nil && slices.ContainsFunc(w.Unknown, func(f UnknownField) bool {
		return slices.Equal(f.Path[:len(f.Path)-1], path.Key("affinity"))
	}) {
		after.Affinity = &corev1.Affinity{}
	}
	return o.Set(w.Path.Key(path...), before, after)
}

func (d *draft) toNode(value any) (*yaml.Node, error) {
	text, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	n, err := parseJSON(text, &d.nodes)
	if err != nil {
		return nil, err
	}
	return withoutNulls(n), nil
}

// withoutNulls drops the nulls that stand for absent fields.
func withoutNulls(n *yaml.Node) *yaml.Node {
	if isNull(n) {
		return nil
	}
	kept := n.Content[:0]
	for _, child := range n.Content {
		if withoutNulls(child) == nil && n.Kind == yaml.MappingNode {
			kept = kept[:len(kept)-1]
			continue
		}
		kept = append(kept, child)
	}
	n.Content = kept
	return n
}

// derive returns a collection like written, with the given content.
func (d *draft) derive(written *yaml.Node, content []*yaml.Node) *yaml.Node {
	n := d.nodes.node()
	n.Kind, n.Content = resolve(written).Kind, content
	d.from[n] = d.origin(written)
	return n
}

// origin returns the written node that n stems from, which for most is n itself.
func (d *draft) origin(n *yaml.Node) *yaml.Node {
	if origin, ok := d.from[n]; ok {
		return origin
	}
	return n
}

// update returns n with the value at path revised. It fails on a path that leads
// through a scalar or past the end of a list.
func (d *draft) update(n *yaml.Node, path source.Path, before, after *yaml.Node) (*yaml.Node, bool) {
	if len(path) == 0 {
		return d.revise(n, before, after), true
	}
	index, err := strconv.Atoi(path[0])
	if n == nil || isNull(resolve(n)) {
		if after == nil {
			return n, true
		}
		if err == nil {
			return nil, false
		}
		n = &yaml.Node{Kind: yaml.MappingNode}
	}
	var content []*yaml.Node
	var old *yaml.Node
	switch written := resolve(n); {
	case written.Kind == yaml.MappingNode:
		content = pairs(written)
		if index = valueIndex(content, path[0]); index >= 0 {
			old = content[index]
		}
	case written.Kind == yaml.SequenceNode && err == nil && index >= 0 && index < len(written.Content):
		content, old = written.Content, written.Content[index]
	default:
		return nil, false
	}
	child, ok := d.update(old, path[1:], before, after)
	if !ok || child == old {
		return n, ok
	}
	// A List is copied once, however many of its items change.
	if d.origin(n) == n {
		n = d.derive(n, slices.Clone(content))
	}
	switch {
	case old == nil:
		n.Content = append(n.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: tagString, Style: yaml.DoubleQuotedStyle, Value: path[0]}, child)
	case child != nil:
		n.Content[index] = child
	case n.Kind == yaml.MappingNode:
		n.Content = slices.Delete(n.Content, index-1, index+1)
	default:
		n.Content = slices.Delete(n.Content, index, index+1)
	}
	return n, true
}

// revise applies to written the difference between before and after. Any of them is
// nil where the value is absent.
func (d *draft) revise(written, before, after *yaml.Node) *yaml.Node {
	if equal(before, after) {
		return written
	}
	if written == nil || after == nil || resolve(written).Kind != after.Kind {
		return after
	}
	switch old := resolve(written); {
	case after.Kind == yaml.MappingNode:
		return d.derive(written, d.reviseEntries(pairs(old), before, after))
	case after.Kind == yaml.SequenceNode && before != nil && len(before.Content) == len(old.Content):
		return d.derive(written, d.reviseItems(old.Content, before.Content, after.Content))
	case equal(written, after):
		return written
	}
	return after
}

func (d *draft) reviseEntries(written []*yaml.Node, before, after *yaml.Node) []*yaml.Node {
	content := make([]*yaml.Node, 0, len(written)+len(after.Content))
	was, now, old := entriesOf(before), entriesOf(after), indexEntries(written)
	for i := 0; i < len(written); i += 2 {
		name := keyName(written[i])
		if value := d.revise(written[i+1], was.get(name), now.get(name)); value != nil {
			content = append(content, written[i], value)
		}
	}
	for i := 0; i < len(after.Content); i += 2 {
		if name := after.Content[i].Value; old.get(name) == nil && !equal(was.get(name), after.Content[i+1]) {
			content = append(content, after.Content[i:i+2]...)
		}
	}
	return content
}

// reviseItems gives each item of after the written item that it equals or, failing
// that, the one of which it is a new version.
func (d *draft) reviseItems(written, before, after []*yaml.Node) []*yaml.Node {
	content := slices.Clone(after)
	taken := make([]bool, len(before))
	for _, matches := range []func(a, b *yaml.Node) bool{equal, isVersionOf} {
		next := 0
		for i, item := range after {
			// Lists mostly keep their order, so the search starts after the last match.
			for step := 0; step < len(before) && content[i] == item; step++ {
				if j := (next + step) % len(before); !taken[j] && matches(before[j], item) {
					content[i], taken[j], next = d.revise(written[j], before[j], item), true, j+1
				}
			}
		}
	}
	return content
}

// isVersionOf guesses whether two list items are one rule before and after a change,
// so that its comments and unknown fields belong to both.
func isVersionOf(a, b *yaml.Node) bool {
	if a.Kind != yaml.MappingNode || b.Kind != yaml.MappingNode || textAt(a, "key") != textAt(b, "key") {
		return false
	}
	if textAt(a, "key") != "" || textAt(a, "topologyKey") != "" && textAt(a, "topologyKey") == textAt(b, "topologyKey") {
		return true
	}
	differences, as, bs := 0, entriesOf(a), entriesOf(b)
	for i := 0; i < len(a.Content); i += 2 {
		if !equal(a.Content[i+1], bs.get(a.Content[i].Value)) {
			differences++
		}
	}
	for i := 0; i < len(b.Content); i += 2 {
		if as.get(b.Content[i].Value) == nil {
			differences++
		}
	}
	return differences <= 1
}

// equal reports whether kubectl reads the same value from a and b.
func equal(a, b *yaml.Node) bool {
	if a == nil || b == nil {
		return a == b
	}
	if a, b = resolve(a), resolve(b); a == b || a.Kind != b.Kind {
		return a == b
	}
	switch a.Kind {
	case yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, equal)
	case yaml.MappingNode:
		as, bs := pairs(a), entriesOf(b)
		for i := 0; i < len(as); i += 2 {
			if !equal(as[i+1], bs.get(keyName(as[i]))) {
				return false
			}
		}
		return len(as) == len(bs.content)
	}
	aTag, aValue := scalar(a)
	bTag, bValue := scalar(b)
	return aTag == bTag && aValue == bValue
}
