package regions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
)

// guard returns a one-row relation and a WHERE clause that fail the query where
// an aggregate would leave an entity out, or count one twice.
func (a Aggregation) guard(s Setting, measures []measure, members map[string][]string) string {
	known := map[string]bool{}
	for _, r := range s.Names.Atlas.Regions {
		known[r.Name] = true
	}
	var strangers [][]string // added by name, and so possibly mistyped
	var unworldly, countries []string
	mapped := slices.Collect(maps.Values(s.Names.Mapping))
	for _, region := range slices.Sorted(maps.Keys(members)) {
		if s.Names.Atlas.isCountry(region) {
			countries = append(countries, region)
		}
		for _, member := range members[region] {
			if world, wanted := members[World]; wanted && !known[member] && !slices.Contains(world, member) && !slices.Contains(a.Outside, member) {
				unworldly = append(unworldly, member)
			}
			if !known[member] && !slices.Contains(mapped, member) {
				strangers = append(strangers, []string{member})
			}
			known[member] = true
		}
	}
	var placed [][]string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(known)), a.Outside) {
		placed = append(placed, []string{name})
	}
	key := duck.Idents(append([]string{"country"}, a.By...))

	problems := []string{
		problem("these entities are in no region: ", ". Harmonise them, add them to a region under custom, or list them under outside",
			"SELECT DISTINCT coalesce(country, 'NULL') FROM _rows ANTI JOIN ("+constants(placed, "_name")+") ON country = _name"),
		problem("custom adds names that are neither regions nor in the data: ", ". Correct them",
			"FROM ("+constants(strangers, "_name")+") ANTI JOIN _rows ON country = _name"),
		problem("these have more than one row and would count twice: ", ". Name every other key column under by",
			"SELECT concat_ws(' ', "+key+") FROM _rows GROUP BY "+key+" HAVING count(*) > 1"),
	}
	present := func(names []string, before, after string) {
		if len(names) > 0 {
			problems = append(problems, problem(before, after, "SELECT DISTINCT country FROM _rows WHERE country IN ("+duck.Literals(names)+")"))
		}
	}
	present(unworldly, "these entities are in a region but would be missing from World: ", ". Add them to World under custom, or list them under outside")
	present(countries, "these custom regions are countries with rows of their own: ", ". Give the regions other names, or filter those rows out")
	if pairs := overlaps(s.Names.Atlas, members); len(pairs) > 0 {
		problems = append(problems, problem("a former state and its successor both have values and would count twice: ",
			". Filter out one of them, or remove it from the regions under custom", a.overlapQuery(pairs, measures)))
	}
	return "(SELECT min(_problem) AS _problem FROM (" + strings.Join(problems, " UNION ALL ") + ")) _guard" +
		" WHERE CASE WHEN _problem IS NULL THEN true ELSE error('with_regions: ' || _problem) END"
}

// problem selects a message that lists the rows of culprits, or null. min(x, n) sorts, so the query stays parallel.
func problem(before, after, culprits string) string {
	return fmt.Sprintf("SELECT %s || array_to_string(_first, ', ') || CASE WHEN _count > 30 THEN ', ...' ELSE '' END || %s AS _problem"+
		" FROM (SELECT min(_culprit, 30) AS _first, count(*) AS _count FROM (%s) _(_culprit)) WHERE _count > 0",
		duck.Literal(before), duck.Literal(after), culprits)
}

// overlaps lists the former states and successors that share a region.
func overlaps(atlas *Atlas, members map[string][]string) (pairs [][]string) {
	for _, former := range atlas.Regions {
		for _, code := range former.Successors {
			successor, _ := atlas.Lookup(code)
			for _, list := range members {
				if slices.Contains(list, former.Name) && slices.Contains(list, successor) {
					pairs = append(pairs, []string{former.Name, successor})
					break
				}
			}
		}
	}
	return pairs
}

func (a Aggregation) overlapQuery(pairs [][]string, measures []measure) string {
	columns, same := []string{"country"}, []string{"s.country = _successor"}
	var both []string
	for _, column := range a.By {
		columns = append(columns, duck.Ident(column))
		same = append(same, fmt.Sprintf("f.%[1]s IS NOT DISTINCT FROM s.%[1]s", duck.Ident(column)))
	}
	for i, m := range measures {
		columns = append(columns, fmt.Sprintf("%s AS _has%d", m.present, i))
		both = append(both, fmt.Sprintf("f._has%[1]d AND s._has%[1]d", i))
	}
	var names []string
	for _, pair := range pairs {
		names = append(names, pair[0])
	}
	rows := "SELECT " + strings.Join(columns, ", ") + " FROM _rows"
	return fmt.Sprintf("SELECT DISTINCT _former || ' and ' || _successor FROM (%s WHERE country IN (%s)) f JOIN (%s) ON f.country = _former JOIN (%s) s ON %s WHERE %s",
		rows, duck.Literals(slices.Compact(names)), constants(pairs, "_former", "_successor"), rows, strings.Join(same, " AND "), strings.Join(both, " OR "))
}
