// Package schema derives JSON Schemas from the structs that the loaders fill.
package schema

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/job/steptest"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// Schema is the part of JSON Schema draft 7, which editors know best, that these files need.
type Schema struct {
	Draft       string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Ref         string             `json:"$ref,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Values      *Schema            `json:"additionalProperties,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Definitions map[string]*Schema `json:"definitions,omitempty"`

	never bool
}

// MarshalJSON writes the schema that nothing fits as false, for which editors have a good message.
func (s Schema) MarshalJSON() ([]byte, error) {
	if s.never {
		return []byte("false"), nil
	}
	type plain Schema
	return json.Marshal(plain(s))
}

// dagSchema is written out, since the DAG's loader walks nodes and fills no struct.
//
//go:embed dag.json
var dagSchema string

// Names lists the schemas that [Named] knows.
func Names() []string { return []string{"dag", "descriptor", "meta", "settings", "test"} }

// Named returns the schema with one of the [Names].
func Named(name string) json.Marshaler {
	switch name {
	case "descriptor":
		return of[snapshot.Document]("A snapshot's descriptor", false)
	case "settings":
		return of[workspace.Settings]("A workspace's etl.yml", false)
	case "test":
		s := of[steptest.File]("A step's .test.yml", false)
		keys := s.Definitions["steptest.Case"].Properties
		keys["given"].Values, keys["expect"].Values = rowsOr[steptest.Given](), rowsOr[steptest.Expected]()
		return s
	case "meta":
		s := of[meta.Spec]("A step's .meta.yml", true)
		s.Properties["definitions"].Properties = map[string]*Schema{"common": {Ref: "#/definitions/meta.Column"}}
		return s
	}
	return json.RawMessage(dagSchema)
}

// rowsOr is a table in a test: a list of rows, text, or a T.
func rowsOr[T any]() *Schema {
	s := generator{}.object(reflect.TypeFor[T]())
	s.Type = []string{"array", "string", "object"}
	return s
}

type generator struct {
	structs map[string]*Schema
	// references means that {definitions.x} may stand for any value.
	references bool
}

func of[T any](title string, references bool) *Schema {
	g := generator{map[string]*Schema{}, references}
	s := g.object(reflect.TypeFor[T]())
	s.Draft, s.Title, s.Definitions = "http://json-schema.org/draft-07/schema#", title, g.structs
	return s
}

func (g generator) typed(name string) *Schema {
	if g.references {
		return &Schema{Type: []string{name, "string", "null"}, Pattern: `^\s*\{definitions\.`}
	}
	return &Schema{Type: []string{name, "null"}}
}

func (g generator) object(t reflect.Type) *Schema {
	s := g.typed("object")
	s.Properties, s.Values = map[string]*Schema{}, &Schema{never: true}
	for key, field := range yamlfile.Fields(t) {
		s.Properties[key] = g.value(field.Type)
		s.Properties[key].Description = Describe(field)
	}
	return s
}

// Describe returns what the editor and the reference say about a key.
func Describe(field reflect.StructField) string {
	if value := field.Tag.Get("default"); value != "" {
		return field.Tag.Get("doc") + " Default: " + value + "."
	}
	return field.Tag.Get("doc")
}

func (g generator) value(t reflect.Type) *Schema {
	if t == reflect.TypeFor[yaml.Node]() || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return &Schema{} // it takes several shapes
	}
	if t == reflect.TypeFor[workspace.Size]() || t == reflect.TypeFor[time.Duration]() {
		return &Schema{Type: []string{"string", "number", "null"}}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return g.value(t.Elem())
	case reflect.Struct:
		if g.structs[t.String()] == nil {
			g.structs[t.String()] = g.object(t)
		}
		return &Schema{Ref: "#/definitions/" + t.String()}
	case reflect.Slice:
		s := g.typed("array")
		s.Items = g.value(t.Elem())
		return s
	case reflect.Map:
		s := g.typed("object")
		s.Values = g.value(t.Elem())
		return s
	case reflect.Bool:
		return g.typed("boolean")
	case reflect.String: // the loader takes any scalar as it is written
		return &Schema{Type: []string{"string", "number", "boolean", "null"}}
	case reflect.Float32, reflect.Float64:
		return g.typed("number")
	}
	return g.typed("integer")
}
