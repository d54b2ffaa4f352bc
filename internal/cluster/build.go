package cluster

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubestow/kubestow/internal/english"
	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/workload"
)

// A Builder turns objects into a Cluster, in the same way whether they come from a
// file, an API server or a controller's cache. The order in which they are added
// makes no difference. The zero value is ready to use.
type Builder struct {
	entries   map[key]Entry
	unseen    []Unseen
	complete  bool
	noWebhook bool

	mu sync.Mutex
	// siblings has the last pod that was trimmed of each controller.
	siblings map[key]*corev1.Pod
}

// An Entry is a trimmed object and, if it came from a file, where it was written.
type Entry struct {
	Object Object
	Source source.Locator
}

type key struct{ kind, namespace, name string }

func keyOf(o Object) key {
	return key{kindOfObject(o).Kind, o.GetNamespace(), o.GetName()}
}

// Trim is the function [Trim], except that the pods of one controller come to share
// their equal parts. Unlike the other methods, it is safe for concurrent use.
func (b *Builder) Trim(o Object) Object {
	o = Trim(o)
	pod, ok := o.(*corev1.Pod)
	if !ok || len(pod.OwnerReferences) == 0 {
		return o
	}
	controller := key{pod.OwnerReferences[0].Kind, pod.Namespace, pod.OwnerReferences[0].Name}
	b.mu.Lock()
	defer b.mu.Unlock()
	if sibling := b.siblings[controller]; sibling != nil {
		shareWith(pod, sibling)
	}
	if b.siblings == nil {
		b.siblings = map[key]*corev1.Pod{}
	}
	b.siblings[controller] = pod
	return pod
}

// Add takes an object that [Trim] returned, in place of any namesake. It never
// changes the object, and passes over nil.
func (b *Builder) Add(e Entry) {
	switch o := e.Object.(type) {
	case nil:
	case *Snapshot:
		b.MarkComplete(o.Unseen...)
		b.noWebhook = o.NoWebhook
	default:
		if b.entries == nil {
			b.entries = map[key]Entry{}
		}
		b.entries[keyOf(o)] = e
	}
}

// MarkComplete records that every kind was listed but for the unseen ones, so that an
// object which was not added does not exist.
func (b *Builder) MarkComplete(unseen ...Unseen) {
	b.complete = true
	b.unseen = append(b.unseen, unseen...)
	slices.SortStableFunc(b.unseen, func(a, b Unseen) int { return cmp.Compare(a.Resource, b.Resource) })
}

// Unseen returns the kinds that could not be listed.
func (b *Builder) Unseen() []Unseen { return b.unseen }

// Hides reports whether the cluster refused to list a resource in a namespace. With no
// namespace, it reports whether it refused anywhere.
func (c *Cluster) Hides(resource, namespace string) bool { return hides(c.Unseen, resource, namespace) }

func hides(unseen []Unseen, resource, namespace string) bool {
	return slices.ContainsFunc(unseen, func(u Unseen) bool { return u.Resource == resource && !slices.Contains(u.Except, namespace) })
}

func (u Unseen) String() string {
	if len(u.Except) == 0 {
		return "not allowed to list " + u.Resource
	}
	return "not allowed to list " + u.Resource + " outside " + english.Some(u.Except, 5)
}

// sorted returns the entries kind by kind, each by namespace and name.
func (b *Builder) sorted() []Entry {
	type named struct {
		key
		Entry
	}
	byType := map[reflect.Type][]named{}
	for k, e := range b.entries {
		goType := reflect.TypeOf(e.Object)
		byType[goType] = append(byType[goType], named{k, e})
	}
	all := make([]Entry, 0, len(b.entries))
	for _, kind := range Kinds() {
		ofKind := byType[kind.goType]
		slices.SortFunc(ofKind, func(a, b named) int {
			return cmp.Or(cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.name, b.name))
		})
		for _, n := range ofKind {
			all = append(all, n.Entry)
		}
	}
	return all
}

// Build returns the cluster that the objects make up.
func (b *Builder) Build(from Source, growth Growth) (*Cluster, error) {
	c := &Cluster{Source: from, Complete: b.complete, Unseen: b.unseen}
	entries := b.sorted()
	var nodeGroups []Entry
	var statusSeen bool
	for _, e := range entries {
		switch o := e.Object.(type) {
		case *NodeGroup:
			nodeGroups = append(nodeGroups, e)
		case *corev1.Node:
			c.Nodes = append(c.Nodes, settledNode(o))
		case *corev1.Pod:
			c.Pods = append(c.Pods, &Pod{Pod: o, Owner: b.ownerOf(o), Ready: isReady(o) && o.DeletionTimestamp == nil})
		case *corev1.ConfigMap:
			statusSeen = true
		default:
			c.Add(e)
		}
	}

	autoscaled := growth == Grows || growth == GrowsIfShown && (statusSeen || showsAutoscaler(c.Nodes, c.Pods))
	if autoscaled {
		c.Groups = shapeGroups(c.Nodes)
	}
	listed := len(c.Nodes)
	for _, e := range nodeGroups {
		nodes, groups := e.Object.(*NodeGroup).expand(autoscaled)
		if len(c.Nodes)-listed+len(nodes) > maxGroupNodes {
			return nil, source.Errorf(source.Locate(e.Source, source.Path{"spec", "nodesPerZone"}), "%s", tooManyNodes)
		}
		c.Nodes = append(c.Nodes, nodes...)
		if growth != Fixed {
			c.Groups = append(c.Groups, groups...)
		}
	}
	if err := b.checkNodes(c); err != nil {
		return nil, err
	}
	c.Workloads = b.workloads(entries, c.Pods)
	return c, nil
}

// checkNodes makes sure that node names are unique and that, if nodes were seen, each
// bound pod has its node. A stored pod whose node has gone is about to be collected,
// and is dropped; in a hand-written one the name is a mistake.
func (b *Builder) checkNodes(c *Cluster) error {
	names := make(map[string]bool, len(c.Nodes))
	for _, n := range c.Nodes {
		if names[n.Name] {
			return errors.New("a NodeGroup makes a node named " + n.Name + ", and there is another of that name; rename one of them")
		}
		names[n.Name] = true
	}
	if len(names) == 0 {
		return nil
	}
	lost := func(p *Pod) bool { return p.Spec.NodeName != "" && !names[p.Spec.NodeName] }
	for _, p := range c.Pods {
		if lost(p) && handWritten(p) {
			at := source.Locate(b.entries[keyOf(p.Pod)].Source, source.Path{"spec", "nodeName"})
			return source.Errorf(at, "pod %q runs on node %q, which is not in the cluster", p.Name, p.Spec.NodeName)
		}
	}
	c.Pods = slices.DeleteFunc(c.Pods, lost)
	return nil
}

// lookup returns the entry of a workload's own object, if that was listed.
func (b *Builder) lookup(ref workload.Ref) (Entry, bool) {
	e, ok := b.entries[key{string(ref.Kind), ref.Namespace, ref.Name}]
	return e, ok
}
