package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/browser"
)

func warehouseSuite(b *bench) {
	b.covidWorkspace()
	b.once(b.etl, "run", covidStep)
	load := []string{"run", covidStep, "--grapher"}
	b.report(row{work: "Warehouse: load WHO's file into DuckDB", got: b.measure(func() { b.remove("data/warehouse.duckdb") }, b.etl, load...)})
	b.report(row{work: "Warehouse: unchanged reload, DuckDB", got: b.measure(nil, b.etl, load...), limit: 100 * ms})

	server := &host{b: b}
	defer server.close()
	url := testkit.StartPostgresWith(server, "fsync=on")
	b.env = []string{"ETL_WAREHOUSE=" + url}
	psql := func(command string) timing {
		return b.once("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", command, url)
	}
	loaded := b.measure(func() { psql("DROP SCHEMA public CASCADE; CREATE SCHEMA public; CHECKPOINT") }, b.etl, load...)
	reloaded := b.measure(nil, b.etl, load...)

	const values = "SELECT indicator_id, entity_id, unnest(times) AS time, unnest(numbers) AS value FROM series"
	// The peer gets its rows ready-made, in the quickest format, for a table with no index.
	bareCopy := func(rows, table string) timing {
		psql(`\copy (` + rows + `) TO 'rows.bin' (FORMAT binary)`)
		return b.median(func() timing {
			psql("DROP TABLE IF EXISTS bare; CREATE TABLE bare " + table + "; CHECKPOINT")
			return psql(`\copy bare FROM 'rows.bin' (FORMAT binary)`)
		})
	}
	arrays := bareCopy("TABLE series", "(LIKE series INCLUDING STORAGE)")
	bare := bareCopy(values, "AS "+values+" LIMIT 0")
	count := psql("SELECT to_char(count(*), '999,999,999') FROM bare").stdout
	work := fmt.Sprintf("Warehouse: load its %s values into PostgreSQL", strings.TrimSpace(count))
	b.report(row{work: work, got: loaded, peer: "bare binary `COPY`, a row for each value", peerGot: bare, ratio: 2})
	b.report(row{work: "Warehouse: the same load", got: loaded, peer: "bare binary `COPY` of its finished arrays", peerGot: arrays})
	b.report(row{work: "Warehouse: unchanged reload, PostgreSQL", got: reloaded, limit: 100 * ms})
}

func siteSuite(b *bench) {
	b.covidWorkspace()
	b.once(b.etl, "run", covidStep)
	b.report(row{work: "`site` on WHO's file, into a new folder",
		got: b.measure(func() { b.remove("public") }, b.etl, "site", "public"), limit: 5 * time.Second})
	b.report(row{work: "`site` again, unchanged", got: b.measure(nil, b.etl, "site", "public")})

	chromium := testkit.Program(&host{}, "chromium")
	site := httptest.NewServer(http.FileServer(http.Dir(b.path("public"))))
	defer site.Close()
	tab := browser.Open(chromium, must)
	defer tab.Close()
	// Its values have the most digits.
	tab.Visit(site.URL + "/datasets/grapher/" + covidStep + "/cases_deaths/new_cases_per_million_7_day_avg_right.html")
	tab.Wait(`document.querySelector("#plot canvas")`)
	verdict := "yes"
	if tab.Transferred() >= 1e6 {
		verdict = "**no**"
	}
	fmt.Printf("| An indicator's page in Chromium, uncompressed | %d kB | | | | 1 MB | %s |\n", tab.Transferred()/1e3, verdict)
}
