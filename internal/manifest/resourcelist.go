package manifest

import (
	"errors"

	"go.yaml.in/yaml/v3"
)

// FunctionConfig returns, as a file of its own, the functionConfig of the ResourceList
// that kustomize gives a function. The items are read like those of any List.
func (f *File) FunctionConfig() (*File, error) {
	chunks, err := f.chunks()
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	if len(chunks) > 0 {
		if root, err = chunks[0].document(); err != nil {
			return nil, err
		}
	}
	config := lookup(root, "functionConfig")
	if typeOf(root).Kind != "ResourceList" || config == nil || config.Kind != yaml.MappingNode {
		return nil, fileError(f.Name, errors.New("expected a ResourceList with a functionConfig, as kustomize gives a function"))
	}
	l := defaultLayout()
	return &File{Name: "<functionConfig>", text: l.appendBlock(nil, config, 0)}, nil
}

// document returns the root of the document that c is part of, which may lack its items.
func (c chunk) document() (*yaml.Node, error) {
	if c.list != nil {
		if c.list.shell != nil {
			return c.list.shell, nil
		}
		c = c.list.chunk
	}
	t, err := c.parse()
	if err != nil {
		return nil, err
	}
	return t.root, nil
}
