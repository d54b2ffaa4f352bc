package manifest

import (
	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
)

// Limits on input, as docs/inputs.md states them.
const (
	maxFileBytes = 4 << 30
	maxPipeBytes = 1 << 30
	// A syntax tree takes some 30 times the memory of its text. The API server
	// refuses requests over 3 MiB.
	maxChunkBytes = 16 << 20
	maxDepth      = 200
	// maxAliasedNodes bounds what the aliases of one chunk may add to it, and
	// maxAliasedPerByte what those of many small ones may add up to. A long string
	// counts once for each bytesPerNode.
	maxAliasedNodes   = 1_000_000
	maxAliasedPerByte = 20
	bytesPerNode      = 32
)

// A shapeCheck refuses trees that later code could not walk safely.
type shapeCheck struct {
	*tree
	aliased int
	// alias is the outermost alias being expanded.
	alias *yaml.Node
}

func (c *shapeCheck) walk(n *yaml.Node, depth int) error {
	if c.alias != nil {
		limit := min(maxAliasedNodes, maxAliasedPerByte*len(c.text()))
		if c.aliased += 1 + len(n.Value)/bytesPerNode; c.aliased > limit {
			return source.Errorf(c.position(c.alias), "aliases expand to more than %d values, the limit for a document of this size", limit)
		}
	}
	if depth > maxDepth {
		if c.alias != nil {
			return source.Errorf(c.position(c.alias), "alias *%s contains itself or nests more than %d levels deep", c.alias.Value, maxDepth)
		}
		return tooDeep(c.position(n))
	}
	if n.Kind == yaml.AliasNode {
		c.hasAliases = true
		if c.alias == nil {
			c.alias = n
			defer func() { c.alias = nil }()
		}
		return c.walk(n.Alias, depth)
	}
	for i, child := range n.Content {
		if err := c.walk(child, depth+1); err != nil {
			return err
		}
		if n.Kind == yaml.MappingNode && i%2 == 1 {
			if err := c.checkEntry(n.Content[i-1], child); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *shapeCheck) checkEntry(key, value *yaml.Node) error {
	// YAML reads {{ .Values.x }} as a mapping whose key is a mapping.
	if key.Kind == yaml.MappingNode && isFlow(key) {
		at := c.position(key)
		return source.Errorf(source.Position{File: at.File, Line: at.Line}, unrenderedTemplate)
	}
	if resolve(key).Kind != yaml.ScalarNode {
		return source.Errorf(c.position(key), "a key must be a string, not %s", describe(key))
	}
	if named := resolve(key); named.Value == "" && named.Tag == tagNull {
		return source.Errorf(c.position(key), "a key is missing here")
	}
	if isMerge(key) {
		for _, merged := range mergedNodes(value) {
			if resolve(merged).Kind != yaml.MappingNode {
				return source.Errorf(c.position(key), "<< merges mappings, not %s", describe(merged))
			}
		}
	}
	return nil
}

func tooDeep(at source.Position) error {
	return source.Errorf(at, "nested more than %d levels deep", maxDepth)
}
