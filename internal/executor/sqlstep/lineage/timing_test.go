package lineage

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// keys says that t has the key (k, y), and that u has none.
func keys() map[string]Rows {
	return map[string]Rows{"main.t": InputRows(4, []int{0, 1}), "main.u": InputRows(3, nil)}
}

func TestHazards(t *testing.T) {
	analyze := analyzer(t)
	const lag = "SELECT lag(b) OVER (PARTITION BY k ORDER BY y) FROM "
	const days = "(SELECT DISTINCT k FROM u), (SELECT unnest(generate_series(DATE '2020-01-01', DATE '2021-01-01', INTERVAL 1 %s))::DATE AS y, 1 AS b)"
	// Each query has a part of its hazard's cause, or "" if it is safe.
	for _, c := range [][2]string{
		{"SELECT a * 2 FROM t WHERE b > 0", ""},
		{"SELECT k, sum(b), avg(b), min(a), count(*) FROM t GROUP BY k", ""},
		{"SELECT DISTINCT k FROM t JOIN u USING (k)", ""},
		{"SELECT sum(b) OVER (ORDER BY y), rank() OVER (ORDER BY y) FROM t", ""},
		{"SELECT sum(b) OVER (ORDER BY y ROWS 2 PRECEDING) FROM t", "tie in the window of sum"},
		{"SELECT sum(b) OVER (ORDER BY y, k ROWS 2 PRECEDING) FROM t", ""},
		{"SELECT lag(b) OVER (ORDER BY y) FROM t", "tie in the window of lag"},
		{"SELECT lag(b) OVER (ORDER BY y) FROM t WHERE k = 'a'", ""},
		{"SELECT lag(b) OVER (ORDER BY y) FROM t WHERE k = 'a' OR b = 1", "tie"},
		{"SELECT lag(b) OVER (PARTITION BY k COLLATE nocase ORDER BY y) FROM t", "tie"},
		{"SELECT lag(b) OVER (PARTITION BY k ORDER BY y // 10) FROM t", "tie"},
		{"SELECT lag(b) OVER (PARTITION BY k ORDER BY y::FLOAT) FROM t", "tie"},
		{"SELECT fill(a) OVER (PARTITION BY k ORDER BY y::BIGINT) FROM t", ""},
		{"SELECT last_value(b IGNORE NULLS) OVER (ROWS UNBOUNDED PRECEDING) FROM t", "in which they come"},
		{"SELECT stddev(a) OVER (PARTITION BY k ORDER BY y) FROM t", "stddev in a window"},
		{"SELECT arg_max(a, y) OVER (PARTITION BY k) FROM t", ""},
		{"SELECT arg_max(a, b) OVER (PARTITION BY k) FROM t", "second argument"},
		{"SELECT row_number() OVER () FROM u WHERE p > 0", ""},
		{"SELECT row_number() OVER () FROM (SELECT DISTINCT k FROM u)", "in which they come"},
		{"SELECT lag(p) OVER (ORDER BY " + Untied("y") + ") FROM u", ""},
		{lag + "t", ""},
		{lag + "t JOIN u USING (k, y)", "tie"},
		{lag + "t LEFT JOIN u USING (k, y)", "tie"},
		{lag + "t SEMI JOIN u USING (k)", ""},
		{lag + "t LEFT JOIN (SELECT k, max(p) FROM u GROUP BY k) USING (k)", ""},
		{lag + "t JOIN (SELECT k AS j, y AS z FROM u GROUP BY ALL) ON j = k", "tie"},
		{lag + "t, (SELECT k AS j, y AS z FROM u GROUP BY ALL) WHERE j = k AND z = y + 1", ""},
		{lag + "(SELECT t.* FROM (SELECT DISTINCT k, y FROM u) LEFT JOIN t USING (k, y))", "tie"}, // All unmatched rows are null.
		{lag + "(SELECT t.* FROM t FULL JOIN (SELECT DISTINCT k, y FROM u) USING (k, y))", "tie"},
		{lag + "(FROM t UNION ALL FROM t)", "tie"},
		{lag + "(SELECT k, y, sum(p) AS b FROM u GROUP BY ROLLUP (k, y))", "tie"},
		{lag + "(SELECT k, y, unnest([1, 2]) AS b FROM t)", "tie"},
		{lag + "(SELECT k, y, p AS b FROM u QUALIFY row_number() OVER (PARTITION BY k, y ORDER BY " + Untied("p") + ") = 1)", ""},
		{lag + fmt.Sprintf(days, "DAY"), ""},
		{lag + fmt.Sprintf(days, "HOUR"), "tie"},
		{"SELECT first(b) FROM t", "in which they come"},
		{"SELECT first(b ORDER BY y), arg_max(a, y), string_agg(b, ',' ORDER BY y) FROM t GROUP BY k", ""},
		{"SELECT arg_max(a, y) FROM t GROUP BY ROLLUP (k)", "second argument"},
		{"SELECT first(p ORDER BY y DESC, p), stddev(p ORDER BY p), list(p ORDER BY p) FROM u", ""},
		{"SELECT list_sort(list(p)), list(p) FROM u", "in which they come"},
		{"SELECT list_sort(list(p)), count(*) FILTER (list(p)[1] > 0) OVER () FROM u GROUP BY k", "in which they come"},
		{"SELECT arg_max(p, y ORDER BY p), first(p ORDER BY y, p) FROM u GROUP BY k", ""},
		{"SELECT list(b ORDER BY y) FROM t", "ORDER BY of list"},
		{"SELECT stddev(b) FROM t", "result of stddev"},
		{"PIVOT t ON y IN (1, 2) USING first(a) GROUP BY k", ""},
		{"PIVOT t ON y IN (1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22) USING max(a) GROUP BY k", ""},
		{"FROM u LIMIT 1", ""},
		{"FROM t ORDER BY y, k LIMIT 1", ""},
		{"FROM t ORDER BY y LIMIT 1", "tie in an ORDER BY"},
		{"FROM u WHERE p IN (1, 3, 5, 7, 9, 11) LIMIT 1", "IN list"},
		{"SELECT k FROM t GROUP BY k LIMIT 1", "LIMIT"},
		{"SELECT DISTINCT ON (k) b FROM t", "DISTINCT ON"},
		{"SELECT DISTINCT ON (k) b FROM t ORDER BY k, y", ""},
		{"SELECT DISTINCT k FROM u ORDER BY p", "DISTINCT"},
		{"FROM u ASOF JOIN t USING (k, y)", ""},
		{"FROM t ASOF JOIN u USING (k, y)", "ASOF"},
		{"FROM u ASOF JOIN t ON u.y >= t.y AND u.k <> t.k", "ASOF"},
		{"SELECT rowid FROM t", "rowid"},
		{"SELECT count(*) FROM t", ""},
	} {
		analysis, err := analyze(c[0])
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
			continue
		}
		got := ""
		if hazard := analysis.Timing(keys(), nil).Hazard; hazard != nil {
			got = hazard.Cause
		}
		if !strings.Contains(got, c[1]) || c[1] == "" && got != "" {
			t.Errorf("%s\n got %q, want %q", c[0], got, c[1])
		}
	}
}

func TestTablesAreAskedForWhatKeysLeaveOpen(t *testing.T) {
	analysis, err := analyzer(t)("SELECT lag(p) OVER (PARTITION BY k ORDER BY t.y) FROM t LEFT JOIN u USING (k)")
	if err != nil {
		t.Fatal(err)
	}
	for _, isUnique := range []bool{true, false} {
		timing := analysis.Timing(keys(), func(table string, columns []int) bool {
			return isUnique && table == "main.u" && slices.Equal(columns, []int{0})
		})
		if (timing.Hazard == nil) != isUnique {
			t.Errorf("where k is unique: %v, the hazard is %v", isUnique, timing.Hazard)
		}
	}
}

func TestWhatASpillCouldChange(t *testing.T) {
	analyze := analyzer(t)
	for query, want := range map[string]bool{
		"SELECT k, first(p), list(p) FROM u GROUP BY k":             false,
		"SELECT k, first(p), stddev(p) FROM u GROUP BY k":           true,
		"SELECT k, stddev(p), first(p) FROM u GROUP BY k":           true,
		"SELECT k, list(DISTINCT p) FROM u GROUP BY k":              true,
		"SELECT k, first(p) FROM u JOIN t USING (k) GROUP BY k":     true,
		"SELECT list(p) FROM (SELECT first(p) p FROM u GROUP BY k)": true,
		"SELECT k, first(p) FROM u GROUP BY k LIMIT 1":              true,
	} {
		analysis, err := analyze(query)
		if err != nil {
			t.Fatal(err)
		}
		if got := analysis.Timing(keys(), nil); got.Hazard == nil || got.MindsSpill != want {
			t.Errorf("%s: hazard %v, minds a spill: %v", query, got.Hazard, got.MindsSpill)
		}
	}
}

func TestOrders(t *testing.T) {
	analyze := analyzer(t)
	for query, want := range map[string]Order{
		"WITH c AS (FROM u WHERE p > 0) SELECT unnest([p, y]) FROM c": Fixed,
		"SELECT k FROM t UNION ALL SELECT max(k) FROM u":              Fixed,
		"FROM t ORDER BY y DESC, k":                                   Fixed,
		"FROM t ORDER BY y":                                           Fragile,
		"WITH c AS MATERIALIZED (FROM u) FROM c":                      Fragile,
		"WITH c AS (FROM u) FROM c UNION ALL FROM c":                  Fragile,
		"FROM t JOIN u USING (k)":                                     Joined,
		"SELECT p / sum(p) OVER () FROM u":                            Joined,
		"SELECT DISTINCT k FROM u":                                    Shuffled,
		"SELECT y FROM t UNION SELECT y FROM u":                       Shuffled,
		"SELECT rank() OVER (ORDER BY p) FROM u":                      Shuffled,
	} {
		analysis, err := analyze(query)
		if err != nil {
			t.Fatal(err)
		}
		if got := analysis.Timing(keys(), nil).Order; got != want {
			t.Errorf("%s: order %v, want %v", query, got, want)
		}
	}
}
