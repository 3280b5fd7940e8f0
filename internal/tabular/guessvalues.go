package tabular

import (
	"context"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/readopts"
)

// tally counts what one column holds besides plain numbers.
type tally struct {
	name                   string
	numbers, flagged, rest int
	footnotes, markers     int
	withUnit               int             // such as 12%
	signs                  map[string]bool // texts that may stand for no value
	remarks                []string        // sentences, which are counted in rest too
	fillers                map[string]int  // numbers that may, such as -999
	lowest                 float64         // of the other numbers
}

const (
	maxSigns, maxRemarks = 20, 3 // in one column
	remarkWords          = 5     // A shorter text, such as "less than 5 tonnes", may be an amount.
)

// takeRemarksAsSigns treats the odd sentence in a long column of numbers as it does a sign for no value.
func (t *tally) takeRemarksAsSigns() {
	const numbersToEach = 50
	if t.rest == len(t.remarks) && t.numbers >= numbersToEach*t.rest {
		for _, remark := range t.remarks {
			t.signs[remark] = true
		}
		t.rest = 0
	}
}

func (t *tally) add(cell string) {
	cell = tidy(cell)
	if cell == "" {
		return
	}
	found := valueShape(cell)
	if found&numbers != 0 {
		t.numbers++
		if isFiller(cell) {
			t.fillers[cell]++
		} else if cell[0] == '-' {
			n, _ := strconv.ParseFloat(strings.Replace(cell, ",", ".", 1), 64) // Any other spelling counts as 0.
			t.lowest = min(t.lowest, n)
		}
		return
	}
	value, flag := cutFlag(cell)
	switch {
	case found == marker:
		t.markers++
	case isBound(cell):
		t.flagged++
	case (isSign(cell) || value == "" && len(cell) <= 2) && len(t.signs) < maxSigns:
		t.signs[cell] = true
	case value != "" && flag != "" && valueShape(value)&(numbers|marker) != 0:
		t.flagged++
		if strings.ContainsAny(flag, unitSigns) {
			t.withUnit++
		}
		if strings.ContainsAny(cell, raisedDigits) {
			t.footnotes++
		}
	default:
		t.rest++
		if len(strings.Fields(cell)) >= remarkWords && len(t.remarks) < maxRemarks {
			t.remarks = append(t.remarks, cell)
		}
		if strings.ContainsAny(cell, raisedDigits) && flag != "" {
			t.footnotes++
		}
	}
}

// isFiller knows -99, -999, -9.99 and -9999.0, which older programs write where they have no value.
func isFiller(cell string) bool {
	if len(cell) > 12 || !strings.HasPrefix(cell, "-9") {
		return false
	}
	units, decimals, _ := strings.Cut(cell[1:], ".")
	nines := units + strings.TrimRight(decimals, "0")
	return strings.Trim(nines, "9") == "" && (len(units) >= 2 || len(nines) >= 3)
}

// isMeasure reports whether the column would be one of numbers, but for its signs and flags.
func (t *tally) isMeasure(position int) bool {
	isLabel := position == 0 || namesCode(t.name) || slices.Contains([]string{"age", "sex", "note", "notes", "flag"}, t.name)
	// The column of a period may have no value yet.
	hasNumbers := t.numbers+t.withUnit > 0 || strings.HasPrefix(t.name, "_")
	return t.rest == 0 && hasNumbers && !isLabel
}

// guessValues sets the keys missing and flags, for columns of numbers that would otherwise be text.
// It states the types that rest on that guess, so that a new marker stops a build.
func guessValues(ctx context.Context, s *tableScan, l *readopts.Layout) error {
	tallies, err := tallyColumns(ctx, s)
	if err != nil {
		return err
	}
	// The key missing holds for every column, so it cannot take a word that is a label elsewhere.
	labels, real := map[string]bool{}, map[string]bool{}
	for i, t := range tallies {
		t.takeRemarksAsSigns()
		for sign := range t.signs {
			labels[sign] = labels[sign] || !t.isMeasure(i) && SnakeCase(sign) != ""
		}
		for filler := range t.fillers {
			n, _ := strconv.ParseFloat(filler, 64)
			isFar := t.lowest > n/2 && (math.Abs(n) > 100 || t.fillers[filler] > 1)
			real[filler] = real[filler] || !isFar
		}
	}
	missing := map[string]bool{}
	var flagged, typed []string
	for i, t := range tallies {
		for filler := range t.fillers {
			missing[filler] = !real[filler]
		}
		needsFlags := t.footnotes > 0 || t.isMeasure(i) && t.flagged > 0
		if t.isMeasure(i) && (len(t.signs) > 0 || t.numbers == 0 && t.markers > 0) {
			for sign := range t.signs {
				if isFlag(sign) && (labels[sign] || !isSign(sign)) {
					needsFlags = true
				} else {
					missing[sign] = !labels[sign]
				}
			}
			if !slices.ContainsFunc(slices.Collect(maps.Keys(t.signs)), func(sign string) bool { return labels[sign] && !isFlag(sign) }) {
				typed = append(typed, t.name)
			}
		}
		if needsFlags {
			flagged = append(flagged, t.name)
		}
	}
	maps.DeleteFunc(missing, func(sign string, is bool) bool { return !is || slices.Contains(l.Missing, sign) })
	l.Missing = slices.Concat(l.Missing, slices.Sorted(maps.Keys(missing)))
	if l.Flags == nil {
		l.Flags = withPeriodGlob(flagged, tallies)
	}
	for _, name := range withPeriodGlob(typed, tallies) {
		if !slices.Contains(l.Flags, name) {
			setType(name, "number")(l)
		}
	}
	return nil
}

// withPeriodGlob writes the columns of a table with one for each period as a glob, which covers next year's too.
func withPeriodGlob(names []string, all []*tally) []string {
	isNumbered := func(name string) bool { return strings.HasPrefix(name, "_") }
	holdsWords := func(t *tally) bool { return isNumbered(t.name) && t.rest > 0 }
	if !slices.ContainsFunc(names, isNumbered) || slices.ContainsFunc(all, holdsWords) {
		return names
	}
	return append(slices.DeleteFunc(names, isNumbered), "_*")
}

func tallyColumns(ctx context.Context, s *tableScan) ([]*tally, error) {
	var tallies []*tally
	for _, src := range s.sources {
		err := src.rows(func(r row) error {
			for i, cell := range r.cells {
				if i == len(tallies) {
					tallies = append(tallies, &tally{name: s.columns[i].name, signs: map[string]bool{}, fillers: map[string]int{}})
				}
				// A column of words is settled after a few, unless they have footnote marks.
				isSettled := tallies[i].rest > sketchRows
				if !isSettled && !slices.Contains(s.layout.Missing, cell) {
					tallies[i].add(cell)
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return nil, err
		}
	}
	return tallies, nil
}
