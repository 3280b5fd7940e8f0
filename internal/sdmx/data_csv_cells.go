package sdmx

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/etl/etl/internal/sdmx/obs"
)

// maxOwnCodes bounds the labels kept for one column of a CSV file.
const maxOwnCodes = 1 << 18

// splitQuoted splits at separator, except inside parts that are quoted.
func splitQuoted(text, separator string) (parts []string, quoted bool) {
	for text != "" {
		end := 1
		for text[0] == '"' && end < len(text) && (text[end] != '"' || strings.HasPrefix(text[end:], `""`)) {
			if text[end] == '"' { // a doubled quote
				end++
			}
			end++
		}
		var part string
		if text[0] == '"' && end < len(text) && (end+1 == len(text) || strings.HasPrefix(text[end+1:], separator)) {
			part, quoted = strings.ReplaceAll(text[1:end], `""`, `"`), true
			text = strings.TrimPrefix(text[end+1:], separator)
		} else {
			part, text, _ = strings.Cut(text, separator)
		}
		parts = append(parts, part)
	}
	return parts, quoted
}

// split reads a cell of a column headed ID[] or ID[en;fr].
func (d *csvReader) split(f *csvField, cell string) (value complexValue) {
	parts, quoted := splitQuoted(cell, d.inner)
	if f.languages && !quoted {
		parts = []string{cell}
	}
	for _, part := range parts {
		if f.languages {
			value = append(value, d.byLanguage(part))
			continue
		}
		known := d.message.Schema.Field(f.id)
		if code, _, labelled := cutLabel([]byte(part)); f.both && labelled && (known == nil || known.Coded) {
			part = string(code)
		}
		value = append(value, complexPart{plain: part})
	}
	return value
}

func (d *csvReader) byLanguage(text string) complexPart {
	languages, last := Text{}, ""
	for piece := range strings.SplitSeq(text, d.inner) {
		language, rest, ok := strings.Cut(piece, ":")
		primary, _, _ := strings.Cut(language, "-")
		switch {
		case ok && isID([]byte(language)) && (len(primary) == 2 || len(primary) == 3) && primary == strings.ToLower(primary):
			languages[language], last = rest, language
		case last == "":
			return complexPart{plain: text}
		default:
			languages[last] += d.inner + piece
		}
	}
	return complexPart{languages: languages}
}

func cutLabel(cell []byte) (code, label []byte, ok bool) {
	code, label, ok = bytes.Cut(cell, []byte(": "))
	return code, label, ok && len(code) > 0 && !bytes.ContainsAny(code, " \n")
}

// conclude settles what only the whole file can tell: which columns hold
// labelled codes, and how its numbers are written.
func (d *csvReader) conclude(ctx context.Context) error {
	m := &d.message
	for i := range d.fields {
		f := &d.fields[i]
		column := m.Column(f.id)
		if known := m.Schema.Field(f.id); column < 0 && known != nil {
			column = m.Column(m.Schema.columnID(known))
		}
		if f.column < 0 || f.extra || column < 0 {
			continue
		}
		var err error
		if m.Columns[column].Role == obs.Measure && d.separator != ',' {
			err = d.localNumbers(ctx, column)
		} else if f.both && !f.list && !f.languages {
			err = d.stripLabels(ctx, f, column)
		}
		if err != nil {
			return err
		}
		if f.title != "" {
			var codes []Code
			for _, code := range slices.Sorted(maps.Keys(f.codes)) {
				codes = append(codes, Code{ID: code, Name: Text{"en": f.codes[code]}})
			}
			d.addOwn(m.Columns[column], &Concept{ID: f.id, Name: Text{"en": f.title}}, codes)
		}
	}
	return nil
}

// stripLabels turns "ID: Name" into ID. Free text may look the same, so without
// a structure an attribute counts as coded only if each of its cells reads so,
// each id has one name, and nothing about it suggests prose.
func (d *csvReader) stripLabels(ctx context.Context, f *csvField, column int) error {
	m := &d.message
	codes, consistent := map[string]string{}, true
	err := m.EachText(ctx, column, func(cell []byte) {
		code, label, ok := cutLabel(cell)
		known, seen := codes[string(code)]
		switch {
		case !ok:
			consistent = consistent && string(cell) == "-"
		case m.Columns[column].Role == obs.Attribute && isProse(f.id, code, label):
			consistent = false
		case seen:
			consistent = consistent && known == string(label)
		case len(codes) < maxOwnCodes:
			codes[string(code)] = string(label)
		}
	})
	coded := consistent || m.Columns[column].Role == obs.Time
	if known := m.Schema.Field(f.id); known != nil && known.Role != obs.Time {
		coded = known.Coded
	}
	if coded && len(codes) > 0 {
		f.codes = codes
		m.Rewrite(column, func(dst, cell []byte) []byte {
			if code, _, ok := cutLabel(cell); ok {
				cell = code
			}
			return append(dst, cell...)
		})
	}
	return err
}

// isProse reports whether a cell of an attribute is more likely free text than a code and its name.
// That is so for a note or a source, for "Source: census", and for "DHS: 2010", where a name would have a letter.
func isProse(attribute string, code, label []byte) bool {
	for word := range strings.SplitSeq(strings.ToUpper(attribute), "_") {
		if slices.Contains([]string{"NOTE", "NOTES", "FOOTNOTE", "COMMENT", "TITLE", "SOURCE"}, word) {
			return true
		}
	}
	return isWord(code) || bytes.ContainsFunc(code, unicode.IsLetter) && !bytes.ContainsFunc(label, unicode.IsLetter)
}

// isWord reports whether text is a capitalised word, as codes hardly ever are.
func isWord(text []byte) bool {
	return len(text) > 2 && text[0] >= 'A' && text[0] <= 'Z' && !slices.ContainsFunc(text[1:], func(c byte) bool { return c < 'a' })
}

// groupingSpace is what locales put between thousands, besides points and commas.
const groupingSpace = " \u00a0\u202f'"

// decimalMark returns the mark that a number shows to be its decimal one, or 0.
// It is doubtful for a number such as 1,234.
func decimalMark(number []byte) (mark byte, doubtful bool) {
	number = bytes.TrimLeft(number, "+-")
	first, last := bytes.IndexAny(number, ".,"), bytes.LastIndexAny(number, ".,")
	if first < 0 || len(bytes.Trim(number, "0123456789.,eE+-"+groupingSpace)) > 0 || len(number) == 1 {
		return 0, false
	}
	mark = number[last]
	if first != last && number[first] == mark {
		if last-first < 4 || len(number)-last != 4 { // a date, say
			return 0, false
		}
		return ',' + '.' - mark, false // A repeated mark groups thousands, so the other one is the decimal mark.
	}
	return mark, first == last && len(number)-last == 4 && first >= 1 && first <= 3 && number[0] != '0'
}

// localNumbers rewrites the numbers of a file that is not split by commas,
// and so may have decimal commas, in the standard's own form.
func (d *csvReader) localNumbers(ctx context.Context, column int) error {
	var sure, unsure [256]string
	err := d.message.EachText(ctx, column, func(number []byte) {
		mark, doubtful := decimalMark(number)
		examples := &sure
		if doubtful {
			examples = &unsure
		}
		if examples[mark] == "" {
			examples[mark] = string(number)
		}
	})
	decimal := byte('.')
	switch {
	case err != nil:
		return err
	case sure['.'] != "" && sure[','] != "":
		return fmt.Errorf("the values mix decimal points (%s) and decimal commas (%s); ask the provider for XML", sure['.'], sure[','])
	case sure['.'] != "":
	// The standard knows decimal commas, but no grouping.
	case sure[','] != "", unsure[','] != "" && unsure['.'] == "" && d.standard:
		decimal = ','
	case unsure[','] != "":
		return fmt.Errorf("nothing tells whether the comma in %s marks decimals or thousands; "+
			"ask the provider for SDMX-CSV or XML", unsure[','])
	case unsure['.'] != "" && d.separator == ';' && d.stored:
		d.warn("the point in %s is taken to mark decimals, though in a file with semicolons it may mark thousands", unsure['.'])
	case unsure['.'] != "" && d.separator == ';':
		return fmt.Errorf("nothing tells whether the point in %s marks decimals or thousands, in a file with semicolons; "+
			"get it with commas between its cells, or as XML (accept: xml for the provider in etl.yml)", unsure['.'])
	}
	d.message.Rewrite(column, func(dst, text []byte) []byte { return appendNumber(dst, text, decimal) })
	return nil
}

// appendNumber appends text without its grouping and with a decimal point, or as it is if it is no number.
func appendNumber(dst, text []byte, decimal byte) []byte {
	if string(text) == "." { // the Bundesbank's missing value
		return append(dst, "NaN"...)
	}
	start, digits := len(dst), -1 // since the latest grouping mark
	wellGrouped := true
	for _, c := range string(text) {
		isMark := c == '.' || c == ','
		if c >= '0' && c <= '9' && digits >= 0 {
			digits++
		} else if digits >= 0 {
			wellGrouped, digits = wellGrouped && digits == 3, -1
		}
		switch {
		case c == rune(decimal):
			dst = append(dst, '.')
		case isMark || (c < '0' || c > '9') && strings.ContainsRune(groupingSpace, c):
			digits = 0
		default:
			dst = append(dst, byte(min(c, 127)))
		}
	}
	if _, ok := obs.Number(dst[start:]); !ok || !wellGrouped || digits >= 0 && digits != 3 {
		return append(dst[:start], text...)
	}
	return dst
}
