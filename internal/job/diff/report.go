// Package diff says how two builds of a dataset differ, and what the gate finds wrong in the newer one.
package diff

import (
	"slices"

	"github.com/etl/etl/internal/model/dag"
)

// Status is what became of a dataset or a table.
type Status string

// The statuses. Failed means that a side could not be built.
const (
	Same    Status = "same"
	Changed Status = "changed"
	Added   Status = "added"
	Removed Status = "removed"
	Failed  Status = "failed"
)

// Report is the outcome of a comparison.
type Report struct {
	Against  string    `json:"against,omitempty"` // the revision
	Findings []Finding `json:"findings"`
	Datasets []Dataset `json:"datasets"`

	policy     *policy
	withLosses []dag.URI
}

// Has reports whether any dataset has one of the statuses.
func (r Report) Has(statuses ...Status) bool {
	return slices.ContainsFunc(r.Datasets, func(d Dataset) bool { return slices.Contains(statuses, d.Status) })
}

// HasLosses reports whether a snapshot lost any values, even too few for a finding, that its gate keys do not allow for.
func (r Report) HasLosses(snapshot dag.URI) bool { return slices.Contains(r.withLosses, snapshot) }

// AddsRows reports whether any table has grown.
func (r Report) AddsRows() bool {
	hasGrown := func(t Table) bool { return t.RowsAfter > t.RowsBefore }
	return slices.ContainsFunc(r.Datasets, func(d Dataset) bool { return slices.ContainsFunc(d.Tables, hasGrown) })
}

// Dataset is how a dataset changed.
type Dataset struct {
	URI      dag.URI  `json:"uri"`
	Before   dag.URI  `json:"before,omitempty"` // what it is compared with, if not itself
	Status   Status   `json:"status"`
	Error    string   `json:"error,omitempty"`
	Sample   bool     `json:"sample,omitempty"` // a side is built from made-up data
	Private  bool     `json:"private,omitempty"`
	Tables   []Table  `json:"tables,omitempty"`
	Metadata []Change `json:"metadata,omitempty"`

	restricted bool // private or non_redistributable
}

// Table is how a table changed.
type Table struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Key is what rows were matched by. Without one, a revised row counts as removed and added.
	Key            []string `json:"key,omitempty"`
	RowsBefore     int64    `json:"rows_before"`
	RowsAfter      int64    `json:"rows_after"`
	Added          int64    `json:"added"`
	Removed        int64    `json:"removed"`
	Revised        int64    `json:"revised"`
	ColumnsAdded   []string `json:"columns_added,omitempty"`
	ColumnsRemoved []string `json:"columns_removed,omitempty"`
	Members        []Member `json:"members,omitempty"`
	Columns        []Column `json:"columns,omitempty"` // those with revisions
}

// Member lists the entities, periods or other values of a key column that only one side has.
type Member struct {
	Column string   `json:"column"`
	Came   []string `json:"came,omitempty"`
	Went   []string `json:"went,omitempty"`
}

// Column counts a column's revisions in the rows that both sides have.
type Column struct {
	Name    string     `json:"name"`
	Revised int64      `json:"revised"` // all of them, the next two kinds included
	Filled  int64      `json:"filled"`  // null before
	Emptied int64      `json:"emptied"` // null after
	Largest []Revision `json:"largest,omitempty"`
}

// Revision is one value that changed. A null is nil.
type Revision struct {
	Key    []string `json:"key"`
	Before *string  `json:"before"`
	After  *string  `json:"after"`
}

// Change is a field of metadata that changed in the same way in some places.
type Change struct {
	Field  string   `json:"field"`
	Of     []string `json:"of"` // "dataset", tables or table.column
	Before *string  `json:"before"`
	After  *string  `json:"after"`
}
