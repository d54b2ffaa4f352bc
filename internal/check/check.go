// Package check joins the static rules and the scenarios into one report, in
// which one cause gives one finding.
package check

import (
	"cmp"
	"context"
	"slices"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/scenario"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// Options narrow a Run. The zero value checks everything.
type Options struct {
	scenario.Options
	// Ignore lists the rules whose findings are accepted.
	Ignore []*lint.Rule
	// Unknown has the keys of each workload's manifest that the API has no field
	// for, by [lint.Subject].
	Unknown map[workload.Ref][]manifest.UnknownField
	// Budgets are those to report on even if they cover none of the workloads.
	Budgets []cluster.Budget
}

// Run checks workloads, to which policies have been applied, that are created in
// c or take the place of their namesakes there. c includes the input's other objects.
func Run(ctx context.Context, c *cluster.Cluster, workloads []*workload.Workload, opts Options) (*report.Report, error) {
	static := lint.Run(c, workloads, lint.Options{Only: opts.Only, Unknown: opts.Unknown, Budgets: opts.Budgets, Ignore: opts.Ignore})
	outcomes, err := play(ctx, c, workloads, static, opts.Options)
	if err != nil {
		return nil, err
	}
	r := &report.Report{Cluster: c, Outcomes: outcomes}
	for _, f := range join(static, outcomes) {
		if f.Ignored(opts.Ignore) {
			r.Ignored++
			continue
		}
		r.Findings = append(r.Findings, f)
	}
	sortFindings(r)
	r.Notices = annotationNotices(outcomes)
	for _, unseen := range c.Unseen {
		r.Notices = append(r.Notices, english.Sentence(unseen.String()+", so what depends on them is unknown or not checked"))
	}
	return r, nil
}

// play runs the scenarios for the workloads whose pods could run. For the others
// no scenario can start.
func play(ctx context.Context, c *cluster.Cluster, workloads []*workload.Workload, static []lint.Finding, opts scenario.Options) ([]scenario.Outcome, error) {
	refusals := map[*workload.Workload]*lint.Finding{}
	for i, f := range slices.Backward(static) {
		if f.Refused {
			refusals[f.Workload] = &static[i]
		}
	}
	accepted := slices.DeleteFunc(slices.Clone(workloads), func(w *workload.Workload) bool { return refusals[w] != nil })
	played, err := scenario.Run(ctx, lint.Accepted(c), accepted, opts)
	if err != nil || len(refusals) == 0 {
		return played, err
	}
	var outcomes []scenario.Outcome
	for _, w := range workloads {
		switch {
		case refusals[w] != nil:
			outcomes = append(outcomes, neverStarts(refusals[w], opts.Scenarios))
		case len(played) > 0 && played[0].Workload == w:
			outcomes, played = append(outcomes, played[0]), played[1:]
		}
	}
	return outcomes, nil
}

// neverStarts is the outcome for a refused workload: install hangs, and so does
// every other scenario that was asked for by name.
func neverStarts(refusal *lint.Finding, asked []scenario.Name) scenario.Outcome {
	o := scenario.Outcome{Workload: refusal.Workload}
	for _, name := range scenario.All {
		if slices.Contains(asked, name) || len(asked) == 0 && name == scenario.Install {
			o.Results = append(o.Results, scenario.Result{
				Scenario: name, Verdict: scenario.Stuck, Worst: scenario.Worst{Exact: true},
				Cause: &scenario.Cause{Kind: scenario.NotInstalled, Field: refusal.Field, Explanation: refusal.Detail},
			})
		}
	}
	return o
}

// sortFindings orders findings by workload, then by falling severity, then by line.
func sortFindings(r *report.Report) {
	rank := make(map[*workload.Workload]int, len(r.Outcomes)+1)
	for i, o := range r.Outcomes {
		rank[o.Workload] = i
	}
	rank[nil] = len(r.Outcomes)
	slices.SortStableFunc(r.Findings, func(a, b report.Finding) int {
		return cmp.Or(rank[a.Workload]-rank[b.Workload], int(b.Severity-a.Severity), cmp.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line)
	})
}

// annotationNotices reports names in ignore annotations that accept nothing.
func annotationNotices(outcomes []scenario.Outcome) []string {
	var notices []string
	for _, o := range outcomes {
		for _, name := range lint.IgnoredBy(o.Workload) {
			if _, err := lint.Named(name); err != nil {
				at := o.Workload.Locate(source.Path{"metadata", "annotations", lint.IgnoreAnnotation})
				notices = append(notices, source.Errorf(at, "%s ignores an %w", o.Workload, err).Error())
			}
		}
	}
	return notices
}
