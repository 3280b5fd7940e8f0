package meta

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/yamlfile"
)

// Files names the files that a step's spec is made of. None of them need exist.
type Files struct {
	Own      string // <name>.meta.yml
	Override string // <name>.meta.override.yml, which is laid over it
	Shared   string // shared.meta.yml, with definitions and macros for every step of the folder
}

// FilesOf takes a step's path without an extension.
func FilesOf(stem string) Files {
	return Files{stem + ".meta.yml", stem + ".meta.override.yml", path.Join(path.Dir(stem), "shared.meta.yml")}
}

// All lists the names.
func (f Files) All() []string { return []string{f.Own, f.Override, f.Shared} }

// LoadSpec reads the spec of the step at stem.
func LoadSpec(sources fs.FS, stem string) (*Spec, error) {
	texts := map[string][]byte{}
	for _, name := range FilesOf(stem).All() {
		text, err := fs.ReadFile(sources, name)
		if err == nil {
			texts[name] = text
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return FilesOf(stem).Parse(texts)
}

// ParseSpec reads one .meta.yml on its own.
func ParseSpec(file string, text []byte) (*Spec, error) {
	return Files{Own: file}.Parse(map[string][]byte{file: text})
}

// Parse reads a spec from the text of each file that exists. Its error joins every problem found.
func (f Files) Parse(texts map[string][]byte) (*Spec, error) {
	// Even a step with no file of its own must not pass over what the shared one may not hold, such as a restriction.
	if _, err := f.parseShared(texts); err != nil {
		return nil, err
	}
	var layers []layer
	for _, name := range []string{f.Own, f.Override} {
		text, exists := texts[name]
		if !exists {
			continue
		}
		root, err := yamlfile.Parse(name, text)
		if err != nil {
			return nil, err
		}
		// Each layer has its own copy, since the shared definitions may refer to the layer's.
		shared, err := f.parseShared(texts)
		if err != nil {
			return nil, err
		}
		l := layer{name, root}
		if err := expand(l, shared); err != nil {
			return nil, err
		}
		layers = append(layers, l)
	}
	return decodeAll(f.Own, layers, &filler{trial: true})
}

func (f Files) parseShared(texts map[string][]byte) (layer, error) {
	text, exists := texts[f.Shared]
	if !exists || f.Shared == f.Own {
		return layer{}, nil
	}
	root, err := yamlfile.Parse(f.Shared, text)
	if err != nil {
		return layer{}, err
	}
	var allowed struct {
		Definitions map[string]yaml.Node `yaml:"definitions"`
		Macros      string               `yaml:"macros"`
	}
	return layer{f.Shared, root}, yamlfile.DecodeStrict(f.Shared, root, &allowed)
}

// layer is one file of a spec.
type layer struct {
	file string
	root *yaml.Node
}

func decodeAll(file string, layers []layer, fill *filler) (*Spec, error) {
	s := &Spec{File: file}
	for i, l := range layers {
		filled, err := fill.layer(l)
		if err != nil {
			return nil, err
		}
		next, err := decode(filled)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			s = next
		} else {
			s.override(next)
		}
	}
	s.layers, s.placeholders = layers, fill.found
	return s, nil
}

// override lays o over s. As in owid/etl, even o's common values replace what s says of a variable.
func (s *Spec) override(o *Spec) {
	jsonld := s.Dataset.JSONLD || o.Dataset.JSONLD
	s.Dataset, s.Gate, s.Common = s.Dataset.With(o.Dataset), o.Gate.Or(s.Gate), s.Common.With(o.Common)
	s.Dataset.JSONLD = jsonld
	s.SideTables, s.Parameters = merged(s.SideTables, o.SideTables), merged(s.Parameters, o.Parameters)
	if len(o.Formats) > 0 {
		s.Formats = o.Formats
	}
	tables := map[string]TableSpec{}
	for name := range merged(s.Tables, o.Tables) {
		below, above := s.Tables[name], o.Tables[name]
		t := overlay(below, above)
		t.Checks = slices.Concat(below.Checks, above.Checks)
		if len(above.PrimaryKey) == 0 {
			t.PrimaryKey = below.PrimaryKey
		}
		t.Common = below.Common.With(o.Common).With(above.Common)
		t.Variables = merged(below.Variables, above.Variables)
		for column := range t.Variables {
			c := below.Variables[column]
			if !slices.Contains(t.PrimaryKey, column) {
				c = c.With(o.Common).With(above.Common)
			}
			t.Variables[column] = c.With(above.Variables[column])
		}
		tables[name] = t
	}
	s.Tables = tables
}

func merged[T any](below, above map[string]T) map[string]T {
	out := map[string]T{}
	maps.Copy(out, below)
	maps.Copy(out, above)
	return out
}

// Errorf words an error at the key at path, in the last file that has it.
func (s *Spec) Errorf(path []string, format string, args ...any) error {
	for _, l := range slices.Backward(s.layers) {
		if key, _ := yamlfile.Lookup(l.root, path...); key != nil {
			return yamlfile.Errorf(l.file, key.Line, format, args...)
		}
	}
	return yamlfile.Errorf(s.File, s.Line(path...), format, args...)
}
