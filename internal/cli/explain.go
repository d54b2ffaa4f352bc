package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/suggest"
)

type explainOptions struct {
	policies policyFlags
	workload string
}

func newExplainCommand() *cobra.Command {
	var opts explainOptions
	cmd := &cobra.Command{
		Use:   "explain -p POLICY [--workload Kind/name] INPUT...",
		Short: "Show where each placement rule comes from",
		Long: `Explain lists the placement that render would give each workload: every rule with
the policy and line it came from, and what was skipped and why.

An INPUT is a YAML or JSON file, a directory, or - for standard input.`,
		Example: `  # Explain every workload of a release
  kubestow explain -p policy.yaml release.yaml

  # Find out why one of them was not spread
  kubestow explain -p policies/ --workload Deployment/webhook release.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              opts.run,
	}
	opts.policies.addTo(cmd)
	cmd.Flags().StringVar(&opts.workload, "workload", "", "explain only this `Kind/name`")
	return cmd
}

// An explanation is what there is to say about one object.
type explanation struct {
	// names are those of its workloads, wanted or not.
	names   []string
	blocks  [][]string
	notices []string
}

func (opts *explainOptions) run(cmd *cobra.Command, inputs []string) error {
	if err := opts.policies.requireWith(inputs); err != nil {
		return err
	}
	files, err := manifest.Load(inputs, cmd.InOrStdin())
	if err != nil {
		return err
	}
	run, err := opts.policies.load(cmd, files, nil)
	if err != nil {
		return err
	}
	explanations, err := manifest.Visit(files, manifest.MayHavePods, func(o *manifest.Object) (explanation, error) { return opts.explain(o, run) })
	if err != nil {
		return err
	}
	var all explanation
	for _, e := range explanations {
		all.names, all.blocks, all.notices = append(all.names, e.names...), append(all.blocks, e.blocks...), append(all.notices, e.notices...)
	}
	if opts.workload != "" && len(all.blocks) == 0 {
		hint := cmp.Or(suggest.Hint(opts.workload, all.names), "; it has "+cmp.Or(english.Some(all.names, 5), "none"))
		return fmt.Errorf("the input has no workload %q%s", opts.workload, hint)
	}

	out := bufio.NewWriter(cmd.OutOrStdout())
	for i, block := range all.blocks {
		if i > 0 {
			fmt.Fprintln(out)
		}
		printLines(out, block)
	}
	err = out.Flush()
	printLines(cmd.ErrOrStderr(), all.notices)
	printLines(cmd.ErrOrStderr(), run.Unused())
	return err
}

func (opts *explainOptions) explain(o *manifest.Object, run *policy.Run) (e explanation, err error) {
	if hidden := o.HiddenPods(); hidden != "" && opts.workload == "" {
		e.notices = []string{hidden}
	}
	workloads, err := o.Placements(opts.policies.namespace)
	for _, w := range workloads {
		e.names = append(e.names, w.String())
		// Applying to the others too tells which policies match nothing at all.
		result, applyErr := run.Apply(w.Workload)
		switch wanted := opts.workload == "" || opts.workload == w.Name || strings.EqualFold(opts.workload, w.String()); {
		case wanted && applyErr != nil:
			err = errors.Join(err, applyErr)
		case wanted:
			e.blocks, e.notices = append(e.blocks, result.Explain()), append(e.notices, warningsOf(result)...)
		}
	}
	return e, err
}
