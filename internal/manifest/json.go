package manifest

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

func newJSONDecoder(text []byte) *jsontext.Decoder {
	// Repeated keys are found later, with those of YAML. A Buffer is read in place.
	return jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
}

// splitJSON cuts a run of JSON objects into those objects, and Lists into their items.
func splitJSON(doc chunk) ([]chunk, error) {
	s := jsonSplitter{doc: doc, last: doc, Decoder: newJSONDecoder(doc.text())}
	s.last.json = true
	var chunks []chunk
	for {
		object, err := s.object()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
			return chunks, nil
		}
		if err != nil {
			offset := s.InputOffset()
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				offset, err = syntax.ByteOffset, syntax.Err
			}
			return nil, source.Errorf(doc.at(int(offset)), "invalid JSON: %w", err)
		}
		chunks = append(chunks, object...)
	}
}

type jsonSplitter struct {
	*jsontext.Decoder
	doc, last chunk
}

// cut returns the chunk of the size bytes that were just read.
func (s *jsonSplitter) cut(size int) chunk {
	end := s.doc.start + int(s.InputOffset())
	s.last = s.last.from(end-size, end)
	return s.last
}

func (s *jsonSplitter) object() ([]chunk, error) {
	token, err := s.ReadToken()
	if err != nil {
		return nil, err
	}
	if token.Kind() != '{' {
		return nil, errors.New("expected an object")
	}
	whole := &list{chunk: s.cut(1)}
	var items []chunk
	seen, repeats := map[string]bool{}, false
	for s.PeekKind() != '}' {
		if token, err = s.ReadToken(); err != nil {
			return nil, err
		}
		key := token.String()
		repeats, seen[key] = repeats || seen[key], true
		switch next := s.PeekKind(); {
		case key == "items" && next == '[':
			items, err = s.items(whole)
		case key == "kind" && next == '"':
			token, err = s.ReadToken()
			whole.Kind = token.String()
		case key == "apiVersion" && next == '"':
			token, err = s.ReadToken()
			whole.APIVersion = token.String()
		default:
			_, err = s.ReadValue()
		}
		if err != nil {
			return nil, err
		}
	}
	if _, err := s.ReadToken(); err != nil {
		return nil, err
	}
	whole.end = s.doc.start + int(s.InputOffset())
	if len(items) == 0 || repeats || !whole.isList() {
		return []chunk{whole.chunk}, nil
	}
	return items, nil
}

func (s *jsonSplitter) items(parent *list) ([]chunk, error) {
	if _, err := s.ReadToken(); err != nil {
		return nil, err
	}
	var items []chunk
	for s.PeekKind() != ']' {
		value, err := s.ReadValue()
		if err != nil {
			return nil, err
		}
		item := s.cut(len(value))
		item.list = parent
		items = append(items, item)
	}
	_, err := s.ReadToken()
	return items, err
}

// A jsonParser builds the tree that the YAML library would, several times faster,
// and also for the JSON that the library refuses, such as surrogate pairs.
type jsonParser struct {
	*jsontext.Decoder
	text []byte
	// line and column are those of offset.
	offset, line, column int
	nodes                *arena
	stack                []*yaml.Node
}

var spareJSONParsers = sync.Pool{New: func() any { return &jsonParser{Decoder: newJSONDecoder(nil)} }}

func parseJSON(text []byte, nodes *arena) (*yaml.Node, error) {
	p := spareJSONParsers.Get().(*jsonParser)
	defer spareJSONParsers.Put(p)
	p.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
	*p = jsonParser{Decoder: p.Decoder, text: text, line: 1, column: 1, nodes: nodes, stack: p.stack[:0]}
	return p.value()
}

func (p *jsonParser) value() (*yaml.Node, error) {
	n := p.nodes.node()
	token, err := p.ReadToken()
	if err != nil {
		return nil, err
	}
	start := p.offset
	for c := p.text[start]; isSpace(c) || c == ',' || c == ':' || c == '}' || c == ']'; c = p.text[start] {
		if start, p.column = start+1, p.column+1; c == '\n' {
			p.line, p.column = p.line+1, 1
		}
	}
	n.Kind, n.Line, n.Column = yaml.ScalarNode, p.line, p.column
	p.offset = int(p.InputOffset())
	p.column += utf8.RuneCount(p.text[start:p.offset])

	switch token.Kind() {
	case '{':
		n.Kind, n.Tag = yaml.MappingNode, "!!map"
		return n, p.children(n, '}')
	case '[':
		n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		return n, p.children(n, ']')
	case '"':
		n.Tag, n.Style = tagString, yaml.DoubleQuotedStyle
	case 'n':
		n.Tag = tagNull
	case 't', 'f':
		n.Tag = tagBool
	default:
		n.Tag = tagFloat
	}
	n.Value = token.String()
	return n, nil
}

func (p *jsonParser) children(n *yaml.Node, closer jsontext.Kind) error {
	base := len(p.stack)
	for p.PeekKind() != closer {
		child, err := p.value()
		if err != nil {
			return err
		}
		p.stack = append(p.stack, child)
	}
	n.Style, n.Content = yaml.FlowStyle, slices.Clone(p.stack[base:])
	p.stack = p.stack[:base]
	_, err := p.ReadToken()
	return err
}

// jsonValues cuts a run of JSON objects after each one's line, and returns nil for any
// other text.
func jsonValues(text []byte) [][]byte {
	var values [][]byte
	decoder, start := newJSONDecoder(text), 0
	for decoder.PeekKind() == '{' {
		if decoder.SkipValue() != nil {
			return nil
		}
		end := len(text) - len(bytes.TrimLeft(text[decoder.InputOffset():], " \t\r\n"))
		values, start = append(values, text[start:end]), end
	}
	if start < len(text) {
		return nil
	}
	return values
}
