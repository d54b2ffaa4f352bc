// Package lint holds the catalogue of findings, and the rules that can be
// checked without playing a scenario.
package lint

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubestow/kubestow/internal/cluster"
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

	// refuses is true if the API server turns the workload or its pods away.
	refuses bool
	// A static rule has one or more of these checks. The scenarios' rules have none.
	checkWorkload func(*pass)
	checkTerm     func(*pass, *term)
	checkShared   func(*sharedPass)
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
	// Scope is the whole setting that Field is part of, such as a term.
	Scope source.Path
	At    source.Position
	// Budget is the disruption budget to blame, if any.
	Budget *cluster.Budget
	// Title continues the subject's name: "Deployment/web " + "cannot roll out".
	Title string
	// Detail gives the cause in a sentence or two, and Help what to do about it.
	Detail, Help string
	// Meant is the label key that the user probably meant, where a key is at
	// fault. For a node rule, Written is that key.
	Meant, Written string
	// MeantValue is the value that a node rule on the key Written should have in place of WrittenValue.
	MeantValue   *string
	WrittenValue string
	// Narrowing would make Budget leave out the pods that it must not cover.
	Narrowing *metav1.LabelSelectorRequirement
	// MeantOwnPods is true of a selector that was surely meant for the workload's own pods.
	MeantOwnPods bool
	// MeantNamespace is where the pods are that a term looks for in vain.
	MeantNamespace string
	// Refused is true if no pod of Workload would ever run.
	Refused bool
}

// Headline returns the subject's name and the title.
func (f *Finding) Headline() string { return f.Subject.String() + " " + f.Title }

// Concerns reports whether the finding's Scope is the setting at path, a part of it, or holds it.
func (f *Finding) Concerns(path source.Path) bool {
	return len(f.Scope) > 0 && len(path) > 0 && (f.Scope.HasPrefix(path) || path.HasPrefix(f.Scope))
}
