package duck

import (
	"context"
	"database/sql"
)

// Column is the name and SQL type of a result column.
type Column struct {
	Name string
	Type string
}

// Describe binds a query and returns its columns without computing a row.
func (c *Conn) Describe(ctx context.Context, query string) ([]Column, error) {
	var columns []Column
	err := c.EachRow(ctx, "DESCRIBE "+query, func(cells []sql.NullString) error {
		columns = append(columns, Column{cells[0].String, cells[1].String})
		return nil
	})
	return columns, err
}

// EachRow runs a query whose columns are text, numbers or booleans. The cells
// are valid until row returns.
func (c *Conn) EachRow(ctx context.Context, query string, row func(cells []sql.NullString) error) error {
	rows, err := c.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return err
	}
	cells := make([]sql.NullString, len(names))
	targets := make([]any, len(names))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return rows.Err()
}

// AsText wraps any query so that EachRow can read it, in DuckDB's own spelling of values.
func AsText(query string) string { return "SELECT COLUMNS(*)::VARCHAR FROM (" + query + "\n)" }

// Strings returns the first column of a query.
func (c *Conn) Strings(ctx context.Context, query string) ([]string, error) {
	var values []string
	err := c.EachRow(ctx, query, func(cells []sql.NullString) error {
		values = append(values, cells[0].String)
		return nil
	})
	return values, err
}
