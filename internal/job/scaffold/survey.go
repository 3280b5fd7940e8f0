package scaffold

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/platform/duck"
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

// survey answers questions about a table's content, from which its columns' roles are guessed. In SQL the table is called raw.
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
		counts = append(counts, fmt.Sprintf("count(DISTINCT %s), count(*) - count(%[1]s)", c.sql))
		into = append(into, &c.distinct, &c.nulls)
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
		if strings.EqualFold(c.Name, name) || c.title == name || strings.EqualFold(asTitle(c.Name), name) {
			return []*column{c}, nil
		}
	}
	return nil, usage.Errorf("%s: there is no column %q, only %s%s", flag, name, strings.Join(names, ", "), suggest.Hint(name, names))
}

// distinctValues returns a column's values in order, without null.
func (s *survey) distinctValues(ctx context.Context, c *column) []string {
	return s.ask(ctx, "SELECT DISTINCT %s FROM raw WHERE %[1]s IS NOT NULL ORDER BY 1", c.sql)
}

// hasWord reports whether one of the words of a column's name, between its underscores, matches a pattern.
func hasWord(c *column, pattern string) bool {
	return regexp.MustCompile(`(^|_)(` + pattern + `)(_|$)`).MatchString(c.Name)
}
