package scaffold

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/suggest"
	"github.com/etl/etl/internal/platform/usage"
)

// column is a column of the meadow table, and what it holds.
type column struct {
	duck.Column
	sql             string // its name in SQL
	title           string
	distinct, nulls int64
}

func (c *column) text() bool { return c.Type == "VARCHAR" }

// survey finds the roles of a table's columns from their content. The table is called raw.
type survey struct {
	conn  *duck.Conn
	atlas *regions.Atlas

	reserved []string
	columns  []*column
	rows     int64
	err      error // the first failed query
}

// ask returns the first column of a query. After a failure every answer is empty.
func (s *survey) ask(ctx context.Context, format string, args ...any) (answer []string) {
	if s.err == nil {
		answer, s.err = s.conn.Strings(ctx, fmt.Sprintf(format, args...))
	}
	return answer
}

func (s *survey) count(ctx context.Context, query string) (n int64) {
	if s.err == nil {
		s.err = s.conn.QueryRowContext(ctx, "SELECT count(*) FROM ("+query+")").Scan(&n)
	}
	return n
}

// always reports whether a condition holds in every row where it is not null.
func (s *survey) always(ctx context.Context, format string, args ...any) bool {
	return slices.Equal(s.ask(ctx, "SELECT coalesce(bool_and(%s), false)::VARCHAR FROM raw", fmt.Sprintf(format, args...)), []string{"true"})
}

func (s *survey) loadKeywords(ctx context.Context) {
	s.reserved = s.ask(ctx, "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category <> 'unreserved'")
}

// ident quotes a name only where SQL needs it.
func (s *survey) ident(name string) string {
	if slices.Contains(s.reserved, name) || !regexp.MustCompile(`^[a-z_][a-z0-9_]*$`).MatchString(name) {
		return duck.Ident(name)
	}
	return name
}

// load makes a query the table raw, and counts its values.
func (s *survey) load(ctx context.Context, query string, titles map[string]string) error {
	if err := s.conn.Exec(ctx, "CREATE OR REPLACE TEMP TABLE raw AS "+query); err != nil {
		return err
	}
	described, err := s.conn.Describe(ctx, "FROM raw")
	if err != nil {
		return err
	}
	s.columns = nil
	counts, into := []string{"count(*)"}, []any{&s.rows}
	for _, d := range described {
		c := &column{Column: d, sql: s.ident(d.Name), title: titles[d.Name]}
		s.columns = append(s.columns, c)
		counts, into = append(counts, fmt.Sprintf("count(DISTINCT %s), count(*) - count(%[1]s)", c.sql)), append(into, &c.distinct, &c.nulls)
	}
	return s.conn.QueryRowContext(ctx, "SELECT "+strings.Join(counts, ", ")+" FROM raw").Scan(into...)
}

func (s *survey) column(name string) *column {
	if i := slices.IndexFunc(s.columns, func(c *column) bool { return c.Name == name }); i >= 0 {
		return s.columns[i]
	}
	return nil
}

// chosen returns the column that a flag names, or all of them if it names none.
func (s *survey) chosen(flag, name string) ([]*column, error) {
	if name == "" {
		return s.columns, nil
	}
	var names []string
	for _, c := range s.columns {
		names = append(names, c.Name)
		if strings.EqualFold(c.Name, name) || c.title == name || strings.EqualFold(words(c.Name), name) {
			return []*column{c}, nil
		}
	}
	return nil, usage.Errorf("%s: there is no column %q, only %s%s", flag, name, strings.Join(names, ", "), suggest.Hint(name, names))
}

func named(c *column, pattern string) bool {
	return regexp.MustCompile(`(^|_)(` + pattern + `)(_|$)`).MatchString(c.Name)
}

// field is a column that a step selects.
type field struct {
	Name, SQL, Title string
	Number           bool
	from             []*column // what a column of the key is made of
	frequency        string    // of a time whose periods differ in length, in SQL
}

// axis makes a column of the garden table's key.
func axis(name, sql string, from ...*column) *field { return &field{Name: name, SQL: sql, from: from} }

func names(fields []field) (names []string) {
	for _, f := range fields {
		names = append(names, f.Name)
	}
	return names
}

const countryNames = `country|countries|entity|geo|area|nation|location|economy|iso|iso2|iso3|land|pays|pais`

const placeNames = `region|state|province|county|district|city|municipality|place|station|name`

// findEntity returns the column that says where, whether it holds countries, and those that the atlas lacks.
func (s *survey) findEntity(ctx context.Context, among []*column, time *field) (entity *column, countries bool, unknown []string) {
	const mostCountries, continents = 2000, 7
	asked := len(among) == 1 && len(s.columns) > 1
	among = slices.DeleteFunc(slices.Clone(among), func(c *column) bool {
		// The time may have been found in the labels of a column of codes.
		isTime := time != nil && (slices.Contains(time.from, c) || time.from[0].Name == c.Name+"_label")
		return !asked && (!c.text() || c.distinct == 0 || isTime)
	})
	among = slices.DeleteFunc(among, func(c *column) bool { return !asked && (isRemark(c) || named(c, frequencyWords)) })
	best := 0.0
	for _, c := range among {
		if c.distinct > mostCountries || !c.text() {
			continue
		}
		names := s.ask(ctx, "SELECT DISTINCT %s FROM raw WHERE %[1]s IS NOT NULL ORDER BY 1", c.sql)
		missed := slices.DeleteFunc(names, func(name string) bool { _, known := s.atlas.Lookup(name); return known })
		known := float64(c.distinct - int64(len(missed)))
		// Half of the codes of US states are also those of countries, so codes count only in a column named for countries.
		needed := 0.7
		if named(c, countryNames) {
			needed = 0.3
		} else if s.always(ctx, "length(%s) <= 2", c.sql) || c.distinct <= continents && c != among[0] {
			continue
		}
		// Rows without a value would be left out, and names are surer than codes.
		score := -float64(c.nulls)*mostCountries + float64(c.distinct)
		if !s.always(ctx, "length(%s) <= 3", c.sql) {
			score += 0.5
		}
		if known > 0 && known >= needed*float64(c.distinct) && (entity == nil || score > best) {
			entity, best, unknown = c, score, missed
		}
	}
	if entity != nil {
		return entity, true, unknown
	}
	among = slices.DeleteFunc(among, func(c *column) bool { return !asked && !s.mayBeEntity(ctx, c) })
	for _, pattern := range []string{countryNames, placeNames} {
		if i := slices.IndexFunc(among, func(c *column) bool { return named(c, pattern) }); i >= 0 {
			return among[i], false, nil
		}
	}
	// Names say more than numbered codes.
	isNumbered := func(c *column) bool { return s.always(ctx, `regexp_matches(%s, '^\d')`, c.sql) }
	worded := slices.DeleteFunc(slices.Clone(among), isNumbered)
	if slices.ContainsFunc(worded, func(c *column) bool { return c.distinct > 1 }) {
		among = worded
	}
	if len(among) == 0 {
		return nil, false, nil
	}
	return slices.MaxFunc(among, func(a, b *column) int { return int(min(a.distinct, s.rows/2) - min(b.distinct, s.rows/2)) }), false, nil
}

// findDimensions returns the other columns that it takes to tell rows apart, and whether they do.
func (s *survey) findDimensions(ctx context.Context, key []string, used []*column, where string) (dimensions []*column, unique bool) {
	distinct := func(more ...string) int64 {
		return s.count(ctx, "SELECT DISTINCT "+strings.Join(slices.Concat(key, more), ", ")+" FROM raw"+where)
	}
	var candidates [2][]*column // text, then whole numbers, which are more often measurements
	for _, c := range s.columns {
		switch {
		case slices.Contains(used, c) || c.nulls > 0 || c.distinct < 2 || isRemark(c):
		case c.text() && named(c, frequencyWords):
			// A year and its first month have the same date, now or in a later release.
			dimensions, key = append(dimensions, c), append(key, c.sql)
		case c.text() && s.isMeasurement(ctx, c):
		case c.text() || c.Type == "BOOLEAN":
			candidates[0] = append(candidates[0], c)
		case sqltype.IsInteger(c.Type) && named(c, `age|sex|month|quarter|week|day|hour|hr|decile|quintile|percentile|group|code|id|level|grade`):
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
