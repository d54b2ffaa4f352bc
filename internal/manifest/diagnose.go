package manifest

import (
	"bytes"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kubestow/kubestow/internal/source"
)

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
	if start := bytes.TrimLeft(text, "{ \t\r\n"); bytes.HasPrefix(start, []byte(`"`)) && bytes.ContainsRune(text[:len(text)-len(start)], '{') {
		if _, err := splitJSON(t.chunk); err != nil {
			return err
		}
	}
	for offset, line := range lines(text[:offset+len(line)]) {
		if bytes.HasPrefix(line[indentOf(line):], []byte("\u00A0")) {
			return source.Errorf(t.at(offset), "indented with no-break spaces, as text copied from a web page can be; use plain spaces")
		}
	}
	margin := line[:len(line)-len(bytes.TrimLeft(line, " \t"))]
	switch {
	case bytes.ContainsRune(margin, '\t'):
		return source.Errorf(at, "indented with a tab, which YAML forbids; use spaces")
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
