package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// addHelmMode gives cmd the flag that the Helm plugin runs it with. Helm 4 throws a
// post-renderer's stderr away and, if it fails, its stdout too. So in this mode
// warnings follow the manifests as comments, and an error takes their place as a bare
// string, which Helm refuses to install and quotes in an error of its own.
func addHelmMode(cmd *cobra.Command) {
	const flag = "helm-plugin"
	enabled := cmd.Flags().Bool(flag, false, "report errors and warnings where Helm 4 shows them")
	_ = cmd.Flags().MarkHidden(flag) // The flag exists.

	report := func(cmd *cobra.Command, err error) error {
		if !*enabled {
			return err
		}
		var message strings.Builder
		printLines(&message, errorLines(err))
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "|\n  %s\n", strings.ReplaceAll(strings.TrimSpace(message.String()), "\n", "\n  "))
		return err
	}
	cmd.SetFlagErrorFunc(report)

	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !*enabled {
			return run(cmd, args)
		}
		// Helm would take a diff, or nothing, for the whole release.
		if cmd.Flags().Changed("diff") || cmd.Flags().Changed("write") {
			return report(cmd, errors.New("--diff and --write cannot be used in a post-renderer"))
		}
		var warnings bytes.Buffer
		cmd.SetErr(&warnings)
		if err := run(cmd, args); err != nil {
			return report(cmd, err)
		}
		for warning := range strings.Lines(warnings.String()) {
			fmt.Fprint(cmd.OutOrStdout(), "# kubestow: ", warning)
		}
		return nil
	}
}
