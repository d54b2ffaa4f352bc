package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/dialect"
	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/fix"
	"github.com/kubestow/kubestow/internal/lint"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/report"
	"github.com/kubestow/kubestow/internal/workload"
)

type fixOptions struct {
	checkFlags
	write, asPolicy bool
}

func newFixCommand() *cobra.Command {
	var opts fixOptions
	cmd := &cobra.Command{
		Use:   "fix [--write | --as-policy] [flags] [INPUT...]",
		Short: "Find the smallest changes that make check's findings go",
		Long: `Fix tries changes from a short catalogue on the errors and warnings of check. It
keeps a change only if the finding goes and no scenario gets worse, and prefers those
that keep your guarantees. It weakens a hard rule only for an error, unless
--scenario, --target or --fail-on asks about the warning.

It prints a diff, and on standard error what each change trades away and what is left.
It exits with 1 if findings at or above --fail-on would be left.`,
		Example: `  kubestow fix app.yaml
  kubestow fix --cluster cluster.yaml --write manifests/
  helm template shop ./chart | kubestow fix --as-policy -n shop - > policy.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              opts.run,
	}
	opts.register(cmd)
	cmd.Flags().BoolVar(&opts.write, "write", false, "change the input files in place")
	cmd.Flags().BoolVar(&opts.asPolicy, "as-policy", false, "print policies that make the changes, for manifests that are not yours to edit")
	cmd.MarkFlagsMutuallyExclusive("write", "as-policy")
	return cmd
}

func (opts *fixOptions) run(cmd *cobra.Command, inputs []string) error {
	if opts.write && (len(inputs) == 0 || slices.Contains(inputs, "-")) {
		return errors.New("--write changes files only; name them, or use --as-policy")
	}
	job, err := opts.load(cmd, inputs)
	if err != nil {
		return err
	}
	in, reach := job.Input, fix.Reach{Placement: opts.asPolicy}
	rest := "Not changed, since there are no manifests to edit:"
	switch {
	case opts.asPolicy:
		rest = "Left, since a policy sets placement only, and no strategy, budget or nodes:"
	case len(inputs) > 0:
		rest = "Left, since no change to these manifests was found that mends them:"
		reach = fix.Reach{Placement: true, Strategy: true, Budgets: job.Options.Budgets}
		in.Workloads = job.written
		in.Place = func(w *workload.Workload) (*workload.Workload, error) {
			placed, _, err := job.policies.Place(w)
			return placed, err
		}
	}
	plan, err := fix.Apply(cmd.Context(), in, reach)
	if err != nil {
		return err
	}
	if err := opts.deliver(cmd, job, plan); err != nil {
		return err
	}
	outcome := "would be mended"
	if opts.write {
		outcome = "mended in place"
	}
	if err := explainPlan(cmd.ErrOrStderr(), plan, slices.Concat(job.notices, plan.Rest.Notices), outcome, rest); err != nil {
		return err
	}
	return job.exit(plan.Rest)
}

// deliver prints or writes the changes.
func (opts *fixOptions) deliver(cmd *cobra.Command, job *checkJob, plan *fix.Plan) error {
	if opts.asPolicy {
		return printAsPolicies(cmd.OutOrStdout(), job, plan)
	}
	revisions, err := plan.Splice(job.files, opts.policies.namespace)
	if err != nil {
		return err
	}
	if !opts.write {
		return manifest.Diff(cmd.OutOrStdout(), revisions)
	}
	return manifest.Write(cmd.Context(), revisions)
}

func printAsPolicies(w io.Writer, job *checkJob, plan *fix.Plan) error {
	var out []byte
	for i, edit := range plan.Edits {
		others, err := job.policies.Matching(edit.Before)
		if err != nil {
			return err
		}
		text, err := dialect.Marshal(edit.AsPolicy(others))
		if err != nil {
			return err
		}
		if i > 0 {
			out = append(out, "---\n"...)
		}
		out = append(out, text...)
	}
	_, err := w.Write(out)
	return err
}

// explainPlan tells what the changes mend and trade away, and what is left and why.
func explainPlan(w io.Writer, plan *fix.Plan, notices []string, outcome, whyLeft string) error {
	left := slices.DeleteFunc(slices.Clone(plan.Rest.Findings), func(f report.Finding) bool {
		return f.Severity == lint.Note && f.Rule != lint.Undecided
	})
	if err := report.WriteFindings(w, plan.Fixed); err != nil {
		return err
	}
	if len(left) > 0 {
		fmt.Fprintf(w, "%s\n\n", whyLeft)
	}
	if err := report.WriteFindings(w, left); err != nil {
		return err
	}
	printLines(w, notices)
	_, err := fmt.Fprintf(w, "%s %s, %d left\n", english.Count(len(plan.Fixed), "finding"), outcome, len(left))
	return err
}
