// Package live reads a running cluster. It makes only GET requests, and carries on with
// what it may see when it may not see everything.
package live

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/internal/cluster"
)

// requestsAtOnce keeps the load on the API server to that of a few kubectl commands.
const requestsAtOnce = 6

// Read gathers the objects of the whole cluster, since pods of any namespace take up room
// and repel others. A kind that may not be listed everywhere is listed where it may be,
// and recorded as unseen. If namespaces cannot be listed, only home is tried.
func Read(ctx context.Context, config *rest.Config, home string) (*cluster.Builder, error) {
	c, err := newClient(config)
	if err != nil {
		return nil, err
	}
	r := &reader{client: c, objects: &cluster.Builder{}, namespaces: map[string]bool{home: true}, refused: map[*cluster.Kind][]string{}}
	// client-go would also log each error that it returns.
	if err := r.read(logr.NewContext(ctx, logr.Discard())); err != nil {
		if apierrors.IsUnauthorized(err) {
			err = errors.New("the server does not accept your credentials; log in again")
		}
		return nil, fmt.Errorf("reading the cluster at %s: %w", config.Host, err)
	}
	return r.objects, nil
}

type reader struct {
	*client

	mu      sync.Mutex
	objects *cluster.Builder
	// namespaces are those that are known to exist.
	namespaces map[string]bool
	// refused has the kinds that may not be listed everywhere, and where they were after all.
	refused map[*cluster.Kind][]string
	allowed bool
}

func (r *reader) read(ctx context.Context) error {
	var pods *cluster.Kind
	var webhookListed bool
	var lists []func(context.Context) error
	// Pods take longest and come last in Kinds, so they start first.
	for _, kind := range slices.Backward(cluster.Kinds()) {
		switch kind.Resource {
		case "":
		case "configmaps":
			lists = append(lists, func(ctx context.Context) error {
				_, err := r.readNamed(ctx, kind, metav1.NamespaceSystem, cluster.AutoscalerStatus)
				return err
			})
		case "mutatingwebhookconfigurations":
			lists = append(lists, func(ctx context.Context) (err error) {
				webhookListed, err = r.readNamed(ctx, kind, metav1.NamespaceNone, cluster.WebhookName)
				return err
			})
		case "pods":
			pods = kind
			fallthrough
		default:
			lists = append(lists, func(ctx context.Context) error { return r.readEverywhere(ctx, kind) })
		}
	}
	if err := inParallel(ctx, lists); err != nil {
		return err
	}
	if webhookListed {
		r.objects.NoteWebhookListed()
	}

	// Where pods are out of sight the other kinds are of no use, so asking for pods
	// first spares a refused request for each kind in each such namespace.
	namespaces := slices.Collect(maps.Keys(r.namespaces))
	others := slices.DeleteFunc(slices.Collect(maps.Keys(r.refused)), func(k *cluster.Kind) bool { return k == pods || !k.Is(cluster.Namespaced) })
	if _, refused := r.refused[pods]; refused {
		if err := r.readEach(ctx, []*cluster.Kind{pods}, namespaces); err != nil {
			return err
		}
		namespaces = r.refused[pods]
	}
	if err := r.readEach(ctx, others, namespaces); err != nil {
		return err
	}

	if !r.allowed {
		return errors.New("you may list neither nodes nor pods; if you may in one namespace, name it with -n")
	}
	var unseen []cluster.Unseen
	for kind, except := range r.refused {
		slices.Sort(except)
		unseen = append(unseen, cluster.Unseen{Resource: kind.Resource, Except: except})
	}
	r.objects.MarkComplete(unseen...)
	return nil
}

func (r *reader) readEverywhere(ctx context.Context, kind *cluster.Kind) error {
	if kind.Is(cluster.Optional) {
		// Permissions are checked first, so a refusal does not show that a kind exists.
		if served, err := r.serves(ctx, kind); err != nil || !served {
			return err
		}
	}
	allowed, err := r.readList(ctx, kind, metav1.NamespaceAll, nil)
	if !allowed {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.refused[kind] = nil
	}
	return err
}

func (r *reader) readEach(ctx context.Context, kinds []*cluster.Kind, namespaces []string) error {
	var lists []func(context.Context) error
	for _, kind := range kinds {
		for _, namespace := range namespaces {
			lists = append(lists, func(ctx context.Context) error {
				allowed, err := r.readList(ctx, kind, namespace, nil)
				if allowed {
					r.mu.Lock()
					defer r.mu.Unlock()
					r.refused[kind] = append(r.refused[kind], namespace)
				}
				return err
			})
		}
	}
	return inParallel(ctx, lists)
}

// readNamed asks for one object that refines what others show, such as the signs of an
// autoscaler, so a refusal leaves nothing unseen.
func (r *reader) readNamed(ctx context.Context, kind *cluster.Kind, namespace, name string) (allowed bool, err error) {
	return r.readList(ctx, kind, namespace, url.Values{"fieldSelector": {"metadata.name=" + name}})
}

// readList adds the objects of one list, and reports whether it was allowed.
func (r *reader) readList(ctx context.Context, kind *cluster.Kind, namespace string, query url.Values) (bool, error) {
	objects, err := r.list(ctx, kind, namespace, query, r.objects.Trim)
	if apierrors.IsForbidden(err) {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.allowed = r.allowed || kind.Resource == "nodes" || kind.Resource == "pods"
	for _, o := range objects {
		r.objects.Add(cluster.Entry{Object: o})
		if _, ok := o.(*corev1.Namespace); ok {
			r.namespaces[o.GetName()] = true
		} else if o != nil && o.GetNamespace() != "" {
			r.namespaces[o.GetNamespace()] = true
		}
	}
	return true, nil
}

func inParallel(ctx context.Context, jobs []func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, job := range jobs {
		group.Go(func() error { return job(ctx) })
	}
	return group.Wait()
}
