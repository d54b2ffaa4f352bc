package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/live"
	"github.com/kubestow/kubestow/internal/manifest"
	"github.com/kubestow/kubestow/internal/workload"
)

// clusterFlags choose the cluster that a command checks against. The command must
// have a --namespace flag of its own.
type clusterFlags struct {
	files         []string
	live          bool
	autoscaled    bool
	allNamespaces bool
	connection    connectionFlags
}

// A chosenCluster is what clusterFlags ask for.
type chosenCluster struct {
	*cluster.Cluster
	// policies are the cluster's own.
	policies []cluster.Policy
	// namespace is that of objects that name none: -n, else a live cluster's
	// context's, else "default".
	namespace string
	// scope is the namespace whose running workloads to judge, or empty for all.
	scope string
}

func (f *clusterFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.files, "cluster", nil, "check against the nodes and pods in `FILE`: a snapshot, kubectl's output or NodeGroups (repeatable)")
	flags.BoolVar(&f.live, "live", false, "check against the cluster that kubectl would use, which is only read")
	flags.BoolVar(&f.autoscaled, "autoscaled", false, "let every shape of node grow (default: where Karpenter or cluster-autoscaler shows)")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "with no INPUT, judge the running workloads of every namespace")
	f.connection.register(flags)
	cobra.CheckErr(cmd.MarkFlagFilename("cluster", manifest.Extensions...))
}

// given reports whether there is a cluster, and so something to judge without INPUT.
func (f *clusterFlags) given() bool { return f.live || len(f.files) > 0 }

// load returns the cluster, which is the assumed one if none was given.
func (f *clusterFlags) load(cmd *cobra.Command) (*chosenCluster, error) {
	flags := cmd.Flags()
	if err := f.validate(); err != nil {
		return nil, err
	}
	holdingPace.adopt()
	named := givenNamespace(flags)
	chosen := &chosenCluster{namespace: cmp.Or(named, metav1.NamespaceDefault), scope: named}
	growth := cluster.GrowsIfShown
	if f.autoscaled {
		growth = cluster.Grows
	} else if flags.Changed("autoscaled") {
		growth = cluster.Fixed
	}

	var objects *cluster.Builder
	var err error
	from := cluster.FromFile
	switch {
	case f.live:
		objects, chosen.namespace, err = f.connection.read(cmd)
		from, chosen.scope = cluster.Live, chosen.namespace
	case f.given():
		objects, err = readClusterFiles(cmd, f.files, chosen.namespace)
	default:
		chosen.Cluster = cluster.Assume(growth)
		return chosen, nil
	}
	if err != nil {
		return nil, err
	}
	if f.allNamespaces {
		chosen.scope = metav1.NamespaceAll
	}
	chosen.policies = objects.Policies()
	chosen.Cluster, err = objects.Build(from, growth)
	return chosen, err
}

func (f *clusterFlags) validate() error {
	switch unused := f.connection.firstGiven(); {
	case f.live && len(f.files) > 0:
		return errors.New("give --cluster or --live, not both; to pick one of your kubeconfig's clusters, use --context")
	case !f.live && unused != "":
		return fmt.Errorf("--%s has no effect without --live", unused)
	}
	return nil
}

func readClusterFiles(cmd *cobra.Command, paths []string, namespace string) (*cluster.Builder, error) {
	files, err := manifest.Load(paths, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	return cluster.Read(files, namespace)
}

// judges reports whether a running workload is one that the user asked about.
func (c *chosenCluster) judges(w *workload.Workload) bool {
	return c.scope == metav1.NamespaceAll || w.Namespace == c.scope
}

func givenNamespace(flags *pflag.FlagSet) string {
	if flag := flags.Lookup("namespace"); flag.Changed {
		return flag.Value.String()
	}
	return ""
}

// connectionFlags are kubectl's, less its --cluster.
type connectionFlags struct {
	set        *pflag.FlagSet
	kubeconfig string
	overrides  clientcmd.ConfigOverrides
}

func (f *connectionFlags) register(flags *pflag.FlagSet) {
	f.set = pflag.NewFlagSet("connection", pflag.ContinueOnError)
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ContextOverrideFlags.ClusterName.LongName = ""
	names.ContextOverrideFlags.Namespace.LongName = ""
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.CurrentContext.Description = "use the kubeconfig context `NAME`; --as, --server, --token and kubectl's other connection flags work too"
	clientcmd.BindOverrideFlags(&f.overrides, f.set, names)
	f.set.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Name != clientcmd.FlagContext })
	f.set.StringVar(&f.kubeconfig, "kubeconfig", "", "use the kubeconfig in `FILE`")
	flags.AddFlagSet(f.set)
}

func (f *connectionFlags) firstGiven() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && name == "" {
			name = flag.Name
		}
	})
	return name
}

// read returns the live cluster's objects, and the namespace that kubectl would use.
func (f *connectionFlags) read(cmd *cobra.Command) (*cluster.Builder, string, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = f.kubeconfig
	f.overrides.Context.Namespace = givenNamespace(cmd.Flags())
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &f.overrides)
	config, err := loader.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New("no cluster is configured; set KUBECONFIG, or give --kubeconfig or --context")
	}
	if err != nil {
		return nil, "", err
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, "", err
	}
	objects, err := live.Read(cmd.Context(), config, namespace)
	return objects, namespace, err
}
