package warehouse

import (
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// duckTables replaces whole tables. DuckDB has no grants, and a view finds its tables by name each time that it is read.
type duckTables struct{ conn *duck.Conn }

const inDuckSchema = " WHERE database_name = current_database() AND schema_name = current_schema()"

func (duckTables) comments() string {
	return "SELECT table_name, coalesce(comment, '') FROM duckdb_tables()" + inDuckSchema +
		" UNION ALL SELECT view_name, '' FROM duckdb_views()" + inDuckSchema
}

func (duckTables) dependants(context.Context, string) ([]string, error) { return nil, nil }

func (d duckTables) replace(ctx context.Context, name string, t *dataset.Table, from *input) error {
	path, err := from.path(ctx, t)
	if err != nil {
		return err
	}
	indexes, err := d.conn.Strings(ctx, "SELECT sql FROM duckdb_indexes()"+inDuckSchema+" AND table_name = "+duck.Literal(name))
	if err != nil {
		return err
	}
	var definitions []string
	for _, c := range t.Columns {
		definitions = append(definitions, quotedColumn(c.Name)+" "+c.Type)
	}
	if len(t.PrimaryKey) > 0 {
		definitions = append(definitions, "PRIMARY KEY ("+quotedColumns(t.PrimaryKey)+")")
	}
	return d.conn.Exec(ctx, fmt.Sprintf("DROP TABLE IF EXISTS %s; CREATE TABLE %[1]s (%s); INSERT INTO %[1]s %[3]s; %s",
		duck.Ident(name), strings.Join(definitions, ", "), "FROM "+duck.ReadParquet(path), strings.Join(indexes, ";")))
}
