package main

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/testkit/sdmxtest"
)

// sdmxRead times each format beside polars, which turns the same observations
// from CSV into Parquet.
func sdmxRead(b *bench) {
	python := pythonWith("polars")
	const convert = "import polars; polars.read_csv('message').write_parquet('peer.parquet')"
	for _, n := range []int{1_000_000, 10_000_000} {
		if b.quick && n > 1_000_000 {
			break
		}
		var peer timing
		for _, f := range []struct {
			format sdmxtest.Format
			name   string
			ratio  float64
		}{
			{sdmxtest.CSV1, "SDMX-CSV", 1.5},
			{sdmxtest.Specific, "structure-specific XML", 2},
			{sdmxtest.JSON2, "SDMX-JSON", 2},
			{sdmxtest.Generic, "generic XML", 3},
		} {
			must(sdmxtest.Dataset{Seed: b.seed, Observations: n}.WriteFile(b.path("message"), f.format))
			if f.format == sdmxtest.CSV1 {
				peer = b.measure(nil, python, "-c", convert)
			}
			r := row{
				work: fmt.Sprintf("`sdmx read` to Parquet, %s observations, %s", humanize.Comma(int64(n)), f.name),
				got:  b.measure(nil, b.etl, "sdmx", "read", "message", "-o", "x.parquet"),
				peer: "polars on CSV", peerGot: peer, megabytes: 200,
			}
			if n == 1_000_000 {
				r.ratio = f.ratio
			}
			b.once(python, "-c", sameObservations)
			b.report(r)
		}
	}
}

// sameObservations fails unless both wrote the same periods and values.
const sameObservations = `import polars
ours, theirs = (polars.read_parquet(f, columns=['TIME_PERIOD', 'OBS_VALUE']) for f in ('x.parquet', 'peer.parquet'))
assert ours.equals(theirs)`
