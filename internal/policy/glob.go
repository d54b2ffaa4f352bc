package policy

import (
	"path"
	"slices"
	"strings"

	"github.com/kubestow/kubestow/internal/workload"
)

const globCharacters = `*?[\`

// A glob is a pattern for workloads' names.
type glob struct {
	pattern string
	// literal is text that every match contains. Looking for it first is several
	// times faster than matching, which counts with a thousand policies.
	literal string
}

func newGlob(pattern string) glob {
	g := glob{pattern: pattern}
	plain := pattern
	if i := strings.IndexAny(pattern, `[\`); i >= 0 {
		plain = pattern[:i]
	}
	for run := range strings.FieldsFuncSeq(plain, func(r rune) bool { return r == '*' || r == '?' }) {
		if len(run) > len(g.literal) {
			g.literal = run
		}
	}
	return g
}

// matches reports whether g matches w's name or generateName.
func (g glob) matches(w *workload.Workload) bool {
	return g.matchesName(w.Name) || g.matchesName(w.GenerateName)
}

func (g glob) matchesName(name string) bool {
	if name == "" || !strings.Contains(name, g.literal) {
		return false
	}
	ok, _ := path.Match(g.pattern, name) // Validation has refused bad patterns.
	return ok
}

func isGlob(pattern string) bool { return strings.ContainsAny(pattern, globCharacters) }

func allExact(patterns []string) bool { return !slices.ContainsFunc(patterns, isGlob) }

// QuoteGlob returns a glob that matches name and nothing else.
func QuoteGlob(name string) string {
	var b strings.Builder
	for _, r := range name {
		if strings.ContainsRune(globCharacters, r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}
