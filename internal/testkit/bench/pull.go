package main

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os/exec"

	"github.com/etl/etl/internal/testkit/providertest"
)

// pulls times etl snapshot against servers on loopback.
func pulls(b *bench) {
	provider := providertest.Start()
	defer provider.Close()
	site := httptest.NewServer(http.FileServer(http.Dir(b.path("site"))))
	defer site.Close()
	b.write("etl.yml", fmt.Sprintf("providers:\n  ESTAT: {url: %q}\n", provider.URL))
	describe := func(name, source string) {
		b.write("snapshots/bench/latest/"+name+".dvc", "meta:\n  origin: {producer: Bench}\nsource: "+source+"\n")
	}
	r := rand.New(rand.NewPCG(b.seed, 3))

	b.stream("site/big.csv", func(w *bufio.Writer) {
		fmt.Fprintln(w, "DATAFLOW,sex,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG")
		for i := range unround(1_000_000) {
			fmt.Fprintf(w, "TEST:big(1.0),%c,G%04d,%d,%.1f,\n", "FM"[i%2], i/2%5000, 1925+i/10000, r.Float64()*1e4)
		}
	})
	big := providertest.Example("big")
	big.DataFile = b.path("site/big.csv")
	provider.Put(big)
	unpin := func(name, source string) func() {
		return func() { b.remove(".etl"); describe(name, source) }
	}
	read := b.measure(nil, b.etl, "sdmx", "read", "site/big.csv", "-o", "big.parquet")
	b.report(row{
		work: "Pull, check and pin 1,000,000 SDMX observations",
		got:  b.measure(unpin("big.sdmx", "{sdmx: {provider: ESTAT, dataflow: big}}"), b.etl, "snapshot", "big.sdmx"),
		peer: "`etl sdmx read`", peerGot: read, megabytes: 300,
	})
	b.report(row{work: "Pull them again, signal unchanged", got: b.measure(nil, b.etl, "snapshot", "big.sdmx"), limit: 100 * ms})
	b.report(row{work: "Pull, check and pin a CSV file of 1,000,000 rows",
		got: b.measure(unpin("big.csv", "{url: "+site.URL+"/big.csv}"), b.etl, "snapshot", "big.csv")})

	b.stream("site/blob.bin", func(w *bufio.Writer) {
		for range 200 {
			_, _ = io.CopyN(w, rand.NewChaCha8([32]byte{byte(r.Uint32())}), 1<<20)
		}
	})
	download := row{work: "Download and pin 200 MiB",
		got: b.measure(unpin("blob.bin", "{url: "+site.URL+"/blob.bin}"), b.etl, "snapshot", "blob"), megabytes: 100}
	if _, err := exec.LookPath("curl"); err == nil {
		download.peer = "curl, md5sum and sync"
		download.peerGot = b.measure(nil, "sh", "-c", "curl -so blob "+site.URL+"/blob.bin && md5sum blob && sync blob")
	}
	b.report(download)

	for i := range 200 {
		id := fmt.Sprint("small", i)
		provider.Put(providertest.Example(id))
		describe(id+".sdmx", "{sdmx: {provider: ESTAT, dataflow: "+id+"}}")
	}
	b.report(row{work: "Pull 200 small SDMX snapshots", got: b.once(b.etl, "snapshot", "small")})
	b.report(row{work: "Pull those 200 again, unchanged", got: b.measure(nil, b.etl, "snapshot", "small"), limit: 1000 * ms})
}
