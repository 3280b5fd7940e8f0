package duck

import "testing"

func TestSumsAreExactHoweverTheyAreWritten(t *testing.T) {
	const rows = "WITH t(k, x) AS (VALUES (1, 1e300), (2, 1::DOUBLE), (3, -1e300), (4, NULL)) "
	conn := openForTest(t, Options{})
	for query, want := range map[string]string{
		"SELECT [sum(x), fsum(x), kahan_sum(x), sumkahan(x)] FROM t":                   "[1.0, 1.0, 1.0, 1.0]",
		"SELECT [avg(x) * 3, mean(x) * 3, favg(x) * 3] FROM t":                         "[1.0, 1.0, 1.0]",
		"SELECT [sum(DISTINCT x), sum(x ORDER BY k), sum(x) FILTER (k > 3)] FROM t":    "[1.0, 1.0, NULL]",
		"SELECT sum(COLUMNS('x')) FROM t":                                              "1.0",
		"SELECT system.main.sum(x) FROM t":                                             "1.0",
		"SELECT [list_sum(list(x)), list_avg(list(x)) * 3] FROM t":                     "[1.0, 1.0]",
		"SELECT weighted_avg(x, 1) * 3 FROM t":                                         "1.0",
		"SELECT a FROM (PIVOT (SELECT 'a' AS c, x FROM t) ON c IN ('a') USING sum(x))": "1.0",
		"SELECT sum(x::FLOAT) FROM (VALUES (1e30), (1), (-1e30)) v(x)":                 "1.0",
		"SELECT [sum(x), avg(x)] FROM t WHERE k > 9":                                   "[NULL, NULL]",
		"SELECT [sum(0.1::DOUBLE), avg(0.1::DOUBLE)] FROM range(5000)":                 "[500.0, 0.1]",
		"SELECT sum(-0.0::DOUBLE)":                                                     "0.0",
		"SELECT [typeof(sum(k)), typeof(sum(1.5)), sum(k)::TEXT] FROM t":               "[HUGEINT, 'DECIMAL(38,1)', 10]",

		"SELECT list(s) FROM (SELECT sum(x) OVER (ROWS UNBOUNDED PRECEDING) AS s FROM t)": "[1e+300, 1e+300, 1.0, 1.0]",
	} {
		t.Run(query, func(t *testing.T) {
			got, err := conn.Strings(t.Context(), AsText(rows+query))
			if err != nil || len(got) != 1 || got[0] != want {
				t.Errorf("got %q, %v; want %s", got, err, want)
			}
		})
	}
}
