package regions

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

// IfNumber is the macro by which a pattern passes over columns that are not numbers, and IfNumberMacro defines it.
// DuckDB picks the first form wherever kind converts to DOUBLE by itself.
const (
	IfNumber      = "_if_number"
	IfNumberMacro = "(kind DOUBLE, value) AS value, (kind, value) AS NULL"
)

const (
	everyColumn      = "*"
	populationColumn = "population"
)

// measure is one aggregated column, or all those that match a pattern. No
// aggregate in it has a FILTER, since DuckDB copies every column for each of those.
type measure struct {
	Name string // of the column, or the pattern

	// These are SQL.
	Value   string // the aggregate, which is null where there is no data
	Counted string // null in the rows that do not count towards it
	Alias   string
	Copies  string // the columns that Value reads, if they are not the table's own
	Own     string // for a ratio, a row's own value

	// BesidePopulation marks a sum that may later be divided by the sum of population.
	BesidePopulation bool
}

func isPattern(name string) bool { return strings.Contains(name, "*") }

func (a Aggregation) measures() ([]measure, error) {
	if err := a.checkColumns(); err != nil {
		return nil, err
	}
	var measures []measure
	add := func(name string, peers []string, aggregate func(x string) (value, counted string)) {
		m := measure{Name: name, Alias: duck.Ident(name)}
		m.Value, m.Counted = aggregate(duck.Ident(name))
		if isPattern(name) {
			// DuckDB lets an expression repeat COLUMNS with a regular expression, but not with a lambda.
			prefix := fmt.Sprintf("_pattern%d_", len(measures))
			m.Copies = fmt.Sprintf(`COLUMNS(lambda _column: %s) AS "%s\0"`, a.matching(name, peers), prefix)
			columns := fmt.Sprintf("COLUMNS('^%s(.*)$')", prefix)
			m.Value, m.Counted = aggregate(fmt.Sprintf("%s(%s, %[2]s)", IfNumber, columns))
			m.Value = fmt.Sprintf("%s(%s, %s)", IfNumber, columns, m.Value)
			m.Alias = `"\1"`
		}
		measures = append(measures, m)
	}
	sumsPopulation := a.sumsPopulation()
	for i, name := range a.Sum {
		add(name, a.Sum[:i], func(x string) (string, string) { return "sum(" + x + ")", x })
		measures[i].BesidePopulation = sumsPopulation && !strings.EqualFold(name, populationColumn) && !a.hasRatioPerHead(name)
	}
	for i, name := range a.Mean {
		add(name, a.Mean[:i], func(x string) (string, string) { return "avg(" + x + ")", x })
	}
	for _, name := range slices.Sorted(maps.Keys(a.WeightedMean)) {
		weight := duck.Ident(a.WeightedMean[name])
		add(name, nil, func(x string) (string, string) {
			return fmt.Sprintf("sum(%s::DOUBLE * %s) / nullif(sum(%s), 0)", x, weight, paired(weight, x)), paired(x, weight)
		})
	}
	for _, name := range slices.Sorted(maps.Keys(a.Ratio)) {
		above, below := duck.Ident(a.Ratio[name][0]), duck.Ident(a.Ratio[name][1])
		top, bottom := fmt.Sprint("_top", len(measures)), fmt.Sprint("_bottom", len(measures))
		measures = append(measures, measure{
			Name: name, Alias: duck.Ident(name), Counted: top,
			// The parts are paired once for each row, not once for each region that it is in.
			Copies: fmt.Sprintf("%s AS %s, %s AS %s", paired(above, below), top, paired(below, above), bottom),
			Value:  fmt.Sprintf("sum(%s) / nullif(sum(%s), 0)", top, bottom),
			Own:    fmt.Sprintf("%s::DOUBLE / %s", above, below), // Division by zero gives null.
		})
	}
	return measures, nil
}

// paired is x in the rows that have other too, and null in the rest.
func paired(x, other string) string { return "CASE WHEN " + other + " IS NOT NULL THEN " + x + " END" }

// aggregated lists the columns and patterns that the call aggregates.
func (a Aggregation) aggregated() []string {
	return slices.Concat(a.Sum, a.Mean, slices.Sorted(maps.Keys(a.WeightedMean)), slices.Sorted(maps.Keys(a.Ratio)))
}

func (a Aggregation) checkColumns() error {
	if len(a.aggregated()) == 0 {
		return errors.New("name the columns to aggregate, with sum := ['a'], mean := ['b'], " +
			"weighted_mean := {'c': 'population'} or ratio := {'d': ['a', 'population']}")
	}
	for _, name := range slices.Sorted(maps.Keys(a.Ratio)) {
		if len(a.Ratio[name]) != 2 || slices.ContainsFunc(a.Ratio[name], isPattern) || isPattern(name) {
			return fmt.Errorf("the ratio %s needs two columns and no pattern, as in {'rate': ['cases', 'population']}", name)
		}
	}
	if len(a.Except) > 0 && !slices.ContainsFunc(a.aggregated(), isPattern) {
		return errors.New("except has no effect without a pattern, such as sum := ['*']")
	}
	used := map[string]bool{}
	for _, column := range slices.Concat([]string{"country"}, a.By, a.aggregated()) {
		if used[strings.ToLower(column)] {
			return fmt.Errorf("%s is used twice; name a column once among by, sum, mean, weighted_mean and ratio, and country in none", column)
		}
		used[strings.ToLower(column)] = true
	}
	return nil
}

// passedOver lists the columns and patterns whose columns a pattern leaves alone.
// Its peers come before it in the same list, and so have taken theirs.
func (a Aggregation) passedOver(pattern string, peers []string) []string {
	others := slices.DeleteFunc(a.aggregated(), func(name string) bool {
		takesPrecedence := !isPattern(name) || pattern == everyColumn || slices.Contains(peers, name)
		return !takesPrecedence || name == everyColumn
	})
	if weight, weighted := a.WeightedMean[pattern]; weighted {
		others = append(others, weight)
	}
	return slices.Concat([]string{"country", "year"}, a.By, a.Except, others)
}

// matching is SQL for whether a pattern takes the column that is named _column.
func (a Aggregation) matching(pattern string, peers []string) string {
	condition := glob(pattern)
	var names []string
	for _, other := range a.passedOver(pattern, peers) {
		if isPattern(other) {
			condition += " AND NOT " + glob(other)
		} else {
			names = append(names, strings.ToLower(other))
		}
	}
	return condition + " AND lower(_column) NOT IN (" + duck.Literals(names) + ")"
}

// glob is SQL for whether _column fits a name or a pattern. Only * is special, since names may hold brackets.
func glob(pattern string) string {
	return "lower(_column) GLOB " + duck.Literal(strings.NewReplacer("[", "[[]", "?", "[?]").Replace(strings.ToLower(pattern)))
}

// sumsPopulation reports whether a column named population, if the table has one, is summed.
func (a Aggregation) sumsPopulation() bool {
	matches := func(name string) bool {
		matched, _ := path.Match(strings.ToLower(name), populationColumn) // A malformed pattern matches nothing.
		return matched
	}
	return slices.ContainsFunc(a.Sum, func(name string) bool {
		return matches(name) && (!isPattern(name) || !slices.ContainsFunc(a.passedOver(name, nil), matches))
	})
}

// hasRatioPerHead reports whether the call itself divides a column by population, so that nobody needs to divide the sums.
func (a Aggregation) hasRatioPerHead(column string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(a.Ratio)), func(parts []string) bool {
		return strings.EqualFold(parts[0], column) && strings.EqualFold(parts[1], populationColumn)
	})
}

// Reword puts a message of DuckDB's about this package's part of sql into the author's terms. It leaves any other as it is.
func Reword(message, sql string) string {
	unmatched := regexp.MustCompile(`(?s)\(_column\) ~~~ ('[^']*').*empty set of columns`).FindStringSubmatch(message)
	repeated := regexp.MustCompile(`BY NAME.*the name (.*) occurs multiple times`).FindStringSubmatch(message)
	switch {
	case strings.Contains(message, populationClash):
		return "with_population: the table has a population column already; rename it, or EXCLUDE it"
	case strings.Contains(message, "has side effects") && strings.Contains(strings.ToLower(sql), "harmonize"):
		return message + " Give harmonize(...) a column and an alias of its own, and use that alias."
	case unmatched != nil:
		return "with_regions: " + unmatched[1] + " matches no column that is left to aggregate; correct it, or remove it"
	case repeated != nil && strings.Contains(sql, "lambda _column:"):
		return "with_regions: " + repeated[1] + " matches two patterns; name it in the list where it belongs"
	}
	return message
}
