package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/fix"
	"github.com/kubestow/kubestow/internal/report"
)

// suggestEffort is what check may spend on finding fixes: about as much as
// checking this many small workloads.
const suggestEffort = 1500

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	var output string
	writers := map[string]func(io.Writer, *report.Report) error{
		"text": report.WriteText, "json": report.WriteJSON, "sarif": report.WriteSARIF, "html": report.WriteHTML,
	}
	cmd := &cobra.Command{
		Use:   "check [flags] [INPUT...]",
		Short: "Find placement rules that do nothing, and installs, updates and drains that can hang",
		Long: `Check reads the placement rules of each workload, and plays its install, rollout,
scaling, a node drain and a zone loss in every order that Kubernetes could take.

INPUT is files, directories or - for standard input. With no cluster given it
assumes three zones of two nodes that grow as needed. With a cluster and no INPUT
it judges the workloads that run there.

It exits with 1 if there are findings at or above --fail-on, and with 2 if it could
not check.`,
		Example: `  kubestow check app.yaml
  helm template shop ./chart | kubestow check --cluster cluster.yaml -
  kubestow check --live -A --scenario drain --target worker-3
  kubestow check -o sarif manifests/ > kubestow.sarif`,
		RunE: func(cmd *cobra.Command, inputs []string) error {
			write := writers[output]
			if write == nil {
				return fmt.Errorf("unknown output format %q: use text, json, sarif or html", output)
			}
			job, err := flags.load(cmd, inputs)
			if err != nil {
				return err
			}
			r, err := job.run(cmd)
			if err != nil {
				return err
			}
			finished, err := fix.Suggest(cmd.Context(), job.Input, r, suggestEffort)
			if err != nil {
				return err
			}
			if !finished {
				r.Notices = append(r.Notices, "To stay quick, check did not try every fix; `kubestow fix` does.")
			}
			if err := write(cmd.OutOrStdout(), r); err != nil {
				return err
			}
			return job.exit(r)
		},
	}
	flags.register(cmd)
	cmd.Flags().StringVarP(&output, "output", "o", "text", "`format` of the report: text, json, sarif or html")
	complete(cmd, "output", slices.Sorted(maps.Keys(writers)))
	return cmd
}
