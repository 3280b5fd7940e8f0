// Package tabular turns a file, as its producer published it, into typed tables.
package tabular

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/duck"
)

// ErrNotTabular marks a format that only a script step can read.
var ErrNotTabular = errors.New("not a format that SQL steps read")

// File is a file and the way to read it.
type File struct {
	Path  string // on disk, inside the folder that the connection is confined to
	Label string // how messages name it
	Name  string // the name of its only table
	Ext   string // the extension, without the dot
	Read  Options
}

// Table is one table of a file.
type Table struct {
	Name    string
	Query   string            // a SELECT that gives the typed rows in file order
	Columns []duck.Column     // snake-case names, DuckDB types
	Titles  map[string]string // column titles that the file itself carries
	Rows    int64
}

// Open finds the tables of a file. It writes only under scratch, which must
// outlive the queries, and creates nothing in the database.
func Open(ctx context.Context, conn *duck.Conn, scratch string, f File) ([]Table, error) {
	if f.Ext == "sdmx" {
		return openSDMX(ctx, scratch, f)
	}
	var from string
	switch f.Ext {
	case "csv":
		from = "read_csv(" + duck.File(f.Path) + `, header=true, quote='"', escape='"', comment='', sample_size=-1, hive_partitioning=false)`
	case "parquet":
		from = "read_parquet(" + duck.File(f.Path) + ", hive_partitioning=false)"
	case "json":
		from = "(SELECT content::JSON AS json FROM read_text(" + duck.File(f.Path) + "))"
	default:
		return nil, fmt.Errorf("%s: %w", f.Label, ErrNotTabular)
	}
	columns, err := conn.Describe(ctx, "FROM "+from)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Label, err)
	}
	var list []string
	for i, c := range columns {
		columns[i].Name = SnakeCase(c.Name)
		list = append(list, duck.Ident(c.Name)+" AS "+duck.Ident(columns[i].Name))
	}
	t := Table{Name: f.Name, Columns: columns, Query: "SELECT " + strings.Join(list, ", ") + " FROM " + from}
	err = conn.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&t.Rows)
	return []Table{t}, err
}
