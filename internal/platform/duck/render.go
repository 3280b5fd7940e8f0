package duck

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/etl/etl/internal/platform/csvcell"
)

// ForSpreadsheets wraps a query so that no cell or header of its CSV is taken
// for a formula: text that starts like one gets an apostrophe before it.
func ForSpreadsheets(query string, columns []Column) string {
	list := make([]string, len(columns))
	for i, c := range columns {
		cell := fmt.Sprintf("#%d", i+1)
		if c.Type == "VARCHAR" || c.Type == "JSON" || strings.HasPrefix(c.Type, "ENUM") {
			cell = csvcell.EscapeSQL(cell + "::VARCHAR")
		}
		list[i] = cell + " AS " + Ident(string(csvcell.Escape([]byte(c.Name))))
	}
	return "SELECT " + strings.Join(list, ", ") + " FROM (" + query + "\n)"
}

// WriteCSV writes a query's result to a file that is safe to open in a spreadsheet.
func (c *Conn) WriteCSV(ctx context.Context, query, path string) error {
	columns, err := c.Describe(ctx, query)
	if err != nil {
		return err
	}
	return c.Exec(ctx, "COPY ("+ForSpreadsheets(query, columns)+") TO "+Literal(path)+" (FORMAT csv, HEADER true, COMPRESSION none)")
}

// Preview lays out the first rows of a query for a terminal, and says whether there are more.
func (c *Conn) Preview(ctx context.Context, query string, limit int) (text string, more bool, err error) {
	columns, err := c.Describe(ctx, query)
	if err != nil {
		return "", false, err
	}
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	line := func(cells []string) {
		for i, cell := range cells {
			cells[i] = Printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = column.Name
	}
	line(texts)
	rows := 0
	err = c.EachRow(ctx, fmt.Sprintf("%s LIMIT %d", AsText(query), limit+1), func(cells []sql.NullString) error {
		rows++
		if rows > limit {
			return nil
		}
		for i, cell := range cells {
			texts[i] = cell.String
			if !cell.Valid {
				texts[i] = "NULL"
			}
		}
		line(texts)
		return nil
	})
	_ = table.Flush() // into memory
	return out.String(), rows > limit, err
}

// Printable keeps a provider's text from moving the cursor or breaking a line.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
