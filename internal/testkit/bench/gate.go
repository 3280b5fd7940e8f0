package main

import (
	"os"
	"regexp"
	"time"
)

// gateSuite times the comparison of a week's COVID release, with the gate's rules and without.
// Where the previous release is a sample, the same diff is made and no rule is applied.
func gateSuite(b *bench) {
	b.covidWorkspace()
	current := corpus("covid/who-weekly-2025-06.csv")
	text, err := os.ReadFile(current)
	must(err)
	b.write("previous.csv", regexp.MustCompile(`(?m)^2025-06-01,.*\n`).ReplaceAllString(string(text), ""))
	b.once(b.etl, "snapshot", covidStep, "--path-to-file", b.path("previous.csv"))
	const commit = "git add -A; git -c user.name=test -c user.email=test@localhost commit -qm Release"
	// The gate passes over whatever is built from a sample, so the sample income groups must count as real here.
	b.once("sed", "-i", "/sample: true/d", "snapshots/wb/2024-03-11/income_groups.json.dvc")
	const markAsSample = `echo "    sample: true" >> snapshots/covid/latest/cases_deaths.csv.dvc`
	b.once("sh", "-ec", "git init -q; "+commit+"; "+markAsSample+"; "+commit+"; git checkout -q HEAD~1 -- snapshots")
	b.once(b.etl, "snapshot", covidStep, "--path-to-file", current)
	against := func(rev string) timing {
		b.once(b.etl, "diff", covidStep, "--rev", rev)
		return b.measure(nil, b.etl, "diff", covidStep, "--rev", rev)
	}
	bare := against("HEAD")
	b.report(row{work: "`diff` of a week's COVID release, with the gate", got: against("HEAD~1"),
		peer: "the same without the gate", peerGot: bare, limit: bare.wall + time.Second})
}
