package yamlfile

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/suggest"
)

// DecodeStrict is Decode that also refuses keys that into lacks, because a
// mistyped key would otherwise be a setting that silently does nothing.
func DecodeStrict[T any](file string, n *yaml.Node, into *T) error {
	return errors.Join(append(UnknownKeys[T](file, n), Decode(file, n, into))...)
}

// UnknownKeys returns an error for each key under n that T has no field for.
func UnknownKeys[T any](file string, n *yaml.Node) []error {
	return unknownKeys(file, n, reflect.TypeFor[T]())
}

func unknownKeys(file string, n *yaml.Node, t reflect.Type) (errs []error) {
	if t == reflect.TypeFor[yaml.Node]() || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return nil
	}
	switch t.Kind() {
	case reflect.Pointer:
		return unknownKeys(file, n, t.Elem())
	case reflect.Slice:
		n = Resolve(n)
		if n.Kind == yaml.SequenceNode {
			for _, item := range n.Content {
				errs = append(errs, unknownKeys(file, item, t.Elem())...)
			}
		}
	case reflect.Map:
		for _, value := range Pairs(n) {
			errs = append(errs, unknownKeys(file, value, t.Elem())...)
		}
	case reflect.Struct:
		fields := Fields(t)
		for key, value := range Pairs(n) {
			if field, ok := fields[key.Value]; ok {
				errs = append(errs, unknownKeys(file, value, field.Type)...)
				continue
			}
			valid := slices.Sorted(maps.Keys(fields))
			hint := suggest.Hint(key.Value, valid)
			if hint == "" {
				hint = "; the keys here are " + strings.Join(valid, ", ")
			}
			errs = append(errs, Errorf(file, key.Line, "unknown key %q%s", key.Value, hint))
		}
	}
	return errs
}

// Fields returns a struct's fields by their YAML keys, inlined ones included.
func Fields(t reflect.Type) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline" && field.Type.Kind() == reflect.Struct:
			maps.Copy(fields, Fields(field.Type))
		case !field.IsExported() || name == "-":
		case name == "":
			fields[strings.ToLower(field.Name)] = field
		default:
			fields[name] = field
		}
	}
	return fields
}
