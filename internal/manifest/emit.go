package manifest

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A layout is how the text around an edit is written. The library's encoder cannot
// follow one: it has a single indentation for mappings and lists, and no CRLF.
type layout struct {
	newline string
	json    bool
	// nested is how much deeper than its key a mapping stands, dash how much deeper
	// than its key a list's dash does, and item how far from its dash an item does.
	nested, dash, item int
	// step is one level of a flow collection that spans lines, and gap is what
	// follows its colons, and its commas within a line.
	step, gap string
}

// defaultLayout is kubectl's.
func defaultLayout() layout { return layout{newline: "\n", nested: 2, item: 2, step: "  ", gap: " "} }

// isInline reports whether n is written on its key's line even in block style.
func isInline(n *yaml.Node) bool { return len(resolve(n).Content) == 0 }

func appendSpaces(out []byte, n int) []byte {
	for range n {
		out = append(out, ' ')
	}
	return out
}

// appendEntry writes the lines of a block mapping's entry, less the first's indentation.
func (l *layout) appendEntry(out []byte, key, value *yaml.Node, indent int) []byte {
	out = append(l.appendString(out, keyName(key), 0), ':')
	if isInline(value) {
		return append(l.appendFlow(append(out, ' '), value, nil), l.newline...)
	}
	return l.appendNested(append(out, l.newline...), value, indent)
}

// appendNested writes the lines of a collection whose key stands at indent.
func (l *layout) appendNested(out []byte, n *yaml.Node, indent int) []byte {
	if resolve(n).Kind == yaml.SequenceNode {
		indent += l.dash
	} else {
		indent += l.nested
	}
	return l.appendBlock(appendSpaces(out, indent), n, indent)
}

// appendItem writes the lines of a block list's item, less the first's indentation.
func (l *layout) appendItem(out []byte, item *yaml.Node, indent int, flow bool) []byte {
	out = appendSpaces(append(out, '-'), l.item-1)
	if flow || isInline(item) {
		return append(l.appendFlow(out, item, nil), l.newline...)
	}
	return l.appendBlock(out, item, indent+l.item)
}

func (l *layout) appendBlock(out []byte, n *yaml.Node, indent int) []byte {
	for i, e := range elementsOf(resolve(n)) {
		if i > 0 {
			out = appendSpaces(out, indent)
		}
		if e.key != nil {
			out = l.appendEntry(out, e.key, e.value, indent)
		} else {
			out = l.appendItem(out, e.value, indent, false)
		}
	}
	return out
}

// appendFlow writes n in flow style: on one line if margin is nil, and otherwise with
// a line for each element, the closing bracket standing at margin.
func (l *layout) appendFlow(out []byte, n *yaml.Node, margin []byte) []byte {
	n = resolve(n)
	if n.Kind == yaml.ScalarNode {
		return l.appendScalar(out, n, 0)
	}
	brackets := "[]"
	if n.Kind == yaml.MappingNode {
		brackets = "{}"
	}
	var inner []byte
	if margin != nil {
		inner = slices.Concat(margin, []byte(l.step))
	}
	out = append(out, brackets[0])
	for i, e := range elementsOf(n) {
		if i > 0 {
			out = l.appendComma(out, inner)
		} else if margin != nil {
			out = append(append(out, l.newline...), inner...)
		}
		out = l.appendElement(out, e, inner)
	}
	if margin != nil && len(n.Content) > 0 {
		out = append(append(out, l.newline...), margin...)
	}
	return append(out, brackets[1])
}

func (l *layout) appendComma(out, margin []byte) []byte {
	if margin == nil {
		return append(append(out, ','), l.gap...)
	}
	return append(append(append(out, ','), l.newline...), margin...)
}

func (l *layout) appendElement(out []byte, e element, margin []byte) []byte {
	if e.key != nil {
		out = append(append(l.appendString(out, keyName(e.key), 0), ':'), l.gap...)
	}
	return l.appendFlow(out, e.value, margin)
}

// appendScalar writes n, if it is a string with the quotes of the given style.
func (l *layout) appendScalar(out []byte, n *yaml.Node, style yaml.Style) []byte {
	tag, value := scalar(n)
	if tag == tagString {
		return l.appendString(out, value, style)
	}
	return append(out, value...)
}

func (l *layout) appendString(out []byte, text string, style yaml.Style) []byte {
	switch {
	case l.json:
		return appendQuoted(out, text)
	case style&yaml.SingleQuotedStyle != 0 && !strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || !strconv.IsPrint(r) }):
		return append(append(append(out, '\''), text...), '\'')
	case style&yaml.DoubleQuotedStyle == 0 && isPlain(text):
		return append(out, text...)
	}
	// YAML has every escape that Go has.
	return strconv.AppendQuote(out, text)
}

// isPlain reports whether every version of YAML reads text as a string without quotes.
func isPlain(text string) bool {
	if digits, ok := strings.CutSuffix(text, "%"); ok && digits != "" {
		return strings.Trim(digits, "0123456789") == ""
	}
	_, isBool := parseBool(text)
	return isWord([]byte(text)) && !isBool && !strings.EqualFold(text, "null")
}

// An element is an entry of a mapping or, with no key, an item of a list.
type element struct{ key, value *yaml.Node }

// elementsOf yields the elements of a collection, with merge keys worked in.
func elementsOf(n *yaml.Node) iter.Seq2[int, element] {
	return func(yield func(int, element) bool) {
		if n.Kind == yaml.SequenceNode {
			for i, item := range n.Content {
				if !yield(i, element{value: item}) {
					return
				}
			}
			return
		}
		content := pairs(n)
		for i := 0; i < len(content) && yield(i/2, element{content[i], content[i+1]}); {
			i += 2
		}
	}
}
