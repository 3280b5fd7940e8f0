package tabular

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"
)

const (
	raisedDigits = "⁰¹²³⁴⁵⁶⁷⁸⁹"
	flagSigns    = "*†‡§#"
	unitSigns    = "%$€£¥"
	maxFlag      = 4 // letters, as in Eurostat's bdep
)

// raised writes the digits of a superscript as superscripts, so that the footnote mark
// after 435 cannot make it 4352. The power of a unit of length stays the digit in km2.
func raised(before, superscript string) string {
	words := strings.FieldsFunc(before, func(r rune) bool { return !unicode.IsLetter(r) })
	isPower := (superscript == "2" || superscript == "3") && len(words) > 0 && strings.HasSuffix(before, words[len(words)-1]) &&
		slices.Contains([]string{"m", "km", "cm", "dm", "hm", "mm", "ft", "mi", "R"}, words[len(words)-1])
	if isPower {
		return superscript
	}
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return []rune(raisedDigits)[r-'0']
		}
		return r
	}, superscript)
}

// cutFootnote takes raised marks, such as ⁶, ⁷ or ¹), from the end of a tidy cell.
func cutFootnote(cell string) (value, mark string) {
	tail := cell[len(strings.TrimRight(cell, raisedDigits+", ()/")):]
	at := strings.IndexAny(tail, raisedDigits)
	if at < 0 {
		return cell, ""
	}
	value = strings.TrimRight(cell[:len(cell)-len(tail)+at], "( ")
	if value == "" {
		return cell, ""
	}
	lowered := strings.Map(func(r rune) rune {
		if i := slices.Index([]rune(raisedDigits), r); i >= 0 {
			return '0' + rune(i)
		}
		return r
	}, cell[len(value):])
	return value, strings.TrimSpace(lowered)
}

// cutFlag splits a tidy cell such as "3.2 p", ": c", "12%" or "435²" into its value and its flag.
// A flag alone, or a bound such as "<5", has no value. Any other cell is all value.
func cutFlag(cell string) (value, flag string) {
	if cell == "" || valueShape(cell) != text {
		return cell, ""
	}
	if isFlag(cell) || isBound(cell) {
		return "", cell
	}
	if amount := strings.TrimSpace(strings.Trim(cell, unitSigns)); isNumber(amount) {
		return amount, strings.TrimSpace(strings.Replace(cell, amount, "", 1))
	}
	value = strings.TrimRightFunc(cell, func(r rune) bool {
		return r < unicode.MaxASCII && unicode.IsLetter(r) || strings.ContainsRune(flagSigns+"()[]", r)
	})
	flag, value = cell[len(value):], strings.TrimSpace(value)
	// In 5k or 3 bn the letters are part of the amount.
	isMultiplier := slices.Contains([]string{"k", "K", "m", "M", "B", "bn", "mn", "tn", "mln", "mio", "mil"}, flag)
	if isFlag(flag) && (isNumber(value) && !isMultiplier || slices.Contains(markers(), value)) {
		return value, flag
	}
	return cutFootnote(cell)
}

func isNumber(cell string) bool { return cell != "" && valueShape(cell)&numbers != 0 }

func isBound(cell string) bool {
	number := strings.TrimLeft(cell, "<>≤≥= ")
	return number != cell && isNumber(number)
}

// isFlag knows p, bep, E, (D), [c] and **. It takes no word with a capital, such as Chad.
func isFlag(text string) bool {
	letters := strings.Trim(text, "()[]")
	switch {
	case letters == "" || len(letters) > maxFlag:
		return false
	case strings.Trim(letters, flagSigns) == "":
		return true
	case strings.Trim(letters, "abcdefghijklmnopqrstuvwxyz") == "":
		return true
	}
	isShort := len(letters) == 1 || letters != text
	return isShort && strings.Trim(letters, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == ""
}

func matchesName(pattern, name string) bool {
	matches, _ := path.Match(pattern, name) // a malformed pattern matches nothing, which is reported
	return matches
}

// divider turns one cell into several, as read.split and read.flags ask.
type divider struct {
	separator string
	parts     int    // how many columns the first one holds
	flagged   []bool // by position, once the first column is split
}

// newDivider also returns the headings of the divided columns.
func (s *tableScan) newDivider(h header) (divider, []string) {
	d, headings := divider{separator: s.layout.Split}, h.cells
	if d.separator != "" {
		// In geo\time, the name after the backslash is that of the other columns.
		joined, _, _ := strings.Cut(tidyAt(headings, 0), `\`)
		parts := strings.Split(joined, d.separator)
		d.parts, headings = len(parts), slices.Concat(parts, headings[min(1, len(headings)):])
	}
	var divided []string
	names := namer{}
	for i := range headings {
		heading := tidyAt(headings, i)
		if period, mark := cutFootnote(heading); mark != "" && isPeriod(period) {
			heading = period
		}
		name := names.name(heading, i)
		flagged := slices.ContainsFunc(s.layout.Flags, func(pattern string) bool { return matchesName(pattern, name) })
		d.flagged, divided = append(d.flagged, flagged), append(divided, heading)
		if flagged {
			divided = append(divided, name+"_flag")
			s.flagged = append(s.flagged, name)
			s.stateType(name+"_flag", "text")
		}
	}
	return d, divided
}

// stateType adds to this scan's own copy of read.types.
func (s *tableScan) stateType(name, stated string) {
	if s.layout.Types == nil {
		s.layout.Types = map[string]string{}
	}
	if s.layout.Types[name] == "" {
		s.layout.Types[name] = stated
	}
}

// stateTypeByGlob gives a new column the type of the first glob in read.types that matches it.
func (s *tableScan) stateTypeByGlob(name string) {
	for _, pattern := range s.typeGlobs {
		if matchesName(pattern, name) {
			s.stateType(name, s.layout.Types[pattern])
		}
	}
}

func globsOf(types map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(types)), func(name string) bool { return !isGlob(name) })
}

// position returns where a divided column stood before the flags got theirs, which is what an unnamed one is called by.
func (d divider) position(divided int) int {
	at := divided
	for i, flagged := range d.flagged {
		if flagged && i < at {
			at--
		}
	}
	return at
}

func (d divider) divide(r row) (row, error) {
	out := r
	out.cells, out.stored = make([]string, 0, 2*len(r.cells)+d.parts), make([]storage, 0, 2*len(r.cells)+d.parts)
	position := 0
	add := func(cell string, stored storage) {
		flagged := position < len(d.flagged) && d.flagged[position]
		position++
		if !flagged {
			out.set(len(out.cells), cell, stored)
			return
		}
		value, flag := cutFlag(tidy(cell))
		out.set(len(out.cells), value, stored)
		out.set(len(out.cells), flag, asText)
	}
	for i, cell := range r.cells {
		if i > 0 || d.separator == "" {
			add(cell, r.storage(i))
			continue
		}
		parts := strings.Split(cell, d.separator)
		if len(parts) != d.parts {
			return r, r.errorf("read.split makes %d columns of the first heading, but %d of %s; correct the file, or remove read.split",
				d.parts, len(parts), excerpt(cell))
		}
		for _, part := range parts {
			add(part, asText)
		}
	}
	return out, nil
}
