// Package period reads SDMX time periods.
package period

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Period is a span of time as a provider names it.
type Period struct {
	// Start is its first moment on the provider's own clock, held as UTC.
	Start time.Time
	// Normal is its usual spelling: 2020, 2020-S1, 2020-T1, 2020-Q1, 2020-B1,
	// 2020-01, 2020-W01, 2020-01-31 or 2020-01-31T10:00:00. A range keeps its own.
	Normal string
}

// Frequency is annual, semiannual, four-monthly, quarterly, bimonthly, monthly,
// weekly or daily. It is "" for a range or a time of day.
func (p Period) Frequency() string {
	shape := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return r
	}, p.Normal)
	return map[string]string{
		"0000": "annual", "0000-S0": "semiannual", "0000-T0": "four-monthly", "0000-Q0": "quarterly",
		"0000-B0": "bimonthly", "0000-00": "monthly", "0000-W00": "weekly", "0000-00-00": "daily",
	}[shape]
}

// Parse reads a period of a year that starts on 1 January.
func Parse(text string) (Period, bool) { return ParseFrom(text, "") }

// ParseFrom reads a period whose reporting year starts on yearStart, which is
// empty or as in the attribute REPORTING_YEAR_START_DAY: --07-01.
func ParseFrom(text, yearStart string) (Period, bool) {
	text = strings.TrimSpace(text)
	if from, to, isRange := strings.Cut(text, "/"); isRange {
		p, ok := ParseFrom(from, yearStart)
		if _, dated := ParseFrom(to, yearStart); !ok || !dated && !isDuration(to) || strings.Contains(to, "/") {
			return Period{}, false
		}
		return Period{p.Start, text}, true
	}
	if len(text) == len("2010-2014") && text[4] == '-' { // UNICEF's span of years
		from, isYear := number(text[:4])
		if to, alsoYear := number(text[5:]); isYear && alsoYear && from <= to {
			return Period{time.Date(from, 1, 1, 0, 0, 0, 0, time.UTC), text}, true
		}
	}
	text = withoutZone(text)
	year, ok := number(text[:min(4, len(text))])
	if !ok || len(text) < 4 {
		return Period{}, false
	}
	if rest := strings.TrimPrefix(text[4:], "-"); rest != "" && rest[0] > '9' {
		return reporting(year, rest, yearStart)
	}
	for _, layout := range [...]string{"2006", "2006-01", time.DateOnly} {
		if len(text) == len(layout) {
			start, err := time.Parse(layout, text)
			return Period{start, text}, err == nil
		}
	}
	for _, layout := range [...]string{"2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime} {
		if start, err := time.Parse(layout, text); err == nil {
			return Period{start, start.Format("2006-01-02T15:04:05.999999999")}, true
		}
	}
	return Period{}, false
}

// reporting reads a letter and a number, such as Q1 or M09.
func reporting(year int, code, yearStart string) (Period, bool) {
	base := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC)
	if yearStart != "" {
		day, err := time.Parse("--01-02", withoutZone(yearStart))
		if err != nil {
			return Period{}, false
		}
		base = time.Date(year, day.Month(), day.Day(), 0, 0, 0, 0, time.UTC)
	}
	kind := code[0]
	n, ok := number(code[1:])
	if month, day, both := strings.Cut(code[1:], "D"); both && kind == 'M' { // Eurostat's 2020M01D31
		return Parse(fmt.Sprintf("%04d-%.2s-%.3s", year, month, day))
	}
	if !ok || n < 1 || len(code) > 4 {
		return Period{}, false
	}
	switch kind {
	case 'W':
		start := firstMonday(base).AddDate(0, 0, 7*(n-1))
		// Providers that count weeks their own way have a week 53 in any year.
		return Period{start, fmt.Sprintf("%04d-W%02d", year, n)}, n <= 53
	case 'D':
		start := base.AddDate(0, 0, n-1)
		return Period{start, start.Format(time.DateOnly)}, start.Before(base.AddDate(1, 0, 0))
	case 'H':
		kind = 'S'
	}
	at := strings.IndexByte("MBQTSA", kind)
	if at < 0 {
		return Period{}, false
	}
	months := [...]int{1, 2, 3, 4, 6, 12}[at]
	p := Period{Start: addMonths(base, (n-1)*months)}
	switch kind {
	case 'A':
		p.Normal = fmt.Sprintf("%04d", year)
	case 'M':
		p.Normal = p.Start.Format("2006-01")
	default:
		p.Normal = fmt.Sprintf("%04d-%c%d", year, kind, n)
	}
	return p, n*months <= 12
}

// firstMonday starts the week that holds the year's first Thursday.
func firstMonday(base time.Time) time.Time {
	fourth := base.AddDate(0, 0, 3)
	return fourth.AddDate(0, 0, -(int(fourth.Weekday())+6)%7)
}

// addMonths stays inside the month that it reaches, as XML Schema does.
func addMonths(t time.Time, months int) time.Time {
	sum := t.AddDate(0, months, 0)
	if sum.Day() != t.Day() {
		return sum.AddDate(0, 0, -sum.Day())
	}
	return sum
}

func withoutZone(text string) string {
	n := len(text)
	if n >= 10 && text[n-3] == ':' && (text[n-6] == '+' || text[n-6] == '-') {
		return text[:n-6]
	}
	return strings.TrimSuffix(text, "Z")
}

func isDuration(text string) bool {
	return len(text) > 2 && text[0] == 'P' && strings.Trim(text[1:], "0123456789.YMWDTHS") == ""
}

func number(digits string) (int, bool) {
	n, err := strconv.ParseUint(digits, 10, 16)
	return int(n), err == nil
}
