package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/suggest"
)

const (
	typeText      = "VARCHAR"
	typeJSON      = "JSON"
	typeBoolean   = "BOOLEAN"
	typeInteger   = "BIGINT"
	typeNumber    = "DOUBLE"
	typeDate      = "DATE"
	typeTimestamp = "TIMESTAMP"
)

// sqlType translates a value of read.types, and returns "" for a wrong one.
func sqlType(name string) string {
	return map[string]string{
		"text": typeText, "boolean": typeBoolean, "integer": typeInteger,
		"number": typeNumber, "date": typeDate, "timestamp": typeTimestamp,
	}[name]
}

// chooseTypes gives every column its type, or says what keeps it from having one.
func (s *tableScan) chooseTypes() error {
	if err := s.checkEnds(); err != nil {
		return err
	}
	if err := s.checkCodes(); err != nil {
		return err
	}
	var errs []error
	names := slices.Sorted(maps.Keys(s.index))
	expectColumns := func(key string, patterns, among []string) {
		for _, pattern := range patterns {
			if !slices.ContainsFunc(among, func(name string) bool { return name == pattern || key != "fill" && matchesName(pattern, name) }) {
				errs = append(errs, fmt.Errorf("%s: read.%s names %s, which is no column%s", s.label, key, pattern, suggest.Hint(pattern, names)))
			}
		}
	}
	expectColumns("types", slices.Sorted(maps.Keys(s.layout.Types)), names)
	expectColumns("flags", s.layout.Flags, s.flagged)
	expectColumns("fill", s.layout.Fill, names)
	// One column's 1.5 or 31/01 says how to read another's 1,234 or 01/02.
	var table shape
	for _, c := range s.columns {
		if c.seen.typed() && s.layout.Types[c.name] != "text" {
			table |= c.seen
		}
	}
	said := map[string]bool{}
	for _, c := range s.columns {
		// The remedy is mostly the same for all columns, so once is enough.
		if e, problem := s.chooseColumnType(c, table); e != nil && !said[problem] && len(errs) < 10 {
			said[problem] = true
			errs = append(errs, c.withRemedy(e.errorf("%s in column %s %s", excerpt(e.value), c.name, problem)))
		}
	}
	return errors.Join(errs...)
}

// withRemedy adds the keys that would settle the column's doubt, if it has one.
func (c *column) withRemedy(err error) error {
	if c.remedy == nil {
		return err
	}
	return &remedied{error: err, choices: []change{c.remedy}, ask: !c.remedyIsSure}
}

// chooseColumnType returns the value in the way, if any, and what is wrong with it.
func (s *tableScan) chooseColumnType(c *column, table shape) (*example, string) {
	stated := sqlType(s.layout.Types[c.name])
	numberedDays := c.seen&fitsFormat != 0 && c.seen&missesFormat == 0 && c.seen.only(numbers|date)
	allowed := kinds
	c.sqlType = stated
	switch {
	case stated == typeText:
	case stated == typeBoolean:
		allowed = boolean
	case stated == typeInteger || stated == typeNumber:
		allowed = numbers
	case numberedDays:
		c.sqlType = cmp.Or(stated, typeDate)
	case stated != "":
		allowed = dates
	case c.seen.only(nested):
		c.sqlType = typeJSON
	case c.hasFlags && c.seen&kinds == 0:
		c.sqlType = typeNumber
	case !c.seen.typed():
		c.sqlType = typeText
	case c.seen.only(boolean):
		c.sqlType = typeBoolean
	case c.seen.only(dates):
		c.sqlType = typeDate
	default:
		c.sqlType = typeInteger
	}
	if c.hasFlags && stated == "" && c.seen&numbers != 0 && c.seen&text != 0 {
		c.remedy, c.remedyIsSure = setType(c.name, "text"), true
		return c.example(text), fmt.Sprintf("is no number with a flag, which read.flags asks for; "+
			"if it stands for no value, list it in read.missing, and otherwise set read: {types: {%s: text}}", c.name)
	}
	if wrong := c.seen & kinds &^ allowed; wrong != 0 {
		remedy := "if it stands for no value, list it in read.missing"
		if allowed == dates {
			remedy += "; if it is a date, set read.date_format"
		}
		return c.example(wrong), fmt.Sprintf("is no %s, which read.types asks for; %s", s.layout.Types[c.name], remedy)
	}
	switch c.sqlType {
	case typeInteger, typeNumber:
		return s.chooseNumberType(c, table, stated)
	case typeDate, typeTimestamp:
		return s.chooseDateType(c, table, stated)
	}
	return nil, ""
}

func (s *tableScan) chooseNumberType(c *column, table shape, stated string) (*example, string) {
	const marks = pointMark | commaMark
	if stated == "" && c.seen&bookkeeping != 0 {
		c.remedy = setType(c.name, "number")
		return c.example(bookkeeping),
			fmt.Sprintf("may be a negative number; if so set read: {types: {%s: number}}, and otherwise {%[1]s: text}", c.name)
	}
	if stated == "" && c.seen.only(serial) && namesDate(c.name) {
		c.remedy, c.remedyIsSure = func(l *readopts.Layout) { l.DateFormat = excelDays }, true
		// That format would also take another column, such as a date in decimal years.
		if slices.ContainsFunc(s.columns, func(o *column) bool { return namesDate(o.name) && o.seen.only(numbers&^serial) }) {
			c.remedy = setType(c.name, "integer")
		}
		return c.example(serial),
			fmt.Sprintf("may be a spreadsheet's number for a day; "+
				"if so set read: {date_format: excel}, and otherwise {types: {%s: integer}}", c.name)
	}
	semicolons := slices.ContainsFunc(s.sources, func(src *source) bool { return src.delimiter == ';' })
	// Where decimal commas are used, spreadsheets save with semicolons or tabs. Three
	// decimals would be given for every value, so 987 beside 1.234 hints at thousands.
	tabs := slices.ContainsFunc(s.sources, func(src *source) bool { return src.delimiter == '\t' })
	mayGroup := semicolons || tabs && c.seen&integer != 0
	evidence := c.seen & marks
	switch {
	case s.layout.Decimal != "":
		evidence = map[string]shape{".": pointMark, ",": commaMark}[s.layout.Decimal]
		if against := c.seen & marks &^ evidence; against != 0 {
			return c.example(against),
				fmt.Sprintf("is no number with the decimal mark of read.decimal; correct that, or set read: {types: {%s: text}}", c.name)
		}
	case evidence == marks:
		return c.example(commaMark),
			fmt.Sprintf("has a decimal comma, but %s has a decimal point; set read: {types: {%s: text}} and convert it in SQL",
				excerpt(c.example(pointMark).value), c.name)
	case evidence != 0 || c.seen&(pointOrGroup|commaOrGroup) == 0:
	case table&marks == pointMark, table&marks == commaMark && (semicolons || c.seen&pointOrGroup == 0):
		evidence = table & marks
	case c.seen&commaOrGroup != 0 || mayGroup || table&commaMark != 0:
		// Decimal commas go with semicolons. 987 beside 1,234 confirms that the other mark groups thousands.
		mark, grouped := ".", commaOrGroup
		if semicolons {
			mark, grouped = ",", pointOrGroup
		}
		c.remedy = func(l *readopts.Layout) { l.Decimal = mark }
		c.remedyIsSure = slices.ContainsFunc(s.columns, func(o *column) bool { return o.seen&grouped != 0 && o.seen&integer != 0 })
		return c.example(pointOrGroup | commaOrGroup),
			`may have decimals or thousands, and no other number tells; name the decimal mark with read: {decimal: "."} or {decimal: ","}`
	}
	decimals := fraction | huge | infinite | pointOrGroup
	c.mark = '.'
	if evidence == commaMark {
		c.mark = ','
		decimals = decimals&^pointOrGroup | commaOrGroup
	}
	if c.seen&decimals != 0 {
		c.sqlType = typeNumber
		if stated == typeInteger {
			return c.example(decimals), "is no integer, which read.types asks for; make it number"
		}
	}
	return nil, ""
}

func (s *tableScan) chooseDateType(c *column, table shape, stated string) (*example, string) {
	const orders = dayFirst | monthFirst
	if c.seen&clock != 0 {
		c.sqlType = typeTimestamp
		if stated == typeDate {
			return c.example(clock), "has a time of day, but read.types asks for a date; make it timestamp"
		}
	}
	evidence := cmp.Or(c.seen&orders, table&orders)
	c.monthIsFirst = evidence == monthFirst
	switch unsure := c.seen & (orders | eitherOrder | shortYear); {
	case unsure != 0 && c.dateLayout != "":
		return c.example(unsure),
			fmt.Sprintf("does not match read.date_format %q; correct that, or set read: {types: {%s: text}}", s.layout.DateFormat, c.name)
	case c.seen&shortYear != 0:
		c.remedy = setDateFormat(c.example(shortYear).value, "%y")
		return c.example(shortYear),
			fmt.Sprintf(`may be a date with a two-digit year; spell it out, as in read: {date_format: "%s"}, or set {types: {%s: text}}`,
				suggestFormat(c.example(shortYear).value, "%d", "%m", "%y"), c.name)
	case c.seen&orders == orders:
		return c.example(monthFirst),
			fmt.Sprintf("has the month first, but %s has the day first; set read: {types: {%s: text}} and convert it in SQL",
				excerpt(c.example(dayFirst).value), c.name)
	case c.seen&eitherOrder != 0 && evidence != dayFirst && evidence != monthFirst:
		e := c.example(eitherOrder)
		c.remedy = setDateFormat(e.value, "%Y")
		return e,
			fmt.Sprintf(`may have the day or the month first, since no day is above 12; `+
				`set read: {date_format: "%s"} or {date_format: "%s"}`,
				suggestFormat(e.value, "%d", "%m", "%Y"), suggestFormat(e.value, "%m", "%d", "%Y"))
	}
	return nil, ""
}

// setDateFormat puts the day first, unless the example cannot be read so.
func setDateFormat(example, year string) change {
	format := suggestFormat(example, "%d", "%m", year)
	layout, _ := dateLayout(format)
	if _, fits := parseFormatted(tidy(example), layout); fits == 0 {
		format = suggestFormat(example, "%m", "%d", year)
	}
	return func(l *readopts.Layout) { l.DateFormat = format }
}

// suggestFormat puts fields in the place of a date's numbers and month names.
func suggestFormat(value string, fields ...string) string {
	fields, format := append(fields, "%H", "%M", "%S"), ""
	for value = tidy(value); value != ""; {
		n := digitsAt(value, 0)
		switch {
		case len(fields) > 0 && n > 0:
			format, fields = format+fields[0], fields[1:]
		case len(fields) > 1 && len(value) >= 3 && monthNamed(value[:3]) > 0:
			format, fields, n = format+"%b", slices.DeleteFunc(fields, func(f string) bool { return f == "%m" }), 3
		default:
			format, n = format+value[:1], 1
		}
		value = value[n:]
	}
	return format
}
