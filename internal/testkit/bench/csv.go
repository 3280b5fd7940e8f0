package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"time"
)

// largeCSV times one large file through meadow, beside DuckDB turning it into
// Parquet with the types that it guesses from a sample.
func largeCSV(b *bench) {
	size, label := 2_000_000_000, "2 GB"
	if b.quick {
		size, label = 200_000_000, "200 MB"
	}
	var count int
	b.stream("large.csv", func(w *bufio.Writer) { count = b.writeObservations(w, size) })
	b.write("etl.yml", "memory_limit: 1GB\n")
	b.write("dag/main.yml", "steps:\n  data://meadow/bench/latest/large:\n    - snapshot://bench/latest/large.csv\n")
	b.write("snapshots/bench/latest/large.csv.dvc", "meta:\n  origin: {producer: Nobody, title: Made-up observations}\n")
	b.write("steps/meadow/bench/latest/large.sql", "SELECT * FROM snapshot.large\n")
	b.once(b.etl, "snapshot", "bench/latest/large", "--path-to-file", "large.csv")

	got := b.measure(func() { b.remove("data", ".etl/state") }, b.etl, "run", "bench/latest/large")
	python := pythonWith("duckdb")
	peer := b.measure(nil, python, "-c", `import duckdb
duckdb.sql("SET memory_limit='1GB'; SET enable_progress_bar=false; COPY (FROM 'large.csv') TO 'peer.parquet'")`)
	b.once(python, "-c", fmt.Sprintf(`import duckdb
ours, theirs = (duckdb.sql(f"SELECT count(*), sum(hash(t)) FROM '{p}' t").fetchone() for p in ("data/meadow/bench/latest/large/large.parquet", "peer.parquet"))
assert ours == theirs and ours[0] == %d, (ours, theirs)`, count))
	b.report(row{work: "A " + label + " CSV through meadow, with a 1 GB memory limit", got: got, peer: "DuckDB", peerGot: peer, ratio: 1.5})
}

// writeObservations writes a CSV file of about size bytes, and counts its rows.
func (b *bench) writeObservations(w *bufio.Writer, size int) (count int) {
	r := rand.New(rand.NewPCG(b.seed, 0))
	var days []string
	for i := range 9000 {
		days = append(days, time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	}
	written, _ := w.WriteString("country,code,date,indicator,cases,total,rate,status\n")
	for ; written < size; count++ {
		country := r.IntN(240)
		n, err := fmt.Fprintf(w, "%s,C%d,%s,IND_%d,%d,%d,%d.%04d,%s\n",
			fmt.Sprintf([]string{"Country %d", "Country %d", `"Côte %d, Rep."`}[country%3], country), country,
			days[count%len(days)], count/100_000, r.IntN(5000), r.Int64N(1e9), r.IntN(1000), r.IntN(10_000), []string{"", "", "p", "e"}[r.IntN(4)])
		must(err)
		written += n
	}
	return count
}
