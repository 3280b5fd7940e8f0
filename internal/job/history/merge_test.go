package history

import (
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

func TestRangesThatDoNotFitInMemoryAreMergedInParts(t *testing.T) {
	dir := t.TempDir()
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1, Memory: 40e6, Spill: filepath.Join(dir, "spill")})
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	m := rangeMerge{
		columns: "n",
		old:     "SELECT range AS n, 0::BIGINT AS _etl_copy, 0 AS _etl_from, 1 AS _etl_until FROM range(300000)",
		added:   "SELECT range AS n, 0::BIGINT AS _etl_copy, 1 AS _etl_from, 2 AS _etl_until FROM range(100000, 500000)",
		adjoins: "true",
	}
	file := filepath.Join(dir, "merged.parquet")
	if err := conn.Exec(t.Context(), m.statements(file, 1)); !duck.IsOutOfMemory(err) {
		t.Fatalf("the rows should not fit at once: %v", err)
	}
	if err := m.write(t.Context(), conn, file); err != nil {
		t.Fatal(err)
	}
	got, err := conn.Strings(t.Context(), "SELECT string_agg(span, '; ' ORDER BY span) FROM ("+
		"SELECT concat_ws(' ', _etl_from, _etl_until, count(*), min(n), max(n)) AS span "+fromParquet(file)+" GROUP BY _etl_from, _etl_until)")
	const want = "0 1 100000 0 99999; 0 2 200000 100000 299999; 1 2 200000 300000 499999"
	if err != nil || got[0] != want {
		t.Errorf("got %q, %v; want %s", got, err, want)
	}
}
