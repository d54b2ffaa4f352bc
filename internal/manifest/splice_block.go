package manifest

import (
	"bytes"
	"slices"

	"go.yaml.in/yaml/v3"
)

// editBlock carries out a plan on a collection in block style, mostly in whole lines.
func (s *splicer) editBlock(written *yaml.Node, p plan) bool {
	starts := s.blockStarts(written, p)
	if starts == nil {
		return false
	}
	// In "- a: 1" the first element shares its line, which therefore must stay.
	margin, ownLine := s.margin(starts[0])
	indent := len(margin)
	if !ownLine {
		indent = starts[0] - (bytes.LastIndexByte(s.text[:starts[0]], '\n') + 1)
		if len(p.added[0]) > 0 || p.steps[0].want == nil && (len(p.steps) == 1 || p.steps[1].want == nil || len(p.added[1]) > 0) {
			return false
		}
	}
	s.learnBlock(written, starts)
	if added := p.added[0]; len(added) > 0 {
		s.addLines(s.aboveComments(starts[0]-indent), added, indent, p.steps[0].value)
	}
	var above *yaml.Node
	for i, step := range p.steps {
		switch {
		case step.want != nil && s.revisit(step.value, step.want, false):
		case step.want != nil:
			s.rewriteBlockElement(step, starts[i], indent)
		case i == 0 && !ownLine:
			s.forgetElement(step.element)
			s.edit(starts[0], starts[1], nil)
		default:
			s.forgetElement(step.element)
			end := s.blockEnd(s.end(step.value), indent)
			// Blank lines could come to be read as part of a block scalar.
			if above != nil && endsInBlockScalar(above) {
				end, s.unusual = s.pastBlankLines(end), true
			}
			s.edit(starts[i]-indent, end, nil)
		}
		if step.want != nil {
			above = step.want
		}
		if added := p.added[i+1]; len(added) > 0 {
			s.addLines(s.insertionPoint(step, starts[i], indent), added, indent, step.value)
		}
	}
	return true
}

// blockStarts returns the offset of each key or dash, or nil if a key is explicit.
func (s *splicer) blockStarts(written *yaml.Node, p plan) []int {
	starts := make([]int, len(p.steps))
	_, content := s.properties(written)
	for i, step := range p.steps {
		switch {
		case step.key != nil:
			starts[i] = s.start(step.key)
			if _, ok := s.colon(step.key); !ok {
				s.unusual = true
				return nil
			}
		case i == 0:
			starts[i] = content
		default:
			starts[i] = s.skip(s.end(p.steps[i-1].value), "")
		}
		if step.key == nil && s.at(starts[i]) != '-' {
			s.unusual = true
			return nil
		}
	}
	return starts
}

// learnBlock takes the indentation from a collection's own elements, so that new text
// follows the nearest example.
func (s *splicer) learnBlock(written *yaml.Node, starts []int) {
	if written.Kind == yaml.SequenceNode {
		s.learnItem(written, starts[0])
		return
	}
	for i := len(written.Content) - 2; i >= 0; i -= 2 {
		key, value := written.Content[i], written.Content[i+1]
		if len(value.Content) == 0 || isFlow(value) || value.Anchor != "" || value.Style != 0 {
			continue
		}
		if depth := value.Column - key.Column; value.Kind == yaml.MappingNode && depth > 0 {
			s.nested = depth
		} else if value.Kind == yaml.SequenceNode && depth >= 0 {
			s.dash = depth
			s.learnItem(value, s.start(value))
		}
	}
}

func (s *splicer) learnItem(list *yaml.Node, dash int) {
	if gap := indentOf(s.text[dash+1:]); gap > 0 && s.start(list.Content[0]) == dash+1+gap {
		s.item = 1 + gap
	}
}

// insertionPoint returns where the lines that come after an element go.
func (s *splicer) insertionPoint(after step, start, indent int) int {
	at := s.blockEnd(s.end(after.value), indent)
	// A line break after a block scalar that ends the file would join its value.
	if s.text[at-1] != '\n' && after.key != nil && endsInBlockScalar(after.value) {
		if _, ownLine := s.margin(start); ownLine {
			return start - indent
		}
	}
	return at
}

// addLines inserts elements, in flow style if the item beside them is.
func (s *splicer) addLines(at int, added []element, indent int, neighbour *yaml.Node) {
	var buffer [1024]byte
	text := buffer[:0]
	for _, e := range added {
		if text = appendSpaces(text, indent); e.key != nil {
			text = s.appendEntry(text, e.key, e.value, indent)
		} else {
			text = s.appendItem(text, e.value, indent, isFlow(neighbour))
		}
	}
	s.edit(at, at, slices.Clone(text))
}

func (s *splicer) forgetElement(e element) {
	if e.key != nil {
		s.forget(e.key)
	}
	s.forget(e.value)
}

// rewriteBlockElement writes an element's value anew, and keeps a comment on its line.
func (s *splicer) rewriteBlockElement(step step, start, indent int) {
	old, want := step.value, step.want
	s.forget(old)
	from, end := start+1, s.end(old)
	if step.key != nil {
		from, _ = s.colon(step.key)
	}
	if len(old.Content) > 0 && !isFlow(old) {
		end = s.lineEnd(end)
	}
	switch {
	case isInline(want) || isFlow(old) && len(old.Content) > 0:
		s.edit(from, end, s.appendInline([]byte(" "), old, want, nil))
	case step.key != nil:
		s.edit(from, end, nil)
		s.edit(s.nextLine(end), s.nextLine(end), s.appendNested(nil, want, indent))
	default:
		s.edit(start, end, bytes.TrimSuffix(s.appendItem(nil, want, indent, false), []byte(s.newline)))
	}
}

// closeLastLine mends the lines added to a file that has no final line break: one goes
// before them, and the last does without.
func (s *splicer) closeLastLine() {
	end := len(s.text)
	first := slices.IndexFunc(s.edits, func(e edit) bool { return e.start == end && bytes.HasSuffix(e.text, []byte("\n")) })
	if first < 0 || s.text[end-1] == '\n' {
		return
	}
	if before := edited(s.text, s.lineStarts[0], end, s.edits[:first]); !bytes.HasSuffix(before, []byte("\n")) {
		s.edits[first].text = append([]byte(s.newline), s.edits[first].text...)
	}
	last := &s.edits[len(s.edits)-1]
	last.text = bytes.TrimSuffix(last.text, []byte(s.newline))
}
