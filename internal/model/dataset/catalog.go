package dataset

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/store"
)

// SidecarSuffix follows a table's name in the name of its metadata file.
const SidecarSuffix = ".meta.json"

// Catalog is the metadata that a script wrote beside its tables, in owid/etl's catalog layout.
// It is kept as it was written, since it has fields that only that library knows.
type Catalog struct {
	Index    json.RawMessage            `json:"index,omitempty"`
	Sidecars map[string]json.RawMessage `json:"sidecars,omitempty"` // by table
	// Complete means that owid/etl's code wrote it, and has done all inheriting and applied the .meta.yml.
	Complete bool `json:"complete,omitempty"`
}

// ReadCatalog reads the metadata files in a folder. It returns nil if there are none.
func ReadCatalog(dir string) (*Catalog, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	c := &Catalog{Sidecars: map[string]json.RawMessage{}}
	if c.Index, err = readAs[meta.Dataset](dir, IndexFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if table, isSidecar := strings.CutSuffix(entry.Name(), SidecarSuffix); isSidecar {
			if c.Sidecars[table], err = readAs[sidecar](dir, entry.Name()); err != nil {
				return nil, err
			}
		}
	}
	if c.Index == nil && len(c.Sidecars) == 0 {
		return nil, nil
	}
	return c, nil
}

// readAs returns a file's text once it is known to decode, so that later readers need not check.
func readAs[T meta.Dataset | sidecar](dir, name string) (json.RawMessage, error) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(text, new(T)); err != nil {
		return nil, fmt.Errorf("its %s is not metadata in the catalog layout: %w", name, err)
	}
	return json.Marshal(json.RawMessage(text)) // One spelling, wherever the manifest has been.
}

// IsComplete is false for a step that wrote no metadata.
func (c *Catalog) IsComplete() bool { return c != nil && c.Complete }

// Describes reports whether a table has a metadata file.
func (c *Catalog) Describes(table string) bool { return c != nil && c.Sidecars[table] != nil }

// PrimaryKey returns the key that the script gave a table, if any.
func (c *Catalog) PrimaryKey(table string) []string { return c.sidecar(table).PrimaryKey }

func (c *Catalog) sidecar(table string) (s sidecar) {
	if c.Describes(table) {
		_ = json.Unmarshal(c.Sidecars[table], &s) // It was checked when it was read.
	}
	return s
}

// dataset lays what the script said of the dataset over what it inherits.
func (c *Catalog) dataset(inherited meta.Dataset) meta.Dataset {
	if c == nil || c.Index == nil {
		return inherited
	}
	var own meta.Dataset
	_ = json.Unmarshal(c.Index, &own) // It was checked when it was read.
	if own.Redistributable() {
		own.NonRedistributable = nil // The library writes false unasked, which must not lift an input's restriction.
	}
	if len(own.Licenses) == 0 {
		own.Licenses = nil
	}
	return inherited.With(own)
}

// column returns what a script said of a column. One that it gave no origin cites every input, as any script's does.
func (s sidecar) column(name string, untraced meta.Column) meta.Column {
	c := s.Fields[name]
	if len(c.Origins) == 0 {
		c.Origins = untraced.Origins
		c.Licenses = meta.Union(c.Licenses, untraced.Licenses...)
		c.ProcessingLevel = cmp.Or(c.ProcessingLevel, untraced.ProcessingLevel)
	}
	for _, origin := range c.Origins {
		c.Licenses = meta.Union(c.Licenses, origin.License)
	}
	return c
}

// DocumentsForOwid is Documents for owid/etl's library to read. What that library wrote, it gets back unchanged.
func (m *Manifest) DocumentsForOwid() []Document {
	docs := m.Documents()
	if !m.Catalog.IsComplete() {
		return docs
	}
	for i, doc := range docs {
		text := m.Catalog.Sidecars[strings.TrimSuffix(doc.Name, SidecarSuffix)]
		if doc.Name == IndexFile {
			text = m.Catalog.Index
		}
		if text != nil {
			docs[i] = Document{File{doc.Name, store.Sum(text)}, text}
		}
	}
	return docs
}
