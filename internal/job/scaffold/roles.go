package scaffold

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/sqltype"
)

// This file guesses which columns are a table's entity and its dimensions. time.go guesses its time.

const countryNames = `country|countries|entity|geo|area|nation|location|economy|iso|iso2|iso3|land|pays|pais`

const placeNames = `region|state|province|county|district|city|municipality|place|station|name`

// findEntity returns the column that says where, whether it holds countries, and those that the atlas lacks.
func (s *survey) findEntity(ctx context.Context, among []*column, time *field) (entity *column, countries bool, unknown []string) {
	chosenByFlag := len(among) == 1 && len(s.columns) > 1
	if !chosenByFlag {
		among = slices.DeleteFunc(slices.Clone(among), func(c *column) bool {
			// The time may have been found in the labels of a column of codes.
			isTime := time != nil && (slices.Contains(time.from, c) || time.from[0].Name == c.Name+"_label")
			return !c.text() || c.distinct == 0 || isTime || isRemark(c) || hasWord(c, frequencyWords)
		})
	}
	entity, unknown = s.findCountries(ctx, among)
	if entity != nil {
		return entity, true, unknown
	}
	if !chosenByFlag {
		among = slices.DeleteFunc(among, func(c *column) bool { return !s.mayBeEntity(ctx, c) })
	}
	return s.findOtherEntity(ctx, among), false, nil
}

// findCountries returns the column that is likeliest to hold countries, or nil, and its values that the atlas lacks.
func (s *survey) findCountries(ctx context.Context, among []*column) (best *column, unknown []string) {
	const mostCountries, continents = 2000, 7
	bestScore := 0.0
	for _, c := range among {
		if c.distinct > mostCountries || !c.text() {
			continue
		}
		missed := slices.DeleteFunc(s.distinctValues(ctx, c), func(name string) bool {
			_, known := s.atlas.Lookup(name)
			return known
		})
		known := float64(c.distinct - int64(len(missed)))
		// Half of the codes of US states are also those of countries, so codes count only in a column named for countries.
		shareNeeded := 0.7
		if hasWord(c, countryNames) {
			shareNeeded = 0.3
		} else if s.always(ctx, "length(%s) <= 2", c.sql) || c.distinct <= continents && c != among[0] {
			continue
		}
		// Rows without a value would be left out, and names are surer than codes.
		score := -float64(c.nulls)*mostCountries + float64(c.distinct)
		if !s.always(ctx, "length(%s) <= 3", c.sql) {
			score += 0.5
		}
		if known > 0 && known >= shareNeeded*float64(c.distinct) && (best == nil || score > bestScore) {
			best, bestScore, unknown = c, score, missed
		}
	}
	return best, unknown
}

// findOtherEntity returns the first column that is named like a place, or else the most varied one, or nil.
func (s *survey) findOtherEntity(ctx context.Context, among []*column) *column {
	for _, pattern := range []string{countryNames, placeNames} {
		if i := slices.IndexFunc(among, func(c *column) bool { return hasWord(c, pattern) }); i >= 0 {
			return among[i]
		}
	}
	// Names say more than numbered codes.
	isNumbered := func(c *column) bool { return s.always(ctx, `regexp_matches(%s, '^\d')`, c.sql) }
	worded := slices.DeleteFunc(slices.Clone(among), isNumbered)
	if slices.ContainsFunc(worded, func(c *column) bool { return c.distinct > 1 }) {
		among = worded
	}
	if len(among) == 0 {
		return nil
	}
	// An entity has at least two rows, so more variety than that counts for nothing.
	variety := func(c *column) int64 { return min(c.distinct, s.rows/2) }
	return slices.MaxFunc(among, func(a, b *column) int { return cmp.Compare(variety(a), variety(b)) })
}

// numberedDimensions matches the names of columns whose whole numbers are labels, and not amounts.
const numberedDimensions = `age|sex|month|quarter|week|day|hour|hr|decile|quintile|percentile|group|code|id|level|grade`

// findDimensions returns the other columns that it takes to tell rows apart, and whether they do.
func (s *survey) findDimensions(ctx context.Context, key []string, used []*column, where string) (dimensions []*column, unique bool) {
	distinct := func(more ...string) int64 {
		return s.count(ctx, "SELECT DISTINCT "+strings.Join(slices.Concat(key, more), ", ")+" FROM raw"+where)
	}
	var candidates [2][]*column // text, then whole numbers, which are more often measurements
	for _, c := range s.columns {
		switch {
		case slices.Contains(used, c) || c.nulls > 0 || c.distinct < 2 || isRemark(c):
		case c.text() && hasWord(c, frequencyWords):
			// A year and its first month have the same date, now or in a later release.
			dimensions, key = append(dimensions, c), append(key, c.sql)
		case c.text() && s.isMeasurement(ctx, c):
		case c.text() || c.Type == "BOOLEAN":
			candidates[0] = append(candidates[0], c)
		case sqltype.IsInteger(c.Type) && hasWord(c, numberedDimensions):
			candidates[1] = append(candidates[1], c)
		}
	}
	rows, reached := s.count(ctx, "FROM raw"+where), distinct()
	for _, kind := range candidates {
		for reached < rows {
			var best *column
			for _, c := range kind {
				if n := distinct(c.sql); n > reached {
					best, reached = c, n
				}
			}
			if best == nil {
				break
			}
			dimensions, key = append(dimensions, best), append(key, best.sql)
		}
	}
	return dimensions, reached == rows
}

const frequencyWords = `freq|frequency|frequence|periodicity`

// isRemark reports whether a column comments on the values, and so is no part of a key.
func isRemark(c *column) bool {
	return hasWord(c, `flags?|obs_status|obs_conf|footnotes?|notes?|comments?|remarks?|symbol|注`)
}

// mayBeEntity rules out measurements, flags, units, frequencies and times.
func (s *survey) mayBeEntity(ctx context.Context, c *column) bool {
	if hasWord(c, `units?|scale|source|`+timeNames+`|`+monthNames) && !hasWord(c, countryNames) {
		return false
	}
	const frequencies = `'annual', 'yearly', 'quarterly', 'monthly', 'weekly', 'daily'`
	isLetters := c.distinct <= 5 && s.always(ctx, "regexp_full_match(%s, '[A-Za-z*]')", c.sql)
	if isLetters && !hasWord(c, countryNames+"|"+placeNames) || s.always(ctx, "lower(%s) IN (%s)", c.sql, frequencies) {
		return false
	}
	return !s.isMeasurement(ctx, c) && s.asPeriod(ctx, c, !s.mayBeCodes(ctx, c)) == nil
}

// isMeasurement reports whether a text column is mostly amounts. Codes come first in a table, or have a name that says so.
func (s *survey) isMeasurement(ctx context.Context, c *column) bool {
	if c == s.columns[0] || hasWord(c, "id|code|age|"+countryNames+"|"+placeNames) || s.always(ctx, "%s[1] = '0'", c.sql) {
		return false
	}
	const amount = `[-+<>$€£]? ?([1-9][\d,. ]*|0?[.,]\d+|0) ?[%*]*`
	amounts := s.count(ctx, fmt.Sprintf("FROM raw WHERE regexp_full_match(%s, '%s')", c.sql, amount))
	return 2*amounts > s.rows-c.nulls
}
