package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/testkit"
)

// release is a CSV of series with 500 days each, whose numbers are all multiplied by a factor.
type release struct {
	rows, columns int
	factor        float64
}

// pinRelease writes a release as release.csv, pins it and commits it, in a workspace with one meadow step.
func (b *bench) pinRelease(r release) {
	random := rand.New(rand.NewPCG(b.seed, 0))
	b.stream("release.csv", func(w *bufio.Writer) {
		fmt.Fprint(w, "place,date")
		for c := range r.columns {
			fmt.Fprintf(w, ",v%d", c)
		}
		for i := range r.rows {
			fmt.Fprintf(w, "\nMunicipality %d,%s", i/500, time.Date(2020, 1, 1+i%500, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
			for range r.columns {
				fmt.Fprintf(w, ",%.1f", (1000+1000*random.Float64())*r.factor)
			}
		}
		fmt.Fprintln(w)
	})
	if _, err := os.Stat(b.path(".git")); err != nil {
		b.write("dag/main.yml", "steps:\n  data://meadow/x/latest/t: [snapshot://x/latest/t.csv]\n")
		b.write("steps/meadow/x/latest/t.sql", "FROM snapshot.t")
		b.write("steps/meadow/x/latest/t.meta.yml", "tables: {t: {primary_key: [place, date]}}")
		b.write("snapshots/x/latest/t.csv.dvc", "meta:\n  origin: {producer: Generator, title: Made-up data, date_accessed: 2024-01-01}\n")
		b.once("git", "init", "-q", "-b", "main")
	}
	b.once(b.etl, "snapshot", "x/latest/t", "--path-to-file", "release.csv")
	b.once("sh", "-ec", "git add dag steps snapshots; git commit -qm Release")
	b.once(b.etl, "run")
}

// boundedSuite holds the commands that compare and read tables to memory_limit, plus 300 MB.
func boundedSuite(b *bench) {
	b.env = append(testkit.GitEnv(), "ETL_MEMORY_LIMIT=500MB")
	releases := []release{{500_000, 38, 1.001}, {3_000_000, 2, 1000}}
	if !b.quick {
		releases = append(releases, release{5_000_000, 38, 1.001})
	}
	for _, r := range releases {
		b.remove(".git", ".etl", "data", "old")
		b.pinRelease(release{r.rows, r.columns, 1})
		b.once("cp", "-R", "data/meadow/x/latest/t", "old")
		b.pinRelease(r)
		report := func(work string, args ...string) {
			size := fmt.Sprintf(", %s rows of %d values, under 500 MB", humanize.Comma(int64(r.rows)), r.columns)
			b.report(row{work: work + size, got: b.once(b.etl, args...), megabytes: 800})
		}
		report(fmt.Sprintf("`diff` and the gate, every value times %g", r.factor), "diff", "old", "data/meadow/x/latest/t")
		report("`query` to CSV", "query", "FROM meadow.t", "-o", "out.csv")
		report("`log` of two releases", "log")
		report("`query --vintages` of both to CSV", "query", "--vintages", "FROM meadow.t", "-o", "out.csv")
	}
}
