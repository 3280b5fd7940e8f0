package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// loadShape is a grapher table of made-up values.
type loadShape struct {
	name       string
	from, time string // SQL for its key columns, and the one that is time
	dimensions string
	values     []string // SQL
}

// loadSuite times large loads into DuckDB under a memory limit, beside DuckDB gathering the same series.
func loadSuite(b *bench) {
	items := []int{1000, 10_000}
	if b.quick {
		items = items[:1]
	}
	for _, n := range items {
		b.timeLoad(loadShape{
			name: fmt.Sprintf("%s rows as %s indicators", humanize.Comma(int64(n)*20_000), humanize.Comma(int64(n)*10)),
			from: fmt.Sprintf("SELECT 'Country ' || c AS country, y AS year, 'Item ' || i AS item, 'Element ' || e AS element "+
				"FROM range(200) a(c), range(%d) b(i), range(10) d(e), range(2015, 2025) f(y)", n),
			time: "year", dimensions: "item, element", values: []string{"hash(country, year, item, element) % 10000000 / 100"},
		})
	}
	monthly := loadShape{
		name: "2,160,000 monthly rows of 8 sparse counts",
		from: "SELECT 'District ' || c AS country, (DATE '1990-01-01' + INTERVAL (m) MONTH)::DATE AS date, 5 * g AS age " +
			"FROM range(300) a(c), range(400) b(m), range(18) d(g)",
		time: "date", dimensions: "age",
	}
	for i := range 8 {
		monthly.values = append(monthly.values, fmt.Sprintf("nullif(greatest(hash(country, date, age, %d) %% 900, 300), 300)::BIGINT", i))
	}
	b.timeLoad(monthly)
}

func (b *bench) timeLoad(shape loadShape) {
	const step, limitMB = "grapher/bench/latest/large", 500
	var values, variables, lists []string
	for i, value := range shape.values {
		values = append(values, fmt.Sprintf("%s AS v%d", value, i))
		variables = append(variables, fmt.Sprintf("v%d: {title: V%[1]d}", i))
		lists = append(lists, fmt.Sprintf("list(v%d)", i))
	}
	b.remove("data", ".etl", "etl.yml")
	b.write("dag/main.yml", "steps:\n  data://"+step+":\n")
	b.write("steps/"+step+".sql", "SELECT *, "+strings.Join(values, ", ")+" FROM ("+shape.from+")")
	b.write("steps/"+step+".meta.yml", fmt.Sprintf(`dataset: {title: Made-up sample}
definitions: {common: {unit: things, origins: [{producer: Generator, title: Made-up data}]}}
tables: {large: {primary_key: [country, %s, %s], variables: {%s}}}
`, shape.time, shape.dimensions, strings.Join(variables, ", ")))
	b.once(b.etl, "run")

	b.write("etl.yml", fmt.Sprintf("memory_limit: %dMB\n", limitMB))
	got := b.measure(func() { b.remove("data/warehouse.duckdb") }, b.etl, "run", "--grapher")
	// The peer has no memory limit, and leaves its lists in no order.
	peer := b.measure(func() { b.remove("peer.duckdb") }, pythonWith("duckdb"), "-c", fmt.Sprintf(`import duckdb
duckdb.connect("peer.duckdb").execute("""SET enable_progress_bar = false; CREATE TABLE series AS
SELECT %s, country, list(%s), %s FROM 'data/%s/large.parquet' GROUP BY ALL""").close()`,
		shape.dimensions, shape.time, strings.Join(lists, ", "), step))
	b.report(row{
		work: fmt.Sprintf("Warehouse: load %s, with a %d MB memory limit", shape.name, limitMB),
		got:  got, peer: "DuckDB's `GROUP BY`", peerGot: peer, ratio: 3, megabytes: limitMB + 300,
	})
}
