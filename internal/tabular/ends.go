package tabular

import (
	"slices"
	"strings"
)

// checkEnds refuses tables whose first or last rows do not look like the rest.
// Dropping such rows would be a guess, and keeping them would turn columns of
// numbers into text or count a total twice.
func (s *tableScan) checkEnds() error {
	for _, src := range s.sources {
		if src.first != nil && !src.header.stated && s.allWords(*src.first) {
			return src.first.errorf("words stand above columns of numbers or dates. If they are units or more of the header, "+
				"set read: {header_rows: 2}, or leave them out with read: {header: %d, range: \"%d:\"}; "+
				"if they are data, set read: {header: %[1]d}",
				src.header.at, src.first.at+1)
		}
	}
	for _, src := range s.sources {
		if src.first != nil {
			s.addShapes(*src.first)
		}
	}
	a, _ := parseRange(s.layout.Range)
	for _, src := range s.sources {
		if len(src.last) > 0 && src.last[len(src.last)-1].at != a.bottom {
			if err := s.checkFooter(src.last); err != nil {
				return err
			}
		}
	}
	for _, src := range s.sources {
		s.addShapes(src.last...)
	}
	for _, src := range s.sources {
		if src.header != nil && !src.header.stated {
			if err := s.checkHeader(src); err != nil {
				return err
			}
		}
		if err := s.checkMargins(src); err != nil {
			return err
		}
	}
	return nil
}

// allWords reports whether r has words, and no values, in the typed columns.
func (s *tableScan) allWords(r row) bool {
	var found shape
	for i, c := range s.columns {
		if c.seen.typed() && s.layout.Types[c.name] == "" {
			found |= c.shapeAt(r, i)
		}
	}
	return found.only(text)
}

// checkFooter refuses notes or a total among the last rows. After a counted
// footer it still refuses notes, since a producer adds one now and then.
func (s *tableScan) checkFooter(last []row) error {
	counted, isFooter := 0, s.isFooter
	if s.layout.Footer != nil {
		counted, isFooter = *s.layout.Footer, s.isNote
		if counted == 0 {
			return nil
		}
	}
	at := slices.IndexFunc(last, isFooter)
	if at < 0 {
		return nil
	}
	for at > 0 && mayBeNote(last[at-1].firstValue()) {
		at--
	}
	counted += len(last) - at
	return withGuess(last[at].errorf("%s looks like a note or a total below the table. Leave it out with read: {footer: %d}, "+
		"or keep it as data with read: {footer: 0}", excerpt(last[at].firstValue()), counted), setFooter(counted))
}

func (s *tableScan) isNote(r row) bool {
	if !hasOneValue(r) || len(s.columns) < 2 {
		return false
	}
	// A long name without values is no note where other rows lack them too.
	_, at, _ := r.filled()
	othersHaveMore := slices.ContainsFunc(s.columns[min(at+1, len(s.columns)):], func(c *column) bool { return c.seen&blank == 0 })
	return startsNote(r.firstValue()) || othersHaveMore && isSentence(r.firstValue()) || s.allWords(r)
}

func (s *tableScan) isFooter(r row) bool {
	lead := strings.ToLower(r.firstValue())
	if hasOneValue(r) && len(s.columns) > 1 {
		textAfterGap := r.gap && valueShape(lead) == text
		return textAfterGap || s.isNote(r)
	}
	if !slices.Contains([]string{"total", "totals", "grand total", "sum"}, strings.TrimSuffix(lead, ":")) {
		return false
	}
	// A total that has every label of the other rows is one of the producer's categories.
	for i, c := range s.columns {
		found := c.shapeAt(r, i)
		wordAmongValues := c.seen.typed() && found&text != 0
		onlyBlank := found&blank != 0 && c.seen&blank == 0
		if wordAmongValues || onlyBlank {
			return true
		}
	}
	return false
}

// checkHeader refuses a header that leaves values unnamed, or that looks like a row of them.
func (s *tableScan) checkHeader(src *source) error {
	h := src.header
	_, left, _ := h.filled()
	var years, overYears int
	isData := h.skipped && src.first == nil
	for i, at := range src.positions {
		c := s.columns[at]
		if c.optional {
			// R and pandas leave the first column, their index, unnamed.
			if c.seen&kinds != 0 && i != left-1 {
				e := c.example(kinds)
				return e.errorf("%s is in column %d, which has no name in the header on %s %d. "+
					"Name the header with read: {header: %[4]d}, adding header_rows if it has several, or leave the column out with read.range",
					excerpt(e.value), i+1, h.in.unit, h.at)
			}
			continue
		}
		if tidyAt(h.cells, i) == "" {
			continue
		}
		switch heading := valueShape(tidy(h.cells[i])); {
		case heading == year:
			years++
			if c.seen.only(year) {
				overYears++
			}
		case heading&dates != 0:
			isData = isData || c.seen.only(dates)
		case heading&(fraction|pointOrGroup) != 0 || h.skipped && heading&numbers != 0:
			isData = isData || c.seen.only(numbers)
		}
	}
	if isData || years == 1 && overYears == 1 {
		return h.errorf("%s would be the header, but looks like data. "+
			"Say where the header is with read: {header: %d}, or {header: 0} if there is none",
			excerpt(strings.Join(h.cells, ", ")), h.at)
	}
	return nil
}
