// Package report holds the result of a check and writes it for people and programs.
package report

import (
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/scenario"
)

// A Report is what every output format shows.
type Report struct {
	// Cluster is what the workloads were checked against.
	Cluster *cluster.Cluster
	// Outcomes has an entry for each workload that was judged, in input order.
	Outcomes []scenario.Outcome
	// Findings are in the order of their workloads, the most severe first.
	Findings []Finding
	// Ignored counts the findings that --ignore or an annotation accepted.
	Ignored int
	// Notices are one-line remarks on the run, such as a policy that matched nothing.
	Notices []string
}

// A Finding is a problem, with the evidence for it and a way out.
type Finding struct {
	lint.Finding
	// Result points at the entry of Outcomes that shows the problem. It is nil if
	// only a static rule found it.
	Result *scenario.Result
	// Fix is nil unless a change was checked and made the finding go.
	Fix *Fix
}

// A Fix describes a change that was tried on the model.
type Fix struct {
	// Change is an instruction, such as "set maxUnavailable: 1".
	Change string
	// Checked is what the model then said, such as "completes in every order".
	Checked string
	// TradeOff is what the change gives up, if anything.
	TradeOff string
}

func (f *Fix) String() string { return f.Change + " (checked: " + f.Checked + ")" }

// Reaches reports whether any finding is at least as severe as s.
func (r *Report) Reaches(s lint.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity >= s })
}
