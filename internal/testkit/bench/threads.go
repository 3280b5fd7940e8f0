package main

import (
	"fmt"
	"strings"
)

// threadsInput makes a table with no key, in series of 400 periods and in no useful order.
const threadsInput = `SELECT 'Series ' || i %% (%[1]d // 400) AS series, (i // (%[1]d // 400))::INTEGER AS period,
    CASE WHEN hash(i, 1, %[2]d) %% 20 > 0 THEN hash(i, 2, %[2]d) %% 100000 / 100 END AS v
FROM range(%[1]d) r(i)`

const threadsInDuckDB = `import duckdb, sys
duckdb.sql("CREATE SCHEMA meadow; CREATE VIEW meadow.t AS FROM 'data/meadow/bench/latest/t/t.parquet'")
duckdb.sql(f"COPY ({sys.argv[1]}) TO 'peer.parquet'")`

// threadsSuite times steps whose bytes could depend on thread timing, beside a DuckDB that lets them.
func threadsSuite(b *bench) {
	const windows = `SELECT *, v - lag(v) OVER w AS change, last_value(v IGNORE NULLS) OVER w AS latest
FROM meadow.t WINDOW w AS (PARTITION BY series ORDER BY period)`
	shapes := []struct{ work, sql, key string }{
		{"Windows whose ties must be checked", windows, "series, period"},
		{"A filter into a table with no key", "SELECT *, v * 2 AS twice FROM meadow.t WHERE v > 100", ""},
		{"A join into a table with no key", `SELECT *, v / highest AS share
FROM meadow.t JOIN (SELECT series, max(v) AS highest FROM meadow.t GROUP BY series) USING (series)`, ""},
	}
	python := pythonWith("duckdb")
	b.write("dag/main.yml", "steps:\n  data://garden/bench/latest/t:\n    - data://meadow/bench/latest/t:\n")
	sizes := []int{4_000_000, 40_000_000}
	if b.quick {
		sizes = sizes[:1]
	}
	for _, size := range sizes {
		b.write("steps/meadow/bench/latest/t.sql", fmt.Sprintf(threadsInput, size, b.seed))
		b.once(b.etl, "run", "meadow")
		for _, shape := range shapes {
			b.write("steps/garden/bench/latest/t.sql", shape.sql)
			b.write("steps/garden/bench/latest/t.meta.yml", "tables: {t: {primary_key: ["+shape.key+"]}}\n")
			peerSQL := strings.TrimSuffix(shape.sql+" ORDER BY "+shape.key, " ORDER BY ")
			b.report(row{
				work: fmt.Sprintf("%s, %d million rows", shape.work, size/1e6),
				got:  b.measure(func() { b.remove("data/garden") }, b.etl, "run"),
				peer: "DuckDB", peerGot: b.measure(nil, python, "-c", threadsInDuckDB, peerSQL), ratio: 1.3,
			})
		}
	}
}
