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
	var unknownMembers [][]string // These were added by name, and so may be mistyped.
	var missingFromWorld, countries []string
	world, hasWorld := members[World]
	mapped := slices.Collect(maps.Values(s.Names.Mapping))
	for _, region := range slices.Sorted(maps.Keys(members)) {
		if s.Names.Atlas.isCountry(region) {
			countries = append(countries, region)
		}
		for _, member := range members[region] {
			accountedFor := known[member] || slices.Contains(world, member) || slices.Contains(a.Outside, member)
			if hasWorld && !accountedFor {
				missingFromWorld = append(missingFromWorld, member)
			}
			if !known[member] && !slices.Contains(mapped, member) {
				unknownMembers = append(unknownMembers, []string{member})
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
			"FROM ("+constants(unknownMembers, "_name")+") ANTI JOIN _rows ON country = _name"),
		problem("these have more than one row and would count twice: ", ". Name every other key column under by",
			"SELECT concat_ws(' ', "+key+") FROM _rows GROUP BY "+key+" HAVING count(*) > 1"),
	}
	refuseRowsOf := func(names []string, before, after string) {
		if len(names) > 0 {
			problems = append(problems, problem(before, after,
				"SELECT DISTINCT country FROM _rows WHERE country IN ("+duck.Literals(names)+")"))
		}
	}
	refuseRowsOf(missingFromWorld, "these entities are in a region but would be missing from World: ",
		". Add them to World under custom, or list them under outside")
	refuseRowsOf(countries, "these custom regions are countries with rows of their own: ",
		". Give the regions other names, or filter those rows out")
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
	return "SELECT DISTINCT _former || ' and ' || _successor" +
		" FROM (" + rows + " WHERE country IN (" + duck.Literals(slices.Compact(names)) + ")) f" +
		" JOIN (" + constants(pairs, "_former", "_successor") + ") ON f.country = _former" +
		" JOIN (" + rows + ") s ON " + strings.Join(same, " AND ") + " WHERE " + strings.Join(both, " OR ")
}
