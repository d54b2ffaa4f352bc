// Package controller applies placement policies to pods as they are created, and
// reports in each policy's status what it does and what is left to do.
package controller

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"k8s.io/apimachinery/pkg/util/wait"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/kubestow/kubestow/internal/controller/endpoint"
	"github.com/kubestow/kubestow/internal/controller/inventory"
)

// Options are the controller's settings.
type Options struct {
	// Namespace holds the certificate's Secret and the Lease. Its pods are left alone.
	Namespace          string
	ExcludedNamespaces []string
	// WebhookURL, if set, makes the controller register itself there.
	WebhookURL *url.URL
	// The addresses are host:port. Metrics and health are not served without one.
	WebhookAddress, MetricsAddress, HealthAddress string
	CertificateLifetime                           time.Duration
}

// Run runs the controller until ctx ends, and then finishes the requests under way.
func Run(ctx context.Context, config *rest.Config, o Options) (err error) {
	excluded := append([]string{o.Namespace}, o.ExcludedNamespaces...)
	mgr, err := manager.New(config, manager.Options{
		Cache:                  endpoint.CacheOptions(o.Namespace),
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(o.MetricsAddress, "0")},
		HealthProbeBindAddress: o.HealthAddress,
	})
	if err != nil {
		return err
	}
	direct, err := client.NewWithWatch(config, client.Options{HTTPClient: mgr.GetHTTPClient(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	leases, err := coordinationv1.NewForConfigAndClient(config, mgr.GetHTTPClient())
	if err != nil {
		return err
	}
	inv, err := inventory.New(direct)
	if err != nil {
		return err
	}
	keeper := &endpoint.Keeper{Client: direct, Namespace: o.Namespace, Lifetime: o.CertificateLifetime}
	server, err := newServer(o.WebhookAddress, keeper)
	if err != nil {
		return err
	}
	events := mgr.GetEventRecorder("kubestow")
	// Previews and status checks take turns, since each holds a copy of the cluster.
	turns := semaphore.NewWeighted(1)
	server.Register(endpoint.PodPath, NewPodWebhook(inv, excluded, events))
	server.Register(endpoint.PolicyPath, &admission.Webhook{Handler: &policyWebhook{inventory: inv, excluded: excluded, turns: turns}})
	startMetrics(keeper)

	// Nothing listens until it can answer rightly: a refused connection costs a pod
	// less time than a request that waits.
	serve := func(ctx context.Context) error {
		hasCertificate := func(context.Context) (bool, error) { return keeper.Certificate() != nil, nil }
		if err := inv.Sync(ctx); err != nil {
			return err
		}
		if wait.PollUntilContextCancel(ctx, 10*time.Millisecond, false, hasCertificate) != nil {
			return nil //nolint:nilerr // asked to stop
		}
		g, ctx := errgroup.WithContext(ctx)
		g.Go(func() error { return server.Start(ctx) })
		g.Go(func() error {
			return whileLeading(ctx, leases, o.Namespace, func(ctx context.Context) {
				(&reporter{inventory: inv, excluded: excluded, client: direct, events: events, turns: turns}).run(ctx)
			})
		})
		return g.Wait()
	}
	if err := errors.Join(
		keeper.SetupWithManager(mgr),
		mgr.Add(manager.RunnableFunc(serve)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", server.StartedChecker()),
	); err != nil {
		return err
	}

	if o.WebhookURL != nil {
		unregister, registerErr := endpoint.Register(ctx, direct, o.Namespace, o.WebhookURL, excluded)
		if registerErr != nil {
			return registerErr
		}
		defer func() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
			defer cancel()
			err = errors.Join(err, unregister(ctx))
		}()
	}
	return mgr.Start(ctx)
}

func newServer(address string, keeper *endpoint.Keeper) (webhook.Server, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("webhook address: %w", err)
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil || port == 0 {
		return nil, fmt.Errorf("webhook address %q: the port must be a number from 1 to 65535", address)
	}
	return webhook.NewServer(webhook.Options{Host: host, Port: int(port), TLSOpts: []func(*tls.Config){func(c *tls.Config) {
		// API servers call services over HTTP/1.1, so HTTP/2 would only add to what can be attacked.
		c.NextProtos = []string{"http/1.1"}
		c.GetCertificate = func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return keeper.Certificate(), nil }
	}}}), nil
}
