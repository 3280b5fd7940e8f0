package meta

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// PolicyFiles names every file that LoadPolicy may read. None of them need exist.
func PolicyFiles(u dag.URI) []string { return slices.Concat(FilesOf(u.Source()).All(), owidFiles(u)) }

// owidFiles are the metadata files of a step in owid/etl's layout, with the overriding ones last.
func owidFiles(u dag.URI) []string {
	if u.Kind() != dag.Data {
		return nil
	}
	beside, inside := FilesOf(u.OwidSource()), FilesOf(u.OwidSource()+"/"+u.Name())
	return []string{beside.Own, inside.Own, beside.Override, inside.Override}
}

// LoadPolicy reads what counts even before a step is built: its gate, update_period_days and non_redistributable.
// For a step that owid/etl's code runs, the spec has nothing else, since the rest is that code's to parse.
func LoadPolicy(sources fs.FS, u dag.URI) (*Spec, error) {
	s, err := LoadSpec(sources, u.Source())
	if err != nil || len(s.layers) > 0 {
		return s, err
	}
	for _, name := range owidFiles(u) {
		text, err := fs.ReadFile(sources, name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := s.readPolicy(name, text); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Spec) readPolicy(file string, text []byte) error {
	root, err := yamlfile.Parse(file, text)
	if err != nil {
		return err
	}
	// The library takes any value but false for a restriction, and has no way to lift one.
	if _, value := yamlfile.Lookup(root, "dataset", "non_redistributable"); !yamlfile.IsNull(value) {
		var restricted bool
		if value.Decode(&restricted) != nil || restricted {
			s.Dataset.NonRedistributable = new(true)
		}
	}
	if _, value := yamlfile.Lookup(root, "dataset", "update_period_days"); value != nil {
		if days, err := strconv.Atoi(value.Value); err == nil {
			s.Dataset.UpdatePeriodDays = &days
		}
	}
	key, value := yamlfile.Lookup(root, "gate")
	if value == nil {
		return nil
	}
	var gate Gate
	if err := yamlfile.DecodeStrict(file, value, &gate); err != nil {
		return err
	}
	if problem := gate.Problem(); problem != "" {
		return yamlfile.Errorf(file, key.Line, "%s", problem)
	}
	s.Gate = gate.Or(s.Gate)
	return nil
}
