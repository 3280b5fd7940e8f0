package series

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

func open(t *testing.T) *duck.Conn {
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

// write saves a query as a table.
func write(t *testing.T, conn *duck.Conn, query string, key ...string) (*dataset.Table, string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.parquet")
	if err := conn.Exec(t.Context(), "COPY ("+query+") TO "+duck.Literal(path)); err != nil {
		t.Fatal(err)
	}
	columns, err := conn.Describe(t.Context(), "FROM "+duck.File(path))
	if err != nil {
		t.Fatal(err)
	}
	table := &dataset.Table{Name: "t", PrimaryKey: key}
	for _, c := range columns {
		table.Columns = append(table.Columns, dataset.Column{Name: c.Name, Type: c.Type})
	}
	return table, path
}

// split returns the indicators of a query.
func split(t *testing.T, conn *duck.Conn, query string, key ...string) (all []Data, err error) {
	t.Helper()
	table, path := write(t, conn, query, key...)
	err = streamWhole(t.Context(), conn, table, path, func(d Data) error {
		all = append(all, d)
		return nil
	})
	return all, err
}

func TestValuesStayExact(t *testing.T) {
	conn := open(t)
	for value, want := range map[string]string{
		"0.1::FLOAT":                          "[0.1] []",
		"0.1::DOUBLE + 0.2":                   "[0.30000000000000004] []",
		"-9007199254740993":                   "[-9.007199254740992e+15] [-9007199254740993]",
		"1.005::DECIMAL(38,3)":                "[1.005] []",
		"9007199254740991":                    "[9.007199254740991e+15] []",
		"9007199254740993":                    "[9.007199254740992e+15] [9007199254740993]",
		"0.12345678901234567::DECIMAL(18,17)": "[0.12345678901234566] [0.12345678901234567]",
		"'-inf'::DOUBLE":                      "[-Inf] []",
		"'007'":                               "[] [007]",
		"true":                                "[] [true]",
		"DATE '2020-02-29'":                   "[] [2020-02-29]",
	} {
		all, err := split(t, conn, "SELECT 'Chad' AS country, -500 AS year, "+value+" AS v", "country", "year")
		if err != nil {
			t.Fatal(err)
		}
		if s := all[0].Series[0]; fmt.Sprint(s.Numbers, s.Texts) != want || s.Times[0] != -500 {
			t.Errorf("%s: got %+v, want %s", value, s, want)
		}
	}
}

func TestEmptyTablesAndEndlessDates(t *testing.T) {
	conn := open(t)
	all, err := split(t, conn, "SELECT 'Chad' AS country, 1 AS year, 2 AS v LIMIT 0", "country", "year")
	if err != nil || len(all) != 1 || len(all[0].Series) != 0 {
		t.Errorf("got %v, %v; want one indicator without values", all, err)
	}
	_, err = split(t, conn, "SELECT 'Chad' AS country, 'infinity'::DATE AS date, 2 AS v", "country", "date")
	if err == nil || !strings.Contains(err.Error(), "infinite") {
		t.Errorf("got %v", err)
	}
}

// Whatever the order of rows and of key columns, the indicators hold what UNPIVOT finds.
func TestSplitAgreesWithUnpivot(t *testing.T) {
	conn := open(t)
	for seed := range 8 {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		size := []int{40, 3000}[seed%2]
		if seed == 0 {
			size = 200_000 // several row groups, which DuckDB reads in parallel
		}
		query := fmt.Sprintf(`SELECT 'c' || i %% 7 AS country, DATE '1969-12-01' + (i // 42)::INT AS date, ['<5', '>5'][i // 7 %% 2 + 1] AS age, i // 14 %% 3 AS kind,
			if(hash(i, %d) %% 3 = 0, NULL, i) AS a, if(kind = 1, NULL, -i) AS b FROM range(%d) AS r(i) WHERE hash(%[1]d, i) %% 5 > 0 ORDER BY hash(i + %[1]d)`, seed, size)
		key := []string{"country", "date", "age", "kind"}
		r.Shuffle(len(key), func(i, j int) { key[i], key[j] = key[j], key[i] })
		all, err := split(t, conn, query, key...)
		if err != nil {
			t.Fatal(err)
		}
		var got, want []string
		names := map[string]bool{}
		for _, d := range all {
			if names[d.Name()] || len(d.Series) == 0 {
				t.Fatalf("seed %d: %s is repeated or empty", seed, d.Name())
			}
			names[d.Name()] = true
			chosen := map[string]string{}
			for _, c := range d.Choices {
				chosen[c.Dimension] = c.Value
			}
			for _, s := range d.Series {
				if !slices.IsSorted(s.Times) {
					t.Fatalf("seed %d: times out of order", seed)
				}
				for i, when := range s.Times {
					got = append(got, fmt.Sprint(d.Column, chosen["age"], chosen["kind"], s.Entity, indicator.Indicator{Daily: true}.Label(when), int(s.Numbers[i])))
				}
			}
		}
		err = conn.EachRow(t.Context(), "SELECT concat(name, age, kind, country, date, value) FROM (UNPIVOT ("+query+") ON a, b)", func(cells []sql.NullString) error {
			want = append(want, cells[0].String)
			return nil
		})
		slices.Sort(got)
		if slices.Sort(want); err != nil || len(want) == 0 || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %d values, want %d; %v", seed, len(got), len(want), err)
		}
	}
}

func TestALargeIndicatorComesInPieces(t *testing.T) {
	conn := open(t)
	table, path := write(t, conn, "SELECT 'c' || i % 90 AS country, i // 90 AS year, i AS v FROM range(900000) AS r(i)", "country", "year")
	var pieces []Data
	err := Stream(t.Context(), conn, table, path, func(d Data) error {
		pieces = append(pieces, d)
		return nil
	})
	if err != nil || len(pieces) < 3 {
		t.Fatalf("got %d pieces, %v", len(pieces), err)
	}
	entities, done := 0, 0.0
	for i, d := range pieces {
		values, _, _ := d.Extent()
		if d.More != (i < len(pieces)-1) || values != 10000*len(d.Series) || d.Done <= done {
			t.Errorf("piece %d has %d values of %d entities; More is %t and Done %v", i, values, len(d.Series), d.More, d.Done)
		}
		entities, done = entities+len(d.Series), d.Done
	}
	if entities != 90 || done != 1 {
		t.Errorf("got %d entities, and Done ends at %v", entities, done)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	err = Stream(ctx, conn, table, path, func(Data) error {
		calls++
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || calls != 1 {
		t.Errorf("after a cancel: %d calls, %v", calls, err)
	}
}

// More columns than share a sort, and with names that the SQL also uses.
func TestEveryColumnOfAWideTableKeepsItsValues(t *testing.T) {
	names := []string{"file", "entity", "combination", "rowid", "text0", "Text1"}
	for len(names) < 2*columnsPerSort+1 {
		names = append(names, fmt.Sprint("v", len(names)))
	}
	query := "SELECT 'Chad' AS country, y AS year, 'a' AS sorted_rows"
	for i, name := range names {
		query += fmt.Sprintf(", nullif(y, 1) * %d AS %s", i, name)
	}
	all, err := split(t, open(t), query+" FROM (VALUES (3), (1), (2)) AS r(y)", "country", "year", "sorted_rows")
	if err != nil || len(all) != len(names) {
		t.Fatalf("got %d indicators, %v", len(all), err)
	}
	for i, d := range all {
		if d.Column != names[i] || !slices.Equal(d.Series[0].Numbers, []float64{float64(2 * i), float64(3 * i)}) {
			t.Errorf("%s: got %+v", names[i], d)
		}
	}
}

// streamWhole is Stream with each indicator in one piece.
func streamWhole(ctx context.Context, conn *duck.Conn, t *dataset.Table, path string, each func(Data) error) error {
	var earlier []Series
	return Stream(ctx, conn, t, path, func(d Data) error {
		if earlier != nil {
			d.Series = append(earlier, d.Series...)
			earlier = nil
		}
		if d.More {
			earlier = d.Series
			return nil
		}
		return each(d)
	})
}

func TestColumnsOfLongTextsFitTheLeastMemory(t *testing.T) {
	query := "SELECT 'c' || i % 100 AS country, i // 100 AS year"
	for i := range columnsPerSort {
		query += fmt.Sprintf(", repeat('x', 200) || i %% 9 AS v%d", i)
	}
	table, path := write(t, open(t), query+" FROM range(30000) AS r(i)", "country", "year")
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1, Memory: ThreadBytes, Spill: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	total := 0
	err = Stream(t.Context(), conn, table, path, func(d Data) error {
		values, _, _ := d.Extent()
		total += values
		return nil
	})
	if err != nil || total != 30000*columnsPerSort {
		t.Errorf("got %d values, %v", total, err)
	}
}
