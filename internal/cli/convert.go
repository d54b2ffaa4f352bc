package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kubestow/kubestow/internal/dialect"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/policy"
	"github.com/kubestow/kubestow/internal/source"
)

type convertOptions struct {
	from, namespace string
}

func newConvertCommand() *cobra.Command {
	var opts convertOptions
	cmd := &cobra.Command{
		Use:   "convert [--from scf] RESOURCE...",
		Short: "Print the policy that equals another project's placement settings",
		Long: `Convert prints the kubestow policy that equals the placement settings in another
project's resource, and warns where they drop a stock rule. It knows RuntimeComponent,
OLM's Subscription, KnativeServing, KnativeEventing and OpenStack's Topology, which
-p also takes directly, and with --from scf the Helm values of SUSE Cloud Foundry.

A RESOURCE is a YAML or JSON file, a directory, or - for standard input.`,
		Example: `  # Turn a KnativeServing's overrides into a policy
  kubestow convert knative-serving.yaml > policy.yaml

  # The same for what a cluster has
  kubectl get subscription widget -n operators -o yaml | kubestow convert -

  # Helm values name neither a kind nor a namespace
  kubestow convert --from scf -n scf values.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(manifest.Extensions, cobra.ShellCompDirectiveFilterFileExt),
		RunE:              opts.run,
	}
	cmd.Flags().StringVar(&opts.from, "from", "", "`format` of input that names no kind: scf")
	cmd.Flags().StringVarP(&opts.namespace, "namespace", "n", "", "namespace of resources that name none")
	_ = cmd.RegisterFlagCompletionFunc("from", cobra.FixedCompletions([]string{"scf"}, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return cmd
}

func (opts *convertOptions) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("no resource given; name a file, or - for standard input")
	}
	files, err := manifest.Load(args, cmd.InOrStdin())
	if err != nil {
		return err
	}
	translations, err := opts.translate(files)
	if err != nil {
		return err
	}
	var (
		documents [][]byte
		notices   []policy.Notice
	)
	for _, t := range translations {
		notices = slices.Concat(notices, t.Notices, t.Cautions)
		for _, d := range t.Policies {
			if _, err := policy.New(d); err != nil {
				return err
			}
			text, err := dialect.Marshal(d)
			if err != nil {
				return err
			}
			documents = append(documents, text)
		}
	}
	printLines(cmd.ErrOrStderr(), notices)
	_, err = cmd.OutOrStdout().Write(bytes.Join(documents, []byte("---\n")))
	return err
}

func (opts *convertOptions) translate(files []*manifest.File) ([]*dialect.Translation, error) {
	switch {
	case opts.from == "scf" && len(files) == 1:
		t, err := dialect.TranslateSCF(files[0], opts.namespace)
		return []*dialect.Translation{t}, err
	case opts.from == "scf":
		return nil, errors.New("--from scf takes one file of values")
	case opts.from != "":
		return nil, fmt.Errorf("--from takes only scf, not %q; other formats are known by their kind", opts.from)
	}
	translations, err := manifest.Visit(files, dialect.Knows, func(o *manifest.Object) (*dialect.Translation, error) {
		return dialect.Translate(o, dialect.Context{Namespace: cmp.Or(opts.namespace, policy.NoNamespace)})
	})
	if err == nil && len(translations) == 0 {
		err = fmt.Errorf("nothing to convert: the kinds are %s", strings.Join(dialect.Kinds(), ", "))
	}
	if err != nil && slices.ContainsFunc(files, looksLikeValues) {
		err = fmt.Errorf("%w; for SUSE Cloud Foundry's Helm values, add --from scf", err)
	}
	return translations, err
}

func looksLikeValues(f *manifest.File) bool {
	values, err := f.Values("")
	return err == nil && !values.Has(source.Path{"kind"})
}
