package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// shapesSuite builds awkward workspaces at two sizes, to show that time grows no faster than the job.
func shapesSuite(b *bench) {
	for _, shape := range []struct {
		work  string
		size  int
		write func(b *bench, dir string, size int)
	}{
		{"a chain %d steps deep", 100, deepChain},
		{"a union of %d datasets", 50, wideFanIn},
		{"a table of %d columns", 200, wideTable},
		{"%d cells of 100 kB", 100, longStrings},
	} {
		var smaller timing
		for i, size := range []int{shape.size, 10 * shape.size} {
			shape.write(b, "w", size)
			cold, _ := b.coldAndNoOp("w")
			r := row{work: "Cold build of " + fmt.Sprintf(shape.work, size), got: cold}
			if i > 0 {
				r.peer, r.peerGot, r.ratio = "a tenth of it", smaller, 12
			}
			b.report(r)
			b.remove("w")
			smaller = cold
		}
	}
}

func deepChain(b *bench, dir string, depth int) {
	dag := "steps:\n  data://garden/n/1/s0:\n"
	b.write(dir+"/steps/garden/n/1/s0.sql", "SELECT range AS n FROM range(60)")
	for i := 1; i < depth; i++ {
		dag += fmt.Sprintf("  data://garden/n/1/s%d: [data://garden/n/1/s%d]\n", i, i-1)
		b.write(fmt.Sprintf("%s/steps/garden/n/1/s%d.sql", dir, i), fmt.Sprintf("SELECT n + 1 AS n FROM garden.s%d", i-1))
	}
	b.write(dir+"/dag/main.yml", dag)
}

func wideFanIn(b *bench, dir string, width int) {
	dag := "steps:\n  data://garden/n/1/everything:\n"
	var selects []string
	for i := range width {
		dag += fmt.Sprintf("    - data://meadow/n/1/s%d:\n", i)
		b.write(fmt.Sprintf("%s/steps/meadow/n/1/s%d.sql", dir, i), fmt.Sprintf("SELECT range + %d AS n FROM range(60)", i))
		selects = append(selects, fmt.Sprintf("FROM meadow.s%d", i))
	}
	b.write(dir+"/steps/garden/n/1/everything.sql", strings.Join(selects, "\nUNION ALL "))
	b.write(dir+"/dag/main.yml", dag)
}

func wideTable(b *bench, dir string, columns int) {
	random := rand.New(rand.NewPCG(b.seed, 1))
	var csv strings.Builder
	csv.WriteString("id")
	for c := range columns {
		fmt.Fprintf(&csv, ",c%d", c)
	}
	for row := range 1000 {
		fmt.Fprintf(&csv, "\n%d", row)
		for range columns {
			fmt.Fprintf(&csv, ",%d", random.IntN(1000))
		}
	}
	twoSteps(b, dir, csv.String(), "SELECT id, COLUMNS('^c') + 1 FROM meadow.t")
}

func longStrings(b *bench, dir string, rows int) {
	random := rand.New(rand.NewPCG(b.seed, 2))
	var csv strings.Builder
	csv.WriteString("id,text")
	for row := range rows {
		fmt.Fprintf(&csv, "\n%d,", row)
		for range 100_000 / 17 {
			fmt.Fprintf(&csv, "%016x ", random.Uint64())
		}
	}
	twoSteps(b, dir, csv.String(), "SELECT id, upper(text) AS text FROM meadow.t")
}

func twoSteps(b *bench, dir, csv, garden string) {
	b.pin(dir, "n/1/t.csv", csv+"\n")
	b.write(dir+"/dag/main.yml", "steps:\n  data://garden/n/1/t:\n    - data://meadow/n/1/t:\n      - snapshot://n/1/t.csv\n")
	b.write(dir+"/steps/meadow/n/1/t.sql", "FROM snapshot.t")
	b.write(dir+"/steps/garden/n/1/t.sql", garden)
	b.write(dir+"/steps/garden/n/1/t.meta.yml", "tables: {t: {primary_key: [id]}}")
}
