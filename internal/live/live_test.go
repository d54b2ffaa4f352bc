package live

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/kubestow/kubestow/internal/cluster"
)

// test/live reads a real API server. These are the answers that one does not give on demand.

func readFrom(t *testing.T, nodes http.HandlerFunc) (*cluster.Builder, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.URL.Path == "/api/v1/nodes" {
			nodes(w, r)
			return
		}
		fmt.Fprint(w, `{"kind": "List"}`)
	}))
	defer server.Close()
	return Read(t.Context(), &rest.Config{Host: server.URL}, "default")
}

func TestAListThatExpiresStartsAgainAndForgetsItsFirstTry(t *testing.T) {
	var requests atomic.Int32
	objects, err := readFrom(t, func(w http.ResponseWriter, _ *http.Request) {
		switch requests.Add(1) {
		case 1:
			fmt.Fprint(w, `{"kind": "NodeList", "metadata": {"continue": "x"}, "items": [{"metadata": {"name": "deleted"}}]}`)
		case 2:
			w.WriteHeader(http.StatusGone)
			fmt.Fprint(w, `{"apiVersion": "v1", "kind": "Status", "status": "Failure", "reason": "Expired", "code": 410}`)
		default:
			fmt.Fprint(w, `{"kind": "NodeList", "items": [{"metadata": {"name": "current"}}]}`)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	c, err := objects.Build(cluster.Live, cluster.Fixed)
	if err != nil || len(c.Nodes) != 1 || c.Nodes[0].Name != "current" {
		t.Errorf("got %v and error %v, want the current node alone", c, err)
	}
}

func TestAFailedListIsNotTakenForAnEmptyOne(t *testing.T) {
	for _, answer := range []http.HandlerFunc{
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>Sign in</html>") },
		func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
	} {
		if _, err := readFrom(t, answer); err == nil || !strings.Contains(err.Error(), "listing nodes") {
			t.Errorf("got error %v, want one about listing nodes", err)
		}
	}
}

// FuzzProtobufPage holds the cutting of a list to what its generated decoder finds.
func FuzzProtobufPage(f *testing.F) {
	list := corev1.NamespaceList{Items: make([]corev1.Namespace, 2)}
	list.Continue, list.Items[1].Name = "token", "shop"
	seed, err := list.Marshal()
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, message []byte) {
		envelope, err := (&runtime.Unknown{Raw: message}).Marshal()
		if err != nil {
			t.Fatal(err)
		}
		got, err := parsePage(append([]byte(protobufMagic), envelope...))
		var want corev1.NamespaceList
		if err != nil || want.Unmarshal(message) != nil {
			return
		}
		if canonical, _ := want.Marshal(); string(canonical) == string(message) && (len(got.items) != len(want.Items) || got.next != want.Continue) {
			t.Errorf("got %d items and token %q, want %d and %q", len(got.items), got.next, len(want.Items), want.Continue)
		}
	})
}
