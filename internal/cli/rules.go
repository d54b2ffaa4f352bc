package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/lint"
)

func newRulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rules [NAME]",
		Short: "List the findings that check can report, or explain one",
		Example: `  kubestow rules
  kubestow rules rollout-stuck`,
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: lint.Names(),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, r := range lint.Rules {
					fmt.Fprintf(table, "%s\t%s\t%s\n", r.Name, r.Severity, r.Summary)
				}
				return table.Flush()
			}
			r, err := lint.Named(args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s (%s)\n\n%s", r.Name, r.Severity, r.Explanation())
			return err
		},
	}
}
