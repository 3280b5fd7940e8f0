package regions

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/suggest"
)

// Coverage is the rules under which an aggregate is null for want of data.
type Coverage struct {
	MaxNulls          *float64            `json:"max_nulls"`
	MaxFracNulls      *float64            `json:"max_frac_nulls"`
	MinValues         *float64            `json:"min_values"`
	MinCountries      *float64            `json:"min_countries"`
	MinFracCountries  *float64            `json:"min_frac_countries"`
	MinFracPopulation *float64            `json:"min_frac_population"`
	MustHave          map[string][]string `json:"must_have"`
	MinFracMustHave   *float64            `json:"min_frac_must_have"`
}

// coveragePlan is the rules, with the joins that they need.
type coveragePlan struct {
	Coverage
	joins string
}

func (c Coverage) plan(s Setting, measures []measure, members map[string][]string) (coveragePlan, error) {
	p := coveragePlan{Coverage: c}
	for _, share := range []*float64{c.MaxFracNulls, c.MinFracCountries, c.MinFracPopulation, c.MinFracMustHave} {
		if share != nil && (*share < 0 || *share > 1) {
			return p, fmt.Errorf("%v is no share; write 70%% as 0.7", *share)
		}
	}
	if c.MinFracMustHave != nil && len(c.MustHave) == 0 {
		return p, errors.New("min_frac_must_have has no effect without must_have; list the members there")
	}
	for _, region := range slices.Sorted(maps.Keys(c.MustHave)) {
		for _, country := range c.MustHave[region] {
			if !slices.Contains(members[region], country) {
				return p, fmt.Errorf("must_have names %q, which is no member of %q%s", country, region, suggest.Hint(country, members[region]))
			}
		}
	}
	if c.MinFracCountries != nil {
		var counts []string
		for i, m := range measures {
			counts = append(counts, fmt.Sprintf("count(DISTINCT country) FILTER (%s) AS _ever%d", m.present, i))
		}
		p.joins += " JOIN (SELECT _region, " + strings.Join(counts, ", ") +
			" FROM _rows JOIN _members ON country = _member GROUP BY _region) USING (_region)"
	}
	if c.MinFracPopulation != nil {
		table, err := s.Population()
		if err != nil {
			return p, err
		}
		p.joins += fmt.Sprintf(" LEFT JOIN %[1]s ON country = _country AND (%[2]s) = _year"+
			" LEFT JOIN (SELECT _region AS _whole, _year AS _when, sum(_population) AS _total"+
			" FROM %[1]s JOIN _members ON _country = _member GROUP BY ALL)"+
			" ON _region = _whole AND (%[2]s) = _when", renamedPopulation(table), s.Year)
	}
	return p, nil
}

// rules is the condition under which the i-th measure has enough data, or "".
func (p coveragePlan) rules(i int, m measure) string {
	reporting := "count(*) FILTER (" + m.present + ")"
	var rules []string
	rule := func(limit *float64, format string) {
		if limit != nil {
			rules = append(rules, "("+fmt.Sprintf(format, reporting, *limit, m.present, i)+")")
		}
	}
	rule(p.MaxNulls, "count(*) - %[1]s <= %[2]v")
	rule(p.MaxFracNulls, "(count(*) - %[1]s) / count(*) <= %[2]v")
	rule(p.MinValues, "%[1]s >= %[2]v OR %[1]s = count(*)")
	rule(p.MinCountries, "%[1]s >= %[2]v")
	rule(p.MinFracCountries, "%[1]s / nullif(max(_ever%[4]d), 0) >= %[2]v")
	rule(p.MinFracPopulation, "sum(_population) FILTER (%[3]s) / nullif(max(_total), 0) >= %[2]v")
	share := 1.0
	if p.MinFracMustHave != nil {
		share = *p.MinFracMustHave
	}
	for _, region := range slices.Sorted(maps.Keys(p.MustHave)) {
		if needed := slices.Compact(slices.Sorted(slices.Values(p.MustHave[region]))); len(needed) > 0 {
			rules = append(rules, fmt.Sprintf("(_region <> %s OR count(*) FILTER (%s AND country IN (%s)) / %d >= %v)",
				duck.Literal(region), m.present, duck.Literals(needed), len(needed), share))
		}
	}
	return strings.Join(rules, " AND ")
}
