package cli

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/policy/policyfile"
)

// policyFlags are -p and -n.
type policyFlags struct {
	paths []string
	// given are policies that came some other way than by -p.
	given []*manifest.File
	// namespace is that of objects that name none. It is empty, unless given,
	// until load has run.
	namespace string
}

// addTo defines -p, and -n unless cmd has it already.
func (f *policyFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&f.paths, "policy", "p", nil, "policy `file` or directory; may be repeated")
	_ = cmd.MarkFlagFilename("policy", manifest.Extensions...) // The flag exists.
	if cmd.Flags().Lookup("namespace") == nil {
		cmd.Flags().StringVarP(&f.namespace, "namespace", "n", "", `namespace of objects that name none (default "default")`)
	}
}

// load reads the policies and starts a run of them. Namespaces have the labels
// that their objects among inputs give them, or else those in known.
func (f *policyFlags) load(cmd *cobra.Command, inputs []*manifest.File, known map[string]map[string]string) (*policy.Run, error) {
	files, err := manifest.Load(f.paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	loaded, err := policyfile.Read(append(files, f.given...), inputs, f.namespace)
	if err != nil {
		return nil, err
	}
	if len(f.paths) > 0 && len(loaded.Set.Policies()) == 0 {
		return nil, fmt.Errorf("%s: no policy found", strings.Join(f.paths, ", "))
	}
	f.namespace = loaded.Namespace
	printLines(cmd.ErrOrStderr(), loaded.Notices)

	namespaces := map[string]map[string]string{}
	if loaded.Set.UsesNamespaceLabels() {
		given, err := policyfile.NamespaceLabels(inputs)
		if err != nil {
			return nil, err
		}
		maps.Copy(namespaces, known)
		maps.Copy(namespaces, given)
	}
	return loaded.Set.NewRun(namespaces), nil
}

// requireWith checks the arguments of a command that needs both policies and inputs.
func (f *policyFlags) requireWith(inputs []string) error {
	switch {
	case len(f.paths) == 0:
		return errors.New("no policy given; name a file or directory with -p")
	case len(inputs) == 0:
		return errors.New("no input given; name files or directories, or - for standard input")
	}
	return stdinOnce(inputs, f.paths)
}

// stdinOnce refuses "-" for more than one kind of input.
func stdinOnce(kinds ...[]string) error {
	if len(slices.DeleteFunc(kinds, func(paths []string) bool { return !slices.Contains(paths, "-") })) > 1 {
		return errors.New("standard input can hold only one kind of input; give the others as files")
	}
	return nil
}
