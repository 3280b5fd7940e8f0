// Package dataset is built tables: their manifest, and their folder in owid/etl's catalog layout.
package dataset

import (
	"slices"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/store"
)

// Manifest is all that is known of a step's output short of its bytes. It is
// plain data, and is not changed once others can see it.
type Manifest struct {
	URI dag.URI `json:"uri"`
	// Key is the table key: the hash of Recipe, whose lines say what went in.
	Key    string    `json:"table_key,omitempty"`
	Recipe []string  `json:"recipe,omitempty"`
	Inputs []dag.URI `json:"inputs,omitempty"`

	Tables   []Table   `json:"tables,omitempty"`
	Files    []File    `json:"files,omitempty"`    // an export's
	Snapshot *Snapshot `json:"snapshot,omitempty"` // a snapshot's
	Catalog  *Catalog  `json:"catalog,omitempty"`  // a script's, if it wrote metadata
	// Answers holds the value of each parameter that is a query, so that metadata can change without running it again.
	Answers map[string]string `json:"parameters,omitempty"`

	Meta    meta.Dataset `json:"meta,omitzero"`
	Sample  bool         `json:"sample,omitempty"`  // built from made-up data
	Private bool         `json:"private,omitempty"` // private, or built from something that is

	// OneThread is for the report of the run that built this. It is never stored.
	OneThread []OneThread `json:"one_thread,omitempty"`
	// Restored tells the scheduler that an executor found this and did not build it.
	Restored bool `json:"-"`
	// Deferred means that the payload was left in the cache, until something reads it.
	Deferred bool `json:"-"`
}

// OneThread is a statement that ran on one thread, since more could have changed its result.
type OneThread struct {
	File    string  `json:"file"`
	Line    int     `json:"line"`
	Cause   string  `json:"cause"`
	Advice  string  `json:"advice"`
	Seconds float64 `json:"seconds"`
}

// File is bytes with a slash-separated name.
type File struct {
	Name string `json:"name"`
	store.Blob
}

// Snapshot is a pinned file.
type Snapshot struct {
	File
	Read   readopts.Options `json:"read,omitzero"`
	Origin meta.Origin      `json:"origin"`
}

// Table is one Parquet file.
type Table struct {
	Name string `json:"name"`
	store.Blob
	Rows       int64    `json:"rows"`
	PrimaryKey []string `json:"primary_key,omitempty"`
	Checks     []string `json:"checks,omitempty"` // those that it passed, in words
	Columns    []Column `json:"columns"`

	Title       string           `json:"title,omitempty"`
	Description string           `json:"description,omitempty"`
	Dimensions  []meta.Dimension `json:"dimensions,omitempty"`
}

// Column is a column's schema, lineage and metadata.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"` // DuckDB's name for it
	Lineage
	Meta meta.Column `json:"meta,omitzero"`
}

// Lineage says which input columns a column was computed from.
type Lineage struct {
	// From is empty where that is not known; the column then cites every input.
	From []Ref `json:"from,omitempty"`
	// Kept means only renamed, cast or summed, so that title and unit still hold.
	Kept bool `json:"kept,omitempty"`
}

// Ref names a column of an input. One with no Input is of a data file beside the step.
type Ref struct {
	Input  dag.URI `json:"input,omitempty"`
	Table  string  `json:"table"`
	Column string  `json:"column"`
	Title  string  `json:"title,omitempty"` // what a snapshot's own bytes call it
	// Grouping means that the column only decided which rows were aggregated. It is cited, and has no say in title or unit.
	Grouping bool `json:"grouping,omitempty"`
}

// File is the table's Parquet file.
func (t *Table) File() File { return File{t.Name + ".parquet", t.Blob} }

// Column returns the column of that name, or nil.
func (t *Table) Column(name string) *Column {
	if i := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Name == name }); i >= 0 {
		return &t.Columns[i]
	}
	return nil
}

// ColumnNames lists the columns in order.
func (t *Table) ColumnNames() []string {
	names := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i] = c.Name
	}
	return names
}

// Table returns the table of that name, or nil.
func (m *Manifest) Table(name string) *Table {
	if i := slices.IndexFunc(m.Tables, func(t Table) bool { return t.Name == name }); i >= 0 {
		return &m.Tables[i]
	}
	return nil
}

// TableNames lists the tables in order.
func (m *Manifest) TableNames() []string {
	names := make([]string, len(m.Tables))
	for i, t := range m.Tables {
		names[i] = t.Name
	}
	return names
}

// Payload lists the files that hold the data, as opposed to its metadata.
func (m *Manifest) Payload() []File {
	files := slices.Clone(m.Files)
	for _, t := range m.Tables {
		files = append(files, t.File())
	}
	if m.Snapshot != nil {
		files = append(files, m.Snapshot.File)
	}
	return files
}

// Origins lists the origins of all columns, each once.
func (m *Manifest) Origins() []meta.Origin {
	var origins []meta.Origin
	if m.Snapshot != nil {
		origins = meta.Union(origins, m.Snapshot.Origin)
	}
	for _, t := range m.Tables {
		origins = meta.Union(origins, t.Origins()...)
	}
	return origins
}

// Bare returns a copy without metadata: what the table key alone decides.
func (m *Manifest) Bare() Manifest {
	bare := Manifest{URI: m.URI, Key: m.Key, Recipe: m.Recipe, Inputs: m.Inputs, Files: m.Files, Catalog: m.Catalog, Answers: m.Answers}
	for _, t := range m.Tables {
		t.Title, t.Description, t.Dimensions = "", "", nil
		t.Columns = slices.Clone(t.Columns)
		for i := range t.Columns {
			t.Columns[i].Meta = meta.Column{}
		}
		bare.Tables = append(bare.Tables, t)
	}
	return bare
}
