// Package lint holds the catalogue of findings, and the rules that can be
// checked without playing a scenario.
package lint

import (
	"fmt"
	"slices"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// Severity orders findings by how much they matter.
type Severity int

// The severities, in rising order.
const (
	Note Severity = iota + 1
	Warning
	Error
)

var severityNames = []string{Note: "note", Warning: "warning", Error: "error"}

func (s Severity) String() string { return severityNames[s] }

// ParseSeverity is the inverse of [Severity.String].
func ParseSeverity(name string) (Severity, error) {
	if i := slices.Index(severityNames, name); i > 0 {
		return Severity(i), nil
	}
	return 0, fmt.Errorf("unknown severity %q: use error, warning or note", name)
}

// A Rule is one kind of finding.
type Rule struct {
	Name string
	// Severity is that of its findings, except where Doc names a milder case.
	Severity Severity
	// Summary is one line. Doc and Remedy are Markdown paragraphs.
	Summary, Doc, Remedy string
}

// A Finding is one problem in one object.
type Finding struct {
	Rule     *Rule
	Severity Severity
	// Subject is the workload concerned or, for a budget or autoscaler that
	// concerns none, that object.
	Subject workload.Ref
	// Workload is nil if Subject is no workload.
	Workload *workload.Workload
	// Field is the setting of Workload to blame. It is nil if At lies in another object.
	Field source.Path
	At    source.Position
	// Title continues the subject's name: "Deployment/web " + "cannot roll out".
	Title string
	// Detail gives the cause in a sentence or two, and Help what to do about it.
	Detail, Help string
}

// Headline returns the subject's name and the title.
func (f *Finding) Headline() string { return f.Subject.String() + " " + f.Title }
