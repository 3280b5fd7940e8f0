package dataset

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/meta"
)

// Warnings lists what anyone who is handed the data must know of it.
func (m *Manifest) Warnings() (warnings []string) {
	if m.Sample {
		warnings = append(warnings, "Sample data: these numbers are made up. Do not cite or publish them.")
	}
	if m.Private {
		warnings = append(warnings, "Private data: keep it within the team.")
	}
	if !m.Meta.Redistributable() {
		warnings = append(warnings, "The terms of a source do not allow this data to be passed on.")
	}
	return warnings
}

// Label is a column's title, unit and description, for a reader who sees the whole column.
type Label struct{ Title, Unit, Description string }

// Label describes the column. It holds every value of a dimension, so the dimension's name stands for them.
func (c Column) Label() Label {
	filled := c.Meta.Readable()
	return Label{filled.Title, *cmp.Or(filled.Unit, new("")), cmp.Or(filled.DescriptionShort, filled.Description)}
}

// Origins lists the origins of the table's columns, each once.
func (t *Table) Origins() (origins []meta.Origin) {
	for _, c := range t.Columns {
		origins = meta.Union(origins, c.Meta.Origins...)
	}
	return origins
}

// About describes one table as the rows of a sheet. Each section has a heading, and an empty row ends it.
func (m *Manifest) About(t *Table) (rows [][]string) {
	for _, line := range meta.Union(m.Warnings(), m.Meta.Title, m.Meta.Description, t.Title, t.Description) {
		rows = append(rows, []string{line})
	}
	if rows != nil {
		rows = append(rows, nil)
	}
	origins := t.Origins()
	rows = append(rows, []string{"Column", "Title", "Unit", "Description", "Sources"})
	for _, c := range t.Columns {
		var numbers []string
		for _, o := range c.Meta.Origins {
			numbers = append(numbers, strconv.Itoa(1+slices.Index(origins, o)))
		}
		label := c.Label()
		rows = append(rows, []string{c.Name, label.Title, label.Unit, label.Description, strings.Join(numbers, ", ")})
	}
	rows = append(rows, nil, []string{"Source", "Citation", "Producer", "Title", "Address", "Accessed", "Licence"})
	for i, o := range origins {
		licence := strings.TrimSpace(o.License.Name + " " + o.License.URL)
		rows = append(rows, []string{strconv.Itoa(i + 1), o.CitationFull, o.Producer, o.Title, o.URLMain, o.DateAccessed, licence})
	}
	return rows
}
