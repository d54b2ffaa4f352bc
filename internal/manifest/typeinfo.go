package manifest

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// typeInfo is what decoding needs to know of a Go type.
type typeInfo struct {
	// readsJSON types, such as quantities and times, are left to encoding/json.
	readsJSON bool
	// elem describes what a pointer, slice or map holds.
	elem *typeInfo
	// names are a struct's JSON keys in order, with those of inlined structs.
	names  []string
	byName map[string]structField
}

type structField struct {
	index []int
	// info is found on first use: most of a pod's hundreds of types never occur.
	info func() *typeInfo
}

var typeInfos sync.Map

func typeInfoFor(t reflect.Type) *typeInfo {
	if info, ok := typeInfos.Load(t); ok {
		return info.(*typeInfo)
	}
	info := &typeInfo{}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		info.elem = typeInfoFor(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		info.readsJSON = true
	case kind == reflect.Struct:
		info.byName = map[string]structField{}
		info.addFields(t, nil)
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8, kind == reflect.Map && t.Key().Kind() == reflect.String:
		info.elem = typeInfoFor(t.Elem())
	default:
		info.readsJSON = kind != reflect.String && kind != reflect.Bool && (kind < reflect.Int || kind > reflect.Int64)
	}
	typeInfos.Store(t, info)
	return info
}

func (info *typeInfo) addFields(t reflect.Type, index []int) {
	for field := range t.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		path, inner := slices.Concat(index, field.Index), field.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if field.Anonymous && name == "" && inner.Kind() == reflect.Struct {
			info.addFields(inner, path)
			continue
		}
		if name == "-" || !field.IsExported() {
			continue
		}
		name = cmp.Or(name, field.Name)
		other, taken := info.byName[name]
		if !taken {
			info.names = append(info.names, name)
		}
		if !taken || len(path) < len(other.index) {
			info.byName[name] = structField{path, sync.OnceValue(func() *typeInfo { return typeInfoFor(field.Type) })}
		}
	}
}

// in returns the field of v, making the inlined structs on the way to it.
func (f structField) in(v reflect.Value) reflect.Value {
	for _, i := range f.index {
		if v.Kind() == reflect.Pointer {
			if v.IsNil() {
				v.Set(reflect.New(v.Type().Elem()))
			}
			v = v.Elem()
		}
		v = v.Field(i)
	}
	return v
}
