package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/cluster"
)

func newSnapshotCommand() *cobra.Command {
	var connection connectionFlags
	var output string
	cmd := &cobra.Command{
		Use:   "snapshot",
		Short: "Write a live cluster as a file for --cluster",
		Long: `Snapshot reads the cluster that kubectl would use and prints what scheduling needs of
it. Environment values, commands, arguments, secrets and last-applied annotations are
left out; names, labels and image names stay.

It covers every namespace that you may read, because all pods take up room. What you may
not read is recorded in the file, and makes the same verdicts unknown as with --live.`,
		Example: `  kubestow snapshot --context prod > prod.yaml
  kubestow check --cluster prod.yaml app.yaml`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			format := cluster.Format(output)
			if format != cluster.YAML && format != cluster.JSON {
				return fmt.Errorf("unknown output format %q: use yaml or json", output)
			}
			objects, _, err := connection.read(cmd)
			if err != nil {
				return err
			}
			for _, unseen := range objects.Unseen() {
				fmt.Fprintln(cmd.ErrOrStderr(), "kubestow:", unseen)
			}
			return objects.WriteSnapshot(cmd.OutOrStdout(), format)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", string(cluster.YAML), "`FORMAT`: yaml or json")
	flags.StringP("namespace", "n", "", "the `NAMESPACE` to read, if you may not list them all")
	flags.BoolP("all-namespaces", "A", true, "a snapshot always covers all that you may read")
	flags.Lookup("all-namespaces").Hidden = true
	connection.register(flags)
	complete(cmd, "output", []string{string(cluster.YAML), string(cluster.JSON)})
	return cmd
}
