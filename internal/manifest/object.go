package manifest

import (
	"cmp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
)

// A Type is an object's apiVersion and kind.
type Type struct{ APIVersion, Kind string }

// Group returns the API group, which is "" for the core group.
func (t Type) Group() string {
	if group, _, ok := strings.Cut(t.APIVersion, "/"); ok {
		return group
	}
	return ""
}

func typeOf(n *yaml.Node) Type { return Type{textAt(n, "apiVersion"), textAt(n, "kind")} }

// isList reports whether objects of this type are lists, if they have items.
func (t Type) isList() bool { return strings.HasSuffix(t.Kind, "List") }

// itemType is that of the items that name none, as in a PodList from the API server.
func (t Type) itemType() Type {
	if t.Kind == "List" {
		return Type{}
	}
	return Type{t.APIVersion, strings.TrimSuffix(t.Kind, "List")}
}

// An Object is one Kubernetes object in a file. Holding it keeps the syntax tree of
// its document in memory; its [Outline] is far smaller.
type Object struct {
	Type
	// Name and Namespace are as written, and may be empty.
	Name, Namespace string

	tree *tree
	node *yaml.Node
	// path leads from the tree's root to node.
	path source.Path
}

// String returns "Kind/name".
func (o *Object) String() string {
	return o.Kind + "/" + cmp.Or(o.Name, textAt(o.node, "metadata", "generateName"))
}

// Position returns where the object begins.
func (o *Object) Position() source.Position { return o.tree.position(o.node) }

// Has reports whether there is a value other than null at path.
func (o *Object) Has(path source.Path) bool {
	n := lookup(o.node, path...)
	return n != nil && !isNull(n)
}

// An objectFinder gathers the wanted objects of one tree.
type objectFinder struct {
	*tree
	want    func(Type) bool
	objects []*Object
}

func (f *objectFinder) add(n *yaml.Node, path source.Path, implied Type) error {
	if n = resolve(n); isNull(n) {
		return nil
	}
	if n.Kind == yaml.MappingNode {
		if err := f.repeatedKey(n); err != nil {
			return err
		}
	}
	t := typeOf(n)
	if t == (Type{}) && n.Kind == yaml.MappingNode {
		t = implied
	}
	if items := lookup(n, "items"); t.isList() && items != nil {
		if items.Kind != yaml.SequenceNode && !isNull(items) {
			return source.Errorf(f.position(items), "items must be a list, not %s", describe(items))
		}
		return f.addItems(items, path.Key("items"), t.itemType())
	}
	if t.Kind == "" || t.APIVersion == "" {
		return f.untyped(n, t)
	}
	if err := misspeltWorkload(t); err != nil {
		return &source.Error{At: f.position(cmp.Or(lookup(n, "kind"), n)), Err: err}
	}
	if !f.want(t) {
		return nil
	}
	f.objects = append(f.objects, &Object{
		Type: t, Name: textAt(n, "metadata", "name"), Namespace: textAt(n, "metadata", "namespace"),
		tree: f.tree, node: n, path: path,
	})
	return f.repeatedKeys(n)
}

func (f *objectFinder) addItems(items *yaml.Node, path source.Path, implied Type) error {
	for i, item := range items.Content {
		if err := f.add(item, path.Index(i), implied); err != nil {
			return err
		}
	}
	return nil
}

// looksLikeObject reports whether n was meant as an object, even if it has mistakes.
func looksLikeObject(n *yaml.Node) bool {
	t := typeOf(n)
	return t != (Type{}) && lookup(n, "metadata") != nil || t.Kind != "" && lookup(n, "spec") != nil ||
		t.APIVersion != "" && t.Kind != "" && lookup(n, "items") != nil
}

// untyped refuses a document that lacks its apiVersion or kind, unless it is some
// other tool's file that a directory happened to hold.
func (f *objectFinder) untyped(n *yaml.Node, t Type) error {
	if f.file.found && !looksLikeObject(n) {
		return nil
	}
	at := f.position(n)
	if n.Kind != yaml.MappingNode {
		return source.Errorf(at, "expected a Kubernetes object, found %s", describe(n))
	}
	missing := "kind"
	if t.Kind != "" {
		missing = "apiVersion"
	}
	for i := 0; i < len(n.Content); i += 2 {
		key := n.Content[i]
		if hint := suggest.Hint(key.Value, []string{missing}); hint != "" && key.Value != missing {
			return source.Errorf(f.position(key), "unknown field %q%s", key.Value, hint)
		}
	}
	return source.Errorf(at, "not a Kubernetes object: it has no %s", missing)
}
