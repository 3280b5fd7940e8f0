package main

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/testkit/providertest"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func (b *bench) observationCounts() []int {
	if b.quick {
		return []int{1_000_000}
	}
	return []int{1_000_000, 10_000_000}
}

// unround gives a provider's reply an ordinary size. One with a round number of
// observations, about one in 500, is asked for again in case the provider cut it off.
func unround(observations int) int { return observations - 1 }

// sdmxRead times each format beside polars, which turns the same observations
// from CSV into Parquet.
func sdmxRead(b *bench) {
	python := pythonWith("polars")
	const convert = "import polars; polars.read_csv('message').write_parquet('peer.parquet')"
	for _, n := range b.observationCounts() {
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

// sdmxLargeFlow times fetch and convert beside sdmx read of the same file.
func sdmxLargeFlow(b *bench) {
	provider := providertest.Start()
	defer provider.Close()
	fetch := []string{"sdmx", "fetch", "ILO", "SAMPLE", "--agency", "TEST", "--url", provider.URL, "--out-dir", "history", "--json"}
	for _, n := range b.observationCounts() {
		data := sdmxtest.Dataset{Seed: b.seed, Observations: unround(n)}
		flow := providertest.Flow{ID: "SAMPLE", Updated: "2026-01-01T00:00:00Z", Structure: data.Structure(), DataFile: b.path("message")}
		for _, f := range []struct {
			format sdmxtest.Format
			name   string
		}{{sdmxtest.CSV1, "SDMX-CSV"}, {sdmxtest.Specific, "structure-specific XML"}} {
			must(data.WriteFile(flow.DataFile, f.format))
			provider.Put(flow)
			read := b.measure(nil, b.etl, "sdmx", "read", "message", "-o", "x.parquet")
			report := func(command string, got timing, proof string) {
				work := fmt.Sprintf("`sdmx %s`, %s observations, %s", command, humanize.Comma(int64(n)), f.name)
				b.report(row{work: work, got: got.saying(proof), peer: "`sdmx read`", peerGot: read, ratio: 3, megabytes: 300})
			}
			b.once(b.etl, "sdmx", "download", "ILO", "mirror", "--url", provider.URL)
			report("convert", b.measure(func() { b.remove("series") }, b.etl, "sdmx", "convert", "mirror", "series", "--json"), fmt.Sprint(`"observations": `, unround(n)))
			b.remove("mirror", "series")
			report("fetch", b.measure(func() { b.remove("history") }, b.etl, fetch...), `"appended": true`)
		}

		must(sdmxtest.Dataset{Seed: b.seed, Observations: unround(1000)}.WriteFile(flow.DataFile, sdmxtest.CSV1))
		updated := time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
		got := b.measure(func() {
			updated = updated.Add(time.Hour)
			flow.Updated = updated.Format(time.RFC3339)
			provider.Put(flow)
		}, b.etl, fetch...)
		b.report(row{work: fmt.Sprintf("`sdmx fetch`, 1,000 observations onto a history of %s", humanize.Comma(int64(n))), got: got.saying(`"appended": true`)})
		b.remove("history")
	}
}

// sdmxCatalogue times a mirror of many small flows, whose update signals come with their list.
func sdmxCatalogue(b *bench) {
	provider := providertest.Start()
	defer provider.Close()
	for i := range 5000 {
		provider.Put(providertest.Example(fmt.Sprintf("flow_%d_%04d", b.seed, i)))
	}
	for _, c := range []struct {
		args  []string
		limit time.Duration
	}{
		{[]string{"sdmx", "download", "ESTAT", "mirror", "--url", provider.URL}, 2 * time.Second},
		{[]string{"sdmx", "convert", "mirror", "series"}, 0},
	} {
		b.report(row{work: fmt.Sprintf("`sdmx %s`, 5,000 small flows, all new", c.args[1]), got: b.once(b.etl, c.args...)})
		got := b.measure(nil, b.etl, c.args...).saying("5000 unchanged")
		b.report(row{work: fmt.Sprintf("`sdmx %s`, 5,000 flows, none changed", c.args[1]), got: got, limit: c.limit})
	}
}
