package history

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/store"
)

// A segment's file has the table's columns and three more. A row is in the versions from _etl_from up to,
// but without, _etl_until. _etl_copy tells apart the equal rows of a table that has no key.
//
// mergeRanges takes the columns, the new ranges, the old ones, and the condition for an old one to adjoin a new one.
// Where one range ends and another of the same row starts, both of those edges go.
const mergeRanges = `
WITH edges AS (
	SELECT %[1]s, _etl_copy, list(_etl_from) AS _etl_starts, list(_etl_until) AS _etl_ends
	FROM (%[2]s UNION ALL FROM (%[3]s) WHERE %[4]s)
	GROUP BY ALL
)
SELECT %[1]s, _etl_copy,
	unnest(list_sort(list_filter(_etl_starts, lambda _etl_edge: NOT list_contains(_etl_ends, _etl_edge)))) AS _etl_from,
	unnest(list_sort(list_filter(_etl_ends, lambda _etl_edge: NOT list_contains(_etl_starts, _etl_edge)))) AS _etl_until
FROM edges
UNION ALL FROM (%[3]s) WHERE NOT (%[4]s)`

// rangeMerge holds the SQL that mergeRanges takes.
type rangeMerge struct{ columns, added, old, adjoins string }

// write saves the merged ranges. DuckDB cannot spill lists, so rows that do not fit in memory are merged in parts.
func (m rangeMerge) write(ctx context.Context, conn *duck.Conn, file string) error {
	const mostParts = 256
	for parts := 1; ; parts *= 4 {
		err := conn.Exec(ctx, "SET preserve_insertion_order = false; "+m.statements(file, parts))
		if !duck.IsOutOfMemory(err) || parts == mostParts {
			return err
		}
	}
}

func (m rangeMerge) statements(file string, parts int) string {
	// A row stands for many, so small row groups are what lets a query use every core.
	toFile := " TO " + duck.Literal(file) + " (ROW_GROUP_SIZE 16384)"
	if parts == 1 {
		return "COPY (" + fmt.Sprintf(mergeRanges, m.columns, m.added, m.old, m.adjoins) + ")" + toFile
	}
	statements := []string{"CREATE OR REPLACE TEMP TABLE merged AS FROM (" + m.old + ") LIMIT 0"}
	for part := range parts {
		within := func(rows string) string {
			return fmt.Sprintf("FROM (%s) WHERE hash(%s) %% %d = %d", rows, m.columns, parts, part)
		}
		merged := fmt.Sprintf(mergeRanges, m.columns, within(m.added), within(m.old), m.adjoins)
		statements = append(statements, "INSERT INTO merged FROM ("+merged+")")
	}
	return strings.Join(append(statements, "COPY merged"+toFile, "DROP TABLE merged"), "; ")
}

// segmentFor finds or starts the segment for a table's columns. Old rows thus keep their types exactly.
func (r *record) segmentFor(t builtTable) *segment {
	for _, s := range r.Segments {
		if s.Table == t.name && slices.Equal(s.Columns, t.columns) {
			return s
		}
	}
	r.Segments = append(r.Segments, &segment{Table: t.name, Columns: t.columns})
	return r.Segments[len(r.Segments)-1]
}

// extend gives a segment a new file that also holds some tables, which come in the order of their versions.
// They may be older than those that it has.
func (r *record) extend(ctx context.Context, conn *duck.Conn, s *segment, added []builtTable, scratch string) error {
	columns := duck.Idents(columnNames(s.Columns))
	var ranges []string
	for _, t := range added {
		rows := fmt.Sprintf("SELECT %s, 0::BIGINT AS _etl_copy %s", columns, fromParquet(t.file))
		if !t.isKeyed {
			counted := fmt.Sprintf("SELECT %s, count(*) AS _etl_copies %s GROUP BY ALL", columns, fromParquet(t.file))
			rows = fmt.Sprintf("SELECT %s, unnest(range(_etl_copies)) AS _etl_copy FROM (%s)", columns, counted)
		}
		ranges = append(ranges, fmt.Sprintf("SELECT *, %d AS _etl_from, %d AS _etl_until FROM (%s)", t.version, t.version+1, rows))
	}
	old := ranges[0] + " LIMIT 0"
	if len(s.Versions) > 0 {
		old = fromParquet(r.path(s))
	}
	adjoins := fmt.Sprintf("_etl_until >= %d AND _etl_from <= %d", added[0].version, added[len(added)-1].version+1)
	file := filepath.Join(scratch, "segment.parquet")
	err := rangeMerge{columns, strings.Join(ranges, " UNION ALL "), old, adjoins}.write(ctx, conn, file)
	if err != nil {
		return fmt.Errorf("keeping the releases of %s: %w", s.Table, err)
	}
	s.Blob, err = store.SumFile(ctx, file)
	if err != nil {
		return err
	}
	for _, t := range added {
		s.Versions = append(s.Versions, t.version)
	}
	return os.Rename(file, r.path(s))
}

func fromParquet(file string) string {
	return "FROM " + duck.ReadParquet(file)
}

func columnNames(columns []duck.Column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
