package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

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

// diagnose turns the library's error into one that names the likely cause.
func (t *tree) diagnose(err error) error {
	text := t.text()
	if offset := bytes.IndexFunc(text, isUnprintable); offset >= 0 {
		if r, size := utf8.DecodeRune(text[offset:]); size == 1 && (r == utf8.RuneError || r == 0) {
			return source.Errorf(t.at(offset), "not UTF-8 text; save the file as UTF-8, or as UTF-16 with a byte-order mark")
		} else if r != utf8.RuneError {
			return source.Errorf(t.at(offset), "invalid YAML: control character %U", r)
		}
	}
	problem := libraryProblem(err)
	offset, line := t.failingLine(problem)
	at := t.at(offset)
	at.Column = 0
	if template, ok := t.findTemplate(); ok && template.Line <= at.Line {
		return templateError(template)
	}
	margin := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	switch {
	case bytes.ContainsRune(margin, '\t'):
		return source.Errorf(at, "indented with a tab, which YAML forbids; use spaces")
	case bytes.HasPrefix(line[len(margin):], []byte("\u00A0")):
		return source.Errorf(at, "indented with no-break spaces, as text copied from a web page can be; use plain spaces")
	case bytes.HasPrefix(line, []byte("<<<<<<< ")):
		return source.Errorf(at, "unresolved merge conflict")
	case strings.Contains(problem, "max depth"):
		return tooDeep(at)
	case strings.Contains(problem, "end of stream"):
		problem = "a quote is not closed"
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "expected '-'"), strings.Contains(problem, "not allowed in this context"):
		problem += "; check the indentation, and quote values that contain \": \""
	}
	return source.Errorf(at, "invalid YAML: %s", problem)
}

// libraryProblem returns the library's message less its "yaml: line 3: ".
func libraryProblem(err error) string {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	if rest, ok := strings.CutPrefix(problem, "line "); ok {
		_, problem, _ = strings.Cut(rest, ": ")
	}
	return problem
}

// failingLine finds the line at which the text starts to have the problem. The
// library's own line is often that of the enclosing block, or missing.
func (t *tree) failingLine(problem string) (offset int, line []byte) {
	text := t.text()
	starts := []int{}
	for offset := range lines(text) {
		starts = append(starts, offset)
	}
	starts = append(starts, len(text))
	i := sort.Search(len(starts)-2, func(i int) bool {
		_, err := parseYAML(text[:starts[i+1]])
		return err != nil && libraryProblem(err) == problem
	})
	return starts[i], text[starts[i]:starts[i+1]]
}

func isUnprintable(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}

// findTemplate finds the first "{{" outside quotes and comments.
func (t *tree) findTemplate() (source.Position, bool) {
	for offset, line := range lines(t.text()) {
		if i := bytes.Index(line, []byte("{{")); i >= 0 && !bytes.ContainsAny(line[:i], "#\"'") {
			return t.at(offset + i), true
		}
	}
	return source.Position{}, false
}

func templateError(at source.Position) error {
	return source.Errorf(at, "this is an unrendered Helm template; give kubestow the output of `helm template`")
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
		first := slices.Index(names, name)
		if at, ok := many[name]; ok {
			first = at
		}
		if first >= 0 && !isMerge(key) {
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
