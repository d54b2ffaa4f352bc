package manifest

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

const byteOrderMark = "\uFEFF"

// A chunk is a stretch of a file that parses by itself: a document, or one item of
// a List.
type chunk struct {
	file       *File
	start, end int
	// line and column are those of start.
	line, column int
	json         bool
	// list is the document that an item was cut from.
	list *list
}

// A list is a document whose items are chunks of their own.
type list struct {
	chunk
	Type
	// shell is the document without its items, if it is YAML.
	shell *yaml.Node
}

func (c *chunk) text() []byte { return c.file.text[c.start:c.end] }

// from returns the chunk from start to end of the same file. Asking in rising
// order, each time of the last answer, keeps the counting of lines linear.
func (c chunk) from(start, end int) chunk {
	c.line, c.column = advance(c.line, c.column, c.file.text[c.start:start])
	c.start, c.end = start, end
	return c
}

// advance returns the line and column that follow text.
func advance(line, column int, text []byte) (int, int) {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		line, column, text = line+bytes.Count(text, []byte("\n")), 1, text[last+1:]
	}
	return line, column + utf8.RuneCount(text)
}

// at returns the position of an offset into the chunk's text.
func (c *chunk) at(offset int) source.Position {
	line, column := advance(c.line, c.column, c.text()[:offset])
	return source.Position{File: c.file.Name, Line: line, Column: column}
}

// chunks cuts f into the smallest pieces that parse by themselves.
func (f *File) chunks() ([]chunk, error) {
	var chunks []chunk
	for doc := range f.documents() {
		if bytes.HasPrefix(bytes.TrimLeft(doc.text(), " \t\r\n"), []byte("{")) {
			values, err := splitJSON(doc)
			if err == nil {
				chunks = append(chunks, values...)
				continue
			}
			// It may yet be YAML in flow style.
			if len(doc.text()) > maxChunkBytes {
				return nil, err
			}
		}
		if items := splitList(doc); items != nil {
			chunks = append(chunks, items...)
		} else {
			chunks = append(chunks, doc)
		}
	}
	return chunks, nil
}

// documents yields what stands between the markers "---" and "...". At the start of
// a line these end a document whatever else is open, so no parsing is needed.
func (f *File) documents() iter.Seq[chunk] {
	return func(yield func(chunk) bool) {
		doc, start := chunk{file: f, line: 1, column: 1}, 0
		emit := func(end int) bool {
			// Files joined with cat keep their marks.
			if bytes.HasPrefix(f.text[start:end], []byte(byteOrderMark)) {
				start += len(byteOrderMark)
			}
			doc = doc.from(start, end)
			doc.column = 1
			return onlyPreamble(doc.text()) || yield(doc)
		}
		for offset, line := range lines(f.text) {
			if line[0] == ' ' {
				continue
			}
			marker := bytes.TrimPrefix(line, []byte(byteOrderMark))
			if !isMarker(marker) {
				continue
			}
			if !emit(offset) {
				return
			}
			if start = offset; isBlank(marker[3:]) {
				start += len(line)
			}
		}
		emit(len(f.text))
	}
}

// HasDocuments reports whether f holds more than blank lines, comments and markers.
func (f *File) HasDocuments() bool {
	for range f.documents() {
		return true
	}
	return false
}

// lines yields each line of text, with its line feed, and its offset.
func lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		offset := 0
		for line := range bytes.Lines(text) {
			if !yield(offset, line) {
				return
			}
			offset += len(line)
		}
	}
}

func isMarker(line []byte) bool { return startsWithToken(line, "---") || startsWithToken(line, "...") }

// startsWithToken reports whether text begins with token and then white space.
func startsWithToken(text []byte, token string) bool {
	return len(text) >= len(token) && string(text[:len(token)]) == token &&
		(len(text) == len(token) || isSpace(text[len(token)]))
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// isBlank reports whether a line holds nothing but white space and a comment.
func isBlank(line []byte) bool {
	for i, c := range line {
		if !isSpace(c) {
			return c == '#' && !hasOddBreak(line[i:])
		}
	}
	return true
}

func indentOf(line []byte) int {
	n := 0
	for n < len(line) && line[n] == ' ' {
		n++
	}
	return n
}

// onlyPreamble reports whether text has only blank lines, comments and directives.
func onlyPreamble(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !isBlank(line) && !bytes.HasPrefix(line, []byte("%YAML ")) {
			return false
		}
	}
	return true
}

// oddBreaks end a line for the YAML library, as does a lone carriage return.
var oddBreaks = []string{"\u0085", "\u2028", "\u2029"}

// hasOddBreak reports whether the library sees lines in text that [lines] does not.
func hasOddBreak(text []byte) bool {
	if returns := bytes.Count(text, []byte("\r")); returns > 0 && returns != bytes.Count(text, []byte("\r\n")) {
		return true
	}
	return slices.ContainsFunc(oddBreaks, func(b string) bool { return bytes.Contains(text, []byte(b)) })
}

// splitList cuts a List in block style at the dashes of its items, and returns nil
// for any other document. A cut inside a quoted string, or between an anchor and its
// alias, leaves an item that does not parse; [Visit] then takes the document whole.
func splitList(doc chunk) []chunk {
	const key = "items:"
	text := doc.text()
	keyAt := 0
	if !bytes.HasPrefix(text, []byte(key)) {
		if keyAt = bytes.Index(text, []byte("\n"+key)) + 1; keyAt == 0 {
			return nil
		}
	}
	cuts := itemCuts(text, keyAt+len(key))
	if len(cuts) < 2 {
		return nil
	}
	head, tail := text[:cuts[0]], text[cuts[len(cuts)-1]:]
	if len(head)+len(tail) > maxChunkBytes || hasOddBreak(head) {
		return nil
	}
	shell, err := parseYAML(slices.Concat(head, tail))
	if err != nil || shell == nil || shell.Kind != yaml.MappingNode || shell.Style&yaml.FlowStyle != 0 {
		return nil
	}
	t := &tree{chunk: doc, root: shell}
	if t.checkShape() != nil || t.hasAliases || t.repeatedKey(shell) != nil {
		return nil
	}
	items := valueIndex(shell.Content, "items")
	if items < 0 || shell.Content[items-1].Line != 1+bytes.Count(text[:keyAt], []byte("\n")) || !isEmpty(shell.Content[items]) || hasMerge(shell) {
		return nil
	}
	parent := &list{doc, typeOf(shell), shell}
	if !parent.isList() {
		return nil
	}
	chunks := make([]chunk, len(cuts)-1)
	item := doc
	item.list = parent
	for i := range chunks {
		item = item.from(doc.start+cuts[i], doc.start+cuts[i+1])
		chunks[i] = item
	}
	return chunks
}

// itemCuts returns the offset of each item of the block sequence that follows a key
// ending at from, and last the offset of what follows the sequence.
func itemCuts(text []byte, from int) []int {
	var cuts []int
	indent := -1
	for offset, line := range lines(text[from:]) {
		n := indentOf(line)
		switch {
		case indent >= 0 && n > indent, isBlank(line[n:]):
		case offset > 0 && (indent < 0 || n == indent) && startsWithToken(line[n:], "-"):
			cuts, indent = append(cuts, from+offset), n
		case indent >= 0 && n == 0 && isLetter(line[0]):
			return append(cuts, from+offset)
		default:
			return nil
		}
	}
	return append(cuts, len(text))
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// skim returns the type of a document without parsing it, if the document is plain
// enough to be sure: every unindented line is a simple key, a dash or a comment, and
// apiVersion and kind each stand once, with a one-word value.
func skim(text []byte) (t Type, ok bool) {
	var last *string
	for line := range bytes.Lines(text) {
		if line[0] == ' ' || startsWithToken(line, "-") || isBlank(line) {
			if last != nil && !isBlank(line) {
				return t, false
			}
			continue
		}
		key, value, found := bytes.Cut(line, []byte(":"))
		if !found || !isWord(key) || len(value) > 0 && !isSpace(value[0]) {
			return t, false
		}
		switch string(key) {
		case "apiVersion":
			last = &t.APIVersion
		case "kind":
			last = &t.Kind
		default:
			last = nil
			continue
		}
		if value = bytes.Trim(value, " \r\n"); *last != "" || !isWord(value) {
			return t, false
		}
		*last = string(value)
	}
	return t, t.APIVersion != "" && t.Kind != "" && !hasOddBreak(text)
}

func isWord(text []byte) bool {
	for _, c := range text {
		if !isLetter(c) && (c < '-' || c > '9') && c != '_' {
			return false
		}
	}
	return len(text) > 0 && isLetter(text[0])
}
