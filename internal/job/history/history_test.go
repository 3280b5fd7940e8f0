package history

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func database(t *testing.T) *duck.Conn {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	noError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// Releases with nulls and equal rows are added in batches, in any order. Each must come back
// whole, from as few ranges as there can be.
func TestRangesHoldEveryRelease(t *testing.T) {
	conn := database(t)
	for seed := range uint64(5) {
		random := rand.New(rand.NewPCG(seed, 0))
		r, s := &record{dir: t.TempDir()}, &segment{Columns: []duck.Column{{Name: "x", Type: "DOUBLE"}}}
		var tables []builtTable
		var want []string
		copies, wantRanges := map[string]int{}, 0
		for n := range 12 {
			var values []string
			for _, value := range []string{"1.5", "nan", "NULL"} {
				count := random.IntN(3)
				wantRanges += max(0, count-copies[value])
				copies[value] = count
				values = append(values, slices.Repeat([]string{value}, count)...)
				want = append(want, slices.Repeat([]string{fmt.Sprint(n, " ", value)}, count)...)
			}
			file := filepath.Join(r.dir, fmt.Sprint(n, ".parquet"))
			rows := "SELECT unnest('[" + strings.Join(values, ",") + "]'::DOUBLE[]) AS x"
			noError(t, conn.Exec(t.Context(), "COPY ("+rows+") TO "+duck.Literal(file)))
			tables = append(tables, builtTable{version: n, file: file})
		}
		random.Shuffle(len(tables), func(i, j int) { tables[i], tables[j] = tables[j], tables[i] })
		for batch := range slices.Chunk(tables, 5) {
			slices.SortFunc(batch, func(a, b builtTable) int { return a.version - b.version })
			noError(t, r.extend(t.Context(), conn, s, batch, r.dir))
		}
		const spread = "SELECT unnest(range(_etl_from, _etl_until)) || ' ' || coalesce(x::VARCHAR, 'NULL') "
		got, err := conn.Strings(t.Context(), spread+fromParquet(r.path(s)))
		noError(t, err)
		ranges, err := conn.Strings(t.Context(), "SELECT 1 "+fromParquet(r.path(s)))
		noError(t, err)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) || len(ranges) != wantRanges {
			t.Errorf("seed %d: got %v in %d ranges, want %v in %d", seed, got, len(ranges), want, wantRanges)
		}
	}
}

func TestMatchFindsAKey(t *testing.T) {
	conn := database(t)
	table := func(values string) tabular.Table {
		query := "FROM (VALUES " + values
		columns, err := conn.Describe(t.Context(), query)
		noError(t, err)
		return tabular.Table{Query: query, Columns: columns}
	}
	for name, c := range map[string]struct {
		before, after    string
		matched, revised int64
	}{
		"a flag changes": {
			"(2020, 'a', 1, 'p'), (2020, 'b', 2, NULL)) t(year, area, n, flag)",
			"(2020, 'a', 1, NULL), (2020, 'b', 2, NULL), (2021, 'a', 3, 'p')) t(year, area, n, flag)", 2, 1,
		},
		"codes are numbers": {"(4, 2020, 1.5), (8, 2020, 2)) t(code, year, x)", "(4, 2020, 1.5), (8, 2020, 3)) t(code, year, x)", 2, 1},
		"a type changes":    {"('a', 1), ('b', 2)) t(k, x)", "('a', 1.0), ('b', 2.5)) t(k, x)", 2, 1},
		"a column comes":    {"('a', 1), ('b', 2)) t(k, _2020)", "('a', 1, 5), ('b', 2, NULL)) t(k, _2020, _2021)", 2, 1},
		"one row":           {"(1.5)) t(x)", "(2.5)) t(x)", 1, 1},
		"a note comes first": {"('p', 'a', 2020, 1), ('p', 'b', 2020, 2)) t(note, area, year, x)",
			"('r', 'a', 2020, 3), ('p', 'b', 2020, 2), ('p', 'c', 2020, 2)) t(note, area, year, x)", 2, 1},
		"no key": {"('a', 1.5), ('a', 1.5), ('a', 2)) t(old, new)", "('a', 1.5), ('a', 3)) t(old, new)", 1, 0},
	} {
		matched, revised, err := match(t.Context(), conn, table(c.before), table(c.after), false)
		if err != nil || matched != c.matched || revised != c.revised {
			t.Errorf("%s: matched %d and revised %d (%v), want %d and %d", name, matched, revised, err, c.matched, c.revised)
		}
	}
}

func TestCreates(t *testing.T) {
	for code, want := range map[string]bool{
		"SELECT 1; CREATE OR REPLACE TABLE GDP AS SELECT 1": true,
		`CREATE TABLE IF NOT EXISTS "gdp" AS SELECT 1`:      true,
		"CREATE TEMP TABLE gdp AS SELECT 1":                 false,
		"CREATE TABLE other AS FROM garden.gdp":             false,
	} {
		if creates(code, "gdp") != want {
			t.Errorf("%s: want %v", code, want)
		}
	}
}
