package manifest

import (
	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// Values returns the one mapping in a file that holds no Kubernetes object, such as
// a chart's values. The object has the given kind, and the file's name.
func (f *File) Values(kind string) (*Object, error) {
	chunks, err := f.chunks()
	if err != nil {
		return nil, err
	}
	var values *Object
	for _, c := range chunks {
		t, err := c.parse()
		if err != nil {
			return nil, err
		}
		if t.root == nil || isNull(resolve(t.root)) {
			continue
		}
		n := resolve(t.root)
		if values != nil || n.Kind != yaml.MappingNode {
			return nil, source.Errorf(t.position(n), "expected one mapping of values, found another document or %s", describe(n))
		}
		if err := t.repeatedKeys(n); err != nil {
			return nil, err
		}
		values = &Object{Type: Type{Kind: kind}, Name: f.Name, tree: t, node: n}
	}
	if values == nil {
		return nil, source.Errorf(source.Position{File: f.Name}, "the file is empty; for the chart's defaults, write {}")
	}
	return values, nil
}
