// Package schema derives JSON Schemas from the structs that the loaders fill.
package schema

import (
	"encoding/json"
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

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
	Names       *Schema            `json:"propertyNames,omitempty"`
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

// All lists the schemas by name.
func All() map[string]func() *Schema {
	return map[string]func() *Schema{
		"dag":        dagFile,
		"descriptor": func() *Schema { return of[snapshot.Document]("A snapshot's descriptor", false) },
		"settings":   func() *Schema { return of[workspace.Settings]("A workspace's etl.yml", false) },
		"meta": func() *Schema {
			s := of[meta.Spec]("A step's .meta.yml", true)
			s.Properties["definitions"].Properties = map[string]*Schema{"common": {Ref: "#/definitions/meta.Column"}}
			return s
		},
	}
}

const draft = "http://json-schema.org/draft-07/schema#"

type generator struct {
	structs map[string]*Schema
	// references means that {definitions.x} may stand for any value.
	references bool
}

func of[T any](title string, references bool) *Schema {
	g := generator{map[string]*Schema{}, references}
	s := g.object(reflect.TypeFor[T]())
	s.Draft, s.Title, s.Definitions = draft, title, g.structs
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

// dagFile is written out, since the DAG's loader walks nodes and fills no struct.
func dagFile() *Schema {
	const uri = `^((snapshot|data)(-private)?|grapher|export|github|etag)://\S+$`
	dependencies := &Schema{Ref: "#/definitions/dependencies"}
	include := &Schema{
		Description: "More files of the DAG, by their paths from the workspace's root.",
		Type:        []string{"array", "null"},
		Items:       &Schema{Type: []string{"string"}},
	}
	steps := &Schema{
		Description: "Each step's URI, and what it depends on.",
		Type:        []string{"object", "null"}, Names: &Schema{Pattern: uri}, Values: dependencies,
	}
	dependency := &Schema{
		Description: "A URI, or 'URI:' with its own dependencies.",
		Type:        []string{"string", "object"}, Pattern: uri, Names: &Schema{Pattern: uri}, Values: dependencies,
	}
	return &Schema{
		Draft: draft, Title: "A file of the DAG", Type: []string{"object", "null"}, Values: &Schema{never: true},
		Properties: map[string]*Schema{"include": include, "steps": steps},
		Definitions: map[string]*Schema{
			"dependencies": {Type: []string{"array", "object", "null"}, Names: &Schema{Pattern: uri}, Items: dependency},
		},
	}
}
