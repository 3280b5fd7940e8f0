package lineage

import (
	"slices"
	"strings"
	"testing"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// analyzer plans queries over t(k, y, a, b) and u(k, y, p), where only a is a float.
func analyzer(t *testing.T) func(query string) (Analysis, error) {
	conn, err := duck.Open(t.Context(), duck.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.Exec(t.Context(), `CREATE TABLE t (k VARCHAR, y INT, a DOUBLE, b BIGINT); CREATE TABLE u (k VARCHAR, y INT, p BIGINT);
		CREATE TABLE unlisted (x INT); CREATE MACRO per(x, n) AS x / nullif(n, 0); CREATE VIEW v AS SELECT b AS c FROM t`); err != nil {
		t.Fatal(err)
	}
	tables := Tables{}
	for table, columns := range map[string]string{"t": "kyab", "u": "kyp"} {
		for _, c := range columns {
			key := TableKey("main", table)
			tables[key] = append(tables[key], Column{From: []dataset.Ref{{Table: table, Column: string(c)}}})
		}
	}
	return func(query string) (Analysis, error) {
		plan, err := conn.Strings(t.Context(), "SELECT json_serialize_plan("+duck.Literal(query)+", optimize := false, skip_null := true)::VARCHAR")
		if err != nil {
			t.Fatal(err)
		}
		return Analyze([]byte(plan[0]), tables, nil)
	}
}

func TestShapes(t *testing.T) {
	analyze := analyzer(t)
	// Each column is its sources, after "=" if it keeps its title and "~" if not.
	for _, c := range [][2]string{
		{"SELECT * FROM t", "=t.k =t.y =t.a =t.b"},
		{"SELECT * EXCLUDE (k, y) REPLACE (a * 2 AS a) FROM t", "~t.a =t.b"},
		{"SELECT b AS c, a::INT, 1, NULL FROM t", "=t.b =t.a ~ ~"},
		{"SELECT a / b FROM t", "~t.a+t.b"},
		{"SELECT b FROM t WHERE a > 0 ORDER BY y LIMIT 3", "=t.b"},
		{"SELECT k, sum(b), avg(a) FROM t GROUP BY ALL HAVING max(y) > 1", "=t.k =t.b ~t.a"},
		{"SELECT sum(b) FILTER (a > 1) FROM t", "=t.b"},
		{"SELECT min(y) FILTER (p > 1) FROM u", "~u.p+u.y"},
		{"SELECT min(y) FILTER (p > 1) OVER () FROM u", "~u.p+u.y"},
		{"SELECT count(y) FILTER (p > 1) FROM u", "~u.p+u.y"},
		{"SELECT count(*) FROM u", "~u.k+u.p+u.y"},
		{"SELECT k, sum(b), grouping(k) FROM t GROUP BY ROLLUP (k)", "=t.k =t.b ~"},
		{"SELECT b, per(b, p) FROM t LEFT JOIN u USING (k, y)", "=t.b ~t.b+u.p"},
		{"SELECT k FROM t FULL JOIN u USING (k)", "=t.k+u.k"},
		{"SELECT p, b FROM t RIGHT JOIN u ON t.y < u.y OR a = p", "=u.p =t.b"},
		{"SELECT b FROM t SEMI JOIN u USING (k)", "=t.b"},
		{"SELECT b FROM t WHERE k NOT IN (SELECT k FROM u) AND EXISTS (FROM u WHERE u.y = t.y)", "=t.b"},
		{"SELECT b IN (SELECT p FROM u) FROM t", "~t.b+u.k+u.p+u.y"},
		{"SELECT b, p FROM t ASOF JOIN u ON t.k = u.k AND t.y >= u.y", "=t.b =u.p"},
		{"SELECT b, p FROM t POSITIONAL JOIN u", "=t.b =u.p"},
		{"SELECT (SELECT sum(p) FROM u WHERE u.k = t.k), b FROM t", "=u.p =t.b"},
		{"SELECT b / (SELECT max(p) FROM u) FROM t", "~t.b+u.p"},
		{"SELECT z FROM t, LATERAL (SELECT p + b AS z FROM u WHERE u.k = t.k)", "~t.b+u.p"},
		{"WITH c AS (SELECT b AS x, a FROM t), d AS (SELECT x FROM c) SELECT x FROM d", "=t.b"},
		{"WITH RECURSIVE r(m, n) AS (SELECT b, 0::BIGINT FROM t UNION ALL SELECT m, n + p FROM r, u) FROM r", "=t.b ~u.p"},
		{"SELECT b FROM t UNION ALL SELECT p FROM u UNION ALL SELECT NULL", "=t.b+u.p"},
		{"SELECT a, b FROM t UNION BY NAME SELECT p, y AS b FROM u", "=t.a =t.b+u.y =u.p"},
		{"SELECT b FROM t EXCEPT SELECT p FROM u", "=t.b"},
		{"SELECT b FROM t INTERSECT SELECT p FROM u", "=t.b+u.p"},
		{"SELECT sum(b) OVER w, lag(a, 7) OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY y)", "~t.b ~t.a"},
		{"SELECT rank() OVER (PARTITION BY k ORDER BY p) FROM u", "~u.p"},
		{"SELECT b FROM t QUALIFY row_number() OVER (ORDER BY a) = 1", "=t.b"},
		{"SELECT DISTINCT ON (k) b FROM t ORDER BY k, y", "=t.b"},
		{"SELECT CASE WHEN a > 0 THEN b END, coalesce(b, 0) FROM t", "=t.b =t.b"},
		{"SELECT CASE WHEN a > 0 THEN 1 ELSE 0 END, CASE WHEN a > 0 THEN b ELSE -b END FROM t", "~t.a ~t.a+t.b"},
		{"SELECT y BETWEEN a AND b FROM t", "~t.a+t.b+t.y"},
		{"UNPIVOT (SELECT k, a, b::DOUBLE AS b FROM t) ON a, b", "=t.k ~ ~t.a+t.b"},
		{"PIVOT u ON k IN ('a', 'b') USING sum(p) GROUP BY y", "=u.y =u.p =u.p"},
		{"SELECT unnest([a, b]), list_transform([y], lambda x: x + b) FROM t", "~t.a+t.b ~t.b+t.y"},
		{"SELECT n FROM u, range(p) r(n)", "~u.p"},
		{"SELECT c, x FROM v, (VALUES (1), (2)) w(x)", "=t.b ~"},
	} {
		analysis, err := analyze(c[0])
		var got []string
		for _, column := range analysis.Columns {
			var from []string
			for _, ref := range column.From {
				from = append(from, ref.Table+"."+ref.Column)
			}
			slices.Sort(from)
			got = append(got, map[bool]string{true: "=", false: "~"}[column.Lineage().Kept]+strings.Join(from, "+"))
		}
		if strings.Join(got, " ") != c[1] || err != nil {
			t.Errorf("%s\n got %s (%v)\nwant %s", c[0], strings.Join(got, " "), err, c[1])
		} else if width := analysis.Timing(keys(), nil).width; width != len(got) {
			t.Errorf("%s: its timing is of %d columns", c[0], width)
		}
	}
	for _, query := range []string{"FROM unlisted", "PIVOT u ON k USING sum(p)", "SELECT nonsense"} {
		if _, err := analyze(query); err == nil {
			t.Errorf("%s was followed", query)
		}
	}
}
