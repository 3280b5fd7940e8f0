package main

import "fmt"

// sumsWork is a garden step over a made-up table t, whose key is country, indicator and day.
type sumsWork struct {
	name, key, query string
	value            string // the SQL of the column value, from the row's number i
}

// sumsSuite times steps that add floats, beside DuckDB's own sums, which are neither exact nor repeatable.
func sumsSuite(b *bench) {
	const cents = "(hash(i, %d) %% 10000000) / 100"
	windows := sumsWork{"Float sums and windows", "country, indicator, day", `SELECT country, indicator, day, value,
  sum(value) OVER (PARTITION BY country, indicator ORDER BY day) AS cumulative,
  avg(value) OVER (PARTITION BY country, indicator ORDER BY day ROWS 6 PRECEDING) AS smoothed,
  value / sum(value) OVER (PARTITION BY indicator, day) AS share
FROM t`, fmt.Sprintf(cents, b.seed)}
	groups := sumsWork{"Float sums and means in groups", "indicator, day",
		"SELECT indicator, day, sum(value) AS total, avg(value) AS mean FROM t GROUP BY ALL", windows.value}
	ranges := sumsWork{"Monthly windows of signed floats with gaps", windows.key, `SELECT country, indicator, day,
  sum(value) OVER month AS net, avg(value) FILTER (value > 0) OVER month AS mean_gain FROM t
WINDOW month AS (PARTITION BY country, indicator ORDER BY day RANGE INTERVAL 29 DAYS PRECEDING)`,
		fmt.Sprintf("CASE WHEN i %% 11 > 0 THEN tan(hash(i, %d) %% 1000003) END", b.seed)}
	b.timeSums(windows, 4_000_000)
	b.timeSums(groups, 4_000_000)
	b.timeSums(ranges, 2_000_000)
	if !b.quick {
		b.timeSums(windows, 40_000_000)
	}
}

func (b *bench) timeSums(w sumsWork, rows int) {
	const meadow, garden = "meadow/bench/latest/t", "garden/bench/latest/sums"
	b.write("etl.yml", "")
	b.write("dag/main.yml", fmt.Sprintf("steps:\n  data://%[1]s: []\n  data://%[2]s:\n    - data://%[1]s\n", meadow, garden))
	b.write("steps/"+meadow+".sql", fmt.Sprintf(`SELECT 'Country ' || (i // %d) AS country, (i // 1000 %% %d)::INT AS indicator,
  DATE '2020-01-01' + (i %% 1000)::INT AS day, %s AS value FROM range(%d) r(i)`, rows/200, rows/200_000, w.value, rows))
	b.write("steps/"+meadow+".meta.yml", "tables: {t: {primary_key: [country, indicator, day]}}\n")
	b.write("steps/"+garden+".sql", "WITH t AS (FROM meadow.t) "+w.query)
	b.write("steps/"+garden+".meta.yml", "tables: {sums: {primary_key: ["+w.key+"]}}\n")
	b.once(b.etl, "run", meadow)

	got := b.measure(nil, b.etl, "run", garden, "--only", "--force")
	b.write("peer.sql", fmt.Sprintf(`SET enable_progress_bar=false;
COPY (WITH t AS (FROM 'data/%s/t.parquet') %s ORDER BY %s) TO 'peer.parquet'`, meadow, w.query, w.key))
	python := pythonWith("duckdb")
	peer := b.measure(nil, python, "-c", `import duckdb; duckdb.sql(open("peer.sql").read())`)
	b.once(python, "-c", `import duckdb, math
ours, theirs = (duckdb.sql(f"SELECT count(*), sum(COLUMNS(* EXCLUDE (day))) FROM (SELECT COLUMNS(lambda c: c != 'country') FROM '{p}')").fetchone()
    for p in ("data/`+garden+`/sums.parquet", "peer.parquet"))
assert all(math.isclose(a, b) for a, b in zip(ours, theirs, strict=True)), (ours, theirs)`)
	b.report(row{work: fmt.Sprintf("%s over %d,000,000 rows", w.name, rows/1e6), got: got, peer: "DuckDB", peerGot: peer, ratio: 1.3})
}
