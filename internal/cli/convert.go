package cli

import "github.com/spf13/cobra"

func newConvertCommand() *cobra.Command { return &cobra.Command{Use: "convert"} }
