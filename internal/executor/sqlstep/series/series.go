// Package series writes the SQL of the helpers for time series. They number each
// row's period by the calendar, so that a missing row is never taken for a neighbour.
package series

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/platform/duck"
)

// Helper is one of the table functions. Its SQL is the template of its name.
type Helper struct {
	Name                 string
	minTables, maxTables int
	options              []string           // besides by, time and every
	settle               func(*query) error // checks those options, and fills in their defaults
}

// Helpers lists them all.
func Helpers() []Helper {
	const many = 100
	return []Helper{
		{"fill_periods", 1, 1, []string{"balanced"}, func(*query) error { return nil }},
		{"interpolate", 1, 1, []string{"columns", "max_gap"}, settleInterpolate},
		{"combine_sources", 2, many, []string{"columns"}, needColumns},
		{"splice", 2, 2, []string{"columns", "method"}, settleSplice},
		{"resample", 1, 1, []string{"to", "sum", "mean", "last"}, settleResample},
		{"growth", 1, 1, []string{"columns", "over", "suffix"}, settleGrowth},
		{"rebase", 1, 1, []string{"columns", "base", "suffix"}, settleRebase},
	}
}

// Options lists the names of the arguments that may follow the tables.
func (h Helper) Options() []string { return append([]string{"by", "time", "every"}, h.options...) }

// Arguments is the named arguments of a call.
type Arguments struct {
	By       []string        `json:"by"`
	Time     string          `json:"time"`
	Every    string          `json:"every"`
	Columns  []string        `json:"columns"`
	Balanced bool            `json:"balanced"`
	MaxGap   int             `json:"max_gap"`
	Method   string          `json:"method"`
	To       string          `json:"to"`
	Sum      []string        `json:"sum"`
	Mean     []string        `json:"mean"`
	Last     []string        `json:"last"`
	Over     string          `json:"over"`
	Base     json.RawMessage `json:"base"` // a number or text
	Suffix   string          `json:"suffix"`
}

// query is what the templates are filled with.
type query struct {
	Arguments
	Helper     string
	Tables     []string // in SQL
	Own        frequency
	Longer     frequency // that of the result of resample, or of the base of rebase
	BaseNumber string    // in SQL
}

//go:embed series.sql.tmpl
var templates string

// SQL returns the subquery that a call stands for. It adds no line break, so
// that errors still point to the author's lines.
func (h Helper) SQL(tables []string, a Arguments) (string, error) {
	if len(tables) < h.minTables || len(tables) > h.maxTables {
		want := map[int]string{1: "one table", 2: "two tables"}[h.maxTables]
		return "", fmt.Errorf("it takes %s, and then named arguments such as every := 'month'",
			cmp.Or(want, fmt.Sprintf("%d to %d tables", h.minTables, h.maxTables)))
	}
	q := query{Arguments: a, Helper: h.Name, Tables: tables}
	if err := q.settleKey(); err != nil {
		return "", err
	}
	if err := h.settle(&q); err != nil {
		return "", err
	}
	named := slices.Concat(q.By, []string{q.Time}, q.Columns)
	for i, column := range named {
		if slices.ContainsFunc(named[:i], func(earlier string) bool { return strings.EqualFold(earlier, column) }) {
			return "", fmt.Errorf("the column %s is named twice; give it one role", column)
		}
	}
	functions := template.FuncMap{
		"ident": duck.Ident, "idents": duck.Idents, "literal": duck.Literal, "like": lineage.Like, "untied": lineage.Untied,
	}
	oneLine := strings.Join(strings.Fields(templates), " ")
	var sql strings.Builder
	err := template.Must(template.New("series").Funcs(functions).Parse(oneLine)).Execute(&sql, q)
	return strings.TrimSpace(sql.String()), err
}

// settleKey fills in which columns tell rows apart, and how long a period is.
func (q *query) settleKey() (err error) {
	if q.By == nil {
		q.By = []string{"country"}
	}
	if q.Every == "" && q.Time != "" && q.Time != "year" {
		return fmt.Errorf("say how often %s has a value, with every := 'day', 'month', 'quarter' or 'year'", q.Time)
	}
	q.Own, err = frequencyNamed("every", cmp.Or(q.Every, "year"))
	if q.Own.Name == "year" {
		q.Time = cmp.Or(q.Time, "year")
	}
	q.Time = cmp.Or(q.Time, "date")
	return err
}

func needColumns(q *query) error {
	if len(q.Columns) == 0 {
		return errors.New("name the columns to work on, as in columns := ['gdp']")
	}
	return nil
}

func settleInterpolate(q *query) error {
	if q.MaxGap < 1 {
		return errors.New("give the most periods in a row that may be filled, as in max_gap := 3")
	}
	return needColumns(q)
}

func settleSplice(q *query) error {
	q.Method = cmp.Or(q.Method, "ratio")
	if q.Method != "ratio" && q.Method != "difference" {
		return fmt.Errorf("method must be 'ratio' or 'difference', not '%s'", q.Method)
	}
	return needColumns(q)
}

func settleResample(q *query) (err error) {
	q.Columns = slices.Concat(q.Sum, q.Mean, q.Last)
	if len(q.Columns) == 0 {
		return errors.New("name the columns to resample, with sum := ['a'], mean := ['b'] or last := ['c']")
	}
	isYear := func(column string) bool { return strings.EqualFold(column, "year") }
	if q.To == "year" && slices.ContainsFunc(slices.Concat(q.By, q.Columns), isYear) {
		return errors.New("the result gets a year column of its own; do not list year among the arguments")
	}
	q.Longer, err = frequencyNamed("to", q.To)
	if err == nil && !q.Longer.longerThan(q.Own) {
		return fmt.Errorf("to := '%s' must be longer than the table's own period, which is every := '%s'", q.To, q.Own.Name)
	}
	return err
}

func settleGrowth(q *query) error {
	q.Suffix = cmp.Or(q.Suffix, "_growth")
	q.Over = cmp.Or(q.Over, "period")
	if q.Over != "period" && q.Over != "year" {
		return fmt.Errorf("over must be 'period' or 'year', not '%s'", q.Over)
	}
	return needColumns(q)
}

func settleRebase(q *query) error {
	q.Suffix = cmp.Or(q.Suffix, "_index")
	base := strings.Trim(string(q.Base), `"`)
	written, isPeriod := frequencyOf(base)
	if !isPeriod || q.Own.longerThan(written) {
		return fmt.Errorf("give as the base a %s or a longer period, as in base := '%s'", q.Own.Name, q.Own.Example)
	}
	q.Longer = written
	q.BaseNumber = apply(written.ofText, duck.Literal(base))
	return needColumns(q)
}

// Explain rewords an error of DuckDB's, about some SQL, where a helper in that SQL is the cause.
func Explain(sql, message string) string {
	if !strings.Contains(sql, "_maybe_nth") {
		return message
	}
	if _, added, found := strings.Cut(message, `"_added.`); found && strings.Contains(message, "Ambiguous") {
		column, _, _ := strings.Cut(added, `"`)
		return "the table has a column " + column + " already; name the new one otherwise, as in suffix := '_yearly'"
	}
	for _, column := range []string{"year", "date", "country"} {
		if strings.Contains(message, `column "`+column+`" not found`) {
			return message + "\nIf a series helper's table is not by country and year, say so, as in " +
				"by := ['entity'], time := 'date', every := 'month'."
		}
	}
	return message
}
