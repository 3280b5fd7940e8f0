package duck

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"

	"github.com/duckdb/duckdb-go/v2"
)

// Vector is a result column. Values holds the zero value where Valid is false.
type Vector[T any] struct {
	Values []T
	Valid  []bool
}

// ReadVector runs a query of one INTEGER, DOUBLE or VARCHAR column, and of about
// size rows. It goes straight to the driver, which is several times quicker than EachRow.
func ReadVector[T int32 | float64 | string](ctx context.Context, c *Conn, query string, size int) (Vector[T], error) {
	v := Vector[T]{make([]T, 0, size), make([]bool, 0, size)}
	err := c.Raw(func(conn any) error {
		rows, err := conn.(driver.QueryerContext).QueryContext(ctx, query, nil)
		if err != nil {
			return err
		}
		defer rows.Close()
		for cell := make([]driver.Value, 1); ; {
			if err := rows.Next(cell); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			value, valid := cell[0].(T)
			if !valid && cell[0] != nil {
				return fmt.Errorf("expected %T, got %T", value, cell[0])
			}
			v.Values, v.Valid = append(v.Values, value), append(v.Valid, valid)
		}
	})
	return v, err
}

// Append adds rows, each with a cell for every column, to a table in the connection's transaction.
func (c *Conn) Append(table string, rows [][]any) error {
	return c.Raw(func(conn any) error {
		appender, err := duckdb.NewAppenderFromConn(conn.(driver.Conn), "", table)
		if err != nil {
			return err
		}
		var cells []driver.Value
		for _, row := range rows {
			cells = cells[:0]
			for _, cell := range row {
				cells = append(cells, cell)
			}
			if err = appender.AppendRow(cells...); err != nil {
				break
			}
		}
		return errors.Join(err, appender.Close())
	})
}
