package scaffold

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/tabular"
)

const (
	timeNames = `year|yr|yyyy|time|period|periode|periodo|date|month|quarter|jahr|annee|ano|anno|jaar|rok|ar|tid|fecha|` +
		`시점|\S*年\S*|\S+日|日付`
	monthNames   = `month|mo|mon|mn|mm|monat|mois|mes|mese|maand|月`
	dayNames     = `day|dy|dd|tag|jour|dia|日`
	quarterNames = `quarter|qtr|quartal|trimestre`
)

// findTime returns nil if no column says when.
func (s *survey) findTime(ctx context.Context, among []*column) *field {
	var best *field
	var bestScore int64
	for i, c := range among {
		// Years under a name that we do not know are taken only among the labels, which come first.
		mayBeYears := i < 3 && c.distinct > 1 && sqltype.IsInteger(c.Type) && s.always(ctx, "%s BETWEEN 1750 AND 2100", c.sql)
		// An unnamed first column is the rows' index, and may hold 192607 for July 1926.
		isIndex := c.Name == "column_1" && sqltype.IsInteger(c.Type) && s.always(ctx, "%s > 150000", c.sql)
		a := s.asTime(ctx, c, len(among) == 1 || hasWord(c, timeNames) || mayBeYears || isIndex)
		// A column called year or date beats a stamp such as last_updated; then the finer one wins.
		score := c.distinct - c.nulls
		if hasWord(c, timeNames) {
			score += s.rows
		}
		isMostlyKnown := len(among) == 1 || 2*c.nulls <= s.rows
		if a != nil && isMostlyKnown && (best == nil || score > bestScore) {
			best, bestScore = a, score
		}
	}
	if best == nil || best.Name != "year" {
		return best
	}
	return s.withinYear(ctx, best)
}

// withinYear makes a date of a year and the columns that hold its quarter, or its month and day.
func (s *survey) withinYear(ctx context.Context, year *field) *field {
	// part returns the first column of these names that gives a date in every row.
	part := func(names string, date func(*column) []string) (*column, string) {
		for _, c := range s.columns {
			if slices.Contains(year.from, c) || !hasWord(c, names) {
				continue
			}
			for _, sql := range date(c) {
				if s.always(ctx, "%s IS NULL OR try(%s) IS NOT NULL", year.from[0].sql, sql) {
					return c, sql
				}
			}
		}
		return nil, ""
	}
	number := func(c *column) string {
		if sqltype.IsInteger(c.Type) {
			return c.sql
		}
		return `regexp_extract(` + c.sql + `::VARCHAR, '^[A-Za-z]?(\d+)$', 1)::INTEGER`
	}
	first := func(month string) string { return "make_date(" + year.SQL + ", " + month + ", 1)" }
	month, date := part(monthNames, func(c *column) []string {
		return []string{first(number(c)), first("month(strptime(left(" + c.sql + "::VARCHAR, 3), '%b'))")}
	})
	if month == nil {
		quarter, date := part(quarterNames, func(c *column) []string { return []string{first("3 * " + number(c) + " - 2")} })
		if quarter == nil {
			return year
		}
		return keyField("date", date, year.from[0], quarter)
	}
	day, exact := part(dayNames, func(c *column) []string { return []string{strings.TrimSuffix(date, "1)") + number(c) + ")"} })
	if day == nil {
		return keyField("date", date, year.from[0], month)
	}
	return keyField("date", exact, year.from[0], month, day)
}

func (s *survey) asTime(ctx context.Context, c *column, hinted bool) *field {
	as := func(name, format string) *field { return keyField(name, fmt.Sprintf(format, c.sql), c) }
	switch {
	case c.Type == "DATE":
		return as("date", "%s")
	case strings.HasPrefix(c.Type, "TIMESTAMP"):
		return as("date", "%s::DATE")
	case c.text():
		return s.asPeriod(ctx, c, hinted)
	case !hinted || !sqltype.IsNumber(c.Type):
		return nil
	case s.always(ctx, "%s = round(%[1]s) AND %[1]s < 3000", c.sql) && !s.always(ctx, "%s BETWEEN 0 AND 999", c.sql):
		return as("year", "%s::INTEGER")
	case s.areDottedMonths(ctx, c):
		return as("date", "make_date(floor(%s)::INTEGER, round(100 * %[1]s)::INTEGER %% 100, 1)")
	case sqltype.IsInteger(c.Type) && s.always(ctx, "%s BETWEEN 150001 AND 219912 AND %[1]s %% 100 BETWEEN 1 AND 12", c.sql):
		return as("date", "make_date(%s // 100, %[1]s %% 100, 1)")
	case sqltype.IsInteger(c.Type) && s.always(ctx, "%s > 15000000 AND try_strptime(%[1]s::VARCHAR, '%%Y%%m%%d') IS NOT NULL", c.sql):
		return as("date", "strptime(%s::VARCHAR, '%%Y%%m%%d')::DATE")
	}
	return nil
}

// areDottedMonths reports whether numbers are months such as 2020.01. Without one past April they could be quarters.
func (s *survey) areDottedMonths(ctx context.Context, c *column) bool {
	const isMonth = `regexp_full_match(%s::VARCHAR, '(1[5-9]|2[01])\d\d\.(0[1-9]|1[12]?)')`
	return s.always(ctx, isMonth, c.sql) && !s.always(ctx, `regexp_matches(%s::VARCHAR, '\.(0[1-4]|1)$')`, c.sql)
}

// asNumberedQuarter reads 2005-1 to 2005-4, which would otherwise pass for January to April.
func (s *survey) asNumberedQuarter(ctx context.Context, c *column) *field {
	test := periodTest(c.sql, `(1[5-9]|2[01])\d\d ?[-_/.] ?0?[1-4]`)
	// Months stop at April only in their first year.
	spansYears := func() bool { return c.distinct > 4 && s.always(ctx, "%s[-2] <> '0'", c.sql) }
	if !s.always(ctx, "%s", test) || !hasWord(c, quarterNames) && (hasWord(c, monthNames) || !spansYears()) {
		return nil
	}
	const start = `CASE
        WHEN %s
        THEN make_date(regexp_extract(%s, '\d{4}')::INTEGER, 3 * %[2]s[-1]::INTEGER - 2, 1)
        ELSE error('a period of another form: ' || %[2]s)
    END`
	return keyField("date", fmt.Sprintf(start, test, c.sql), c)
}

// mayBeCodes reports whether texts are like H1.2.3, which is a day in Japan's calendar and a code elsewhere.
func (s *survey) mayBeCodes(ctx context.Context, c *column) bool {
	return s.always(ctx, `regexp_matches(%s, '^[A-Za-z]\d+\.\d+\.')`, c.sql)
}

// periodTest is SQL that holds for a value, or the name of a column, of one form.
func periodTest(value, pattern string) string {
	return fmt.Sprintf("regexp_full_match(%s, %s)", value, duck.Literal("(?i)_?("+pattern+")"))
}

// asPeriod reads texts such as 2022 JAN or Q1 2022. Where frequencies are mixed, it adds a column that keeps them apart.
func (s *survey) asPeriod(ctx context.Context, c *column, hinted bool) *field {
	if quarter := s.asNumberedQuarter(ctx, c); quarter != nil {
		return quarter
	}
	if !hinted && s.mayBeCodes(ctx, c) {
		return nil
	}
	var patterns []string
	for _, form := range tabular.PeriodForms() {
		patterns = append(patterns, form.Pattern)
	}
	// 2010-11 and 2011-12 are as likely seasons as months.
	const isSeason = `regexp_full_match(%[1]s, '_?\d{4}[-_/]\d\d') AND ` +
		`try((regexp_extract(%[1]s, '\d{4}')::INTEGER + 1) %% 100 = %[1]s[-2:]::INTEGER)`
	if !s.always(ctx, "%s", periodTest(c.sql, strings.Join(patterns, "|"))) || s.always(ctx, isSeason, c.sql) {
		return nil
	}
	forms := slices.DeleteFunc(tabular.PeriodForms(), func(form tabular.PeriodForm) bool {
		return s.always(ctx, "NOT %s", periodTest(c.sql, form.Pattern))
	})
	if len(forms) == 1 && forms[0].Frequency == "annual" {
		if !hinted && s.always(ctx, "length(%s) = 4", c.sql) {
			return nil
		}
		return keyField("year", `regexp_extract(`+c.sql+`, '\d{4}')::INTEGER`, c)
	}
	// Each form is tested for, so that a period of a new form stops the step.
	start, frequency := "CASE", "CASE"
	isMixed := false
	for _, form := range forms {
		when := "\n        WHEN " + periodTest(c.sql, form.Pattern) + "\n        THEN "
		start += when + fmt.Sprintf(form.Start, c.sql)
		frequency += when + duck.Literal(form.Frequency)
		isMixed = isMixed || form.Frequency != forms[0].Frequency
	}
	time := keyField("date", start+"\n        ELSE error('a period of another form: ' || "+c.sql+")\n    END", c)
	if isMixed {
		time.frequency = frequency + "\n    END"
	}
	if !s.always(ctx, "%s IS NULL OR try(%s END) IS NOT NULL", c.sql, start) {
		return nil
	}
	return time
}
