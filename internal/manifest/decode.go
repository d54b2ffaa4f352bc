package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kubestow/kubestow/internal/source"
	"github.com/kubestow/kubestow/internal/suggest"
)

// An UnknownField is a key that the Go type has no field for.
type UnknownField struct {
	// Path ends with the key.
	Path source.Path
	At   source.Position
	// Known are the fields that could have stood there. The slice is shared.
	Known []string
}

// Decode fills the value that into points to, by its json tags, as kubectl and the
// API server would: keys are case-sensitive, an unquoted no is a boolean and 010 is
// eight, and neither is a string. Unknown fields are passed over. Errors are
// [source.Error]s.
func (o *Object) Decode(into any) error { return o.DecodeAt(nil, into) }

// DecodeAt is Decode for the field at path. If that is absent, into is left alone.
func (o *Object) DecodeAt(path source.Path, into any) error {
	return (&decoder{object: o}).run(path, into)
}

// DecodeStrict is Decode, but refuses unknown fields and suggests what was meant.
func (o *Object) DecodeStrict(into any) error { return (&decoder{object: o}).runStrict(nil, into) }

// DecodeCustom is DecodeStrict for the field at path of a custom resource. The API server
// drops the null entries of such a resource's maps, where a built-in one gets an empty
// value. It returns the paths of those that it dropped.
func (o *Object) DecodeCustom(path source.Path, into any) (dropped []source.Path, err error) {
	d := decoder{object: o, dropNulls: true}
	err = d.runStrict(path, into)
	return d.dropped, err
}

func (d *decoder) runStrict(path source.Path, into any) error {
	d.keepUnknown = true
	err := d.run(path, into)
	var errs []error
	for _, field := range d.unknown {
		parent, name := field.Path[:len(field.Path)-1], field.Path[len(field.Path)-1]
		hint := suggest.Hint(name, field.Known)
		if hint == "" && len(field.Known) > 0 {
			hint = "; the fields there are " + strings.Join(field.Known, ", ")
		}
		errs = append(errs, source.Errorf(field.At, "unknown field %q in %s%s", name, cmp.Or(parent.String(), d.object.Kind), hint))
	}
	return errors.Join(append(errs, err)...)
}

// A decoder goes straight from a syntax tree to Go values. Going through JSON, as
// kubectl does, would take longer than parsing and would lose the positions.
type decoder struct {
	object      *Object
	path        source.Path
	keepUnknown bool
	unknown     []UnknownField
	dropNulls   bool
	dropped     []source.Path
	// skip says which struct fields to leave empty.
	skip func(owner reflect.Type, name string) bool
}

func (d *decoder) run(path source.Path, into any) error {
	n := lookup(d.object.node, path...)
	if n == nil {
		return nil
	}
	d.path = append(make(source.Path, 0, 16), path...)
	v := reflect.ValueOf(into).Elem()
	return d.value(n, v, typeInfoFor(v.Type()))
}

func (d *decoder) value(n *yaml.Node, v reflect.Value, info *typeInfo) error {
	n = resolve(n)
	if isNull(n) {
		v.SetZero()
		return nil
	}
	if info.readsJSON {
		if err := json.Unmarshal(appendJSON(nil, n), v.Addr().Interface()); err != nil {
			return d.errorf(n, "cannot be %s: %w", describe(n), err)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		return d.value(n, v.Elem(), info.elem)
	case reflect.Struct:
		return d.structure(n, v, info)
	case reflect.Map:
		return d.mapping(n, v, info)
	case reflect.Slice:
		return d.list(n, v, info)
	}
	return d.scalar(n, v)
}

func (d *decoder) child(step string, n *yaml.Node, v reflect.Value, info *typeInfo) error {
	d.path = append(d.path, step)
	err := d.value(n, v, info)
	d.path = d.path[:len(d.path)-1]
	return err
}

func (d *decoder) structure(n *yaml.Node, v reflect.Value, info *typeInfo) error {
	if n.Kind != yaml.MappingNode {
		return d.mismatch(n, "a mapping")
	}
	content := pairs(n)
	for i := 0; i < len(content); i += 2 {
		name := keyName(content[i])
		field, known := info.byName[name]
		switch {
		case !known && d.keepUnknown:
			d.unknown = append(d.unknown, UnknownField{d.path.Key(name), d.object.tree.position(content[i]), info.names})
		case !known, d.skip != nil && d.skip(v.Type(), name):
		default:
			if err := d.child(name, content[i+1], field.in(v), field.info()); err != nil {
				return err
			}
		}
	}
	return nil
}

func (d *decoder) mapping(n *yaml.Node, v reflect.Value, info *typeInfo) error {
	if n.Kind != yaml.MappingNode {
		return d.mismatch(n, "a mapping")
	}
	content := pairs(n)
	if v.IsNil() {
		v.Set(reflect.MakeMapWithSize(v.Type(), len(content)/2))
	}
	key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for i := 0; i < len(content); i += 2 {
		key.SetString(keyName(content[i]))
		if d.dropNulls && isNull(resolve(content[i+1])) {
			d.dropped = append(d.dropped, d.path.Key(key.String()))
			continue
		}
		value.SetZero()
		if err := d.child(key.String(), content[i+1], value, info.elem); err != nil {
			return err
		}
		v.SetMapIndex(key, value)
	}
	return nil
}

func (d *decoder) list(n *yaml.Node, v reflect.Value, info *typeInfo) error {
	if n.Kind != yaml.SequenceNode {
		return d.mismatch(n, "a list")
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.Content), len(n.Content)))
	for i, item := range n.Content {
		if err := d.child(strconv.Itoa(i), item, v.Index(i), info.elem); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) scalar(n *yaml.Node, v reflect.Value) error {
	var tag, text string
	if n.Kind == yaml.ScalarNode {
		tag, text = scalar(n)
	}
	switch {
	case v.Kind() == reflect.String && tag == tagString:
		v.SetString(text)
	case v.Kind() == reflect.String && tag != "":
		return d.errorf(n, "must be a string, but %s is read as %s; write %q", n.Value, describe(n), n.Value)
	case v.Kind() == reflect.String:
		return d.mismatch(n, "a string")
	case v.Kind() == reflect.Bool && tag == tagBool:
		v.SetBool(text == "true")
	case v.Kind() == reflect.Bool:
		return d.mismatch(n, "true or false")
	case tag != tagInt:
		return d.mismatch(n, "a whole number")
	default:
		i, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return d.errorf(n, "is out of range: %s", text)
		}
		v.SetInt(i)
	}
	return nil
}

func (d *decoder) mismatch(n *yaml.Node, want string) error {
	return d.errorf(n, "must be %s, not %s", want, describe(n))
}

func (d *decoder) errorf(n *yaml.Node, format string, args ...any) error {
	return source.Errorf(d.object.tree.position(n), "%s: %s %w", d.object, d.path, fmt.Errorf(format, args...))
}
