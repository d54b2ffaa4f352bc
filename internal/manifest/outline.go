package manifest

import (
	"strconv"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// An Outline records the keys and list items of one object and where each was
// written. It is a [source.Locator], is safe for concurrent use, and holds on to
// neither the syntax tree nor the file.
type Outline struct {
	file string
	// fields are in document order, each followed by its descendants. The first
	// is the object itself.
	fields []outlineField
}

type outlineField struct {
	name         string
	line, column int32
	// end is the index that follows its last descendant.
	end int32
}

// Outline returns the outline of o, less its status and managed fields.
func (o *Object) Outline() *Outline {
	out := &Outline{file: o.tree.file.Name, fields: make([]outlineField, 0, countFields(o.node))}
	out.add(o.tree, "", o.node, o.node, 0)
	return out
}

func countFields(n *yaml.Node) int {
	count := 1
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode || i%2 == 1 && !isBookkeeping(n.Content[i-1].Value) {
			count += countFields(child)
		}
	}
	return count
}

// isBookkeeping knows the fields that the API server adds to what users wrote.
func isBookkeeping(name string) bool { return name == "status" || name == "managedFields" }

func (o *Outline) add(t *tree, name string, written, n *yaml.Node, depth int) {
	at, index := t.position(written), len(o.fields)
	o.fields = append(o.fields, outlineField{name: name, line: int32(at.Line), column: int32(at.Column)})
	switch n = resolve(n); {
	case isBookkeeping(name) && depth <= 2:
	case n.Kind == yaml.MappingNode:
		content := pairs(n)
		for i := 0; i < len(content); i += 2 {
			o.add(t, keyName(content[i]), content[i], content[i+1], depth+1)
		}
	case n.Kind == yaml.SequenceNode:
		for i, item := range n.Content {
			o.add(t, strconv.Itoa(i), item, item, depth+1)
		}
	}
	o.fields[index].end = int32(len(o.fields))
}

// Locate returns the position of the key or list item at path or, if that is
// absent, of its nearest ancestor.
func (o *Outline) Locate(path source.Path) source.Position {
	at := int32(0)
	for _, step := range path {
		child := at + 1
		for child < o.fields[at].end && o.fields[child].name != step {
			child = o.fields[child].end
		}
		if child == o.fields[at].end {
			break
		}
		at = child
	}
	return o.position(at)
}

func (o *Outline) position(i int32) source.Position {
	return source.Position{File: o.file, Line: int(o.fields[i].line), Column: int(o.fields[i].column)}
}

// Walk calls visit for every key and list item, parents first, and goes below those
// for which it returns true. The path is valid only during the call.
func (o *Outline) Walk(visit func(path source.Path, at source.Position) bool) {
	o.walk(0, make(source.Path, 0, 16), visit)
}

func (o *Outline) walk(parent int32, path source.Path, visit func(source.Path, source.Position) bool) {
	for i := parent + 1; i < o.fields[parent].end; i = o.fields[i].end {
		if path := append(path, o.fields[i].name); visit(path, o.position(i)) {
			o.walk(i, path, visit)
		}
	}
}
