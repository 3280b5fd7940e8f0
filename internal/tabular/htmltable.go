package tabular

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/net/html"
)

const maxWebPage = 256 << 20

// addHTMLTable adds the one table of a web page, which is what many sites export under the name xls.
func (o *opener) addHTMLTable(ctx context.Context, s *tableScan, p part) error {
	if info, err := os.Stat(p.path); err == nil && info.Size() > maxWebPage {
		return fmt.Errorf("%s: larger than the limit of %d MiB for a web page; save it as CSV", p.label, maxWebPage>>20)
	}
	content, err := os.ReadFile(p.path)
	if err != nil {
		return err
	}
	// The parser closes whatever is open at the end, so it would take half a download for a shorter table.
	lower := strings.ToLower(string(content))
	if strings.LastIndex(lower, "</table") <= strings.LastIndex(lower, "<td") {
		return fmt.Errorf("%s: it has no whole table; check the address that it came from", p.label)
	}
	page, err := html.Parse(strings.NewReader(string(content)))
	if err != nil {
		return damaged(p.label, "HTML", err)
	}
	tables := tablesOf(page)
	if len(tables) != 1 {
		return fmt.Errorf("%s: it has %d tables of several rows, not one; read it in a script step", p.label, len(tables))
	}
	sheet := sheetReader{workbook: &workbook{}, in: &place{p.label, "row"}, kind: "str"}
	g, err := o.sheetGrid(ctx, &sheet, func() error { return sheet.addHTMLRows(ctx, tables[0]) })
	if err != nil {
		return err
	}
	_, err = s.addGrid(g, p.member)
	return err
}

// tablesOf returns the rows of each table that has several.
func tablesOf(page *html.Node) (tables [][]*html.Node) {
	rows := map[*html.Node][]*html.Node{}
	for n := range page.Descendants() {
		if n.Type == html.ElementNode && n.Data == "tr" {
			table := n.Parent.Parent // The parser puts every row in a tbody, thead or tfoot.
			rows[table] = append(rows[table], n)
		}
	}
	for _, table := range rows {
		if len(table) > 1 {
			tables = append(tables, table)
		}
	}
	return tables
}

// addHTMLRows treats a cell that spans rows or columns as a merged one.
func (s *sheetReader) addHTMLRows(ctx context.Context, rows []*html.Node) error {
	coveredTo := map[int]int{} // for each column, the last row that a cell above reaches
	for i, tr := range rows {
		s.at, s.column = i+1, 1
		for cell := range tr.ChildNodes() {
			if cell.Type != html.ElementNode || cell.Data != "td" && cell.Data != "th" {
				continue
			}
			for coveredTo[s.column] >= s.at {
				s.column++
			}
			bottom, end := s.at+spanOf(cell, "rowspan")-1, s.column+spanOf(cell, "colspan")
			if end > maxColumns {
				return row{in: s.in, at: s.at}.errorf("more than the limit of %d columns", maxColumns)
			}
			s.merge(area{top: s.at, bottom: bottom, left: s.column - 1, right: end - 2})
			s.value = []byte(textOf(cell))
			if err := cmp.Or(s.endCell(), ctx.Err()); err != nil {
				return err
			}
			for ; s.column < end; s.column++ {
				coveredTo[s.column] = bottom
			}
		}
	}
	return nil
}

func spanOf(cell *html.Node, name string) int {
	for _, a := range cell.Attr {
		if n, err := strconv.Atoi(a.Val); a.Key == name && err == nil {
			return min(max(n, 1), 1<<20)
		}
	}
	return 1
}

func textOf(cell *html.Node) (text string) {
	for n := range cell.Descendants() {
		isRaised := false
		for outer := range n.Ancestors() {
			isRaised = isRaised || outer.Data == "sup"
		}
		switch {
		case n.Type == html.TextNode && isRaised:
			text += raised(text, n.Data)
		case n.Type == html.TextNode:
			text += n.Data
		case n.Data == "br" || n.Data == "p" || n.Data == "div":
			text += " "
		}
	}
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) }), " ")
}
