package controlplane

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/metadata"
)

// Reset releases all holds and deletes every object but CRDs and the API server's
// own, without waiting for finalizers or grace periods.
func (c *Cluster) Reset(t testing.TB) {
	t.Helper()
	c.HoldReadiness(nil)
	c.HoldTermination(nil)

	lists, err := c.Client.Discovery().ServerPreferredResources()
	must(t, err)
	resources, err := discovery.GroupVersionResources(
		discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "delete"}}, lists))
	must(t, err)
	order := slices.SortedFunc(maps.Keys(resources), func(a, b schema.GroupVersionResource) int {
		return stageOf(a) - stageOf(b)
	})
	order = slices.DeleteFunc(order, func(r schema.GroupVersionResource) bool {
		return r.Resource == "customresourcedefinitions" || r.Group == "events.k8s.io"
	})

	// Controllers may replace what they own until they see that its owner has gone.
	s := sweeper{Cluster: c, metadata: metadata.NewForConfigOrDie(c.Config)}
	Eventually(t, func() error { return s.sweep(t.Context(), order) })
}

// stageOf orders deletion: what could block it, owners, the rest, and at last the
// namespaces, which must be empty by then.
func stageOf(resource schema.GroupVersionResource) int {
	switch {
	case resource.Group == "admissionregistration.k8s.io":
		return 0
	case resource.Resource == "replicasets" || resource.Resource == "jobs":
		return 2
	case resource.Group != "":
		return 1
	case resource.Resource != "namespaces":
		return 3
	}
	return 4
}

type sweeper struct {
	*Cluster
	metadata metadata.Interface
}

// sweep deletes what it finds, and returns nil only if it found nothing.
func (s sweeper) sweep(ctx context.Context, resources []schema.GroupVersionResource) (found error) {
	for _, resource := range resources {
		if resource.Resource == "namespaces" && found != nil {
			break
		}
		list, err := s.metadata.Resource(resource).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		var deletions errgroup.Group
		deletions.SetLimit(8)
		for _, object := range slices.DeleteFunc(list.Items, builtIn) {
			deletions.Go(func() error { return ignoreGone(s.delete(ctx, resource, &object)) })
			// The controllers go on writing Events for a while, which harms nobody.
			if resource.Resource != "events" {
				found = fmt.Errorf("%s %s/%s is left", resource.Resource, object.Namespace, object.Name)
			}
		}
		if err := deletions.Wait(); err != nil {
			return err
		}
	}
	return found
}

func builtIn(object metav1.PartialObjectMetadata) bool {
	return slices.ContainsFunc(object.ManagedFields, func(m metav1.ManagedFieldsEntry) bool {
		return m.Manager == "kube-apiserver" && m.Subresource == ""
	})
}

func (s sweeper) delete(ctx context.Context, resource schema.GroupVersionResource, object *metav1.PartialObjectMetadata) error {
	client := s.metadata.Resource(resource).Namespace(object.Namespace)
	if len(object.Finalizers) > 0 {
		patch := []byte(`{"metadata": {"finalizers": null}}`)
		if _, err := client.Patch(ctx, object.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
			return err
		}
	}
	if err := client.Delete(ctx, object.Name, deleteNow(object.UID)); err != nil || resource.Resource != "namespaces" {
		return err
	}
	// The namespace controller would take five seconds to find it empty.
	namespace, err := s.Client.CoreV1().Namespaces().Get(ctx, object.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	namespace.Spec.Finalizers = nil
	_, err = s.Client.CoreV1().Namespaces().Finalize(ctx, namespace, metav1.UpdateOptions{})
	return err
}
