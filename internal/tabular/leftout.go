package tabular

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/etl/etl/internal/model/readopts"
)

// margins holds the rows next to a table that read.range and read.footer leave out.
// A later release may have data there.
type margins struct {
	above  []row // the first and the last between the header and the range
	below  []row // the one right after the range
	footer []row
	beside string // the heading right of the range
}

// checkMargins refuses keys that cut data off.
func (s *tableScan) checkMargins(src *source) error {
	if src.header == nil || s.layout.Partial {
		return nil
	}
	const orPartial = "; to leave data out on purpose, set read: {partial: true}"
	m := src.margins
	isData := func(r row) bool {
		r, err := src.align(r)
		// Periods such as 2020-Q1 are text to the columns, so the label is compared too.
		lacksPeriod := src.first != nil && isPeriod(src.first.firstValue()) && !isPeriod(r.firstValue()) && s.layout.Fill == nil
		return err == nil && !lacksPeriod && s.looksLikeData(r)
	}
	// Past an empty row, a legend such as "0, exactly zero" is no data.
	if apart := slices.IndexFunc(m.footer, func(r row) bool { return r.gap }); apart >= 0 {
		m.footer = m.footer[:apart]
	}
	if at := slices.IndexFunc(m.footer, isData); at >= 0 {
		return m.footer[at].errorf("%s looks like data, but read.footer leaves it out; count the notes again"+orPartial,
			m.footer[at].excerpt())
	}
	if len(m.below) > 0 && isData(m.below[0]) {
		return m.below[0].errorf("%s looks like data, but is just past read.range; "+
			"leave the range's last row open, as in B4:F, and count any notes in read.footer"+orPartial, m.below[0].excerpt())
	}
	if len(m.above) == 2 && !isData(m.above[0]) && isData(m.above[1]) {
		return m.above[1].errorf("%s looks like data, but is just above read.range; start the range earlier"+orPartial,
			m.above[1].excerpt())
	}
	h := src.header
	if len(h.cells) > 0 && isPeriod(m.beside) && isPeriod(tidy(h.cells[len(h.cells)-1])) {
		return h.errorf("the column %s is just past read.range; leave the range's last column open, as in \"B4:\""+orPartial,
			excerpt(m.beside))
	}
	return nil
}

// looksLikeData reports whether a row would fit in the table, and is no total or note.
func (s *tableScan) looksLikeData(r row) bool {
	count, _, _ := r.filled()
	lead := r.firstValue()
	if r.broken != nil || count < min(2, len(s.columns)) || isTotal(lead) || startsNote(lead) {
		return false
	}
	fits, hasTyped := false, false
	for i, c := range s.columns {
		found := c.shapeAt(r, i)
		switch {
		case c.name == s.layout.Sections: // Only the rows of the table are given one.
		case found&blank != 0 && c.seen&blank == 0 && !c.seen.only(numbers&^year):
			return false // It lacks a label that every other row has.
		case c.seen.typed() && !(c.seen | found).typed():
			return false
		case c.seen.typed():
			hasTyped = true
			fits = fits || found&kinds != 0
		}
	}
	return fits || !hasTyped && count > 1 && !slices.ContainsFunc(r.cells, isSentence)
}

// isTotal reports whether a row's label says that it sums up the others.
func isTotal(label string) bool {
	return slices.ContainsFunc(strings.Split(SnakeCase(label), "_"), func(word string) bool {
		return slices.Contains([]string{
			"total", "totals", "totale", "totaal", "sum", "summe", "all", "overall", "world", "average", "mean",
			"insgesamt", "gesamt", "ensemble", "合计", "合計", "总计",
		}, word)
	})
}

// startsNote reports whether a text opens as notes do, with a sign or a label.
func startsNote(text string) bool {
	text = strings.ToLower(text)
	word, _, _ := strings.Cut(strings.ReplaceAll(text, ":", " "), " ")
	hasLabel := slices.Contains([]string{"source", "sources", "note", "notes"}, word) && word != text
	return hasLabel || strings.HasPrefix(text, "*") || strings.HasPrefix(text, "©")
}

// isSentence reports whether a text is too long for a name.
func isSentence(text string) bool {
	words := len(strings.Fields(text))
	return words >= 12 || words >= 5 && strings.HasSuffix(text, ".") || strings.Contains(text, "。")
}

// mayBeNote is a weaker sign, which counts only beside a sure note or where a person is looking.
func mayBeNote(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	isMarked := strings.ContainsRune(raisedDigits+flagSigns+"([_-=", first)
	isNumbered := first >= '1' && first <= '9' && len(strings.Fields(text)) >= 3
	return isMarked || isNumbered || startsNote(text) || isSentence(text) || strings.ContainsAny(text, ":：")
}

// checkSeriesRows refuses rows about the series, such as its unit and its date of release,
// between the header and the first period. They would turn every column into text.
func checkSeriesRows(h header, rows []row, l readopts.Layout) error {
	const fewestPeriods = 3
	_, left, _ := h.filled()
	if left > 0 && slices.ContainsFunc(rows, func(r row) bool { return tidyAt(r.cells, left-1) != "" }) {
		left-- // The column of periods has no heading.
	}
	hasPeriod := func(r row) bool { return isPeriod(tidyAt(r.cells, left)) }
	start := slices.IndexFunc(rows[:min(len(rows), maxNotes)], hasPeriod)
	if start < 1 || len(rows) < start+fewestPeriods || tidyAt(rows[0].cells, left) == "" {
		return nil
	}
	about, data := rows[:start], rows[start:start+fewestPeriods]
	if slices.ContainsFunc(data, func(r row) bool { return !hasPeriod(r) }) {
		return nil
	}
	for i := left + 1; i < len(h.cells); i++ {
		isWord := func(r row) bool { return tidyAt(r.cells, i) != "" && valueShape(tidyAt(r.cells, i))&(text|dates) != 0 }
		lacksNumber := func(r row) bool { return !isNumber(tidyAt(r.cells, i)) }
		name := SnakeCase(h.cells[i])
		if l.Types[name] == "" && slices.ContainsFunc(about, isWord) && !slices.ContainsFunc(data, lacksNumber) {
			return about[0].errorf("%s is about the series, and the data starts on %s %d. Leave such rows out with "+
				"read: {header: %d, range: \"%[3]d:\"}; if they are data, set read: {types: {%[5]s: text}}",
				about[0].excerpt(), h.in.unit, data[0].at, h.at, name)
		}
	}
	return nil
}
