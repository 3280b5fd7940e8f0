package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/etl/etl/internal/testkit/providertest"
)

// partsSuite times a flow that the provider sends only in parts, beside the same flow whole.
func partsSuite(b *bench) {
	provider := providertest.Start()
	defer provider.Close()
	b.write("etl.yml", fmt.Sprintf("providers:\n  ESTAT: {url: %q}\n", provider.URL))
	r := rand.New(rand.NewPCG(b.seed, 4))
	flow := providertest.Example("whole")
	flow.Rows = nil
	for i := range unround(200_000) {
		area, year := fmt.Sprintf("G%04d", i/2%1000), fmt.Sprint(1925+i/2000)
		flow.Rows = append(flow.Rows, []string{"FM"[i%2:][:1], area, year, fmt.Sprintf("%.1f", r.Float64()*1e4), ""})
	}
	provider.Put(flow)
	flow.ID, flow.Limit = "split", 20_000
	provider.Put(flow)
	unpin := func(id string) func() {
		return func() {
			b.remove(".etl")
			b.write("snapshots/bench/latest/"+id+".sdmx.dvc",
				"meta:\n  origin: {producer: Bench}\nsource: {sdmx: {provider: ESTAT, dataflow: "+id+"}}\n")
		}
	}
	whole := b.measure(unpin("whole"), b.etl, "snapshot", "whole")
	b.report(row{
		work: "Pull 200,000 SDMX observations, at most 20,000 to a reply",
		got:  b.measure(unpin("split"), b.etl, "snapshot", "split"), peer: "the same in one reply", peerGot: whole,
	})
}
