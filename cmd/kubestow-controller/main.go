// Command kubestow-controller applies placement policies to pods as they are created.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"runtime/debug"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/kubestow/kubestow/internal/controller"
)

func main() {
	// Most of the heap is a cache that stays, so room for garbage need not match it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(40)
	}
	if err := newCommand().ExecuteContext(signals.SetupSignalHandler()); err != nil {
		fmt.Fprintln(os.Stderr, "kubestow-controller:", err)
		os.Exit(1)
	}
}

type flags struct {
	controller.Options
	kubeconfig, webhookURL string
	verbosity              int
}

func newCommand() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "kubestow-controller",
		Short: "Apply placement policies to pods as they are created",
		Long: `Apply placement policies to pods as they are created, and keep the policies' status.

In a cluster, install it with the Helm chart. For development it also runs outside
one, once charts/kubestow/crds/ is applied: given --webhook-url, it listens on that
address only, registers its webhooks there, and removes them when it is stopped.`,
		Example:       "  kubestow-controller --kubeconfig ~/.kube/dev --namespace kubestow-system --webhook-url https://127.0.0.1:9443",
		Args:          cobra.NoArgs,
		SilenceUsage:  true,
		SilenceErrors: true,
		RunE:          func(cmd *cobra.Command, _ []string) error { return f.run(cmd.Context()) },
	}
	set := cmd.Flags()
	set.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file`; in a pod, its ServiceAccount is used")
	set.StringVar(&f.Namespace, "namespace", "", "the controller's own namespace, for its Secret and Lease (required)")
	set.StringSliceVar(&f.ExcludedNamespaces, "exclude-namespaces", []string{"kube-system"}, "namespaces whose pods are left alone, besides its own")
	set.StringVar(&f.webhookURL, "webhook-url", "", "run outside the cluster and register the webhooks at this `https://host:port`")
	set.StringVar(&f.WebhookAddress, "webhook-address", "", "`host:port` for the webhooks (default: that of --webhook-url, or :9443)")
	set.StringVar(&f.MetricsAddress, "metrics-address", "", "`host:port` for /metrics (default: none)")
	set.StringVar(&f.HealthAddress, "health-address", "", "`host:port` for /healthz and /readyz (default: none)")
	set.DurationVar(&f.CertificateLifetime, "certificate-lifetime", 365*24*time.Hour, "validity of each certificate, which is rotated after a third of it")
	set.IntVarP(&f.verbosity, "verbosity", "v", 0, "log verbosity; 2 logs each pod that is changed")
	return cmd
}

// minCertificateLifetime allows for certificates that count time in whole seconds.
const minCertificateLifetime = 6 * time.Second

func (f *flags) run(ctx context.Context) error {
	if f.Namespace == "" {
		return errors.New("--namespace is required")
	}
	if f.CertificateLifetime < minCertificateLifetime {
		return fmt.Errorf("--certificate-lifetime must be at least %v", minCertificateLifetime)
	}
	if f.webhookURL != "" {
		u, err := url.Parse(f.webhookURL)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.Path != "" && u.Path != "/" {
			return fmt.Errorf("--webhook-url %q is not of the form https://host:port", f.webhookURL)
		}
		f.WebhookURL = u
		f.WebhookAddress = cmp.Or(f.WebhookAddress, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")))
	}
	f.WebhookAddress = cmp.Or(f.WebhookAddress, ":9443")

	logger := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: slog.Level(-f.verbosity)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)

	config, err := f.restConfig()
	if err != nil {
		return err
	}
	config.QPS = -1 // each kind of request is bounded where it is made
	return controller.Run(ctx, config, f.Options)
}

// restConfig never turns to $KUBECONFIG or ~/.kube/config: registering a webhook on
// whichever cluster is current would be too easy a mistake.
func (f *flags) restConfig() (*rest.Config, error) {
	if f.kubeconfig != "" {
		return clientcmd.BuildConfigFromFlags("", f.kubeconfig)
	}
	config, err := rest.InClusterConfig()
	if errors.Is(err, rest.ErrNotInCluster) {
		return nil, errors.New("--kubeconfig is required outside a cluster")
	}
	return config, err
}
