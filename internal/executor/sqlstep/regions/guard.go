package regions

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/etl/etl/internal/platform/suggest"
)

// guard is the names that the query checks the rows against, so that it
// fails where an aggregate would leave an entity out, or count one twice.
type guard struct {
	Placed              []string // the entities that may have rows
	UnknownMembers      []string // These were added by name, and so may be mistyped.
	MissingFromWorld    []string
	Countries           []string // custom regions that have a country's name
	Formers, Successors []string // in pairs that share a region
}

func (a Aggregation) guard(names *Harmonizer, members map[string][]string) guard {
	var g guard
	known := map[string]bool{}
	lists := slices.Collect(maps.Values(members))
	for _, r := range names.Atlas.Regions {
		if r.Type == otherType {
			continue // The author must say whether its values are already in those of a country.
		}
		known[r.Name] = true
		for _, code := range r.Successors {
			successor, _ := names.Atlas.Lookup(code)
			hasBoth := func(list []string) bool { return slices.Contains(list, r.Name) && slices.Contains(list, successor) }
			if slices.ContainsFunc(lists, hasBoth) {
				g.Formers = append(g.Formers, r.Name)
				g.Successors = append(g.Successors, successor)
			}
		}
	}
	world, hasWorld := members[World]
	mapped := slices.Collect(maps.Values(names.Mapping))
	for _, region := range slices.Sorted(maps.Keys(members)) {
		if names.Atlas.isCountry(region) {
			g.Countries = append(g.Countries, region)
		}
		for _, member := range members[region] {
			accountedFor := known[member] || slices.Contains(world, member) || slices.Contains(a.Outside, member)
			if hasWorld && !accountedFor {
				g.MissingFromWorld = append(g.MissingFromWorld, member)
			}
			if !known[member] && !slices.Contains(mapped, member) {
				g.UnknownMembers = append(g.UnknownMembers, member)
			}
			known[member] = true
		}
	}
	g.Placed = slices.Concat(slices.Sorted(maps.Keys(known)), a.Outside)
	return g
}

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

// check refuses rules that make no sense for regions with these members.
func (c Coverage) check(members map[string][]string) error {
	for _, share := range []*float64{c.MaxFracNulls, c.MinFracCountries, c.MinFracPopulation, c.MinFracMustHave} {
		if share != nil && (*share < 0 || *share > 1) {
			return fmt.Errorf("%v is no share; write 70%% as 0.7", *share)
		}
	}
	if c.MinFracMustHave != nil && len(c.MustHave) == 0 {
		return errors.New("min_frac_must_have has no effect without must_have; list the members there")
	}
	for _, region := range slices.Sorted(maps.Keys(c.MustHave)) {
		for _, country := range c.MustHave[region] {
			if !slices.Contains(members[region], country) {
				return fmt.Errorf("must_have names %q, which is no member of %q%s", country, region, suggest.Hint(country, members[region]))
			}
		}
	}
	return nil
}
