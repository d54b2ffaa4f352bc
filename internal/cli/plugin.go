package cli

import (
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

// nameAsInvoked makes help say "kubectl stow" when kubectl runs the program as its
// plugin kubectl-stow.
func nameAsInvoked(root *cobra.Command, program string) {
	if strings.TrimSuffix(filepath.Base(program), ".exe") != "kubectl-stow" {
		return
	}
	const name = "kubectl stow"
	root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: name}
	for _, cmd := range append(root.Commands(), root) {
		// Other programs, such as Helm, still know it as kubestow.
		for _, sub := range root.Commands() {
			cmd.Example = strings.ReplaceAll(cmd.Example, "kubestow "+sub.Name(), name+" "+sub.Name())
		}
	}
}
