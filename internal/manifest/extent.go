package manifest

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// A ruler measures where the nodes of a tree begin and end, in offsets into its
// file. The library gives only the line and column of their beginnings.
type ruler struct {
	// text is the file up to the end of the chunk.
	text       []byte
	lineStarts []int
	// last is the latest answer of start, from which the next on a long line is near.
	last struct{ line, column, offset int }
	// unusual is set on meeting syntax that makes an edit worth checking.
	unusual bool
}

func newRuler(t *tree) *ruler {
	text := t.text()
	r := &ruler{text: t.file.text[:t.end], lineStarts: make([]int, 0, 2+bytes.Count(text, []byte("\n")))}
	r.unusual = !t.json && (hasOddBreak(text) || bytes.Contains(text, []byte(byteOrderMark)))
	if !r.unusual {
		for offset := range lines(text) {
			r.lineStarts = append(r.lineStarts, t.start+offset)
		}
	} else {
		r.lineStarts = append(r.lineStarts, t.start)
		for i, c := range string(text) {
			if strings.ContainsRune("\n\u0085\u2028\u2029", c) || c == '\r' && r.at(t.start+i+1) != '\n' {
				r.lineStarts = append(r.lineStarts, t.start+i+utf8.RuneLen(c))
			}
		}
	}
	r.lineStarts = append(r.lineStarts, t.end)
	return r
}

// at returns the byte at offset i, or 0 past the end.
func (r *ruler) at(i int) byte {
	if i >= len(r.text) {
		return 0
	}
	return r.text[i]
}

// start returns where n begins, with its anchor and tag.
func (r *ruler) start(n *yaml.Node) int {
	at := &r.last
	if at.line != n.Line || at.column > 2*n.Column {
		at.line, at.column, at.offset = n.Line, 1, r.lineStarts[min(n.Line, len(r.lineStarts))-1]
	}
	for ; at.column < n.Column; at.column++ {
		_, size := utf8.DecodeRune(r.text[at.offset:])
		at.offset += size
	}
	for ; at.column > n.Column; at.column-- {
		_, size := utf8.DecodeLastRune(r.text[:at.offset])
		at.offset -= size
	}
	return at.offset
}

// properties returns where the anchor and tag of n end, and where its content begins.
func (r *ruler) properties(n *yaml.Node) (end, content int) {
	end = r.start(n)
	content = end
	anchored, tagged := n.Anchor != "", false
	for {
		switch c := r.at(content); {
		case c == '&' && anchored:
			end, anchored = content+1+len(n.Anchor), false
		// The library hides the tag "!", and gives a block mapping the place of its first key.
		case c == '!' && !tagged && (n.Style&yaml.TaggedStyle != 0 || content == end && n.Kind != yaml.MappingNode):
			for end = content; end < len(r.text) && !isSpace(r.text[end]); {
				end++
			}
			tagged, r.unusual = true, true
		default:
			r.unusual = r.unusual || c == '!'
			return end, content
		}
		content = r.skip(end, "")
	}
}

// hasLoneTag reports whether some value in n is just "!". The library reads that as null and
// kubectl as "", so a copy of it would not mean the same.
func (r *ruler) hasLoneTag(n *yaml.Node) bool {
	if n.Kind != yaml.ScalarNode || n.Value != "" || n.Style != 0 {
		return slices.ContainsFunc(n.Content, r.hasLoneTag)
	}
	end, _ := r.properties(n)
	return end > 0 && r.at(end-1) == '!'
}

// skip passes over white space, comments and the given punctuation.
func (r *ruler) skip(i int, punctuation string) int {
	for i < len(r.text) {
		switch c := r.text[i]; {
		case c == '#':
			i = r.nextLine(i)
		case isSpace(c) || strings.IndexByte(punctuation, c) >= 0:
			i++
		default:
			return i
		}
	}
	return i
}

// end returns the offset that follows the last character of n.
func (r *ruler) end(n *yaml.Node) int {
	if n.Kind == yaml.AliasNode {
		return r.start(n) + 1 + len(n.Value)
	}
	propertiesEnd, i := r.properties(n)
	switch {
	case n.Kind != yaml.ScalarNode:
		return r.collectionEnd(n, i)
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		return r.quoteEnd(i)
	case isBlockScalar(n):
		return r.blockScalarEnd(n, i)
	case n.Value == "":
		r.unusual = true
		return propertiesEnd
	}
	return r.match(i, n.Value)
}

func isBlockScalar(n *yaml.Node) bool { return n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 }

func isFlow(n *yaml.Node) bool { return n.Style&yaml.FlowStyle != 0 }

func (r *ruler) collectionEnd(n *yaml.Node, content int) int {
	end := content + 1
	if len(n.Content) > 0 {
		end = r.end(n.Content[len(n.Content)-1])
	}
	if !r.hasBrackets(n) {
		return end
	}
	return min(r.skip(end, ",:")+1, len(r.text))
}

// hasBrackets tells flow collections from block ones, and from the pair in [a: b].
func (r *ruler) hasBrackets(n *yaml.Node) bool {
	if !isFlow(n) {
		return false
	}
	_, content := r.properties(n)
	return n.Kind == yaml.SequenceNode || r.at(content) == '{'
}

func (r *ruler) quoteEnd(open int) int {
	quote := r.at(open)
	for i := open + 1; i < len(r.text); i++ {
		switch c := r.text[i]; {
		case c == '\\' && quote == '"', c == '\'' && quote == '\'' && r.at(i+1) == '\'':
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(r.text)
}

// match returns the end of an unquoted scalar that begins at i. Folding changes only
// white space, so the other characters of its value stand in the text as they are.
func (r *ruler) match(i int, value string) int {
	for _, c := range []byte(value) {
		if !isSpace(c) {
			i += 1 + bytes.IndexByte(r.text[i:], c)
		}
	}
	return i
}

func (r *ruler) blockScalarEnd(n *yaml.Node, header int) int {
	r.unusual = true
	body := strings.TrimRight(n.Value, " \t\n")
	end, breaks := header, strings.Count(n.Value[len(body):], "\n")
	if body != "" {
		end, breaks = r.match(r.nextLine(header), body), breaks-1
	}
	// Blank lines at the end may be part of the value.
	for range breaks {
		end = r.nextLine(end)
	}
	return r.lineEnd(end)
}

// endsInBlockScalar reports whether the last value in n is a block scalar.
func endsInBlockScalar(n *yaml.Node) bool {
	for len(n.Content) > 0 {
		n = n.Content[len(n.Content)-1]
	}
	return isBlockScalar(n)
}

// nextLine returns the start of the line after the one that holds i.
func (r *ruler) nextLine(i int) int {
	if n := bytes.IndexByte(r.text[i:], '\n'); n >= 0 {
		return i + n + 1
	}
	return len(r.text)
}

// lineEnd returns the offset of the line break that follows i.
func (r *ruler) lineEnd(i int) int {
	return i + len(bytes.TrimRight(r.text[i:r.nextLine(i)], "\r\n"))
}

// margin returns the white space before i, and whether only that is before it on its line.
func (r *ruler) margin(i int) (margin []byte, first bool) {
	before := bytes.TrimRight(r.text[:i], " \t")
	return r.text[len(before):i], len(before) == 0 || before[len(before)-1] == '\n' || bytes.HasSuffix(before, []byte(byteOrderMark))
}

// blockEnd returns the start of the line after a block's entry that ends at i. The
// comments that follow belong to the entry while they are indented further than it is.
func (r *ruler) blockEnd(i, indent int) int {
	end := r.nextLine(i)
	from := end
	for offset, line := range lines(r.text[from:]) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		if !isBlank(line) || indentOf(line) <= indent {
			break
		}
		end = from + offset + len(line)
	}
	return end
}

func (r *ruler) pastBlankLines(i int) int {
	for i < len(r.text) && len(bytes.TrimSpace(r.text[i:r.nextLine(i)])) == 0 {
		i = r.nextLine(i)
	}
	return i
}

// aboveComments returns the start of the comment lines directly above the line at i.
func (r *ruler) aboveComments(i int) int {
	for i > r.lineStarts[0] {
		above := bytes.LastIndexByte(r.text[:i-1], '\n') + 1
		if line := r.text[above:i]; !isBlank(line) || !bytes.Contains(line, []byte("#")) {
			break
		}
		i = above
	}
	return i
}
