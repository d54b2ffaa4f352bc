// Package cli is the kubestow command line: one file per command, each a thin
// adapter from flags to the packages that do the work.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/source"
)

// Exit codes.
const (
	exitOK       = 0
	exitFindings = 1
	exitFailure  = 2
)

// errFindings ends a command that did its job and has already printed what it found.
var errFindings = errors.New("findings at or above --fail-on")

// Main runs the command line in os.Args and returns its exit code.
func Main() int {
	streamingPace.adopt()
	err := newRootCommand().ExecuteContext(context.Background())
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errFindings):
		return exitFindings
	}
	printLines(os.Stderr, errorLines(err))
	return exitFailure
}

func errorLines(err error) []string {
	// cobra indents its suggestions with a tab.
	return strings.Split("kubestow: "+strings.ReplaceAll(err.Error(), "\n\t", "\n  "), "\n")
}

// printLines is the way to the terminal for any text with a name or label in it.
func printLines[T any](w io.Writer, lines []T) {
	for _, line := range lines {
		fmt.Fprintln(w, source.Printable(fmt.Sprint(line)))
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "kubestow",
		Short:         "Set pod placement on any workload, and check that it will work",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		newCheckCommand(),
		newFixCommand(),
		newRenderCommand(),
		newExplainCommand(),
		newConvertCommand(),
		newSnapshotCommand(),
		newRulesCommand(),
		newVersionCommand(),
	)
	nameAsInvoked(root, os.Args[0])
	return root
}
