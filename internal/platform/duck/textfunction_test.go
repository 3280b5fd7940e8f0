package duck

import (
	"errors"
	"strings"
	"sync"
	"testing"
)

func TestTextFunctionsAgreeWithSQLAndSeeEachTextOnceInABatch(t *testing.T) {
	conn := openForTest(t, Options{Threads: 4})
	var mu sync.Mutex
	calls := map[string]int{}
	upper := func(text string) string {
		mu.Lock()
		defer mu.Unlock()
		calls[text]++
		return strings.ToUpper(text)
	}
	isLong := func(text string) bool { return len(text) > 12 }
	// DuckDB keeps up to twelve bytes within a cell, and points to longer text.
	const table = `CREATE TABLE t AS SELECT i, CASE WHEN hash(i, 1) % 9 > 0 THEN repeat('x', (hash(i) % 30)::INTEGER) END AS text
		FROM range(300000) r(i)`
	if err := errors.Join(conn.Mapping("loud", true, upper), conn.Predicate("is_long", isLong), conn.Exec(t.Context(), table)); err != nil {
		t.Fatal(err)
	}
	for _, wrong := range []string{
		"loud(text) IS DISTINCT FROM upper(text)",
		"is_long(text) IS DISTINCT FROM (len(text) > 12)",
		"CASE WHEN i % 3 = 0 THEN loud(text) ELSE upper(text) END IS DISTINCT FROM upper(text)",
		"loud(NULL::VARCHAR) IS NOT NULL OR is_long('x')",
		"i < 100 AND loud(to_json(text)) <> upper(to_json(text))",
	} {
		rows, err := conn.Strings(t.Context(), "SELECT i FROM t WHERE "+wrong+" LIMIT 3")
		if err != nil || len(rows) > 0 {
			t.Errorf("%s: rows %q, %v", wrong, rows, err)
		}
	}
	for length := range 30 {
		// Each text is in about 9,000 rows, and two queries passed over 147 batches.
		if n := calls[strings.Repeat("x", length)]; n == 0 || n > 400 {
			t.Errorf("the text of %d letters was mapped %d times", length, n)
		}
	}
}
