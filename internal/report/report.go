// Package report holds the result of a check and writes it for people and programs.
package report

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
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
	// Also names the other scenarios in which the same cause shows.
	Also []scenario.Name
	// Cause is the static rule that explains Result, if one does.
	Cause *lint.Rule
	// Fix is nil unless a change was checked and made the finding go.
	Fix *Fix
}

// Where returns the finding's position or, in a live cluster, its namespace.
func (f *Finding) Where() string { return cmp.Or(f.At.String(), "namespace "+f.Subject.Namespace) }

// Message returns the headline and the detail as one text.
func (f *Finding) Message() string { return f.Headline() + ". " + f.Detail }

// Advice returns the checked fix if there is one, and otherwise the rule's help.
func (f *Finding) Advice() string {
	if f.Fix != nil {
		return f.Fix.String()
	}
	return f.Help
}

// Steps tells the trace that leads to the problem, if there is one.
func (f *Finding) Steps() []Sentence {
	if f.Result == nil {
		return nil
	}
	return Narrate(f.Result.Trace)
}

// A Fix describes a change that was tried on the model.
type Fix struct {
	// Change is an instruction, such as "set maxUnavailable: 1".
	Change string `json:"change"`
	// Checked is what the model then said, such as "completes in every order".
	Checked string `json:"checked"`
	// TradeOff is what the change gives up, if anything.
	TradeOff string `json:"tradeOff,omitempty"`
}

func (f *Fix) String() string { return f.Change + " (checked: " + f.Checked + ")" }

// Reaches reports whether any finding is at least as severe as s.
func (r *Report) Reaches(s lint.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Severity >= s })
}

// ResultOf returns an outcome's result for a scenario, or nil if it was not played.
func ResultOf(o *scenario.Outcome, name scenario.Name) *scenario.Result {
	if i := slices.IndexFunc(o.Results, func(r scenario.Result) bool { return r.Scenario == name }); i >= 0 {
		return &o.Results[i]
	}
	return nil
}

// Basis says in a sentence or two what the workloads were checked against.
func (r *Report) Basis() string {
	c := r.Cluster
	if c.Source == cluster.Assumed {
		return "Assumed three zones of two nodes that grow as needed, and that what the workloads refer to exists. Use --cluster or --live for yours."
	}
	zones := map[string]bool{}
	for _, node := range c.Nodes {
		if zone := node.Labels[corev1.LabelTopologyZone]; zone != "" {
			zones[zone] = true
		}
	}
	basis := "Checked against " + english.Count(len(c.Nodes), "node")
	if len(zones) > 0 {
		basis += " in " + english.Count(len(zones), "zone")
	}
	if slices.ContainsFunc(c.Groups, func(g cluster.Group) bool { return g.Headroom > 0 }) {
		basis += ", with room to grow"
	}
	return basis + "."
}

// Tally counts the workloads and the findings.
func (r *Report) Tally() string {
	var counts [lint.Error + 1]int
	for _, f := range r.Findings {
		counts[f.Severity]++
	}
	tally := fmt.Sprintf("%s: %s, %s, %s", english.Count(len(r.Outcomes), "workload"),
		english.Count(counts[lint.Error], "error"), english.Count(counts[lint.Warning], "warning"), english.Count(counts[lint.Note], "note"))
	if r.Ignored > 0 {
		tally += fmt.Sprintf(", %d ignored", r.Ignored)
	}
	return tally
}
