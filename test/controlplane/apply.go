package controlplane

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
)

// Apply does a strict server-side apply of each object in a YAML stream, in
// order. Objects with no namespace go to "default", missing namespaces are made,
// Nodes go through AddNodes, and a CRD is served by the time Apply returns.
func (c *Cluster) Apply(t testing.TB, manifests string) {
	t.Helper()
	must(t, c.TryApply(t, manifests))
}

// TryApply is Apply, except that it returns the API server's first refusal.
func (c *Cluster) TryApply(t testing.TB, manifests string) error {
	t.Helper()
	var nodes []*corev1.Node
	for _, object := range Objects(t, manifests) {
		if object.GetKind() == "Node" {
			node := &corev1.Node{}
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, node))
			nodes = append(nodes, node)
			continue
		}
		c.AddNodes(t, nodes...)
		nodes = nil
		if err := c.apply(t, object); err != nil {
			return fmt.Errorf("%s/%s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	c.AddNodes(t, nodes...)
	return nil
}

// ApplyFiles applies the files that match a pattern, which if relative starts at
// the repository's root.
func (c *Cluster) ApplyFiles(t testing.TB, pattern string) {
	t.Helper()
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(Root(t), pattern)
	}
	paths, err := filepath.Glob(pattern)
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		c.Apply(t, string(data))
	}
}

// Objects decodes a YAML stream, with the items of a List in its place.
func Objects(t testing.TB, manifests string) (objects []*unstructured.Unstructured) {
	t.Helper()
	decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests))
	for {
		var object *unstructured.Unstructured
		err := decoder.Decode(&object)
		if errors.Is(err, io.EOF) {
			return objects
		}
		must(t, err)
		switch {
		case object == nil:
		case object.IsList():
			list, err := object.ToList()
			must(t, err)
			for i := range list.Items {
				objects = append(objects, &list.Items[i])
			}
		default:
			objects = append(objects, object)
		}
	}
}

func (c *Cluster) apply(t testing.TB, object *unstructured.Unstructured) error {
	t.Helper()
	if err := dialsOnlyLoopback(object); err != nil {
		return err
	}
	mapping, err := c.mapping(object.GroupVersionKind().GroupKind(), object.GroupVersionKind().Version)
	if err != nil {
		return err
	}
	var resource dynamic.ResourceInterface = c.Dynamic.Resource(mapping.Resource)
	if mapping.Scope == meta.RESTScopeNamespace {
		namespace := cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
		c.AddNamespace(t, namespace)
		resource = c.Dynamic.Resource(mapping.Resource).Namespace(namespace)
	}
	data, err := object.MarshalJSON()
	must(t, err)
	_, err = resource.Patch(t.Context(), object.GetName(), types.ApplyPatchType, data,
		metav1.PatchOptions{FieldManager: "test", Force: new(true), FieldValidation: metav1.FieldValidationStrict})
	if err == nil && object.GetKind() == "CustomResourceDefinition" {
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
		Eventually(t, func() error {
			_, err := c.mapping(schema.GroupKind{Group: group, Kind: kind})
			return err
		})
	}
	return err
}

func (c *Cluster) mapping(kind schema.GroupKind, versions ...string) (*meta.RESTMapping, error) {
	if mapping, err := c.mapper.RESTMapping(kind, versions...); err == nil {
		return mapping, nil
	}
	c.mapper.Reset()
	return c.mapper.RESTMapping(kind, versions...)
}

// AddNamespace makes a namespace unless it exists.
func (c *Cluster) AddNamespace(t testing.TB, name string) {
	t.Helper()
	_, err := c.Client.CoreV1().Namespaces().
		Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	if !apierrors.IsAlreadyExists(err) {
		must(t, err)
	}
}

// dialsOnlyLoopback refuses an object that would have the API server call a
// Service, or a URL off this machine.
func dialsOnlyLoopback(object *unstructured.Unstructured) error {
	var callers []any
	switch object.GetKind() {
	case "APIService":
		return errors.New("an APIService would make the API server dial a Service")
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration":
		callers, _, _ = unstructured.NestedSlice(object.Object, "webhooks")
	case "CustomResourceDefinition":
		if webhook, found, _ := unstructured.NestedMap(object.Object, "spec", "conversion", "webhook"); found {
			callers = []any{webhook}
		}
	}
	for _, caller := range callers {
		webhook, _ := caller.(map[string]any)
		address, _, _ := unstructured.NestedString(webhook, "clientConfig", "url")
		if u, err := url.Parse(address); err != nil || u.Hostname() != "127.0.0.1" {
			return errors.New("a webhook in a test needs a clientConfig.url on 127.0.0.1")
		}
	}
	return nil
}
