package query

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// The printers may ignore an error in writing, since spooled meets it again when it flushes its buffer.

func printTable(ctx context.Context, result sqlstep.Result, out io.Writer) error {
	conn, query := result.Conn, result.Query
	const shown = 1000
	text, more, err := conn.Preview(ctx, query, shown)
	if more {
		text += fmt.Sprintf("(the first %d rows; --format csv prints all)\n", shown)
	}
	fmt.Fprint(out, text)
	return err
}

func printCSV(ctx context.Context, result sqlstep.Result, out io.Writer) error {
	conn, query := result.Conn, result.Query
	columns, err := conn.Describe(ctx, query)
	if err != nil {
		return err
	}
	query = duck.ForSpreadsheets(query, columns)
	columns, err = conn.Describe(ctx, query)
	if err != nil {
		return err
	}
	record := make([]string, len(columns))
	for i, c := range columns {
		record[i] = c.Name
	}
	line := append(csvcell.AppendRow(nil, record...), '\n')
	if _, err := out.Write(line); err != nil {
		return err
	}
	return conn.StreamText(ctx, duck.AsText(query), func(cells []sql.NullString) error {
		for i, cell := range cells {
			record[i] = cell.String
		}
		line = append(csvcell.AppendRow(line[:0], record...), '\n')
		_, err := out.Write(line)
		return err
	})
}

func printJSON(ctx context.Context, result sqlstep.Result, out io.Writer) error {
	conn, query := result.Conn, result.Query
	columns, err := conn.Describe(ctx, query)
	if err != nil {
		return err
	}
	fields := make([]string, len(columns))
	for i, c := range columns {
		value := fmt.Sprintf("#%d", i+1)
		if sqltype.IsFloat(c.Type) { // JSON has no inf or nan, so they go as text
			value = fmt.Sprintf("CASE WHEN isfinite(%[1]s) THEN to_json(%[1]s) ELSE to_json(%[1]s::VARCHAR) END", value)
		}
		fields[i] = duck.Literal(c.Name) + ", " + value
	}
	separator := ""
	fmt.Fprint(out, "[")
	objects := "SELECT json_object(" + strings.Join(fields, ", ") + ")::VARCHAR FROM (" + query + ")"
	err = conn.StreamText(ctx, objects, func(cells []sql.NullString) error {
		_, err := fmt.Fprint(out, separator, "\n  ", cells[0].String)
		separator = ","
		return err
	})
	fmt.Fprint(out, "\n]\n")
	return err
}
