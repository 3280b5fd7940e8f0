package scaffold

import (
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/jsonfile"
)

const frequencyWords = `freq|frequency|frequence|periodicity`

// isRemark reports whether a column comments on the values, and so is no part of a key.
func isRemark(c *column) bool {
	return named(c, `flags?|obs_status|obs_conf|footnotes?|notes?|comments?|remarks?|symbol|注`)
}

// mayBeEntity rules out measurements, flags, units, frequencies and times.
func (s *survey) mayBeEntity(ctx context.Context, c *column) bool {
	if named(c, `units?|scale|source|`+timeNames+`|`+monthNames) && !named(c, countryNames) {
		return false
	}
	const frequencies = `'annual', 'yearly', 'quarterly', 'monthly', 'weekly', 'daily'`
	isLetters := c.distinct <= 5 && s.always(ctx, "regexp_full_match(%s, '[A-Za-z*]')", c.sql)
	if isLetters && !named(c, countryNames+"|"+placeNames) || s.always(ctx, "lower(%s) IN (%s)", c.sql, frequencies) {
		return false
	}
	return !s.isMeasurement(ctx, c) && s.asPeriod(ctx, c, !s.mayBeCodes(ctx, c)) == nil
}

// isMeasurement reports whether a text column is mostly amounts. Codes come first in a table, or have a name that says so.
func (s *survey) isMeasurement(ctx context.Context, c *column) bool {
	if c == s.columns[0] || named(c, "id|code|age|"+countryNames+"|"+placeNames) || s.always(ctx, "%s[1] = '0'", c.sql) {
		return false
	}
	const amount = `[-+<>$€£]? ?([1-9][\d,. ]*|0?[.,]\d+|0) ?[%*]*`
	amounts := s.count(ctx, fmt.Sprintf("FROM raw WHERE regexp_full_match(%s, '%s')", c.sql, amount))
	return 2*amounts > s.rows-c.nulls
}

// askAboutNames asks which to keep where two names of one country have rows with the same key.
// Until a person answers, garden has neither, since either could be the wrong one.
func (c *chain) askAboutNames(ctx context.Context, entity *column) {
	namesOf := map[string][]string{}
	var countries, excluded []string
	for _, name := range c.ask(ctx, "SELECT DISTINCT %s FROM raw WHERE %[1]s IS NOT NULL ORDER BY 1", entity.sql) {
		if country, known := c.atlas.Lookup(name); known {
			namesOf[country] = append(namesOf[country], name)
			if len(namesOf[country]) == 2 {
				countries = append(countries, country)
			}
		}
	}
	rest := []string{"true"}
	for _, a := range c.Key[1:] {
		rest = append(rest, a.SQL)
	}
	file, asked := c.uri("garden").Source()+regions.ExcludedSuffix, 0
	for _, country := range countries {
		names := namesOf[country]
		const shared = "SELECT %s, count(*) AS _rows FROM (FROM raw%s) WHERE %s IN (%s) GROUP BY ALL HAVING _rows > 1"
		if c.count(ctx, fmt.Sprintf(shared, strings.Join(rest, ", "), c.Where, entity.sql, duck.Literals(names))) == 0 {
			continue
		}
		for _, name := range names {
			excluded = append(excluded, jsonfile.Quote(name))
		}
		asked++
		if asked <= maxNotices {
			c.note("%d names become %s: %s. Which do you want to keep?", len(names), country, sample(names))
		}
	}
	if asked > 0 {
		c.create(file, "[\n  "+strings.Join(excluded, ",\n  ")+"\n]\n")
		c.note("Garden leaves all %d out for now. Remove those that you keep from %s.", len(excluded), file)
	}
}
