package diff

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/store"
)

func compareQueries(t *testing.T, c *comparer, before, after string, key ...string) Table {
	t.Helper()
	must := func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	must(c.open(t.Context()))
	var sides []side
	for _, query := range []string{before, after} {
		s := side{&dataset.Table{PrimaryKey: key}, filepath.Join(t.TempDir(), "t.parquet")}
		must(c.conn.QueryRowContext(t.Context(), "COPY ("+query+") TO "+duck.Literal(s.path)).Scan(&s.Rows))
		columns, err := c.conn.Describe(t.Context(), query)
		must(err)
		for _, column := range columns {
			s.Columns = append(s.Columns, dataset.Column{Name: column.Name, Type: column.Type})
		}
		s.Blob, err = store.SumFile(t.Context(), s.path)
		must(err)
		sides = append(sides, s)
	}
	table, err := c.table(t.Context(), sides[0], sides[1])
	must(err)
	return table
}

func TestCountsAgreeWithMaps(t *testing.T) {
	c := &comparer{}
	defer c.close()
	values := []string{"NULL", "0", "1.5", "'nan'", "'inf'"}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var tables [2]map[int]string
		var queries [2]string
		for i := range tables {
			tables[i] = map[int]string{}
			var rows []string
			for _, k := range random.Perm(12)[:1+random.IntN(11)] {
				tables[i][k] = values[random.IntN(len(values))]
				rows = append(rows, fmt.Sprintf("(%d, %s::DOUBLE)", k, tables[i][k]))
			}
			queries[i] = "FROM (VALUES " + strings.Join(rows, ", ") + ") AS t(here, added)"
		}
		var want [3]int64
		for k := range 12 {
			old, was := tables[0][k]
			switch now, is := tables[1][k]; {
			case is && !was:
				want[0]++
			case was && !is:
				want[1]++
			case old != now:
				want[2]++
			}
		}
		// No tolerance makes any of these values another.
		c.Relative = float64(seed%2) / 10
		if got := compareQueries(t, c, queries[0], queries[1], "here"); [3]int64{got.Added, got.Removed, got.Revised} != want {
			t.Errorf("seed %d: got %+v, want %v", seed, got, want)
		}
	}
}

func TestValuesAcrossTypes(t *testing.T) {
	c := &comparer{}
	defer c.close()
	for pair, revised := range map[[2]string]int64{
		{"1::INTEGER", "1::DOUBLE"}: 0, {"1", "'1'"}: 0, {"DATE '2020-01-01'", "TIMESTAMP '2020-01-01'"}: 0,
		{"9007199254740993::BIGINT", "9007199254740992::UBIGINT"}: 1, {"[1, NULL]", "[1, 2]"}: 1, {"''", "NULL::VARCHAR"}: 1,
	} {
		if got := compareQueries(t, c, "SELECT 1 AS k, "+pair[0]+" AS v", "SELECT 1::BIGINT AS k, "+pair[1]+" AS v", "k"); got.Revised != revised || got.Added != 0 {
			t.Errorf("%v: got %+v", pair, got)
		}
	}
}

func TestSummaryLeavesOutPrivateData(t *testing.T) {
	tables := []Table{{Name: "t", Status: Changed, Added: 1, Members: []Member{{Column: "patient", Came: []string{"Ann"}}}}}
	if got := (Report{Datasets: []Dataset{{URI: "data://garden/a/1/x", Status: Changed, Private: true, Tables: tables}}}).Summary(); got != "" {
		t.Error(got)
	}
}
