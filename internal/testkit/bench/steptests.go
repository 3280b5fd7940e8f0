package main

import (
	"fmt"
	"strings"
	"time"
)

const testedStep = `CREATE TEMP TABLE named AS SELECT harmonize(country) AS country, year, cases, people FROM meadow.reports;
SELECT country, year, sum(cases) AS cases, per_million(sum(cases), max(people)) AS rate FROM named GROUP BY ALL`

const stepTest = `  - name: case %[1]d
    given:
      meadow.reports:
        - {country: FRA, year: 2020, cases: %[1]d, people: 1000000}
        - {country: France, year: 2020, cases: 1, people: 1000000}
        - {country: Viet Nam, year: 2021, cases: 4, people: 2000000}
    expect:
      %[3]s:
        - {country: France, year: 2020, cases: %[2]d, rate: %[2]d}
        - {country: Vietnam, year: 2021, cases: 4, rate: 2}
`

// stepTestsSuite times 100 tests of 20 steps that harmonise and aggregate, in a workspace where nothing is built.
func stepTestsSuite(b *bench) {
	b.once(b.etl, "init", "--empty", ".")
	dag := "include: [dag/reference.yml]\nsteps:\n  data://meadow/bench/latest/reports: [snapshot://bench/latest/reports.csv]\n"
	b.write("snapshots/bench/latest/reports.csv.dvc", "meta: {origin: {producer: Sample, title: Sample}}\n")
	b.write("steps/meadow/bench/latest/reports.sql", "FROM snapshot.reports")
	for step := range 20 {
		name := fmt.Sprint("rates_", step)
		dag += "  data://garden/bench/latest/" + name + ": [data://meadow/bench/latest/reports, data://garden/regions/2023-01-01/regions]\n"
		var tests strings.Builder
		for i := range 5 {
			fmt.Fprintf(&tests, stepTest, 5*step+i, 5*step+i+1, name)
		}
		b.write("steps/garden/bench/latest/"+name+".sql", testedStep)
		b.write("steps/garden/bench/latest/"+name+".test.yml", "tests:\n"+tests.String())
	}
	b.write("dag/main.yml", dag)
	b.report(row{work: "100 tests of 20 steps, with nothing built", got: b.measure(nil, b.etl, "test"), limit: 2 * time.Second})
}
