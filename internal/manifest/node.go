package manifest

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// This file reads syntax trees as kubectl does. It uses version 2 of the YAML
// library, which follows YAML 1.1, and then turns the result into JSON.

const (
	tagString = "!!str"
	tagBool   = "!!bool"
	tagInt    = "!!int"
	tagFloat  = "!!float"
	tagNull   = "!!null"
)

func resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isMerge(key *yaml.Node) bool { return key.Value == "<<" && key.Tag == "!!merge" }

func mergedNodes(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

// pairs returns a mapping's keys and values in turn, with merge keys worked in.
func pairs(n *yaml.Node) []*yaml.Node {
	if !hasMerge(n) {
		return n.Content
	}
	var merged []*yaml.Node
	index := map[string]int{}
	// For kubectl the last writer wins, even if it is a merge key that follows a
	// key of the mapping's own.
	set := func(content []*yaml.Node) {
		for i := 0; i < len(content); i += 2 {
			name := keyName(content[i])
			if at, ok := index[name]; ok {
				copy(merged[at:], content[i:i+2])
				continue
			}
			index[name] = len(merged)
			merged = append(merged, content[i:i+2]...)
		}
	}
	for i := 0; i < len(n.Content); i += 2 {
		if !isMerge(n.Content[i]) {
			set(n.Content[i : i+2])
			continue
		}
		for _, from := range slices.Backward(mergedNodes(n.Content[i+1])) {
			set(pairs(resolve(from)))
		}
	}
	return merged
}

func hasMerge(n *yaml.Node) bool {
	for i := 0; i < len(n.Content); i += 2 {
		if isMerge(n.Content[i]) {
			return true
		}
	}
	return false
}

// valueIndex returns the index of a key's value among keys and values, or -1.
func valueIndex(content []*yaml.Node, name string) int {
	for i := 0; i < len(content); i += 2 {
		if keyName(content[i]) == name {
			return i + 1
		}
	}
	return -1
}

// entries are a mapping's keys and values, ready for many look-ups.
type entries struct {
	content []*yaml.Node
	// index is nil where searching is quicker.
	index map[string]*yaml.Node
}

// entriesOf returns the entries of n, which has none if it is nil or no mapping.
func entriesOf(n *yaml.Node) entries {
	if n == nil || resolve(n).Kind != yaml.MappingNode {
		return entries{}
	}
	return indexEntries(pairs(resolve(n)))
}

func indexEntries(content []*yaml.Node) entries {
	e := entries{content: content}
	if len(content) > 64 {
		e.index = make(map[string]*yaml.Node, len(content)/2)
		for i := 0; i < len(content); i += 2 {
			e.index[keyName(content[i])] = content[i+1]
		}
	}
	return e
}

func (e entries) get(name string) *yaml.Node {
	if e.index != nil {
		return e.index[name]
	}
	if i := valueIndex(e.content, name); i >= 0 {
		return e.content[i]
	}
	return nil
}

// lookup follows mapping keys and list indexes, and returns nil if one is missing.
func lookup(n *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		if n == nil {
			return nil
		}
		if n = resolve(n); n.Kind != yaml.SequenceNode {
			n = entries{content: pairs(n)}.get(step)
		} else if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Content) {
			n = n.Content[i]
		} else {
			return nil
		}
	}
	if n == nil {
		return nil
	}
	return resolve(n)
}

// textAt returns the scalar at path as it was written, or "".
func textAt(n *yaml.Node, path ...string) string {
	if n = lookup(n, path...); n == nil || n.Kind != yaml.ScalarNode || isNull(n) {
		return ""
	}
	return n.Value
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.Tag == tagNull }

// isEmpty reports whether n is the null that stands for nothing written at all.
func isEmpty(n *yaml.Node) bool { return isNull(n) && n.Value == "" && n.Style == 0 }

// parseBool knows the booleans of YAML 1.1.
func parseBool(text string) (value, ok bool) {
	switch text {
	case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE":
		return true, true
	case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE":
		return false, true
	}
	return false, false
}

// scalar returns the JSON type of a scalar, as a tag, and its value: the string
// itself, or else the JSON text. Whole numbers are tagInt however they were written.
func scalar(n *yaml.Node) (tag, value string) {
	switch n.Tag {
	case tagNull:
		return tagNull, "null"
	case tagInt, tagFloat:
		return number(n.Value)
	case "!!binary":
		var text string
		if n.Decode(&text) == nil {
			return tagString, text
		}
	}
	if n.Style == 0 || n.Tag == tagBool {
		if b, ok := parseBool(n.Value); ok {
			return tagBool, strconv.FormatBool(b)
		}
	}
	return tagString, n.Value
}

func number(text string) (tag, value string) {
	digits := strings.ReplaceAll(text, "_", "")
	if i, err := strconv.ParseInt(digits, 0, 64); err == nil {
		return tagInt, strconv.FormatInt(i, 10)
	}
	if u, err := strconv.ParseUint(digits, 0, 64); err == nil {
		return tagInt, strconv.FormatUint(u, 10)
	}
	f, err := strconv.ParseFloat(digits, 64)
	switch {
	case err != nil:
		// .inf and .nan, which JSON lacks and no field accepts.
		return tagFloat, text
	case f == math.Trunc(f) && math.Abs(f) < 1e21:
		return tagInt, strconv.FormatFloat(f, 'f', -1, 64)
	}
	return tagFloat, strconv.FormatFloat(f, 'g', -1, 64)
}

func keyName(key *yaml.Node) string {
	key = resolve(key)
	_, name := scalar(key)
	if key.Tag != tagFloat {
		return name
	}
	// kubectl writes such a key with single precision.
	if f, err := strconv.ParseFloat(name, 64); err == nil {
		return strconv.FormatFloat(f, 'g', -1, 32)
	}
	return name
}

// describe names a value for an error message.
func describe(n *yaml.Node) string {
	switch n = resolve(n); n.Kind {
	case yaml.MappingNode:
		return "a mapping"
	case yaml.SequenceNode:
		return "a list"
	}
	switch tag, value := scalar(n); tag {
	case tagNull:
		return "null"
	case tagBool:
		return "the boolean " + value
	case tagString:
		return fmt.Sprintf("the string %.60q", value)
	default:
		return fmt.Sprintf("the number %.60s", strings.Trim(strconv.Quote(value), `"`))
	}
}

// appendJSON writes n as compact JSON.
func appendJSON(out []byte, n *yaml.Node) []byte {
	switch n = resolve(n); n.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		for i, child := range pairs(n) {
			if i%2 == 1 {
				out = appendJSON(append(out, ':'), child)
				continue
			}
			if i > 0 {
				out = append(out, ',')
			}
			out = appendQuoted(out, keyName(child))
		}
		return append(out, '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, child := range n.Content {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, child)
		}
		return append(out, ']')
	}
	tag, value := scalar(n)
	if tag == tagString {
		return appendQuoted(out, value)
	}
	return append(out, value...)
}

func appendQuoted(out []byte, text string) []byte {
	// The only error is invalid UTF-8, which is replaced as kubectl replaces it.
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
