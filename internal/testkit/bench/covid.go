package main

import (
	"os/exec"
	"path/filepath"
	"time"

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

func covidSuite(b *bench) {
	b.covidWorkspace()
	clean := func() { b.remove("data", ".etl/state") }
	b.report(row{work: "COVID pipeline on WHO's file, clean",
		got: b.measure(clean, b.etl, "run", covidStep), limit: 3400 * time.Millisecond, megabytes: 700})
	b.report(row{work: "COVID pipeline, no-op", got: b.measure(nil, b.etl, "run", covidStep), limit: 40 * ms})
	b.report(row{work: "`query`, a sum over its 500,000 rows",
		got: b.measure(nil, b.etl, "query", "SELECT country, sum(new_cases) FROM garden.cases_deaths GROUP BY ALL")})
	b.report(row{work: "Its export as CSV", got: b.measure(func() { b.remove("data/export") }, b.etl, "run", covidStep, "--export")})
}
