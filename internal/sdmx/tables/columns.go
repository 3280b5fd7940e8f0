// Package tables writes an SDMX data message as the table that users see: one
// row for each observation and one text column for each component, with
// PERIOD_START as a date and OBS_VALUE as a number.
package tables

import (
	"bytes"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/period"
)

// Type is a column's type, by its name in SQL.
type Type string

// The types.
const (
	Text   Type = "VARCHAR"
	Number Type = "DOUBLE"
	Date   Type = "DATE"
)

// Column is a column of the output.
type Column struct {
	Name    string
	Type    Type
	Title   string // the concept's name, if known
	IsLabel bool

	fill func(*obs.Batch, *vector)
}

// value is a cell: null if it has no text, and for a date, days since 1970.
type value struct {
	text   []byte
	number float64
}

// vector is an output column of one batch.
type vector struct {
	values []value
	index  []uint16
}

// Table is a message with its output columns.
type Table struct {
	Columns []Column
	rows    *obs.Table
}

// Of lays out a message. With labels, each coded column ID is followed by ID_LABEL.
func Of(m *sdmx.Message, labels bool) *Table {
	t := &Table{rows: m.Table}
	// free finds a name for a column that we add. If a component has that name, ours gets an underscore.
	free := func(name string) string {
		for slices.ContainsFunc(m.Columns, func(c obs.Column) bool { return c.Role != obs.Extra && strings.EqualFold(c.ID, name) }) ||
			slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Name == name }) {
			name += "_"
		}
		return name
	}
	if m.HasActions {
		t.Columns = append(t.Columns, Column{Name: free("ACTION"), Type: Text, fill: actions})
	}
	for i, c := range m.Columns {
		field := m.Schema.Field(c.ID)
		column := Column{Name: c.ID, Type: Text, fill: each(i, func(text []byte) value { return value{text: text} })}
		if field != nil && field.Concept != nil {
			column.Title = field.Concept.Name.String()
		}
		switch {
		case c.Role == obs.Extra:
			continue
		case c.ID == obs.Value:
			column.Type, column.fill = Number, each(i, number)
			t.Columns = append(t.Columns, column, Column{Name: free("OBS_VALUE_TEXT"), Type: Text, fill: each(i, notNumber)})
		case c.Role == obs.Time:
			yearStart := m.Column("REPORTING_YEAR_START_DAY")
			t.Columns = append(t.Columns, column, Column{Name: free("PERIOD_START"), Type: Date, fill: starts(i, yearStart)})
		default:
			t.Columns = append(t.Columns, column)
		}
		if labels && field != nil && field.Coded {
			names := map[string][]byte{}
			for code, name := range field.Codelist.Labels() {
				names[code] = []byte(name)
			}
			label := each(i, func(code []byte) value { return value{text: names[string(code)]} })
			t.Columns = append(t.Columns, Column{Name: free(c.ID + "_LABEL"), Type: Text, Title: column.Title, IsLabel: true, fill: label})
		}
	}
	return t
}

// each converts a column once for each of its distinct texts.
func each(column int, convert func(text []byte) value) func(*obs.Batch, *vector) {
	return func(b *obs.Batch, out *vector) {
		in := &b.Columns[column]
		out.index, out.values = in.Index, out.values[:0]
		for e := range in.Entries() {
			out.values = append(out.values, convert(in.Entry(e)))
		}
	}
}

func number(text []byte) value {
	if n, ok := obs.Number(text); ok {
		return value{bytes.TrimSpace(text), n}
	}
	return value{}
}

func notNumber(text []byte) value {
	if _, ok := obs.Number(text); ok || obs.Missing(text) {
		return value{}
	}
	return value{text: text}
}

func actions(b *obs.Batch, out *vector) {
	out.index, out.values = make([]uint16, b.Len), out.values[:0]
	for row, action := range b.Actions {
		out.index[row] = uint16(action)
	}
	for action := range slices.Max(b.Actions) + 1 {
		out.values = append(out.values, value{text: []byte(action.String())})
	}
}

func start(text, yearStart []byte) value {
	p, ok := period.ParseFrom(string(text), string(yearStart))
	if !ok {
		return value{}
	}
	const day = 24 * time.Hour
	return value{p.Start.AppendFormat(nil, time.DateOnly), float64(p.Start.Truncate(day).Unix()) / day.Seconds()}
}

func starts(column, yearStart int) func(*obs.Batch, *vector) {
	if yearStart < 0 {
		return each(column, func(text []byte) value { return start(text, nil) })
	}
	return func(b *obs.Batch, out *vector) {
		out.index, out.values = make([]uint16, b.Len), out.values[:0]
		for row := range b.Len {
			out.index[row] = uint16(row)
			out.values = append(out.values, start(b.Value(column, row), b.Value(yearStart, row)))
		}
	}
}

// Codes lists the codelist of each coded column of a message, as the columns
// component, code, label and parent. Close it after use.
func Codes(m *sdmx.Message) (*Table, error) {
	b := obs.NewBuilder(obs.Column{ID: "component"}, obs.Column{ID: "code"}, obs.Column{ID: "label"}, obs.Column{ID: "parent"})
	for _, c := range m.Columns {
		field := m.Schema.Field(c.ID)
		if field == nil || c.Role == obs.Extra {
			continue
		}
		// The content hash ignores the order of codes, so the table must too.
		for _, code := range field.Codelist.Sorted() {
			for column, text := range [...]string{c.ID, code.ID, code.Name.String(), code.Parent} {
				b.Set(column, []byte(text))
			}
			b.Emit(0)
		}
	}
	rows, err := b.Table()
	if err != nil {
		return nil, err
	}
	return Of(&sdmx.Message{Table: rows}, false), nil
}

// Rows counts the table's rows.
func (t *Table) Rows() int64 { return t.rows.Rows }

// Close closes the rows that the table was made from.
func (t *Table) Close() error { return t.rows.Close() }
