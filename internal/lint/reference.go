package lint

import (
	"fmt"
	"strings"
)

//go:generate go run ../../hack/rules ../../docs/rules.md

// Explanation returns the rule's full text, as Markdown paragraphs.
func (r *Rule) Explanation() string {
	return r.Summary + ".\n\n" + r.Doc + "\n\nRemedy: " + r.Remedy + "\n"
}

// Reference returns the reference page of all rules, as Markdown.
func Reference() string {
	var b strings.Builder
	b.WriteString(`<!-- Generated from internal/lint by "make generate". Do not edit. -->

# Rules

Each finding of ` + "`kubestow check`" + ` names one of these rules, and ` + "`kubestow rules NAME`" + ` prints the same
text. [check.md](check.md) says what the severities mean and how to accept a finding.

| Rule | Severity | Found by | Summary |
|---|---|---|---|
`)
	for _, r := range Rules {
		foundBy := "scenarios"
		if r.Static() {
			foundBy = "reading"
		}
		fmt.Fprintf(&b, "| [%s](#%[1]s) | %s | %s | %s |\n", r.Name, r.Severity, foundBy, r.Summary)
	}
	for _, r := range Rules {
		fmt.Fprintf(&b, "\n## %s\n\n**%s.** %s", r.Name, r.Severity, r.Explanation())
	}
	return b.String()
}
