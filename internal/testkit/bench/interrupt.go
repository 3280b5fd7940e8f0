package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

// interruptSuite times each command from Ctrl-C to its end.
func interruptSuite(b *bench) {
	const rows, large = 4_000_000, " of 4,000,000 rows"
	b.env = testkit.GitEnv()
	b.pinRelease(release{rows, 4, 1})
	b.pinRelease(release{rows, 4, 2})
	for _, args := range [][]string{
		{"run", "--force"},
		{"query", "FROM meadow.t", "-o", "out.csv"},
		{"diff", "--rev", "HEAD~1"},
		{"log"},
		{"new", "y/latest/u", "--file", "release.csv"},
		{"snapshot", "x/latest/t", "--force", "--path-to-file", "release.csv"},
	} {
		b.timeInterrupts("`"+args[0]+"`"+large, args...)
	}

	b.write("dag/export.yml", "steps:\n  data://meadow/x/latest/t: [snapshot://x/latest/t.csv]\n"+
		"  export://files/x/latest/t: [data://meadow/x/latest/t]\n")
	b.write("steps/export/files/x/latest/t.sql", "FROM meadow.t LIMIT 1000000")
	b.write("steps/export/files/x/latest/t.meta.yml", "formats: [csv, xlsx]")
	b.once(b.etl, "run")
	b.timeInterrupts("an export of 1,000,000 rows to CSV and Excel", "run", "--export", "--dag-path", "dag/export.yml")

	b.once(b.etl, "init", "names", "--empty")
	b.write("names/dag/names.yml", "include: [dag/main.yml]\nsteps:\n  data://garden/x/latest/t: [data://garden/regions/2023-01-01/regions]\n")
	b.write("names/steps/garden/x/latest/t.sql", "SELECT harmonize('Municipality ' || range) AS place FROM range(20000)")
	b.timeInterrupts("`harmonize` of 20,000 unknown names", "-C", "names", "harmonize", "x/latest/t", "--json", "--dag-path", "dag/names.yml")

	data := sdmxtest.Dataset{Seed: b.seed, Observations: rows}
	must(data.WriteFile(b.path("message"), sdmxtest.Specific))
	provider := providertest.Start(providertest.Flow{ID: "SAMPLE", Structure: data.Structure(), DataFile: b.path("message")})
	defer provider.Close()
	b.once(b.etl, "sdmx", "download", "ILO", "mirror", "--url", provider.URL)
	b.timeInterrupts("`sdmx convert`"+large, "sdmx", "convert", "mirror", "series", "--force")
	b.timeInterrupts("`sdmx fetch`"+large, "sdmx", "fetch", "ILO", "SAMPLE", "--agency", "TEST", "--url", provider.URL, "--out-dir", "history")
}

// timeInterrupts reports the slowest of a few moments in a command's work.
func (b *bench) timeInterrupts(work string, args ...string) {
	var slowest time.Duration
	for _, after := range []time.Duration{200 * ms, 700 * ms, 2 * time.Second} {
		slowest = max(slowest, b.interrupt(after, args))
	}
	b.report(row{work: "Ctrl-C during " + work, got: timing{wall: slowest}, limit: time.Second})
}

// interrupt returns how long etl takes to end after Ctrl-C.
func (b *bench) interrupt(after time.Duration, args []string) time.Duration {
	var stderr strings.Builder
	cmd := exec.Command(b.etl, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = b.dir, append(os.Environ(), b.env...), &stderr
	must(cmd.Start())
	time.Sleep(after)
	sent := time.Now()
	must(cmd.Process.Signal(os.Interrupt))
	err := cmd.Wait()
	// On a busy machine the signal can come before etl listens for it, and then there is no exit code.
	if cmd.ProcessState.ExitCode() > 0 && !strings.Contains(stderr.String(), "interrupted") {
		must(fmt.Errorf("%s: %w\n%s", cmd, err, &stderr))
	}
	return time.Since(sent)
}
