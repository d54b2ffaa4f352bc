package inventory

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kubestow/kubestow/internal/cluster"
	"github.com/kubestow/kubestow/internal/workload"
)

const ownerIndex = "owner"

func ownerKey(ref workload.Ref) string { return ref.Namespace + "/" + ref.String() }

func (inv *Inventory) newInformer(kind *cluster.Kind) (cache.SharedIndexInformer, error) {
	source := listWatch{client: inv.client, kind: kind}
	informer := cache.NewSharedIndexInformer(
		&cache.ListWatch{ListWithContextFunc: source.list, WatchFuncWithContext: source.watch}, source.newObject(), 0,
		cache.Indexers{ownerIndex: func(item any) ([]string, error) {
			if owner, ok := item.(*record).ownerRef(); ok {
				return []string{ownerKey(owner)}, nil
			}
			return nil, nil
		}})
	if err := informer.SetTransform(source.transform); err != nil {
		return nil, err
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(added any) { inv.changed(kind, nil, added.(*record)) },
		UpdateFunc: func(before, after any) { inv.changed(kind, before.(*record), after.(*record)) },
		DeleteFunc: func(deleted any) {
			if missed, ok := deleted.(cache.DeletedFinalStateUnknown); ok {
				deleted = missed.Obj
			}
			if r, ok := deleted.(*record); ok {
				inv.changed(kind, r, nil)
			}
		},
	})
	return informer, err
}

// A listWatch reads one kind from the API server.
type listWatch struct {
	client client.WithWatch
	kind   *cluster.Kind
}

func (s listWatch) newObject() client.Object { return s.new("").(client.Object) }

func (s listWatch) newList() client.ObjectList { return s.new("List").(client.ObjectList) }

func (s listWatch) new(suffix string) runtime.Object {
	gvk := s.kind.GroupVersion().WithKind(s.kind.Kind + suffix)
	if object, err := s.client.Scheme().New(gvk); err == nil {
		return object
	}
	var object runtime.Object = &unstructured.Unstructured{}
	if suffix != "" {
		object = &unstructured.UnstructuredList{}
	}
	object.GetObjectKind().SetGroupVersionKind(gvk)
	return object
}

func (s listWatch) options(raw metav1.ListOptions) *client.ListOptions {
	if s.kind.Kind == string(workload.Pod) {
		raw.FieldSelector = "status.phase!=Succeeded,status.phase!=Failed"
	}
	return &client.ListOptions{Raw: &raw}
}

func (s listWatch) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return s.client.Watch(ctx, s.newList(), s.options(options))
}

// list serves API servers that cannot stream the first objects of a watch. Left to
// itself, an informer would then hold them all in full before it transformed any.
func (s listWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	all := &metainternalversion.List{}
	for next := ""; ; {
		page := s.newList()
		if err := s.client.List(ctx, page, s.options(metav1.ListOptions{}), client.Limit(500), client.Continue(next)); err != nil {
			return nil, err
		}
		err := meta.EachListItem(page, func(item runtime.Object) error {
			all.Items = append(all.Items, s.record(item.(metav1.Object)))
			return nil
		})
		all.ResourceVersion = page.GetResourceVersion()
		if next = page.GetContinue(); next == "" || err != nil {
			return all, err
		}
	}
}

func (s listWatch) transform(item any) (any, error) {
	if object, ok := item.(metav1.Object); ok {
		return s.record(object), nil
	}
	return item, nil
}

// record passes over an object that cannot be read, so that it does not stop the
// informer for all the others.
func (s listWatch) record(object metav1.Object) *record {
	r, err := newRecord(s.kind, object)
	if err != nil {
		log.Log.Error(err, "Cannot read an object", "kind", s.kind.Kind, "namespace", object.GetNamespace(), "name", object.GetName())
		return &record{namespace: object.GetNamespace(), name: object.GetName(), resourceVersion: object.GetResourceVersion()}
	}
	return r
}

// liveReadTimeout leaves room for a namespace and two owners within the webhook's 3 s.
const liveReadTimeout = 800 * time.Millisecond

// find returns a record, from the API server if the cache does not have it yet. It
// returns nil if there is none with the uid, where that is given, or if the read
// cannot be afforded.
func (inv *Inventory) find(ctx context.Context, s *shelf, namespace, name string, uid types.UID) *record {
	if r := s.get(namespace, name); r != nil && (uid == "" || r.uid == uid) {
		return r
	}
	if !inv.liveReads.Allow() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, liveReadTimeout)
	defer cancel()
	source := listWatch{client: inv.client, kind: s.kind}
	object := source.newObject()
	if err := inv.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
		log.FromContext(ctx).V(1).Info("Live read failed", "kind", s.kind.Kind, "namespace", namespace, "name", name, "err", err)
		return nil
	}
	return source.record(object)
}
