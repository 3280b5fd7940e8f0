package scaffold

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

// periodHeading is the column that holds the names of the columns which were turned into rows.
const periodHeading = "year_column"

// wide describes a table that has a column for each period.
type wide struct {
	columns []*column
	pattern string // matches their names, and next year's, without anchors
	isYears bool
}

// findWide returns nil unless the table has a column for each year, quarter or month.
func (s *survey) findWide() *wide {
	matching := func(pattern string) []*column {
		name := regexp.MustCompile("^(" + pattern + ")$")
		return slices.DeleteFunc(slices.Clone(s.columns), func(c *column) bool { return !name.MatchString(c.Name) })
	}
	var used []string
	for _, form := range tabular.PeriodForms() {
		if len(matching("_?("+form.Pattern+")")) > 0 {
			used = append(used, form.Pattern)
		}
	}
	pattern := "_?(" + strings.Join(used, "|") + ")"
	periods := matching(pattern)
	years := matching(`[a-z_]{0,5}(1[5-9]|2[01])\d\d(_yr_?\d{4})?`)
	// Columns such as gdp_2020 and pop_2020 are not one series.
	isOneSeries := len(years) >= 2 && !slices.ContainsFunc(years, func(c *column) bool { return yearPrefix(c) != yearPrefix(years[0]) })
	// In _2010_11, _2011_12 and _2012_13, the last shows that none is a month.
	pairs := matching(`_\d{4}_\d\d`)
	areSeasons := slices.ContainsFunc(pairs, func(c *column) bool { return !slices.Contains(periods, c) })
	switch {
	case isOneSeries && !slices.ContainsFunc(periods, func(c *column) bool { return !slices.Contains(years, c) }) &&
		(len(periods) == 0 || yearPrefix(years[0]) == "_"):
		return &wide{years, yearPrefix(years[0]) + `\d{4}(_yr_?\d{4})?`, true}
	case len(used) > 0 && len(periods) >= 2 && !areSeasons:
		return &wide{periods, pattern, false}
	}
	return nil
}

func yearPrefix(c *column) string { return c.Name[:strings.IndexAny(c.Name, "12")] }

// unpivot turns a column for each period into a row for each. It returns nil if the periods give no dates.
func (c *chain) unpivot(ctx context.Context, w *wide) (*field, error) {
	value := c.Name
	if c.column(value) != nil {
		value += "_value"
	}
	cast := "DOUBLE"
	if slices.ContainsFunc(w.columns, func(y *column) bool { return y.text() && y.distinct > 0 }) {
		cast = "VARCHAR"
	}
	hasFlags := !slices.ContainsFunc(w.columns, func(y *column) bool { return c.column(y.Name+"_flag") == nil })
	// The columns are chosen by pattern, so that next year's is not left behind.
	values, flags := duck.Literal("^"+w.pattern+"$"), duck.Literal("^"+w.pattern+"_flag$")
	long := func(table string) string {
		if hasFlags {
			return fmt.Sprintf(`(
    SELECT
        COLUMNS(lambda c: NOT regexp_matches(c, %[1]s) AND NOT regexp_matches(c, %[2]s)),
        unnest([UNPACK(alias(COLUMNS(%[1]s)))]) AS %[3]s,
        unnest([UNPACK(COLUMNS(%[1]s)::%[4]s)]) AS %[5]s,
        unnest([UNPACK(COLUMNS(%[2]s))]) AS %[6]s
    FROM %[7]s
)`, values, flags, periodHeading, cast, c.ident(value), c.ident(value+"_flag"), table)
		}
		return fmt.Sprintf(`(
    UNPIVOT (SELECT COLUMNS(lambda c: NOT regexp_matches(c, %[1]s)), COLUMNS(%[1]s)::%s FROM %s)
    ON COLUMNS(%[1]s) INTO NAME %[4]s VALUE %s
)`, values, cast, table, periodHeading, c.ident(value))
	}
	// An unnamed column between the periods belongs to one of them, so it must not be repeated for all.
	var unnamed []string
	for _, column := range c.columns[slices.Index(c.columns, w.columns[0]):] {
		if hasWord(column, `column_\d+`) {
			unnamed = append(unnamed, column.Name)
		}
	}
	if len(unnamed) > 0 {
		c.note("Garden leaves out the unnamed columns between the periods (%d), which may hold flags: %s.", len(unnamed), firstFew(unnamed))
	}
	titles := map[string]string{value: c.Title}
	for _, column := range c.columns {
		titles[column.Name] = column.title
		if column.distinct == 1 && column.text() && hasWord(column, "indicator_name|series_name") {
			titles[value] = strings.Join(c.ask(ctx, "SELECT max(%s) FROM raw", column.sql), "")
		}
	}
	if err := c.load(ctx, "FROM "+long("raw"), titles); err != nil {
		return nil, err
	}
	c.columns = slices.DeleteFunc(c.columns, func(column *column) bool { return slices.Contains(unnamed, column.Name) })
	c.From = long(c.From)
	if w.isYears {
		return keyField("year", `regexp_extract(`+periodHeading+`, '\d{4}')::INTEGER`, c.column(periodHeading)), nil
	}
	return c.asPeriod(ctx, c.column(periodHeading), true), nil
}
