package main

import (
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/etl/etl/internal/testkit/samples"
)

const covidStep = "covid/latest/cases_deaths"

// covidWorkspace makes b.dir a copy of the repository's workspace, pinned to WHO's real file.
func (b *bench) covidWorkspace() {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	must(err)
	must(samples.CopyWorkspace(filepath.Dir(string(module)), b.dir))
	b.once(b.etl, "snapshot", covidStep, "--path-to-file", corpus("covid/who-weekly-2025-06.csv"))
	b.once(b.etl, "snapshot", "demography/2024-07-15/population", "--path-to-file", corpus("covid/population.csv"))
}

// dailyReports is another shape than WHO's weekly file: a quarter of the places report on most days of twenty years, in no order.
const dailyReports = `SELECT date_reported, country_code, country, who_region,
    hash(country, day, %[1]d) %% 900 AS new_cases, sum(new_cases) OVER so_far AS cumulative_cases,
    hash(day, country, %[1]d) %% 7 AS new_deaths, sum(new_deaths) OVER so_far AS cumulative_deaths
FROM (SELECT DISTINCT country_code, country, who_region FROM meadow.cases_deaths WHERE hash(country) %% 4 = 0),
    (SELECT range AS day, DATE '2005-01-01' + range::INTEGER AS date_reported FROM range(7300))
WHERE hash(country, day) %% 10 > 0
WINDOW so_far AS (PARTITION BY country ORDER BY day)
ORDER BY hash(day, country)`

// tenfoldReports repeats the 283 weeks of WHO's file ten times, one after another.
const tenfoldReports = `SELECT * EXCLUDE (n) REPLACE (date_reported - 283 * 7 * n::INTEGER AS date_reported)
FROM meadow.cases_deaths, range(10) r(n) ORDER BY country, date_reported`

// covidLimit is 0.6 of the 2 s that the first release takes on two cores, which makes it 20 times as fast as owid/etl.
const covidLimit = 1200 * ms

func covidSuite(b *bench) {
	b.covidWorkspace()
	clean := func() { b.remove("data", ".etl/state") }
	b.report(row{work: "COVID pipeline on WHO's file, clean",
		got: b.measure(clean, b.etl, "run", covidStep), limit: covidLimit, megabytes: 700})
	b.report(row{work: "COVID pipeline, no-op", got: b.measure(nil, b.etl, "run", covidStep), limit: 40 * ms})
	b.report(row{work: "`query`, a sum over its 500,000 rows",
		got: b.measure(nil, b.etl, "query", "SELECT country, sum(new_cases) FROM garden.cases_deaths GROUP BY ALL")})
	b.report(row{work: "Its export as CSV", got: b.measure(func() { b.remove("data/export") }, b.etl, "run", covidStep, "--export")})

	b.once(b.etl, "query", fmt.Sprintf(dailyReports, b.seed), "-o", "daily.csv")
	b.once(b.etl, "query", tenfoldReports, "-o", "tenfold.csv")
	runOn := func(file string) timing {
		b.once(b.etl, "snapshot", covidStep, "--path-to-file", file)
		return b.measure(clean, b.etl, "run", covidStep)
	}
	b.report(row{work: "COVID pipeline on daily reports of about 60 places over 20 years", got: runOn("daily.csv")})
	if !b.quick {
		b.report(row{work: "COVID pipeline on ten times WHO's file", got: runOn("tenfold.csv"), limit: 10 * covidLimit})
	}
}
