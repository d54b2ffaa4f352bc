package manifest

import (
	"bytes"
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// An edit puts text in the place of the bytes of a file from start to end.
type edit struct {
	start, end int
	text       []byte
}

// A splicer finds the edits that make a tree's text say what its draft does. It goes
// through the tree in the order of the text, so it meets each anchor before its aliases.
type splicer struct {
	*ruler
	*draft
	layout
	hasAliases bool
	edits      []edit
	// anchors holds the new value of each anchored node that changed, or nil if it went.
	anchors map[*yaml.Node]*yaml.Node
}

// splice returns the edits that t's draft calls for, in order.
func (t *tree) splice() ([]edit, error) {
	if t.draft == nil {
		return nil, nil
	}
	defer func() {
		t.draft.nodes.recycle()
		t.draft = nil
	}()
	if t.draft.root == t.root {
		return nil, nil
	}
	s := &splicer{ruler: newRuler(t), draft: t.draft, hasAliases: t.hasAliases, anchors: map[*yaml.Node]*yaml.Node{}}
	s.layout = defaultLayout()
	s.newline, s.json = t.newline(), t.json
	ok := s.revisit(t.root, t.draft.root, false)
	if !ok && isFlow(t.root) {
		s.edit(s.start(t.root), s.end(t.root), s.appendFlow(nil, t.draft.root, nil))
		ok = true
	}
	if ok = ok && s.orderEdits(); ok {
		s.closeLastLine()
	}
	// Parsing again doubles the cost, so it is kept for the syntax that calls for care.
	if !ok || (s.unusual || t.hasAliases) && (s.hasLoneTag(t.root) || !t.saysDraft(s.edits)) {
		return nil, source.Errorf(t.position(t.root), "cannot change this document without changing the meaning of the rest; end it with a line break, and write it without tags, explicit keys or aliases as keys")
	}
	return s.edits, nil
}

// orderEdits sorts the edits, and reports whether they are free of overlaps. Lines
// that were to go among removed ones take their place.
func (s *splicer) orderEdits() bool {
	slices.SortStableFunc(s.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	at := 0
	for i := range s.edits {
		e := &s.edits[i]
		if e.start == e.end && e.start < at {
			e.start, e.end = at, at
		}
		if e.start < at || e.end < e.start {
			return false
		}
		at = e.end
	}
	return true
}

// newline returns the line break that the chunk uses.
func (c *chunk) newline() string {
	text := c.text()
	i := bytes.IndexByte(text, '\n')
	if i > 0 && text[i-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}

func (t *tree) saysDraft(edits []edit) bool {
	text := edited(t.file.text, t.start, t.end, edits)
	result, err := chunk{file: &File{text: text}, end: len(text), json: t.json}.parse()
	return err == nil && equal(result.root, t.draft.root)
}

// edited returns text[start:end] as the edits leave it.
func edited(text []byte, start, end int, edits []edit) []byte {
	size := end - start
	for _, e := range edits {
		size += len(e.text) - (e.end - e.start)
	}
	out := make([]byte, 0, size)
	for _, e := range edits {
		out = append(append(out, text[start:e.start]...), e.text...)
		start = e.end
	}
	return append(out, text[start:end]...)
}

func (s *splicer) edit(start, end int, text []byte) {
	// A comment may touch a closing bracket or quote, but not what takes its place.
	if start < end && s.at(end) == '#' && bytes.IndexByte([]byte(`]}'"`), s.text[end-1]) >= 0 {
		text = append(slices.Clip(text), ' ')
	}
	s.edits = append(s.edits, edit{start, end, text})
}

// keeps reports whether the written node may stay as it is without a look inside.
func (s *splicer) keeps(written, want *yaml.Node) bool {
	if written.Kind == yaml.AliasNode {
		if now, changed := s.anchors[written.Alias]; changed {
			return equal(now, want)
		}
		return equal(written, want)
	}
	return written == want && !s.usesChangedAnchor(written)
}

func (s *splicer) usesChangedAnchor(n *yaml.Node) bool {
	if len(s.anchors) == 0 {
		return false
	}
	_, changed := s.anchors[n.Alias]
	return changed || slices.ContainsFunc(n.Content, s.usesChangedAnchor)
}

// forget notes that the anchors in n are gone from the text.
func (s *splicer) forget(n *yaml.Node) {
	if !s.hasAliases {
		return
	}
	if n.Anchor != "" {
		s.anchors[n] = nil
	}
	for _, child := range n.Content {
		s.forget(child)
	}
}

// revisit edits a written value from within. If that cannot be done it changes
// nothing and returns false, and the caller writes the value anew.
func (s *splicer) revisit(written, want *yaml.Node, inFlow bool) bool {
	if s.keeps(written, want) {
		return true
	}
	if s.origin(want) != written || len(written.Content) == 0 || len(want.Content) == 0 {
		return false
	}
	outer := s.layout
	defer func() { s.layout = outer }()
	p := s.plan(written, want)
	var ok bool
	if inFlow || isFlow(written) {
		ok = s.editFlow(written, p)
	} else {
		ok = s.editBlock(written, p)
	}
	if ok && written.Anchor != "" && written != want {
		s.anchors[written] = want
	}
	return ok
}

// colon returns the offset that follows the colon after a key.
func (s *splicer) colon(key *yaml.Node) (int, bool) {
	i := s.end(key)
	for s.at(i) == ' ' || s.at(i) == '\t' {
		i++
	}
	return i + 1, s.at(i) == ':'
}

// appendInline writes want on one line, or from margin on, with the quotes of written.
func (s *splicer) appendInline(out []byte, written, want *yaml.Node, margin []byte) []byte {
	if resolve(want).Kind == yaml.ScalarNode {
		return s.appendScalar(out, resolve(want), written.Style)
	}
	return s.appendFlow(out, want, margin)
}
