package cluster

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"

	"go.yaml.in/yaml/v3"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiruntime "k8s.io/apimachinery/pkg/runtime"
)

// A Snapshot is the first object in a snapshot; the others are plain Kubernetes objects.
// Its apiVersion is the format's version. Readers pass over fields and Kubernetes kinds
// that they do not know, so both can be added; a change of meaning takes a new version.
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Unseen            []Unseen `json:"unseen,omitempty"`
	// NoWebhook is true if kubestow's webhook was seen not to be installed.
	NoWebhook bool `json:"noWebhook,omitempty"`
}

// A Format is a way to write a snapshot.
type Format string

// The formats.
const (
	// YAML has a document for each object.
	YAML Format = "yaml"
	// JSON is one List, with an object on each line.
	JSON Format = "json"
)

// WriteSnapshot writes the objects as a file from which [Read] gathers the same again.
// Equal objects give equal bytes.
func (b *Builder) WriteSnapshot(w io.Writer, format Format) error {
	open, between, end, marshal := "", "---\n", "", marshalYAML
	if format == JSON {
		open, between, end, marshal = `{"apiVersion":"v1","kind":"List","items":[`+"\n", ",\n", "\n]}\n", json.Marshal
	}
	out := bufio.NewWriter(w)
	separator := open
	for batch := range slices.Chunk(b.snapshotObjects(), 1024) {
		texts := make([][]byte, len(batch))
		var group errgroup.Group
		group.SetLimit(runtime.GOMAXPROCS(0))
		for i, o := range batch {
			group.Go(func() error {
				fields, err := fieldsOf(o)
				if err == nil {
					texts[i], err = marshal(fields)
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, text := range texts {
			fmt.Fprintf(out, "%s%s", separator, text)
			separator = between
		}
	}
	fmt.Fprint(out, end)
	return out.Flush()
}

// snapshotObjects leaves out the ReplicaSets and Jobs that are only history.
func (b *Builder) snapshotObjects() []Object {
	hasPods := map[key]bool{}
	for _, e := range b.entries {
		if pod, ok := e.Object.(*corev1.Pod); ok && len(pod.OwnerReferences) > 0 {
			hasPods[key{pod.OwnerReferences[0].Kind, pod.Namespace, pod.OwnerReferences[0].Name}] = true
		}
	}
	objects := []Object{Trim(&Snapshot{ObjectMeta: metav1.ObjectMeta{Name: "cluster"}, Unseen: b.unseen, NoWebhook: b.noWebhook})}
	for _, e := range b.sorted() {
		switch e.Object.(type) {
		case *appsv1.ReplicaSet, *batchv1.Job:
			if !hasPods[keyOf(e.Object)] && WorkloadOf(e.Object) == nil {
				continue
			}
		}
		objects = append(objects, e.Object)
	}
	return objects
}

// fieldsOf returns o without the zero values that its Go type would print for what was
// trimmed. Those of a spec stay, since there {} can differ from absent.
func fieldsOf(o Object) (map[string]any, error) {
	fields, err := apiruntime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err != nil {
		return nil, err
	}
	if _, managed := ManagerOf(o); managed {
		delete(fields, "spec")
	}
	for _, name := range []string{"metadata", "status"} {
		if prune(fields[name]) {
			delete(fields, name)
		}
	}
	return fields, nil
}

// prune removes the zero values from value, and reports whether it is one itself.
func prune(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for name, child := range value {
			// An empty label or annotation is still there.
			if name != "labels" && name != "annotations" && prune(child) {
				delete(value, name)
			}
		}
		return len(value) == 0
	case []any:
		for _, item := range value {
			prune(item)
		}
		return len(value) == 0
	}
	return value == nil || value == "" || value == int64(0)
}

func marshalYAML(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	err := encoder.Close()
	return text.Bytes(), err
}
