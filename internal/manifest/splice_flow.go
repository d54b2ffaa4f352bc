package manifest

import (
	"bytes"
	"cmp"

	"go.yaml.in/yaml/v3"
)

// editFlow carries out a plan on a collection in flow style, which includes JSON.
func (s *splicer) editFlow(written *yaml.Node, p plan) bool {
	if !s.hasBrackets(written) || !s.learnFlow(written, p) {
		return false
	}
	start := func(i int) int { return s.start(cmp.Or(p.steps[i].key, p.steps[i].value)) }
	last := len(p.steps) - 1
	margin := s.flowMargin(start(last))
	// Between two elements that stay, those that go make way for the new ones.
	kept := -1
	var added []element
	for i, step := range p.steps {
		added = append(added, p.added[i]...)
		if step.want == nil {
			s.forgetElement(step.element)
			continue
		}
		if len(added) > 0 || kept+1 < i {
			var text []byte
			for _, e := range added {
				text = s.appendComma(s.appendNewElement(text, e, step.value, margin), margin)
			}
			s.edit(start(kept+1), start(i), text)
		}
		if !s.revisit(step.value, step.want, true) {
			s.forget(step.value)
			s.edit(s.start(step.value), s.end(step.value), s.appendInline(nil, step.value, step.want, s.flowMargin(start(i))))
		}
		kept, added = i, nil
	}
	if added = append(added, p.added[last+1]...); len(added) == 0 && kept == last {
		return true
	}
	from := start(0)
	if kept >= 0 {
		from = s.end(p.steps[kept].value)
	}
	var text []byte
	for i, e := range added {
		if i > 0 || kept >= 0 {
			text = s.appendComma(text, margin)
		}
		text = s.appendNewElement(text, e, p.steps[last].value, margin)
	}
	s.edit(from, s.end(p.steps[last].value), text)
	return true
}

// appendNewElement keeps a new item on one line if the item beside it is.
func (s *splicer) appendNewElement(out []byte, e element, neighbour *yaml.Node, margin []byte) []byte {
	if e.key == nil && len(neighbour.Content) > 0 && neighbour.Content[0].Line == neighbour.Line {
		margin = nil
	}
	return s.appendElement(out, e, margin)
}

// flowMargin returns the indentation of an element that begins a line, or nil.
func (s *splicer) flowMargin(start int) []byte {
	if margin, ownLine := s.margin(start); ownLine {
		return margin
	}
	return nil
}

// learnFlow takes the spacing from a flow collection, and returns false if it has a
// key that is explicit or has no value.
func (s *splicer) learnFlow(written *yaml.Node, p plan) bool {
	for _, step := range p.steps {
		if step.key == nil {
			continue
		}
		afterColon, ok := s.colon(step.key)
		if s.json {
			// JSON has neither, so its first key is example enough.
			if s.gap = ""; isSpace(s.at(afterColon)) {
				s.gap = " "
			}
			break
		}
		if !ok || isEmpty(step.value) || bytes.HasSuffix(bytes.TrimSpace(s.text[:s.start(step.key)]), []byte("?")) {
			s.unusual = true
			return false
		}
	}
	if inner := s.flowMargin(s.start(written.Content[0])); inner != nil {
		open := s.start(written)
		line := s.text[bytes.LastIndexByte(s.text[:open], '\n')+1 : open]
		if outer := len(line) - len(bytes.TrimLeft(line, " \t")); outer < len(inner) {
			s.step = string(inner[outer:])
		}
	}
	return true
}
