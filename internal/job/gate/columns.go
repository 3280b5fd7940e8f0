package gate

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// These patterns are compiled when they are used, so that they cost nothing at start-up.
const (
	periodText    = `(?i)((fy|yr|[qhs]\d|[a-z]{3,9}[-_ ])[-_ ./]?)?(1[6-9]|2[01])\d\d([-_ ./]?([a-z]{0,9}\d{0,3}|\d{4})){0,2}`
	periodHeading = `(?i)^(_|x|y|yr|year_?|f|fy_?|[a-z]{3}_|q\d_)?(1[6-9]|2[01])\d\d(_?[qmhsw]?\d\d?){0,2}(_yr\d{4})?$`
	// A column of this name says when a row was edited, and not what time it is about.
	stampName = `(?i)update|modif|extract|publish|release|retriev|vintage|as_of`
)

func matches(pattern, name string) bool { return regexp.MustCompile(pattern).MatchString(name) }

func isLabel(name string) bool { return strings.HasSuffix(strings.ToLower(name), "_label") }

// isUnit reports whether a column says what the numbers beside it are measured in.
func isUnit(name string) bool {
	return slices.Contains([]string{
		"unit", "units", "unit_measure", "unit_of_measure", "unit_meas", "uom", "unit_index_base",
		"unit_mult", "unit_multiplier", "powercode", "scalar_factor", "scale", "bbk_unit", "bbk_unit_mult",
		"base_per", "base_period", "base_year", "ref_year_price", "referenceperiod",
	}, strings.TrimSuffix(strings.ToLower(name), "_label"))
}

func isDate(sqlType string) bool { return sqlType == "DATE" || strings.HasPrefix(sqlType, "TIMESTAMP") }

func (t Table) names() (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// typeOf is empty for a column that the table lacks.
func (t Table) typeOf(name string) string {
	if i := slices.IndexFunc(t.Columns, func(c duck.Column) bool { return c.Name == name }); i >= 0 {
		return t.Columns[i].Type
	}
	return ""
}

func (t Table) has(name string) bool { return t.typeOf(name) != "" }

// dimensions are those of an SDMX table, which come before its time and its value.
func (t Table) dimensions() (names []string) {
	for _, name := range t.names() {
		if name == "TIME_PERIOD" || name == "OBS_VALUE" {
			break
		}
		if !isLabel(name) && name != "ACTION" {
			names = append(names, name)
		}
	}
	return names
}

// periodColumns are the columns that are named after periods, as in a table with a column for each year.
func (t Table) periodColumns() []string {
	heading := regexp.MustCompile(periodHeading)
	return slices.DeleteFunc(t.names(), func(name string) bool { return !heading.MatchString(name) })
}

// lengthened has a row for each of the table's period columns.
func (t Table) lengthened() Table {
	periods := t.periodColumns()
	long := Table{Columns: slices.DeleteFunc(slices.Clone(t.Columns), func(c duck.Column) bool { return slices.Contains(periods, c.Name) })}
	long.Columns = append(long.Columns, duck.Column{Name: "(period)", Type: "VARCHAR"}, duck.Column{Name: "(value)", Type: "DOUBLE"})
	var numbers []string
	for _, name := range periods {
		numbers = append(numbers, asNumber(name))
	}
	long.Query = fmt.Sprintf(`SELECT * EXCLUDE (%s), ltrim(unnest([%s]), '_') AS "(period)", unnest([%s]) AS "(value)" FROM (%s)`,
		duck.Idents(periods), duck.Literals(periods), strings.Join(numbers, ", "), t.Query)
	return long
}

// asNumber reads a column as numbers. Text that is no number, and NaN, count as missing.
func asNumber(name string) string {
	return "nullif(TRY_CAST(" + duck.Ident(name) + " AS DOUBLE), 'nan')"
}

// prepare gives a table with periods as columns a row for each, and reads once what will be scanned often.
func (j *judge) prepare(ctx context.Context) error {
	if len(j.Before.periodColumns()) >= 2 && len(j.After.periodColumns()) > 0 {
		j.Before, j.After = j.Before.lengthened(), j.After.lengthened()
		if len(j.Key) > 0 {
			j.Key = append(slices.Clone(j.Key), "(period)")
		}
	}
	if len(j.Key) > 0 {
		return nil
	}
	err := j.conn.Exec(ctx, j.sql("load"))
	j.Before.Query, j.After.Query = "FROM gate_before", "FROM gate_after"
	return err
}

// column is one that both releases have, with what it held before.
type column struct {
	duck.Column
	numbers  bool // whatever its type
	periods  bool
	distinct float64 // for text: the distinct values, as a share of the rows
}

func (j *judge) sharedColumns(ctx context.Context) (columns []column, err error) {
	const profile = `SELECT coalesce(avg((TRY_CAST(x AS DOUBLE) IS NOT NULL)::INT) >= 0.5, false),
		coalesce(avg(regexp_full_match(x::VARCHAR, %s)::INT) >= 0.95, false), coalesce(count(*) / sum(n), 0)
		FROM (SELECT %s AS x, count(*) AS n FROM (%s) GROUP BY 1) WHERE x IS NOT NULL`
	for _, old := range j.Before.Columns {
		if !j.After.has(old.Name) {
			continue
		}
		c := column{Column: old, numbers: sqltype.IsNumber(old.Type), periods: isDate(old.Type)}
		if c.Type == "VARCHAR" && !j.SDMX {
			query := fmt.Sprintf(profile, duck.Literal(periodText), duck.Ident(c.Name), j.Before.Query)
			if err := j.conn.QueryRowContext(ctx, query).Scan(&c.numbers, &c.periods, &c.distinct); err != nil {
				return nil, err
			}
		}
		columns = append(columns, c)
	}
	return columns, nil
}

// timeliness is how surely a column is the table's time, and 0 if it is not.
func (c column) timeliness() float64 {
	name := strings.ToLower(c.Name)
	switch {
	case name == "(period)" || name == "time_period":
		return 9
	case c.periods && matches(stampName, name):
		return 1
	case isDate(c.Type):
		return 6
	case c.periods:
		return 4 + c.distinct // Of a year and a month, the month wins.
	case slices.Contains([]string{"year", "yr", "jahr", "annee", "ano", "anio", "anno", "jaar", "fiscal_year"}, name):
		return 3
	case slices.Contains([]string{"date", "time", "period", "day"}, name):
		return 2
	}
	return 0
}
