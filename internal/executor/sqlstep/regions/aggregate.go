package regions

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
)

// Aggregation is the named arguments of with_regions.
type Aggregation struct {
	By           []string              `json:"by"`
	Sum          []string              `json:"sum"`
	Mean         []string              `json:"mean"`
	WeightedMean map[string]string     `json:"weighted_mean"` // column to weight
	Regions      []string              `json:"regions"`
	Custom       map[string]Adjustment `json:"custom"`
	Outside      []string              `json:"outside"` // entities that are in no region
	Coverage
}

// Setting is what an aggregation needs from its step.
type Setting struct {
	Table      string // SQL for the table to aggregate
	Year       string // SQL for a row's year, for population
	Names      *Harmonizer
	Incomes    map[string]string // country to income group; nil without that dataset
	Population func() (table string, err error)
}

//go:embed aggregate.sql.tmpl
var aggregateTemplate string

// aggregateQuery is what aggregateTemplate is filled with.
type aggregateQuery struct {
	Aggregation
	guard
	Table, Year, Population string // in SQL
	Measures                []measure
	Regions, Members        []string // in pairs
	Replaced                []string // the regions whose own rows are dropped
}

// SQL returns a subquery of the table's rows, with the regions' rows replaced by aggregates.
// It adds no line break, so that errors still point to the author's lines.
func (a Aggregation) SQL(s Setting) (string, error) {
	if a.By == nil {
		a.By = []string{"year"}
	}
	measures, err := a.measures()
	if err != nil {
		return "", err
	}
	members, err := a.members(s)
	if err != nil {
		return "", err
	}
	if err := a.check(members); err != nil {
		return "", err
	}
	q := aggregateQuery{Aggregation: a, guard: a.guard(s.Names, members), Table: s.Table, Year: s.Year, Measures: measures}
	for _, region := range slices.Sorted(maps.Keys(members)) {
		q.Regions = append(q.Regions, slices.Repeat([]string{region}, len(members[region]))...)
		q.Members = append(q.Members, members[region]...)
	}
	// A country's own rows are never replaced: they count towards its continent. The guard refuses them.
	q.Replaced = slices.DeleteFunc(slices.Sorted(maps.Keys(members)), s.Names.Atlas.isCountry)
	if a.MinFracPopulation != nil {
		table, err := s.Population()
		if err != nil {
			return "", err
		}
		q.Population = renamedPopulation(table)
	}
	functions := template.FuncMap{
		"ident": duck.Ident, "literal": duck.Literal, "literals": duck.Literals, "unnest": unnest,
		"distinct": func(names []string) []string { return meta.Union(nil, names...) },
	}
	oneLine := strings.Join(strings.Fields(aggregateTemplate), " ")
	var sql strings.Builder
	err = template.Must(template.New("with_regions").Funcs(functions).Parse(oneLine)).Execute(&sql, q)
	return strings.TrimSpace(sql.String()), err
}

// measure is one aggregated column.
type measure struct {
	Column  string
	Value   string // the aggregate; SQL's are null where there is no data
	Present string // whether a row counts towards it
}

func (a Aggregation) measures() ([]measure, error) {
	var measures []measure
	add := func(function string, columns []string) {
		for _, c := range columns {
			measures = append(measures, measure{c, function + "(" + duck.Ident(c) + ")", duck.Ident(c) + " IS NOT NULL"})
		}
	}
	add("sum", a.Sum)
	add("avg", a.Mean)
	for _, c := range slices.Sorted(maps.Keys(a.WeightedMean)) {
		x, weight := duck.Ident(c), duck.Ident(a.WeightedMean[c])
		measures = append(measures, measure{c,
			fmt.Sprintf("sum(%[1]s::DOUBLE * %[2]s) / nullif(sum(%[2]s) FILTER (%[1]s IS NOT NULL), 0)", x, weight),
			fmt.Sprintf("(%s IS NOT NULL AND %s IS NOT NULL)", x, weight)})
	}
	if len(measures) == 0 {
		return nil, errors.New("name the columns to aggregate, with sum := ['a'], mean := ['b'] or weighted_mean := {'c': 'population'}")
	}
	used := append([]string{"country"}, a.By...)
	for _, m := range measures {
		used = append(used, m.Column)
	}
	for i, column := range used {
		if slices.Contains(used[:i], column) {
			return nil, fmt.Errorf("%s is used twice; name a column once among by, sum, mean and weighted_mean, and country in none", column)
		}
	}
	return measures, nil
}

// members returns the entities of each region to compute.
func (a Aggregation) members(s Setting) (map[string][]string, error) {
	m := &membership{s.Names.Atlas.standardMembers(s.Incomes), a.Custom, map[string]bool{}}
	wanted := m.names()
	if a.Regions != nil {
		wanted = meta.Union(a.Regions, slices.Sorted(maps.Keys(a.Custom))...)
	}
	members := map[string][]string{}
	for _, region := range wanted {
		if !m.isRegion(region) {
			return nil, fmt.Errorf("%q is no region%s Define it under custom; income groups need their dataset among the step's dependencies",
				region, cmp.Or(suggest.Hint(region, m.names()), "."))
		}
		var err error
		if members[region], err = m.of(region); err != nil {
			return nil, err
		}
	}
	if len(members) == 0 {
		return nil, errors.New("regions is empty; name at least one")
	}
	return members, nil
}

// unnest is a column of text. A VALUES list this long takes far longer to plan.
func unnest(cells []string) string {
	return "unnest(string_split(" + duck.Literal(strings.Join(cells, "\x1f")) + ", chr(31)))"
}

// PopulationClash is part of DuckDB's error when WithPopulation's table has a population already.
const PopulationClash = "_people.population"

// WithPopulation returns a subquery: every row of table, with its population or null.
// It names that column without its table, so that a table which has one already fails with PopulationClash.
func WithPopulation(table, year, population string) string {
	return fmt.Sprintf("(SELECT _rows.*, population FROM (FROM %s) _rows LEFT JOIN (SELECT *, _population AS population FROM %s) _people"+
		" ON country = _country AND (%s) = _year)",
		table, renamedPopulation(population), year)
}

func renamedPopulation(table string) string {
	return "(SELECT country AS _country, year AS _year, population AS _population FROM " + table + ")"
}
