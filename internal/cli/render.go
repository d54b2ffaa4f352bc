package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/source"
)

type renderOptions struct {
	policies              policyFlags
	diff, write, function bool
}

func newRenderCommand() *cobra.Command {
	var opts renderOptions
	cmd := &cobra.Command{
		Use:   "render -p POLICY [--diff] [--write] INPUT...",
		Short: "Apply placement policies to manifests",
		Long: `Render applies placement policies to the workloads in manifests and prints the
result. Only the placement fields that change are rewritten: comments, order,
quoting and every other byte stay as they were.

An INPUT is a YAML or JSON file, a directory, or - for standard input. If anything
is wrong with a policy or an input, nothing is printed and no file is changed.`,
		Example: `  # See what a policy would change
  kubestow render -p policy.yaml --diff app.yaml

  # Place someone else's release on its way to the cluster
  kubestow render -p policy.yaml release.yaml | kubectl apply -f -

  # Edit a directory of manifests in place
  kubestow render -p policies/ --write deploy/

  # Place a chart's workloads
  helm template shop ./chart | kubestow render -p policy.yaml -n shop -`,
		ValidArgsFunction: cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              opts.run,
	}
	opts.policies.addTo(cmd)
	cmd.Flags().BoolVar(&opts.diff, "diff", false, "print a unified diff instead of the manifests")
	cmd.Flags().BoolVar(&opts.write, "write", false, "change the input files in place")
	cmd.Flags().BoolVar(&opts.function, "krm-function", false, "run as a kustomize function, whose functionConfig is the policy")
	cmd.MarkFlagsMutuallyExclusive("krm-function", "diff")
	cmd.MarkFlagsMutuallyExclusive("krm-function", "write")
	addHelmMode(cmd)
	return cmd
}

func (opts *renderOptions) run(cmd *cobra.Command, inputs []string) error {
	files, err := opts.load(cmd, inputs)
	if err != nil {
		return err
	}
	run, err := opts.policies.load(cmd, files, nil)
	if err != nil {
		return err
	}
	revisions, notices, err := manifest.Rewrite(files, manifest.MayHavePods, func(o *manifest.Object) ([]string, error) {
		return renderObject(o, run, opts.policies.namespace)
	})
	if err != nil {
		return err
	}
	printLines(cmd.ErrOrStderr(), slices.Concat(notices...))
	printLines(cmd.ErrOrStderr(), run.Unused())
	if !opts.diff && !opts.write {
		return manifest.Print(cmd.OutOrStdout(), revisions)
	}
	if opts.write {
		if err := manifest.Write(cmd.Context(), revisions); err != nil {
			return err
		}
	}
	if opts.diff {
		return manifest.Diff(cmd.OutOrStdout(), revisions)
	}
	for _, r := range revisions {
		if r.Changed() {
			fmt.Fprintln(cmd.ErrOrStderr(), "wrote", source.Printable(r.Name))
		}
	}
	return nil
}

func (opts *renderOptions) load(cmd *cobra.Command, inputs []string) ([]*manifest.File, error) {
	if opts.function && len(inputs) == 0 {
		inputs = []string{"-"}
	}
	if err := opts.policies.requireWith(inputs); err != nil && (!opts.function || len(opts.policies.paths) > 0) {
		return nil, err
	}
	if opts.write && slices.Contains(inputs, "-") {
		return nil, errors.New("--write cannot change standard input; name the files, or leave it out")
	}
	files, err := manifest.Load(inputs, cmd.InOrStdin())
	if err != nil || !opts.function {
		return files, err
	}
	config, err := files[0].FunctionConfig()
	opts.policies.given = []*manifest.File{config}
	return files, err
}

// renderObject applies the policies to o, and returns what the user should hear of it.
func renderObject(o *manifest.Object, run *policy.Run, namespace string) ([]string, error) {
	if hidden := o.HiddenPods(); hidden != "" {
		return []string{hidden}, nil
	}
	workloads, err := o.Placements(namespace)
	if err != nil {
		return nil, err
	}
	var notices []string
	for _, w := range workloads {
		result, err := run.Apply(w.Workload)
		if err != nil {
			return nil, err
		}
		if err := o.SetPlacement(w, &result.Workload.Template.Spec); err != nil {
			return nil, err
		}
		notices = append(notices, warningsOf(result)...)
	}
	return notices, nil
}

func warningsOf(result *policy.Result) (lines []string) {
	for _, warning := range result.Warnings() {
		lines = append(lines, warning.String())
	}
	return lines
}
