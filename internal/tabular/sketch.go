package tabular

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// sketchRows is how many rows at each end of a grid decide its layout.
const sketchRows = 1000

// cellKind is what a cell looks like to someone who has yet to find the table.
type cellKind uint8

const (
	emptyCell cellKind = iota
	wordCell
	signCell // no value, as in ".." or "(D)"
	numberCell
	periodCell // years too
)

func kindOf(cell string) cellKind {
	cell = tidy(cell)
	if cell == "" {
		return emptyCell
	}
	value, _ := cutFlag(cell)
	switch {
	case isPeriod(cell) || isPeriod(value):
		return periodCell
	case isNumber(value):
		return numberCell
	case isSign(cell) || isBound(cell) || value != "" && valueShape(value) == marker:
		return signCell
	}
	return wordCell
}

// isSign reports whether a tidy cell is one of the ways in which tables say that there is no value.
func isSign(cell string) bool {
	phrases := []string{
		"x", "na", "n_a", "nd", "n_d", "np", "n_p", "nr", "n_r", "ns", "n_s", "nc", "n_c", "nil", "no_data", "not_available",
		"not_applicable", "missing", "suppressed", "confidential", "withheld", "unreliable", "not_reported", "not_stated",
	}
	inner := strings.Trim(cell, "()[]")
	hasMeaning := func(r rune) bool {
		return unicode.In(r, unicode.Letter, unicode.Number, unicode.Sc) || strings.ContainsRune("%‰°<>", r)
	}
	isSymbols := inner != "" && len(cell) <= 12 && !strings.ContainsFunc(inner, hasMeaning)
	// Longer words in brackets are units, as in [ppm].
	isBracketed := inner != cell && isFlag(cell) && (len(inner) == 1 || inner == strings.ToUpper(inner) && len(inner) == 2 || inner == "low")
	return isSymbols || isBracketed || slices.Contains(phrases, SnakeCase(cell)) || valueShape(cell) == marker
}

// sketch is the two ends of a grid, and what each of its columns mostly holds.
type sketch struct {
	rows   []row
	kinds  [][]cellKind    // of each cell
	usual  []cellKind      // of each column, in the rows that are rich in values
	rich   int             // a row with this many values is surely no title or note
	left   int             // the first column that is used
	labels map[string]bool // the words in it, in rows with numbers
	isText bool            // each line has a number of fields
}

func newSketch(rows []row, isText bool) *sketch {
	k := &sketch{rows: rows, isText: isText}
	var counts []int
	begun := map[int]bool{}
	for _, r := range rows {
		kinds, isAlone := make([]cellKind, len(r.cells)), hasOneValue(r)
		for i, cell := range r.cells {
			kinds[i] = kindOf(cell)
			// At the top of a column, x and <5 are names.
			if kinds[i] == signCell && !begun[i] && SnakeCase(cell) != "" {
				kinds[i] = wordCell
			}
			begun[i] = begun[i] || !isAlone && kinds[i] != emptyCell
		}
		k.kinds = append(k.kinds, kinds)
		if n := countValues(kinds); n > 0 && !isAlone {
			counts = append(counts, n)
		}
	}
	if len(counts) == 0 {
		return k
	}
	slices.Sort(counts)
	k.rich = counts[len(counts)*3/4]/2 + 1
	var tally [][periodCell + 1]int
	for i, kinds := range k.kinds {
		if countValues(kinds) < k.rich || hasOneValue(rows[i]) {
			continue
		}
		for column, kind := range kinds {
			if column == len(tally) {
				tally = append(tally, [periodCell + 1]int{})
			}
			tally[column][kind]++
		}
	}
	for _, n := range tally {
		k.usual = append(k.usual, usualKind(n))
	}
	k.left = slices.IndexFunc(k.usual, func(kind cellKind) bool { return kind != emptyCell })
	k.labels = map[string]bool{}
	for i := range rows {
		if k.left >= 0 && k.kind(i, k.left) == wordCell && k.count(i, numberCell, numberCell) > 0 && !k.hasWords(i) && !k.countsUp(i) {
			k.labels[tidyAt(rows[i].cells, k.left)] = true
		}
	}
	return k
}

func usualKind(n [periodCell + 1]int) cellKind {
	values := n[numberCell] + n[periodCell] + n[signCell]
	switch {
	case values+n[wordCell] == 0:
		return emptyCell
	case values <= n[wordCell] || values == n[signCell] && n[wordCell] > 1:
		return wordCell
	case n[periodCell] > 2*n[numberCell] && n[periodCell] > 1:
		return periodCell
	}
	return numberCell
}

func countValues(kinds []cellKind) (n int) {
	for _, kind := range kinds {
		if kind == numberCell || kind == periodCell {
			n++
		}
	}
	return n
}

func (k *sketch) kind(i, column int) cellKind {
	if column >= len(k.kinds[i]) {
		return emptyCell
	}
	return k.kinds[i][column]
}

// count returns how many cells of one kind a row has in the columns of another.
func (k *sketch) count(i int, kind, among cellKind) (n int) {
	for column, usual := range k.usual {
		if usual == among && k.kind(i, column) == kind {
			n++
		}
	}
	return n
}

// values returns how many values a row has where the table has them.
func (k *sketch) values(i int) int {
	return k.count(i, numberCell, numberCell) + k.count(i, signCell, numberCell) + k.count(i, periodCell, numberCell) +
		k.count(i, periodCell, periodCell) + k.count(i, numberCell, periodCell)
}

// isHeading reports whether a row has words or periods where the table has numbers.
func (k *sketch) isHeading(i int) bool {
	return !k.continues(i) && (k.hasWords(i) || k.headsPeriods(i))
}

// continues reports whether a row starts with a year or a number, as the table's do, right below a wide row;
// or with a label that a row of numbers has too.
func (k *sketch) continues(i int) bool {
	if i > 0 && k.labels[tidyAt(k.rows[i].cells, k.left)] {
		return true
	}
	hasKey := k.usual[k.left] >= numberCell && k.kind(i, k.left) >= numberCell
	if !hasKey || i == 0 || k.rows[i].gap || k.rows[i].fields != k.rows[i-1].fields && k.isText {
		return false
	}
	return k.kind(i-1, k.left) != emptyCell && (k.isWide(i-1) || k.kind(i-1, k.left) >= numberCell)
}

func (k *sketch) hasWords(i int) bool {
	words := k.count(i, wordCell, numberCell) + k.count(i, wordCell, periodCell)
	values := k.count(i, numberCell, numberCell) + k.count(i, periodCell, periodCell)
	// Without a label, (t) and a dash are units.
	if count, _, _ := k.rows[i].filled(); k.usual[k.left] != numberCell && count > 1 && count == k.count(i, signCell, numberCell) {
		return true
	}
	if k.kind(i, k.left) != emptyCell && values > 0 {
		values += k.count(i, signCell, numberCell)
	}
	return words > values && !hasOneValue(k.rows[i])
}

// headsPeriods reports whether a row names the columns of numbers by period.
func (k *sketch) headsPeriods(i int) bool {
	periods := k.count(i, periodCell, numberCell)
	if periods == 0 || k.count(i, numberCell, numberCell) > 0 || k.usual[k.left] == periodCell && !k.lacksPeriod(i) {
		return false
	}
	var years []int
	for column, usual := range k.usual {
		year, err := strconv.Atoi(tidyAt(k.rows[i].cells, column))
		if usual == numberCell && err == nil {
			years = append(years, year)
		}
	}
	if len(years) == 0 || i == 0 {
		return true
	}
	// Counts can look like years. But they are further apart, and have counts or a whole header above them.
	span := slices.Max(years) - slices.Min(years)
	named, used := k.named(i - 1)
	if !k.rows[i].gap && (k.count(i-1, numberCell, numberCell) > 0 || named == used && k.kind(i, k.left) != emptyCell) {
		return len(years) > 1 && span < len(years) || len(years) > 3 && span <= 10*len(years)
	}
	return span <= 50*len(years)
}

// numbersColumns reports whether a row is 1, 2, 3 and so on below the names, as in printed tables.
func (k *sketch) numbersColumns(i int) bool {
	hasLabel := k.kind(i, k.left) == periodCell || len([]rune(tidyAt(k.rows[i].cells, k.left))) > 1
	return !hasLabel && k.countsUp(i) && slices.Contains(k.rows[i].cells, "2") && slices.Contains(k.rows[i].cells, "3") &&
		(i+1 == len(k.rows) || !k.countsUp(i+1))
}

// countsUp reports whether a row numbers the columns, as with ages, the months 1 to 12, or 2020.11, 2020.12, 2021.01.
func (k *sketch) countsUp(i int) bool {
	var steps []int
	last, seen := 0, false
	for column, usual := range k.usual {
		if usual != numberCell || k.kind(i, column) != numberCell {
			continue
		}
		n, isCount := ordinal(tidyAt(k.rows[i].cells, column))
		if !isCount {
			return false
		}
		if seen {
			steps = append(steps, n-last)
		}
		last, seen = n, true
	}
	return len(steps) >= 3 && steps[0] > 0 && len(slices.Compact(steps)) == 1
}

// ordinal reads a whole number, or a month such as 2020.01 as a count of months.
func ordinal(cell string) (n int, ok bool) {
	if month, err := time.Parse("2006.01", cell); err == nil {
		return 12*month.Year() + int(month.Month()), true
	}
	n, err := strconv.Atoi(strings.Trim(cell, "()"))
	return n, err == nil
}

// isData reports whether a row is surely one of the table's.
func (k *sketch) isData(i int) bool {
	r := k.rows[i]
	return r.broken == nil && !hasOneValue(r) && k.values(i) >= k.rich && !k.isHeading(i)
}

// lacksPeriod reports whether a row has a word in a first column of periods.
func (k *sketch) lacksPeriod(i int) bool {
	return k.usual[k.left] == periodCell && k.kind(i, k.left) != periodCell
}

// named returns how many of the used columns a row has a cell for, and how many there are.
func (k *sketch) named(i int) (named, used int) {
	for column, usual := range k.usual {
		if usual == emptyCell {
			continue
		}
		used++
		if k.kind(i, column) != emptyCell {
			named++
		}
	}
	return named, used
}

// isWide reports whether a row has a cell for most columns, not counting a first one of labels.
func (k *sketch) isWide(i int) bool {
	named, used := k.named(i)
	if k.kind(i, k.left) == emptyCell {
		named++
	}
	return k.rows[i].broken == nil && named > 1 && 3*named >= 2*used
}

// namesAll reports whether a row alone gives every column a name of its own.
// A first column may lack one beside periods, which say enough.
func (k *sketch) namesAll(i int) bool {
	seen := map[string]bool{}
	mayLackName := k.headsPeriods(i)
	for column, usual := range k.usual {
		name := tidyAt(k.rows[i].cells, column)
		mayLackName = mayLackName && usual != numberCell
		switch {
		case usual == emptyCell || name == "" && mayLackName:
		case name == "" || seen[name]:
			return false
		}
		seen[name] = true
	}
	return true
}
