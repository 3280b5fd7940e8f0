package duck

import (
	"database/sql/driver"
	"errors"

	"github.com/duckdb/duckdb-go/v2"
)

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
