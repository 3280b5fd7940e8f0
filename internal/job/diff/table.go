package diff

import (
	"cmp"
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// side is a table and its Parquet file.
type side struct {
	*dataset.Table
	path string
}

// shared is a column that both sides have. In SQL it is called by its position, so that no name can clash.
type shared struct {
	Options     // the tolerances
	name, Alias string
	as          string // the type in which the sides are compared, if they differ
	Number      bool
}

//go:embed templates/queries.sql
var queries string

// tables is what the queries are told.
type tables struct {
	Before, After string // the rows of each side
	Key, Values   []shared
	Column        shared // for a query about one
	Limit         int
}

func (q tables) sql(name string) string {
	var text strings.Builder
	if err := template.Must(template.New("").Parse(queries)).ExecuteTemplate(&text, name, q); err != nil {
		panic(err) // only a mistake in the template leads here
	}
	return text.String()
}

// rows selects the shared columns.
func (s side) rows(columns []shared) string {
	list := []string{"true AS here"}
	for _, c := range columns {
		value := duck.Ident(c.name)
		if c.as != "" {
			value += "::" + c.as
		}
		list = append(list, value+" AS "+c.Alias)
	}
	return "(SELECT " + strings.Join(list, ", ") + " FROM " + duck.ReadParquet(s.path) + ")"
}

func sharedColumns(before, after side, o Options) (columns []shared) {
	for i, c := range after.Columns {
		old := before.Column(c.Name)
		if old == nil {
			continue
		}
		s := shared{Options: o, name: c.Name, Alias: fmt.Sprint("c", i), Number: sqltype.IsNumber(c.Type) && sqltype.IsNumber(old.Type)}
		switch {
		case old.Type == c.Type:
		case sqltype.IsInteger(c.Type) && sqltype.IsInteger(old.Type):
			s.as = "HUGEINT"
		case s.Number:
			s.as = "DOUBLE"
		case isTime(c.Type) && isTime(old.Type):
			s.as = "TIMESTAMP"
		default:
			s.as = "VARCHAR"
		}
		columns = append(columns, s)
	}
	return columns
}

func isTime(name string) bool { return name == "DATE" || strings.HasPrefix(name, "TIMESTAMP") }

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// commonKey returns a key that is unique on both sides: one side's, if it includes the other's.
func commonKey(before, after side) []string {
	for _, pair := range [][2]side{{after, before}, {before, after}} {
		key, other := pair[0].PrimaryKey, pair[1]
		includesOthers := len(other.PrimaryKey) > 0 && len(without(other.PrimaryKey, key)) == 0
		if includesOthers && len(without(key, other.ColumnNames())) == 0 {
			return key
		}
	}
	return nil
}

func (c *comparer) table(ctx context.Context, before, after side) (t Table, err error) {
	t = Table{
		Name: after.Name, Status: Same, Key: commonKey(before, after), RowsBefore: before.Rows, RowsAfter: after.Rows,
		ColumnsAdded:   without(after.ColumnNames(), before.ColumnNames()),
		ColumnsRemoved: without(before.ColumnNames(), after.ColumnNames()),
	}
	if before.Blob == after.Blob {
		return t, nil
	}
	if err := c.open(ctx); err != nil {
		return t, err
	}
	columns := sharedColumns(before, after, c.Options)
	named := func(names ...string) (picked []shared) {
		for _, name := range names {
			if i := slices.IndexFunc(columns, func(c shared) bool { return c.name == name }); i >= 0 {
				picked = append(picked, columns[i])
			}
		}
		return picked
	}
	axes := named(t.Key...)
	q := tables{Before: before.rows(columns), After: after.rows(columns), Key: axes}
	if len(axes) > 0 {
		q.Values = named(without(after.ColumnNames(), t.Key)...)
		err = c.byKey(ctx, &t, q)
	} else {
		axes = named("country", "entity", "year", "date", "TIME_PERIOD")
		err = c.conn.QueryRowContext(ctx, q.sql("added")).Scan(&t.Added)
	}
	if err != nil {
		return t, err
	}
	t.Removed = t.RowsBefore - (t.RowsAfter - t.Added)
	for _, axis := range axes {
		m := Member{Column: axis.name}
		if t.Added > 0 {
			m.Came, err = c.conn.Strings(ctx, tables{Before: q.Before, After: q.After, Column: axis}.sql("came"))
		}
		if t.Removed > 0 && err == nil {
			m.Went, err = c.conn.Strings(ctx, tables{Before: q.After, After: q.Before, Column: axis}.sql("came"))
		}
		if err != nil {
			return t, err
		}
		if len(m.Came)+len(m.Went) > 0 {
			t.Members = append(t.Members, m)
		}
	}
	if t.Added+t.Removed+t.Revised > 0 || len(t.ColumnsAdded)+len(t.ColumnsRemoved) > 0 {
		t.Status = Changed
	}
	return t, nil
}

// byKey matches the rows of the sides, and counts how they differ.
func (c *comparer) byKey(ctx context.Context, t *Table, q tables) (err error) {
	if err := c.conn.Exec(ctx, q.sql("delta")); err != nil {
		return err
	}
	columns, into := make([]Column, len(q.Values)), []any{&t.Added, &t.Revised}
	for i := range columns {
		into = append(into, &columns[i].Revised, &columns[i].Filled, &columns[i].Emptied)
	}
	if err := c.conn.QueryRowContext(ctx, q.sql("totals")).Scan(into...); err != nil {
		return err
	}
	const lines, most = 15, 5
	changed := len(slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Revised == 0 }))
	q.Limit = cmp.Or(c.Largest, min(most, max(1, lines/max(1, changed))))
	for i, column := range columns {
		if column.Revised == 0 {
			continue
		}
		column.Name, q.Column = q.Values[i].name, q.Values[i]
		if column.Largest, err = c.revisions(ctx, q.sql("largest")); err != nil {
			return err
		}
		t.Columns = append(t.Columns, column)
	}
	return nil
}

// revisions reads rows of an old value, a new one and a key.
func (c *comparer) revisions(ctx context.Context, query string) (revisions []Revision, err error) {
	text := func(cell sql.NullString) *string {
		if !cell.Valid {
			return nil
		}
		return &cell.String
	}
	err = c.conn.EachRow(ctx, query, func(cells []sql.NullString) error {
		r := Revision{Before: text(cells[0]), After: text(cells[1])}
		for _, cell := range cells[2:] {
			r.Key = append(r.Key, cell.String)
		}
		revisions = append(revisions, r)
		return nil
	})
	return revisions, err
}
