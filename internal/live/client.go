package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/internal/cluster"
)

const (
	// pageSize is kubectl's.
	pageSize = "500"
	// requestTimeout is twice the API server's own limit for a request.
	requestTimeout = 2 * time.Minute
	// listAttempts bounds how often a list starts again because the server has
	// forgotten the version that its first page came from.
	listAttempts = 3
)

// A client can only GET. It stands in for the typed clientset, whose start-up every
// command would pay for.
type client struct{ rest *rest.RESTClient }

func newClient(config *rest.Config) (*client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "kubestow"
	config.Timeout = cmp.Or(config.Timeout, requestTimeout)
	config.WarningHandlerWithContext = rest.NoWarnings{}
	config.QPS = -1 // requestsAtOnce is the limit
	c, err := rest.UnversionedRESTClientFor(config)
	return &client{c}, err
}

func groupPath(kind *cluster.Kind) string {
	if kind.Group == "" {
		return path.Join("/api", kind.Version)
	}
	return path.Join("/apis", kind.Group, kind.Version)
}

// serves reports whether the cluster has a kind. Where it will not say, it may.
func (c *client) serves(ctx context.Context, kind *cluster.Kind) (bool, error) {
	body, err := c.rest.Get().AbsPath(groupPath(kind)).DoRaw(ctx)
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return apierrors.IsForbidden(err), nil
	}
	var served metav1.APIResourceList
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	return slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == kind.Resource }), err
}

// list returns what keep makes of each object of a kind, all from one moment.
func (c *client) list(ctx context.Context, kind *cluster.Kind, namespace string, query url.Values, keep func(cluster.Object) cluster.Object) ([]cluster.Object, error) {
	for attempt := 1; ; attempt++ {
		objects, err := c.listOnce(ctx, kind, namespace, query, keep)
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			// The server is out of reach, whichever list happened to find that out.
			return nil, urlErr.Err
		}
		if err == nil {
			return objects, nil
		}
		if !apierrors.IsResourceExpired(err) || attempt == listAttempts {
			return nil, fmt.Errorf("listing %s: %w", kind.Resource, err)
		}
	}
}

// listOnce decodes each page while it fetches the next.
func (c *client) listOnce(ctx context.Context, kind *cluster.Kind, namespace string, query url.Values, keep func(cluster.Object) cluster.Object) ([]cluster.Object, error) {
	var pages [][]cluster.Object
	var decoders errgroup.Group
	decoders.SetLimit(2)
	for next, more := "", true; more; more = next != "" {
		p, err := c.getPage(ctx, kind, namespace, query, next)
		if err != nil {
			return nil, cmp.Or(decoders.Wait(), err)
		}
		objects := make([]cluster.Object, len(p.items))
		pages, next = append(pages, objects), p.next
		decoders.Go(func() error {
			for i, item := range p.items {
				object := kind.New()
				if err := p.decode(item, object); err != nil {
					return err
				}
				objects[i] = keep(object)
			}
			return nil
		})
	}
	err := decoders.Wait()
	return slices.Concat(pages...), err
}

func (c *client) getPage(ctx context.Context, kind *cluster.Kind, namespace string, query url.Values, next string) (*page, error) {
	request := c.rest.Get().AbsPath(groupPath(kind)).NamespaceIfScoped(namespace, namespace != "").Resource(kind.Resource).Param("limit", pageSize)
	for name := range query {
		request.Param(name, query.Get(name))
	}
	if next != "" {
		request.Param("continue", next)
	}
	if _, ok := kind.New().(protoMessage); ok {
		request.SetHeader("Accept", runtime.ContentTypeProtobuf+", "+runtime.ContentTypeJSON)
	}
	result := request.Do(ctx)
	if err := result.Error(); err != nil {
		return nil, err
	}
	body, _ := result.Raw()
	return parsePage(body)
}
