package manifest

import (
	"bytes"
	"fmt"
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
	offset, line := t.failingLine(err)
	// A bad line often parses by itself, and spoils the next.
	before := bytes.TrimRight(text[:offset], " \r\n")
	previous := bytes.LastIndexByte(before, '\n') + 1
	if cause := lineFault(before[previous:]); cause != "" {
		return source.Errorf(t.lineAt(previous), "%s", cause)
	}
	if cause := lineFault(line); cause != "" {
		return source.Errorf(t.lineAt(offset), "%s", cause)
	}
	if start := bytes.TrimLeft(text, "{ \t\r\n"); bytes.HasPrefix(start, []byte(`"`)) && bytes.ContainsRune(text[:len(text)-len(start)], '{') {
		if _, err := splitJSON(t.chunk); err != nil {
			return err
		}
	}
	_, problem := libraryProblem(err)
	switch {
	case bytes.HasPrefix(line[indentOf(line):], []byte("\t")):
		return source.Errorf(t.lineAt(offset), "indented with a tab, which YAML forbids; use spaces")
	case strings.Contains(problem, "max depth"):
		return tooDeep(t.lineAt(offset))
	case strings.Contains(problem, "end of stream"):
		problem = "a quote is not closed"
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "expected '-'"), strings.Contains(problem, "not allowed in this context"):
		problem += `; check the indentation, and quote values that contain ": "`
	}
	return source.Errorf(t.lineAt(offset), "invalid YAML: %s", problem)
}

func (t *tree) lineAt(offset int) source.Position {
	return source.Position{File: t.file.Name, Line: t.at(offset).Line}
}

const unrenderedTemplate = "this is an unrendered Helm template; give kubestow the output of `helm template`"

// lineFault recognises what is often found in manifests but is not YAML.
func lineFault(line []byte) string {
	start := bytes.TrimLeft(line, " \t")
	switch before, _, templated := bytes.Cut(line, []byte("{{")); {
	case templated && !bytes.ContainsAny(before, "#\"'"):
		return unrenderedTemplate
	case bytes.HasPrefix(start, []byte("\u00A0")), bytes.Contains(line, []byte(":\u00A0")):
		return "has a no-break space, as text copied from a web page can; use plain spaces"
	case bytes.HasPrefix(start, []byte("// ")):
		return "neither YAML nor JSON has // comments"
	case bytes.HasPrefix(line, []byte("```")):
		return "remove the Markdown code fence"
	case bytes.HasPrefix(line, []byte("<<<<<<< ")):
		return "unresolved merge conflict"
	}
	return ""
}

// libraryProblem takes apart the library's "yaml: line 3: problem". The line may be 0.
func libraryProblem(err error) (line int, problem string) {
	problem = strings.TrimPrefix(err.Error(), "yaml: ")
	if _, err := fmt.Sscanf(problem, "line %d:", &line); err == nil {
		_, problem, _ = strings.Cut(problem, ": ")
	}
	return line, problem
}

// Finding a line means parsing some twenty times, which larger documents are spared.
const maxSearchedBytes = 256 << 10

// failingLine finds the line at which the text starts to give err. The library's own
// line is often that of the enclosing block, or missing.
func (t *tree) failingLine(err error) (offset int, line []byte) {
	text := t.text()
	var starts []int
	for offset := range lines(text) {
		starts = append(starts, offset)
	}
	last := len(starts) - 1
	starts = append(starts, len(text))
	number, problem := libraryProblem(err)
	i := min(max(number-1, 0), last)
	if len(text) <= maxSearchedBytes {
		i = sort.Search(last, func(i int) bool {
			_, err := parseYAML(text[:starts[i+1]])
			return err != nil && strings.HasSuffix(err.Error(), problem)
		})
	}
	return starts[i], text[starts[i]:starts[i+1]]
}

func isUnprintable(r rune) bool {
	return r == utf8.RuneError || unicode.IsControl(r) && !unicode.IsSpace(r)
}
