package proof

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/test/controlplane"
)

// list reads all objects of some resources, in the order given.
func list(t *testing.T, c *controlplane.Cluster, resources ...string) []runtime.Object {
	t.Helper()
	var objects []runtime.Object
	for _, resource := range resources {
		var client rest.Interface
		switch resource {
		case "deployments", "replicasets", "statefulsets", "daemonsets":
			client = c.Client.AppsV1().RESTClient()
		case "poddisruptionbudgets":
			client = c.Client.PolicyV1().RESTClient()
		case "storageclasses":
			client = c.Client.StorageV1().RESTClient()
		default:
			client = c.Client.CoreV1().RESTClient()
		}
		found, err := client.Get().UseProtobufAsDefault().Resource(resource).Do(t.Context()).Get()
		must(t, err)
		items, err := meta.ExtractList(found)
		must(t, err)
		for _, item := range items {
			item.(metav1.Object).SetManagedFields(nil)
		}
		objects = append(objects, items...)
	}
	return objects
}
