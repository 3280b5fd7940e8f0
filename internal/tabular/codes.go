package tabular

import (
	"errors"
	"slices"
	"strings"
)

// namesCode reports whether a column's name says that it holds labels, even if they look like numbers.
func namesCode(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool {
		return slices.Contains([]string{
			"code", "codes", "id", "class", "category", "group", "item", "section", "sector", "activity", "industry", "product",
			"version", "target", "chapter", "nace", "isic", "naics", "sic", "sitc", "coicop", "cofog", "cpa", "hs", "icd", "isco",
		}, word)
	})
}

// checkCodes refuses a column of labels in which 10.1 and 10.10 would become one number.
// Labels are the first column, those before the time, and those named for codes. Among
// measurements, the two spellings are the same amount.
func (s *tableScan) checkCodes() error {
	time := slices.IndexFunc(s.columns, func(c *column) bool { return c.seen.only(year) || c.seen.only(dates) })
	for i, c := range s.columns {
		isLabel := i == 0 && len(s.columns) > 1 || i < time || namesCode(c.name)
		hasBothSpellings := c.seen&tenths != 0 && c.seen&paddedTenths != 0
		if !isLabel || !hasBothSpellings || !c.seen.typed() || s.layout.Types[c.name] != "" {
			continue
		}
		if err := s.checkSpellings(i); err != nil {
			return err
		}
	}
	return nil
}

func (s *tableScan) checkSpellings(i int) error {
	const mostCodes = 100_000
	name, spellings := s.columns[i].name, map[string]string{}
	for _, src := range s.sources {
		err := src.rows(func(r row) error {
			cell := tidyAt(r.cells, i)
			if cell == "" || r.storage(i) != asText || plainNumberShape(cell)&(tenths|paddedTenths) == 0 {
				return nil
			}
			number := strings.TrimSuffix(cell, "0")
			if other, seen := spellings[number]; seen && other != cell {
				return withGuess(r.errorf("%q and %q in column %s would be one number. "+
					"If they are codes, set read: {types: {%[3]s: text}}, and otherwise {%[3]s: number}", other, cell, name),
					setType(name, "text"))
			}
			if len(spellings) == mostCodes {
				return errEnough
			}
			spellings[strings.Clone(number)] = strings.Clone(cell)
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	return nil
}
