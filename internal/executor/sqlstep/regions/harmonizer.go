package regions

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The files beside a step that adjust its harmonisation.
const (
	MappingSuffix  = ".countries.json"
	ExcludedSuffix = ".excluded_countries.json"
)

// Harmonizer maps the names in one step's data. It is safe for concurrent use.
type Harmonizer struct {
	Atlas    *Atlas
	Stem     string // the step's files without their suffixes
	Mapping  map[string]string
	Excluded []string

	seen      sync.Map // raw name to harmonised name
	mu        sync.Mutex
	unknown   []string
	undropped []string // excluded names whose rows still reached Harmonize
}

// Load takes in a file of the step if it is one of its two country files. Only then does it call read.
func (h *Harmonizer) Load(file string, read func() (string, error)) error {
	if file != h.Stem+MappingSuffix && file != h.Stem+ExcludedSuffix {
		return nil
	}
	text, err := read()
	switch {
	case err != nil:
		return err
	case file == h.Stem+MappingSuffix:
		return ParseJSON(file, []byte(text), &h.Mapping)
	}
	return ParseJSON(file, []byte(text), &h.Excluded)
}

// ParseJSON reads a countries or excluded-countries file.
func ParseJSON[T map[string]string | []string](file string, text []byte, into *T) error {
	err := json.Unmarshal(text, into)
	if err == nil {
		return refuseConflicts(file, text)
	}
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if kind, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = kind.Offset, fmt.Errorf("unexpected %s", kind.Value)
	}
	return fmt.Errorf(`%s:%d: %w; write *%s as {"raw name": "name"} and *%s as ["raw name"]`,
		file, 1+bytes.Count(text[:offset], []byte("\n")), err, MappingSuffix, ExcludedSuffix)
}

// refuseConflicts finds a raw name with two mappings, of which JSON would keep the last.
func refuseConflicts(file string, valid []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(valid))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	seen := map[json.Token]json.Token{}
	for decoder.More() {
		raw, _ := decoder.Token()
		name, _ := decoder.Token()
		if first, twice := seen[raw]; twice && first != name {
			line := 1 + bytes.Count(valid[:decoder.InputOffset()], []byte("\n"))
			return fmt.Errorf("%s:%d: %q is mapped to both %q and %q; keep one", file, line, raw, first, name)
		}
		seen[raw] = name
	}
	return nil
}

// IsExcluded reports whether rows with that raw name are to be dropped.
func (h *Harmonizer) IsExcluded(raw string) bool { return slices.Contains(h.Excluded, raw) }

// Harmonize returns the standard name. It returns an unknown one as it is, and
// leaves it for Err, so that all of them can be reported at once.
func (h *Harmonizer) Harmonize(raw string) string {
	if name, ok := h.seen.Load(raw); ok {
		return name.(string)
	}
	name, found := h.Mapping[raw]
	if !found {
		name, found = h.Atlas.Lookup(raw)
	}
	if name == "" {
		name, found = raw, false
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, raced := h.seen.LoadOrStore(raw, name); !raced {
		if h.IsExcluded(raw) {
			h.undropped = append(h.undropped, raw)
		} else if !found {
			h.unknown = append(h.unknown, raw)
		}
	}
	return name
}

// Err reports the names that could not be harmonised.
func (h *Harmonizer) Err() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case len(h.unknown) > 0:
		return &UnknownNames{slices.Sorted(slices.Values(h.unknown)), h.Stem, h.Atlas}
	case len(h.undropped) > 0:
		return fmt.Errorf("%q is in %s, but harmonize is called where it is not plain that its rows should go, "+
			"such as inside another expression or beside an outer join. To drop the rows, add WHERE NOT is_excluded(column); "+
			"to keep them with a null name, write CASE WHEN NOT is_excluded(column) THEN harmonize(column) END",
			slices.Min(h.undropped), h.Stem+ExcludedSuffix)
	}
	return nil
}

// UnknownNames is the error of a step that met names it could not harmonise.
type UnknownNames struct {
	Names []string
	Stem  string
	Atlas *Atlas
}

func (e *UnknownNames) Error() string {
	// More than this is the wrong column, not a list to work through.
	const shown = 1000
	// Suggestions are slow to find, and Ctrl-C cannot stop the wording of an error.
	const suggested = 100
	var text strings.Builder
	fmt.Fprintf(&text, "unknown country names (%d):", len(e.Names))
	for i, name := range e.Names[:min(shown, len(e.Names))] {
		fmt.Fprintf(&text, "\n  %q", name)
		if i >= suggested {
			continue
		}
		separator := "  maybe "
		for _, m := range e.Atlas.Suggest(name, 3) {
			text.WriteString(separator + m.Name)
			separator = ", "
		}
	}
	if len(e.Names) > shown {
		fmt.Fprintf(&text, "\n  and %d more", len(e.Names)-shown)
	}
	if len(e.Atlas.Regions) == 0 {
		text.WriteString("\nThe step does not depend on a regions dataset, which knows the usual names; add it in the DAG.")
	}
	if e.Stem == "" {
		return text.String()
	}
	fmt.Fprintf(&text, "\nMap them in %s, or drop their rows in %s; 'etl harmonize %s' helps.",
		e.Stem+MappingSuffix, e.Stem+ExcludedSuffix, strings.TrimPrefix(e.Stem, "steps/"))
	return text.String()
}
