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
	var names []string
	for _, column := range columns {
		names = append(names, Printable(column.Name))
	}
	lines := []string{strings.Join(names, "\t")}
	firstRows := fmt.Sprintf("SELECT coalesce(COLUMNS(*), 'NULL') FROM (%s) LIMIT %d", AsText(query), limit+1)
	err = c.EachRow(ctx, firstRows, func(cells []sql.NullString) error {
		var texts []string
		for _, cell := range cells {
			texts = append(texts, Printable(cell.String))
		}
		lines = append(lines, strings.Join(texts, "\t"))
		return nil
	})
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, strings.Join(lines[:min(len(lines), limit+1)], "\n"))
	_ = table.Flush() // It writes into memory.
	return out.String(), len(lines) > limit+1, err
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
