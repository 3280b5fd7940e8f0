package main

import (
	"os"

	"github.com/etl/etl/internal/testkit"
)

func deliverySuite(b *bench) {
	b.covidWorkspace()
	dag, err := os.ReadFile(b.path("dag/main.yml"))
	must(err)
	b.write("dag/all.yml", string(dag))
	b.write("dag/main.yml", "include: [dag/all.yml]\nsteps:\n  warehouse://garden/"+covidStep+":\n")
	b.once(b.etl, "run", covidStep)
	const table = "data/garden/" + covidStep + "/cases_deaths.parquet"

	const columns = "country, date, new_cases, total_cases, new_cases_per_million"
	got := b.measure(nil, b.etl, "query", "SELECT "+columns+" FROM garden.cases_deaths LIMIT 100000", "-o", "ours.xlsx")
	peer := b.measure(nil, pythonWith("openpyxl"), "-c",
		"import pandas; pandas.read_parquet('"+table+"', columns='"+columns+"'.split(', '))[:100000].to_excel('peer.xlsx', index=False)")
	b.report(row{work: "`query -o`: 100,000 rows of five columns as xlsx", got: got, peer: "pandas with openpyxl", peerGot: peer, ratio: 0.1})

	load := []string{"run", "warehouse://", "--grapher"}
	got = b.measure(func() { b.remove("data/warehouse.duckdb") }, b.etl, load...)
	peer = b.measure(func() { b.remove("peer.duckdb") }, pythonWith("duckdb"), "-c", `import duckdb
duckdb.connect("peer.duckdb").execute("CREATE TABLE t AS FROM '`+table+`'; ALTER TABLE t ADD PRIMARY KEY (country, date)").close()`)
	b.report(row{work: "Tables: load garden's COVID table into DuckDB", got: got, peer: "DuckDB from Python", peerGot: peer, ratio: 2})

	server := &host{b: b}
	defer server.close()
	url := testkit.StartPostgresWith(server, "fsync=on")
	b.env = []string{"ETL_WAREHOUSE=" + url}
	psql := func(command string) timing {
		return b.once("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", command, url)
	}
	got = b.measure(func() { psql("DROP SCHEMA public CASCADE; CREATE SCHEMA public; CHECKPOINT") }, b.etl, load...)
	// The peer gets its CSV ready-made.
	psql(`\copy garden_covid_cases_deaths TO 'rows.csv' (FORMAT csv)`)
	peer = b.median(func() timing {
		psql("DROP TABLE IF EXISTS bare; CREATE TABLE bare (LIKE garden_covid_cases_deaths INCLUDING INDEXES); CHECKPOINT")
		return psql(`\copy bare FROM 'rows.csv' (FORMAT csv)`)
	})
	b.report(row{work: "Tables: the same into PostgreSQL", got: got, peer: "`psql`'s `\\copy` of a finished CSV", peerGot: peer, ratio: 2})
	b.report(row{work: "Tables: unchanged reload, PostgreSQL", got: b.measure(nil, b.etl, load...)})
}
