package series

import (
	"fmt"
	"regexp"
	"strings"
)

// frequency numbers the periods of one length, so that neighbours differ by one.
// Its fields in SQL have a $ where their argument goes.
type frequency struct {
	Name    string
	PerYear int // 0 for days, whose count varies
	Example string

	pattern  string // matches a period that is written as text
	ofDate   string // the number of the period that holds a date
	ofText   string // the number of a period that is not stored as a date
	firstDay string // the first day of a numbered period
	text     string // how a numbered period is written where it is not a date
}

// frequencies lists them from the shortest period to the longest.
func frequencies() []frequency {
	return []frequency{
		{
			Name: "day", Example: "2015-04-30", pattern: `^\d{4}-\d\d-\d\d$`,
			ofDate:   "($ - DATE '1970-01-01')",
			ofText:   "($::VARCHAR::DATE - DATE '1970-01-01')",
			firstDay: "(DATE '1970-01-01' + $::INTEGER)",
			text:     "(DATE '1970-01-01' + $::INTEGER)::VARCHAR",
		},
		{
			Name: "month", PerYear: 12, Example: "2015-04", pattern: `^\d{4}-(0[1-9]|1[0-2])$`,
			ofDate:   "(year($) * 12 + month($) - 1)",
			ofText:   "(left($::VARCHAR, 4)::BIGINT * 12 + right($::VARCHAR, 2)::BIGINT - 1)",
			firstDay: "make_date($ // 12, $ % 12 + 1, 1)",
			text:     "printf('%04d-%02d', $ // 12, $ % 12 + 1)",
		},
		{
			Name: "quarter", PerYear: 4, Example: "2015-Q2", pattern: `^\d{4}-Q[1-4]$`,
			ofDate:   "(year($) * 4 + quarter($) - 1)",
			ofText:   "(left($::VARCHAR, 4)::BIGINT * 4 + right($::VARCHAR, 1)::BIGINT - 1)",
			firstDay: "make_date($ // 4, $ % 4 * 3 + 1, 1)",
			text:     "printf('%04d-Q%d', $ // 4, $ % 4 + 1)",
		},
		{
			Name: "year", PerYear: 1, Example: "2015", pattern: `^-?\d{1,6}$`,
			ofDate: "year($)", ofText: "$::BIGINT", firstDay: "make_date($, 1, 1)", text: "$",
		},
	}
}

func frequencyNamed(argument, name string) (frequency, error) {
	for _, f := range frequencies() {
		if f.Name == name {
			return f, nil
		}
	}
	return frequency{}, fmt.Errorf("%s must be 'day', 'month', 'quarter' or 'year', not '%s'", argument, name)
}

// frequencyOf tells the frequency from how a period is written.
func frequencyOf(period string) (frequency, bool) {
	for _, f := range frequencies() {
		if regexp.MustCompile(f.pattern).MatchString(period) {
			return f, true
		}
	}
	return frequency{}, false
}

func (f frequency) longerThan(other frequency) bool {
	return f.PerYear != 0 && (other.PerYear == 0 || f.PerYear < other.PerYear)
}

func apply(sql, argument string) string { return strings.ReplaceAll(sql, "$", "("+argument+")") }

// byType chooses by the type of a column, which is not known until DuckDB binds the query.
func byType(column, forDates, forOthers string) string {
	return fmt.Sprintf("CASE WHEN typeof(%s) SIMILAR TO 'DATE|TIMESTAMP.*' THEN %s ELSE %s END", column, forDates, forOthers)
}

// Number is SQL for the number of the period that a column names. It may fail or
// round, so a value is a period only if Label gives it back.
func (f frequency) Number(column string) string {
	return byType(column, apply(f.ofDate, column+"::DATE"), apply(f.ofText, column))
}

// Label is SQL for a numbered period, in the type and form of a column.
func (f frequency) Label(number, column string) string {
	typed := func(sql string) string { return "cast_to_type(" + apply(sql, number) + ", " + column + ")" }
	return byType(column, typed(f.firstDay), typed(f.text))
}

// FirstDay is SQL for the date on which a numbered period starts.
func (f frequency) FirstDay(number string) string { return apply(f.firstDay, number) }

// Holding is SQL for the number of the period in which a numbered period of another frequency starts.
func (f frequency) Holding(other frequency, number string) string {
	return apply(f.ofDate, other.FirstDay(number))
}
