// Package xlsx writes a table as an Excel workbook, without changing a value.
//
// It writes the few parts of a workbook itself, straight into the zip, which keeps memory flat. For 200,000 rows of five
// columns, excelize's stream writer takes four times the CPU time and twice the memory.
package xlsx

import (
	"archive/zip"
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/etl/etl/internal/platform/duck"
)

// Excel's limits. MaxRows leaves room for the header, and maxText counts UTF-16 units.
const (
	MaxRows    = 1<<20 - 1
	maxColumns = 1 << 14
	maxText    = 1<<15 - 1
)

// fixedParts holds the files that every workbook shares, each after a line "== name".
//
//go:embed parts.txt
var fixedParts string

// Write writes a workbook with a query's rows on the sheet Data, and the rows of about on the sheet About.
// It runs the query twice, so the query must give the same rows each time.
func Write(ctx context.Context, conn *duck.Conn, query string, about [][]string, out io.Writer) error {
	columns, rows, err := survey(ctx, conn, query)
	if err != nil {
		return err
	}
	book := zip.NewWriter(out)
	book.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) { return flate.NewWriter(w, flate.BestSpeed) })
	for _, part := range strings.Split(fixedParts, "== ")[1:] {
		name, text, _ := strings.Cut(part, "\n")
		file, err := book.Create(name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(file, declaration+text); err != nil {
			return err
		}
	}
	if err := writeData(ctx, book, conn, query, columns, rows); err != nil {
		return err
	}
	if err := writeAbout(book, about, columns); err != nil {
		return err
	}
	return book.Close()
}

func writeData(ctx context.Context, book *zip.Writer, conn *duck.Conn, query string, columns []column, rows int) error {
	var names, values []string
	var widths []int
	for _, c := range columns {
		names = append(names, c.name)
		values = append(values, c.value+"::VARCHAR")
		widths = append(widths, max(c.width, min(len(c.name)+3, 40)))
	}
	s, err := newSheet(book, "sheet1", widths, 1+rows, true)
	if err != nil {
		return err
	}
	if err := s.textRow(names, boldCell); err != nil {
		return err
	}
	err = conn.StreamText(ctx, "SELECT "+strings.Join(values, ", ")+" FROM ("+query+"\n)", func(cells []sql.NullString) error {
		for i, cell := range cells {
			switch opening := columns[i].opening; {
			case !cell.Valid:
				s.addEmpty()
			case opening != textCell:
				s.addNumber(opening, cell.String)
			case cut(cell.String) != cell.String:
				return fmt.Errorf("column %s has a text longer than the %d characters that a cell of Excel holds; "+
					"shorten it with left(), or write Parquet or CSV", columns[i].name, maxText)
			default:
				s.addText(textCell, cell.String)
			}
		}
		return s.endRow()
	})
	if err != nil {
		return err
	}
	return s.close()
}

func writeAbout(book *zip.Writer, about [][]string, columns []column) error {
	var notes [][]string
	for _, c := range columns {
		if c.note != "" {
			notes = append(notes, []string{c.name, c.note})
		}
	}
	if notes != nil {
		about = append(append(about, nil, []string{"Column", "Note"}), notes...)
	}
	s, err := newSheet(book, "sheet2", []int{30, 50, 25, 40, 40, 15, 30}, len(about), false)
	if err != nil {
		return err
	}
	for i, row := range about {
		opening := textCell
		if i == 0 || len(about[i-1]) == 0 { // The row is a heading.
			opening = boldCell
		}
		if err := s.textRow(row, opening); err != nil {
			return err
		}
	}
	return s.close()
}
