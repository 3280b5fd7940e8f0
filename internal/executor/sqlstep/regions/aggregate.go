package regions

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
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
	Ratio        map[string][]string   `json:"ratio"`         // new column to numerator and denominator
	Except       []string              `json:"except"`        // columns that no pattern takes
	Regions      []string              `json:"regions"`
	Custom       map[string]Adjustment `json:"custom"`
	Outside      []string              `json:"outside"` // entities that are in no region
	Coverage
}

// Setting is what an aggregation needs from its step.
type Setting struct {
	Table       string // SQL for the table to aggregate
	Year        string // SQL for a row's year, for population
	Names       *Harmonizer
	Incomes     map[string]string // country to income group; nil without that dataset
	CiteIncomes string            // SQL that is true, and makes a value cite that dataset
	Population  func() (table string, err error)
}

//go:embed aggregate.sql.tmpl
var aggregateTemplate string

// aggregateQuery is what aggregateTemplate is filled with.
type aggregateQuery struct {
	Aggregation
	guard
	Table, Year, Population string // in SQL
	Measures                []measure
	Ratios                  []string // their names, in lower case
	BesidePopulation        bool     // whether any measure is
	Citation                string   // SQL that is true
	Regions, Members        []string // in pairs
	Places                  []string // each member's number within its region
	Largest                 int      // the most members that a region has
	Replaced                []string // the regions whose own rows are dropped
}

// SortedBy is the order in which rows are added up. In it, neighbouring rows add to the same few totals,
// which then stay in the processor's cache. Years alone are so few that theirs stay there in any order.
func (q aggregateQuery) SortedBy() []string {
	if slices.Equal(q.By, []string{"year"}) {
		return nil
	}
	return q.By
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
		for place := range members[region] {
			q.Places = append(q.Places, strconv.Itoa(place))
		}
		q.Largest = max(q.Largest, len(members[region]))
	}
	for _, m := range measures {
		q.BesidePopulation = q.BesidePopulation || m.BesidePopulation
		if m.Own != "" {
			q.Ratios = append(q.Ratios, strings.ToLower(m.Name))
		}
	}
	if a.usesIncomes(s, slices.Collect(maps.Keys(members))) {
		q.Citation = s.CiteIncomes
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
		"ident": duck.Ident, "idents": duck.Idents, "literal": duck.Literal, "literals": duck.Literals,
		"unnest": unnest, "glob": glob,
		"distinct": func(names []string) []string { return meta.Union(nil, names...) },
	}
	oneLine := strings.Join(strings.Fields(aggregateTemplate), " ")
	var sql strings.Builder
	err = template.Must(template.New("with_regions").Funcs(functions).Parse(oneLine)).Execute(&sql, q)
	return strings.TrimSpace(sql.String()), err
}

// usesIncomes reports whether an income group is among these regions, or among what makes them up.
func (a Aggregation) usesIncomes(s Setting, regions []string) bool {
	groups := slices.Collect(maps.Values(s.Incomes))
	return slices.ContainsFunc(regions, func(region string) bool {
		custom := a.Custom[region]
		return slices.Contains(groups, region) || a.usesIncomes(s, slices.Concat(custom.Add, custom.Remove))
	})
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

// populationClash is part of DuckDB's error when WithPopulation's table has a population already.
const populationClash = "_people.population"

// WithPopulation returns a subquery: every row of table, with its population or null.
// It names that column without its table, so that a table which has one already fails with populationClash.
func WithPopulation(table, year, population string) string {
	return fmt.Sprintf("(SELECT _rows.*, population FROM (FROM %s) _rows LEFT JOIN (SELECT *, _population AS population FROM %s) _people"+
		" ON country = _country AND (%s) = _year)",
		table, renamedPopulation(population), year)
}

func renamedPopulation(table string) string {
	return "(SELECT country AS _country, year AS _year, population AS _population FROM " + table + ")"
}
