package tabular

import (
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

// typedFile is a file that states its own types.
type typedFile struct {
	from    string // a FROM clause
	columns []duck.Column
	refs    []string // what the clause calls each column
	rows    int64
}

// readParquet keeps the types that the files state.
func (o *opener) readParquet(ctx context.Context, parts []part, sourceColumn string) (Table, error) {
	return o.stackTyped(ctx, parts, sourceColumn, o.parquetRows)
}

func (o *opener) parquetRows(ctx context.Context, p part) (f typedFile, err error) {
	f.from = fromParquet(p.path)
	f.columns, err = o.conn.Describe(ctx, f.from)
	if err == nil {
		err = o.conn.QueryRowContext(ctx, "SELECT count(*)"+f.from).Scan(&f.rows)
	}
	if err != nil {
		return f, damaged(p.label, "Parquet", err)
	}
	for _, c := range f.columns {
		f.refs = append(f.refs, c.Name)
	}
	return f, nil
}

// stackTyped names the columns of files in snake case, and lines them up.
func (o *opener) stackTyped(
	ctx context.Context, parts []part, sourceColumn string, open func(context.Context, part) (typedFile, error),
) (Table, error) {
	t := Table{Headings: map[string]string{}}
	var selects []string
	for _, p := range parts {
		f, err := open(ctx, p)
		if err != nil {
			return t, err
		}
		var list []string
		if sourceColumn != "" {
			list = append(list, duck.Literal(p.member)+" AS "+duck.Ident(sourceColumn))
		}
		names := namer{}
		for i, c := range f.columns {
			f.columns[i].Name = names.name(c.Name, i)
			t.Headings[f.columns[i].Name] = c.Name
			if f.columns[i].Name == sourceColumn {
				return t, errSourceColumn(p.label, sourceColumn)
			}
			list = append(list, duck.Ident(f.refs[i])+" AS "+duck.Ident(f.columns[i].Name))
		}
		t.Columns = f.columns
		t.Rows += f.rows
		selects = append(selects, "SELECT "+strings.Join(list, ", ")+f.from)
	}
	t.Query = selects[0]
	if sourceColumn == "" {
		return t, nil
	}
	t.Query = "SELECT * FROM (" + stack(selects) + ")"
	var err error
	if t.Columns, err = o.conn.Describe(ctx, t.Query); err != nil {
		return t, fmt.Errorf("%s: its members do not stack: %w", o.Label, err)
	}
	return t, nil
}

func fromParquet(path string) string {
	return " FROM " + duck.ReadParquet(path)
}

// stack nests by halves, since DuckDB limits the depth of a query.
func stack(selects []string) string {
	if len(selects) == 1 {
		return selects[0]
	}
	half := len(selects) / 2
	return "(" + stack(selects[:half]) + ") UNION ALL BY NAME (" + stack(selects[half:]) + ")"
}
