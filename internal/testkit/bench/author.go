package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/etl/etl/internal/testkit"
)

// authorSuite times the commands that an author waits for.
func authorSuite(b *bench) {
	b.env = testkit.GitEnv()
	b.covidWorkspace()
	b.once("sh", "-ec", "git init -q -b main; git add dag steps snapshots; git commit -qm Start")
	b.once(b.etl, "run", covidStep)
	b.report(row{work: "A saved `.meta.yml` of the COVID pipeline, under `--watch`", got: b.watched(), limit: 200 * ms})

	const garden = "garden/" + covidStep
	b.once(b.etl, "snapshot", covidStep, "--force", "--path-to-file", corpus("covid/who-weekly-2024-semicolon.csv"))
	b.report(row{work: "`diff` of two WHO releases, building the new one", got: b.once(b.etl, "diff", covidStep).saying(" revised")})
	b.report(row{work: "The same, with both built", got: b.measure(nil, b.etl, "diff", covidStep).saying(" revised"), limit: 2 * time.Second})

	b.once("git", "checkout", "snapshots")
	b.write("dag/revised.yml", "include: [dag/main.yml]\nsteps:\n  data://garden/covid/latest/revised: [data://"+garden+"]\n")
	b.write("steps/garden/covid/latest/revised.sql", "SELECT country, date, COLUMNS(* EXCLUDE (country, date)) + 1 FROM garden.cases_deaths")
	b.write("steps/garden/covid/latest/revised.meta.yml", "tables: {revised: {primary_key: [country, date]}}")
	b.once(b.etl, "run", "--dag-path", "dag/revised.yml", "latest/revised")
	got := b.measure(nil, b.etl, "diff", "--dag-path", "dag/revised.yml", garden, "latest/revised")
	b.report(row{work: "`diff` of two 500,000-row COVID tables, every value revised", got: got.saying(" revised"), limit: 2 * time.Second})

	b.writeCatalogue("usual", 1000)
	b.report(row{work: "`check` of 3,000 steps, none built", got: b.measure(nil, b.etl, "-C", "usual", "check"), limit: 3 * time.Second})
}

// watched is the time from saving garden's metadata until grapher's has it too.
func (b *bench) watched() timing {
	const spec = "steps/garden/" + covidStep + ".meta.yml"
	original, err := os.ReadFile(b.path(spec))
	must(err)
	cmd := exec.Command(b.etl, "-C", b.dir, "run", covidStep, "--watch")
	stderr, err := cmd.StderrPipe()
	must(err)
	must(cmd.Start())
	defer func() {
		_, _ = cmd.Process.Kill(), cmd.Wait()
		b.write(spec, string(original))
	}()
	lines := bufio.NewScanner(stderr)
	idle := func() {
		for lines.Scan() && !strings.HasPrefix(lines.Text(), "Watching") {
		}
	}
	idle()
	return b.median(func() timing {
		start := time.Now()
		title := fmt.Sprint("Saved at ", start.UnixNano())
		b.write(spec, strings.Replace(string(original), "dataset:\n", "dataset:\n  owners: ["+title+"]\n", 1))
		idle()
		wall := time.Since(start)
		if index, _ := os.ReadFile(b.path("data/grapher/" + covidStep + "/index.json")); !strings.Contains(string(index), title) {
			must(fmt.Errorf("the edit of %s did not reach grapher", spec))
		}
		return timing{wall: wall}
	})
}
