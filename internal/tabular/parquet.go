package tabular

import (
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

// readParquet keeps the types that the files state.
func (o *opener) readParquet(ctx context.Context, parts []part, sourceColumn string) (Table, error) {
	var t Table
	var selects []string
	for _, p := range parts {
		from := fromParquet(p.path)
		columns, err := o.conn.Describe(ctx, from)
		if err != nil {
			return t, damaged(p.label, "Parquet", err)
		}
		var list []string
		if sourceColumn != "" {
			list = append(list, duck.Literal(p.member)+" AS "+duck.Ident(sourceColumn))
		}
		names := namer{}
		for i, c := range columns {
			columns[i].Name = names.name(c.Name, i)
			if columns[i].Name == sourceColumn {
				return t, errSourceColumn(p.label, sourceColumn)
			}
			list = append(list, duck.Ident(c.Name)+" AS "+duck.Ident(columns[i].Name))
		}
		var count int64
		if err := o.conn.QueryRowContext(ctx, "SELECT count(*)"+from).Scan(&count); err != nil {
			return t, damaged(p.label, "Parquet", err)
		}
		t.Columns = columns
		t.Rows += count
		selects = append(selects, "SELECT "+strings.Join(list, ", ")+from)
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
	return " FROM read_parquet(" + duck.File(path) + ", hive_partitioning=false)"
}

// stack nests by halves, since DuckDB limits the depth of a query.
func stack(selects []string) string {
	if len(selects) == 1 {
		return selects[0]
	}
	half := len(selects) / 2
	return "(" + stack(selects[:half]) + ") UNION ALL BY NAME (" + stack(selects[half:]) + ")"
}
