package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/testkit/providertest"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

// sdmxLargeFlow times fetch and convert beside sdmx read of the same file.
func sdmxLargeFlow(b *bench) {
	provider := providertest.Start()
	defer provider.Close()
	fetch := []string{"sdmx", "fetch", "ILO", "SAMPLE", "--agency", "TEST", "--url", provider.URL, "--out-dir", "history", "--json"}
	for _, n := range []int{1_000_000, 10_000_000} {
		if b.quick && n > 1_000_000 {
			break
		}
		data := sdmxtest.Dataset{Seed: b.seed, Observations: n}
		flow := providertest.Flow{ID: "SAMPLE", Updated: "2026-01-01T00:00:00Z", Structure: data.Structure(), DataFile: b.path("message")}
		for _, f := range []struct {
			format sdmxtest.Format
			name   string
		}{{sdmxtest.CSV1, "SDMX-CSV"}, {sdmxtest.Specific, "structure-specific XML"}} {
			must(data.WriteFile(flow.DataFile, f.format))
			provider.Put(flow)
			read := b.measure(nil, b.etl, "sdmx", "read", "message", "-o", "x.parquet")
			report := func(command string, got timing, proof string) {
				mustSay(got, proof)
				work := fmt.Sprintf("`sdmx %s`, %s observations, %s", command, humanize.Comma(int64(n)), f.name)
				b.report(row{work: work, got: got, peer: "`sdmx read`", peerGot: read, ratio: 3, megabytes: 300})
			}
			b.once(b.etl, "sdmx", "download", "ILO", "mirror", "--url", provider.URL)
			report("convert", b.measure(func() { b.remove("series") }, b.etl, "sdmx", "convert", "mirror", "series", "--json"), fmt.Sprint(`"observations": `, n))
			b.remove("mirror", "series")
			report("fetch", b.measure(func() { b.remove("history") }, b.etl, fetch...), `"appended": true`)
		}

		must(sdmxtest.Dataset{Seed: b.seed, Observations: 1000}.WriteFile(flow.DataFile, sdmxtest.CSV1))
		updated := time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)
		got := b.measure(func() {
			updated = updated.Add(time.Hour)
			flow.Updated = updated.Format(time.RFC3339)
			provider.Put(flow)
		}, b.etl, fetch...)
		mustSay(got, `"appended": true`)
		b.report(row{work: fmt.Sprintf("`sdmx fetch`, 1,000 observations onto a history of %s", humanize.Comma(int64(n))), got: got})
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
		got := b.measure(nil, b.etl, c.args...)
		mustSay(got, "5000 unchanged")
		b.report(row{work: fmt.Sprintf("`sdmx %s`, 5,000 flows, none changed", c.args[1]), got: got, limit: c.limit})
	}
}

// mustSay keeps a run that skipped its work from counting.
func mustSay(got timing, text string) {
	if !strings.Contains(got.stdout, text) {
		must(fmt.Errorf("want %s in the output:\n%s", text, got.stdout))
	}
}
