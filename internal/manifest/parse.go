package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// A tree is a parsed chunk.
type tree struct {
	chunk
	// root is nil for an empty document. For an item of a YAML List it is a
	// sequence of that one item.
	root       *yaml.Node
	hasAliases bool
	// draft is nil until an object is changed.
	draft *draft
}

// A syntaxError is text that the library could not parse.
type syntaxError struct{ error }

func (e syntaxError) Unwrap() error { return e.error }

func (c chunk) parse() (*tree, error) {
	if len(c.text()) > maxChunkBytes {
		return nil, source.Errorf(c.at(0), "document is larger than the limit of %d MiB; split it with ---", maxChunkBytes>>20)
	}
	t := &tree{chunk: c}
	var err error
	if c.json {
		t.root, err = parseJSON(c.text(), &arena{})
	} else {
		t.root, err = parseYAML(c.text())
	}
	if err != nil {
		return nil, syntaxError{t.diagnose(err)}
	}
	return t, t.checkShape()
}

func parseYAML(text []byte) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var doc, next yaml.Node
	if err := decoder.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// Only reading on shows text that trails the document.
	if err := decoder.Decode(&next); err == nil {
		return nil, errors.New("lines must end in LF or CRLF")
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return doc.Content[0], nil
}

func (t *tree) checkShape() error {
	if t.root == nil {
		return nil
	}
	return (&shapeCheck{tree: t}).walk(t.root, 0)
}

func (t *tree) position(n *yaml.Node) source.Position {
	at := source.Position{File: t.file.Name, Line: t.line + n.Line - 1, Column: n.Column}
	if n.Line == 1 {
		at.Column += t.column - 1
	}
	return at
}

// repeatedKey refuses a mapping that has one key twice.
func (t *tree) repeatedKey(n *yaml.Node) error {
	// Most mappings are too small to be worth a map.
	var few [16]string
	names := few[:0]
	var many map[string]int
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		name := keyName(key)
		if isMerge(key) {
			// It may be repeated, and is not the string "<<".
			name = fmt.Sprint("\x00merge ", i)
		}
		first := slices.Index(names, name)
		if at, ok := many[name]; ok {
			first = at
		}
		if first >= 0 {
			advice := "remove one"
			if n == t.root && (name == "apiVersion" || name == "kind") {
				advice = "is a --- missing between two objects?"
			}
			return source.Errorf(t.position(key), "key %q is repeated (first on line %d); %s", name, t.position(n.Content[2*first]).Line, advice)
		}
		if len(names) < len(few) {
			names = append(names, name)
			continue
		}
		if many == nil {
			many = map[string]int{}
		}
		many[name] = i / 2
	}
	return nil
}

// repeatedKeys is repeatedKey at every depth.
func (t *tree) repeatedKeys(n *yaml.Node) error {
	n = resolve(n)
	if n.Kind == yaml.MappingNode {
		if err := t.repeatedKey(n); err != nil {
			return err
		}
	}
	for _, child := range n.Content {
		if child.Kind == yaml.ScalarNode {
			continue
		}
		if err := t.repeatedKeys(child); err != nil {
			return err
		}
	}
	return nil
}
