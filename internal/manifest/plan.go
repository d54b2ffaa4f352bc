package manifest

import "go.yaml.in/yaml/v3"

// A step says what becomes of one written element of a collection.
type step struct {
	element
	// want is the value it should have, or nil if it goes.
	want *yaml.Node
}

// A plan takes a written collection to the one that is wanted.
type plan struct {
	steps []step
	// added holds the new elements that come before each step, and last those that
	// come after them all.
	added map[int][]element
}

func (p *plan) add(before int, e element) {
	if p.added == nil {
		p.added = map[int][]element{}
	}
	p.added[before] = append(p.added[before], e)
}

func (d *draft) plan(written, want *yaml.Node) plan {
	if written.Kind == yaml.SequenceNode {
		return d.planItems(written, want)
	}
	return planEntries(written, want)
}

func (d *draft) planItems(written, want *yaml.Node) plan {
	p := plan{steps: make([]step, len(written.Content))}
	index := make(map[*yaml.Node]int, len(written.Content))
	for i, item := range written.Content {
		p.steps[i].value, index[item] = item, i
	}
	next := 0
	var pending []*yaml.Node
	// settle places the new items that come before written item i.
	settle := func(i int) {
		for _, item := range pending {
			if next < i && item.Kind == yaml.ScalarNode && written.Content[next].Kind == yaml.ScalarNode {
				p.steps[next].want = item
				next++
			} else {
				p.add(next, element{value: item})
			}
		}
		pending = nil
	}
	for _, item := range want.Content {
		if i, ok := index[d.origin(item)]; ok && i >= next {
			settle(i)
			p.steps[i].want, next = item, i+1
		} else {
			pending = append(pending, item)
		}
	}
	settle(len(p.steps))
	return p
}

func planEntries(written, want *yaml.Node) plan {
	effective, wanted := entriesOf(written), entriesOf(want)
	own := make([]*yaml.Node, 0, len(written.Content))
	keepMerge := !hasMerge(written) || canKeepMerge(written, wanted)
	p := plan{steps: make([]step, len(written.Content)/2)}
	for i := range p.steps {
		key, value := written.Content[2*i], written.Content[2*i+1]
		p.steps[i].element = element{key, value}
		if !isMerge(key) {
			own = append(own, key, value)
			p.steps[i].want = wanted.get(keyName(key))
		}
		if keepMerge && (isMerge(key) || effective.get(keyName(key)) != value) {
			p.steps[i].want = value
		}
	}
	present := indexEntries(own)
	for _, e := range elementsOf(want) {
		name := keyName(e.key)
		if present.get(name) == nil && (!keepMerge || effective.get(name) != e.value) {
			p.add(len(p.steps), e)
		}
	}
	return p
}

// canKeepMerge reports whether keys added after a mapping's merge keys can make it say
// what is wanted. They cannot take an inherited key away, nor be there twice.
func canKeepMerge(written *yaml.Node, wanted entries) bool {
	effective := entriesOf(written)
	for i := 0; i < len(written.Content); i += 2 {
		key, value := written.Content[i], written.Content[i+1]
		if !isMerge(key) {
			if now := effective.get(keyName(key)); now != value && now != wanted.get(keyName(key)) {
				return false
			}
			continue
		}
		for _, merged := range mergedNodes(value) {
			for _, e := range elementsOf(resolve(merged)) {
				if wanted.get(keyName(e.key)) == nil {
					return false
				}
			}
		}
	}
	return true
}
