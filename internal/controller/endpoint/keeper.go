// Package endpoint lets the API server reach the webhooks and trust them: it keeps
// their certificate and, outside a cluster, registers them.
//
// The certificate libraries for controllers do not fit: they read a mounted Secret,
// which trails its rotation by a minute, and cannot name an IP address.
package endpoint

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"sync/atomic"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubestow/kubestow/internal/cluster"
)

// Name is that of the Secret and of both webhook configurations.
const Name = cluster.WebhookName

// A Keeper keeps one certificate in a Secret, for the host that the webhook
// configuration names, and that configuration's caBundle in step. Every replica
// runs one; optimistic locking settles who issues.
type Keeper struct {
	// Client must read from the API server, not from a cache.
	Client    client.Client
	Namespace string
	Lifetime  time.Duration

	serving atomic.Pointer[tls.Certificate]
}

// CacheOptions confine a manager's cache to the three objects that a Keeper watches.
func CacheOptions(namespace string) cache.Options {
	return cache.Options{
		DefaultNamespaces:    map[string]cache.Config{namespace: {}},
		DefaultFieldSelector: fields.OneTermEqualSelector("metadata.name", Name),
	}
}

// SetupWithManager runs k in a manager that has CacheOptions.
func (k *Keeper) SetupWithManager(mgr manager.Manager) error {
	sameRequest := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	return builder.ControllerManagedBy(mgr).Named("certificate").
		Watches(&corev1.Secret{}, sameRequest).
		Watches(&admissionregistrationv1.MutatingWebhookConfiguration{}, sameRequest).
		Watches(&admissionregistrationv1.ValidatingWebhookConfiguration{}, sameRequest).
		WithOptions(controller.Options{
			RateLimiter: workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](10*time.Millisecond, 10*time.Second),
		}).
		Complete(k)
}

// Certificate returns the certificate to serve, which is nil until the API server
// has been told to trust one.
func (k *Keeper) Certificate() *tls.Certificate { return k.serving.Load() }

// Reconcile implements [reconcile.Reconciler].
func (k *Keeper) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	rotateAt, err := k.sync(ctx)
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
		return reconcile.Result{RequeueAfter: 10 * time.Millisecond}, nil // another replica was first
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	// Timers stand still while a machine sleeps, so look again at least hourly.
	return reconcile.Result{RequeueAfter: min(max(time.Until(rotateAt), time.Millisecond), time.Hour)}, nil
}

func (k *Keeper) sync(ctx context.Context) (rotateAt time.Time, err error) {
	// Reading these before the Secret means that an outdated bundle cannot be
	// written: whoever published a newer one has changed their resourceVersion.
	mutating := &admissionregistrationv1.MutatingWebhookConfiguration{}
	if err := k.Client.Get(ctx, client.ObjectKey{Name: Name}, mutating); err != nil {
		return rotateAt, err
	}
	validating := &admissionregistrationv1.ValidatingWebhookConfiguration{}
	if err := k.Client.Get(ctx, client.ObjectKey{Name: Name}, validating); client.IgnoreNotFound(err) != nil {
		return rotateAt, err
	}
	host, err := hostOf(mutating)
	if err != nil {
		return rotateAt, err
	}

	now := time.Now()
	keys, err := k.renew(ctx, host, now)
	if err != nil {
		return rotateAt, fmt.Errorf("secret %s/%s: %w", k.Namespace, Name, err)
	}
	for _, configuration := range []client.Object{mutating, validating} {
		if err := k.publish(ctx, configuration, keys.authorities()); err != nil {
			return rotateAt, err
		}
	}
	serving := keys.valid(current, host, now)
	k.serving.Store(serving)
	return rotation(serving, keys.valid(next, host, now), k.Lifetime), nil
}

func (k *Keeper) renew(ctx context.Context, host string, now time.Time) (keyring, error) {
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: k.Namespace, Name: Name}}
	if err := k.Client.Get(ctx, client.ObjectKeyFromObject(secret), secret); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	keys, err := keyring(secret.Data).renewed(host, k.Lifetime, now)
	if err != nil || maps.EqualFunc(keys, secret.Data, bytes.Equal) {
		return keys, err
	}
	secret.Data = keys
	if secret.ResourceVersion == "" {
		err = k.Client.Create(ctx, secret)
	} else {
		err = k.Client.Update(ctx, secret)
	}
	if err == nil {
		log.FromContext(ctx).Info("Renewed the webhook certificate", "host", host)
	}
	return keys, err
}

func (k *Keeper) publish(ctx context.Context, configuration client.Object, bundle []byte) error {
	return patchClientConfigs(ctx, k.Client, configuration, func(c *admissionregistrationv1.WebhookClientConfig) {
		c.CABundle = bundle
	})
}

// hostOf returns the name that the API server expects in the certificate.
func hostOf(configuration client.Object) (string, error) {
	configs := clientConfigs(configuration)
	if len(configs) == 0 {
		return "", errors.New("the webhook configuration has no webhooks")
	}
	if service := configs[0].Service; service != nil {
		return service.Name + "." + service.Namespace + ".svc", nil
	}
	address, err := url.Parse(*configs[0].URL)
	if err != nil {
		return "", err
	}
	return address.Hostname(), nil
}
