package main

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"
)

// commandsSuite times the commands that read a whole workspace, on built catalogues that grow tenfold.
func commandsSuite(b *bench) {
	commands := [][]string{
		{"ls"},
		{"graph", "--format", "dot"},
		{"run", "--dry-run"},
		{"check"},
		{"query", "FROM grapher.d00003"},
		{"harmonize", "garden/ns0/2024-01-01/d00003", "--json"},
		{"bump", "ns0/2024-01-01/d00003", "--dry-run"},
		{"gc", "--dry-run"},
		{"site", "public"},
		{"run", "--grapher"},
	}
	timings := make([][]timing, len(commands))
	sizes := []int{10, 100, 1000}
	for _, chains := range sizes {
		b.writeCatalogue("w", chains)
		b.once(b.etl, "-C", "w", "run")
		for i, args := range commands {
			clean := func() { b.remove("public", "w/public", "w/data/warehouse.duckdb") }
			timings[i] = append(timings[i], b.measure(clean, b.etl, append([]string{"-C", "w"}, args...)...))
		}
		b.remove("w")
	}
	for i, args := range commands {
		name := args[0]
		if name == "run" {
			name = strings.Join(args, " ")
		}
		for j := 1; j < len(sizes); j++ {
			b.report(row{
				work: fmt.Sprintf("`%s`, %s chains", name, humanize.Comma(int64(sizes[j]))),
				got:  timings[i][j], peer: "a tenth of it", peerGot: timings[i][j-1], ratio: 12,
			})
		}
	}
}
