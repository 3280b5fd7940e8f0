package diff

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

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
	name, alias string
	as          string // the type in which the sides are compared, if they differ
	number      bool
}

// rows selects the shared columns.
func (s side) rows(columns []shared) string {
	list := []string{"true AS here"}
	for _, c := range columns {
		value := duck.Ident(c.name)
		if c.as != "" {
			value += "::" + c.as
		}
		list = append(list, value+" AS "+c.alias)
	}
	return "(SELECT " + strings.Join(list, ", ") + " FROM read_parquet(" + duck.File(s.path) + ", hive_partitioning=false))"
}

func sharedColumns(before, after side) (columns []shared) {
	for i, c := range after.Columns {
		old := before.Column(c.Name)
		if old == nil {
			continue
		}
		s := shared{name: c.Name, alias: fmt.Sprint("c", i), number: sqltype.IsNumber(c.Type) && sqltype.IsNumber(old.Type)}
		switch {
		case old.Type == c.Type:
		case sqltype.IsInteger(c.Type) && sqltype.IsInteger(old.Type):
			s.as = "HUGEINT"
		case s.number:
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
	columns := sharedColumns(before, after)
	named := func(names ...string) (picked []shared) {
		for _, name := range names {
			if i := slices.IndexFunc(columns, func(c shared) bool { return c.name == name }); i >= 0 {
				picked = append(picked, columns[i])
			}
		}
		return picked
	}
	axes := named(t.Key...)
	if len(axes) > 0 {
		values := slices.DeleteFunc(slices.Clone(columns), func(c shared) bool { return slices.Contains(t.Key, c.name) })
		err = c.byKey(ctx, &t, before.rows(columns), after.rows(columns), axes, values)
	} else {
		axes = named("country", "entity", "year", "date", "TIME_PERIOD")
		added := "FROM " + after.rows(columns) + " EXCEPT ALL FROM " + before.rows(columns)
		err = c.conn.QueryRowContext(ctx, "SELECT count(*) FROM ("+added+")").Scan(&t.Added)
	}
	if err != nil {
		return t, err
	}
	t.Removed = t.RowsBefore - (t.RowsAfter - t.Added)
	for _, axis := range axes {
		m := Member{Column: axis.name}
		if t.Added > 0 {
			m.Came, err = c.only(ctx, axis, after, before)
		}
		if t.Removed > 0 && err == nil {
			m.Went, err = c.only(ctx, axis, before, after)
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

// only lists, in order, the values of a column that one side has and the other lacks.
func (c *comparer) only(ctx context.Context, column shared, has, lacks side) ([]string, error) {
	const query = `SELECT %[1]s::VARCHAR FROM (SELECT DISTINCT %[1]s FROM %s EXCEPT SELECT DISTINCT %[1]s FROM %[3]s) AS v
		WHERE %[1]s IS NOT NULL ORDER BY v.%[1]s`
	return c.conn.Strings(ctx, fmt.Sprintf(query, column.alias, has.rows([]shared{column}), lacks.rows([]shared{column})))
}

// differs is the condition under which a value counts as revised.
func (c *comparer) differs(column shared, before, after string) string {
	condition := before + " IS DISTINCT FROM " + after
	if !column.number || c.Relative == 0 && c.Absolute == 0 {
		return "(" + condition + ")"
	}
	gap := fmt.Sprintf("abs(%s::DOUBLE - %s::DOUBLE)", before, after)
	allowed := fmt.Sprintf("greatest(%.17e, %.17e * abs(%s::DOUBLE))", c.Absolute, c.Relative, before)
	return fmt.Sprintf("(%s AND NOT coalesce(isfinite(%s) AND %[2]s <= %s, false))", condition, gap, allowed)
}

// byKey joins the sides once, and keeps only the rows that differ for a closer look.
func (c *comparer) byKey(ctx context.Context, t *Table, before, after string, key, values []shared) error {
	var on, keys []string
	kept, revised := []string{"old.here IS NULL AS added"}, []string{"old.here IS NULL"}
	for _, k := range key {
		on = append(on, "old."+k.alias+" IS NOT DISTINCT FROM new."+k.alias)
		keys = append(keys, k.alias)
		kept = append(kept, "new."+k.alias)
	}
	counts := []string{"count(*)"}
	for _, v := range values {
		kept = append(kept, fmt.Sprintf("old.%[1]s AS old_%[1]s, new.%[1]s AS new_%[1]s", v.alias))
		revised = append(revised, c.differs(v, "old."+v.alias, "new."+v.alias))
		counts = append(counts, "count_if("+c.differs(v, "old_"+v.alias, "new_"+v.alias)+")",
			fmt.Sprintf("count_if(old_%[1]s IS NULL AND new_%[1]s IS NOT NULL)", v.alias),
			fmt.Sprintf("count_if(old_%[1]s IS NOT NULL AND new_%[1]s IS NULL)", v.alias))
	}
	err := c.conn.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TEMP TABLE delta AS SELECT %s FROM %s AS new "+
		"LEFT JOIN %s AS old ON %s WHERE %s",
		strings.Join(kept, ", "), after, before, strings.Join(on, " AND "), strings.Join(revised, " OR ")))
	if err == nil {
		err = c.conn.QueryRowContext(ctx, "SELECT count(*) FROM delta WHERE added").Scan(&t.Added)
	}
	if err != nil {
		return err
	}
	columns, into := make([]Column, len(values)), []any{&t.Revised}
	for i := range columns {
		into = append(into, &columns[i].Revised, &columns[i].Filled, &columns[i].Emptied)
	}
	totals := "SELECT " + strings.Join(counts, ", ") + " FROM delta WHERE NOT added"
	if err := c.conn.QueryRowContext(ctx, "SELECT coalesce(COLUMNS(*), 0)::BIGINT FROM ("+totals+")").Scan(into...); err != nil {
		return err
	}
	limit := c.Largest
	if limit == 0 {
		const lines, most = 15, 5
		changed := len(slices.DeleteFunc(slices.Clone(columns), func(c Column) bool { return c.Revised == 0 }))
		limit = min(most, max(1, lines/max(1, changed)))
	}
	for i, column := range columns {
		if column.Revised == 0 {
			continue
		}
		column.Name = values[i].name
		if column.Largest, err = c.largest(ctx, keys, values[i], limit); err != nil {
			return err
		}
		t.Columns = append(t.Columns, column)
	}
	return nil
}

// largest ranks numbers by how far they moved, with a null as zero. Other values come in the order of their keys.
func (c *comparer) largest(ctx context.Context, keys []string, column shared, limit int) (revisions []Revision, err error) {
	before, after := "old_"+column.alias, "new_"+column.alias
	order := strings.Join(keys, ", ")
	if column.number {
		order = fmt.Sprintf("abs(coalesce(%s::DOUBLE, 0) - coalesce(%s::DOUBLE, 0)) DESC, %s", after, before, order)
	}
	list := append([]string{before, after}, keys...)
	query := fmt.Sprintf("SELECT %s::VARCHAR FROM (SELECT %s FROM delta WHERE NOT added AND %s ORDER BY %s LIMIT %d) ORDER BY %[4]s",
		strings.Join(list, "::VARCHAR, "), strings.Join(list, ", "), c.differs(column, before, after), order, limit)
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
