package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/testkit/samples"
)

// regionsSuite sums wide tables of every country and 65 years, to show that a rule of coverage costs little at any width.
func regionsSuite(b *bench) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	must(err)
	must(samples.CopyWorkspace(filepath.Dir(string(module)), b.dir))
	b.write("dag/main.yml", `include: [dag/reference.yml]
steps:
  data://meadow/n/1/wide: [data://garden/regions/2023-01-01/regions]
  data://garden/n/1/sums: [data://meadow/n/1/wide, data://garden/regions/2023-01-01/regions]
`)
	b.write("steps/garden/n/1/sums.meta.yml", "tables: {sums: {primary_key: [country, year]}}")
	widen := func(width, years int) {
		var columns strings.Builder
		for i := range width {
			fmt.Fprintf(&columns, ", CASE WHEN hash(name, year, %d) %% 3 > 0 THEN hash(name, year, %[1]d) %% 10000 / 7 END AS c%[1]d", i)
		}
		b.write("steps/meadow/n/1/wide.sql", "SELECT name AS country, year"+columns.String()+
			fmt.Sprintf(" FROM garden.regions, range(%d, 2025) t(year)", 2025-years)+
			" WHERE region_type = 'country' AND NOT is_historical AND continent IS NOT NULL")
		b.once(b.etl, "run", "meadow/n/1/wide")
	}
	sum := func(rule string) timing {
		b.write("steps/garden/n/1/sums.sql", "FROM with_regions(meadow.wide, sum := ['*']"+rule+")")
		return b.measure(func() { b.remove("data/garden/n") }, b.etl, "run", "garden/n/1/sums")
	}
	work := func(width int, rule string) string {
		return fmt.Sprintf("`with_regions` on %s columns, with `%s`", humanize.Comma(int64(width)), rule)
	}

	widen(500, 65)
	plain := sum("")
	for _, rule := range []string{"max_frac_nulls", "min_frac_countries"} {
		b.report(row{work: work(500, rule), got: sum(", " + rule + " := 0.5"), peer: "no rule", peerGot: plain, ratio: 2})
	}
	widen(1500, 65)
	b.report(row{work: work(1500, "min_frac_countries"), got: sum(", min_frac_countries := 0.5"), megabytes: 4000})

	beside := func(work, rule string) {
		plain := sum("")
		b.report(row{work: work, got: sum(rule), peer: "no rule", peerGot: plain, ratio: 2})
	}
	widen(40, 1000)
	beside("`with_regions` on 40 columns of 1,000 years, with three rules", ", min_countries := 3, max_nulls := 60, min_frac_countries := 0.5")
	if !b.quick {
		widen(500, 650)
		beside(work(500, "min_frac_countries")+", over 650 years", ", min_frac_countries := 0.5")
	}
}
