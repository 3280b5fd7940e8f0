package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// csvShape is a kind of large CSV file.
type csvShape struct {
	name        string
	write       func(b *bench, w *bufio.Writer, size int) (rows int)
	read        string  // the descriptor's keys
	peerOptions string  // what DuckDB must be told to get the same table
	ratio       float64 // the target for meadow alone
}

// largeCSV times large files through pinning and meadow, beside DuckDB turning
// them into Parquet with the types that it guesses from a sample.
func largeCSV(b *bench) {
	const megabyte = 1_000_000
	plain := csvShape{name: "CSV", write: (*bench).writeObservations, ratio: 1.5}
	semicolons := csvShape{name: "semicolon CSV", write: (*bench).writeSemicolons, peerOptions: ", decimal_separator=','", ratio: 2}
	wide := csvShape{
		name: "CSV of 64 quoted columns in Windows-1252", write: (*bench).writeWide,
		read: "read: {encoding: windows-1252}\n", peerOptions: ", encoding='latin-1'", ratio: 2,
	}
	b.timeCSV(plain, 200*megabyte)
	b.timeCSV(wide, 100*megabyte)
	b.timeCSV(semicolons, 307*megabyte)
	if !b.quick {
		b.timeCSV(plain, 2000*megabyte)
		b.timeCSV(semicolons, 3070*megabyte)
	}
}

func (b *bench) timeCSV(shape csvShape, size int) {
	var count int
	b.stream("large.csv", func(w *bufio.Writer) { count = shape.write(b, w, size) })
	b.write("etl.yml", "memory_limit: 1GB\n")
	b.write("dag/main.yml", "steps:\n  data://meadow/bench/latest/large:\n    - snapshot://bench/latest/large.csv\n")
	b.write("steps/meadow/bench/latest/large.sql", "SELECT * FROM snapshot.large\n")
	unpin := func() {
		b.remove("data", ".etl")
		b.write("snapshots/bench/latest/large.csv.dvc", "meta:\n  origin: {producer: Nobody, title: Made-up observations}\n"+shape.read)
	}
	both := b.measure(unpin, "sh", "-c", `"$0" snapshot bench/latest/large --path-to-file large.csv && "$0" run bench/latest/large`, b.etl)
	alone := b.measure(func() { b.remove("data", ".etl/state") }, b.etl, "run", "bench/latest/large")

	python := pythonWith("duckdb")
	peer := b.measure(nil, python, "-c", `import duckdb
duckdb.sql("SET memory_limit='1GB'; SET enable_progress_bar=false")
duckdb.sql("COPY (FROM read_csv('large.csv'`+shape.peerOptions+`)) TO 'peer.parquet'")`)
	b.once(python, "-c", fmt.Sprintf(`import duckdb
paths = "data/meadow/bench/latest/large/large.parquet", "peer.parquet"
ours, theirs = (duckdb.sql(f"SELECT count(*), sum(hash(t)) FROM '{p}' t").fetchone() for p in paths)
assert ours == theirs and ours[0] == %d, (ours, theirs)`, count))
	file := humanize.Bytes(uint64(size)) + " " + shape.name
	b.report(row{work: "A " + file + " through meadow, with a 1 GB memory limit", got: alone, peer: "DuckDB", peerGot: peer, ratio: shape.ratio})
	b.report(row{work: "Pin and meadow of it, together", got: both, peer: "DuckDB", peerGot: peer, ratio: shape.ratio + 0.5})
}

// writeObservations writes a CSV file of about size bytes, and counts its rows.
func (b *bench) writeObservations(w *bufio.Writer, size int) (count int) {
	return b.spellObservations(w, size, ",", ".", time.DateOnly)
}

// writeSemicolons writes them as a German spreadsheet does.
func (b *bench) writeSemicolons(w *bufio.Writer, size int) (count int) {
	return b.spellObservations(w, size, ";", ",", "02.01.2006")
}

func (b *bench) spellObservations(w *bufio.Writer, size int, delimiter, mark, dateLayout string) (count int) {
	r := rand.New(rand.NewPCG(b.seed, 0))
	var days []string
	for i := range 9000 {
		days = append(days, time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(dateLayout))
	}
	spelling := strings.NewReplacer(",", delimiter, ".", mark)
	written, _ := spelling.WriteString(w, "country,code,date,indicator,cases,total,rate,status\n")
	line := spelling.Replace("%s,C%d,%s,IND_%d,%d,%d,%d.%04d,%s\n")
	for ; written < size; count++ {
		country := r.IntN(240)
		n, err := fmt.Fprintf(w, line,
			fmt.Sprintf([]string{"Country %d", "Country %d", `"Côte %d, Rep."`}[country%3], country), country,
			days[count%len(days)], count/100_000, r.IntN(5000), r.Int64N(1e9), r.IntN(1000), r.IntN(10_000), []string{"", "", "p", "e"}[r.IntN(4)])
		must(err)
		written += n
	}
	return count
}

// writeWide writes a column for each year, with gaps, as the World Bank does.
func (b *bench) writeWide(w *bufio.Writer, size int) (count int) {
	r := rand.New(rand.NewPCG(b.seed, 1))
	line := []byte(`"country","series","updated","estimated"`)
	for year := range 60 {
		line = fmt.Appendf(line, `,"y%d"`, 1960+year)
	}
	written, _ := w.Write(append(line, "\r\n"...))
	for ; written < size; count++ {
		line = fmt.Appendf(line[:0], "\"S\xe3o Tom\xe9 %d\",\"Share of \"\"group %d\"\", in percent\",\"2024-05-%02d 10:%02d:00\",\"%t\"",
			count%260, count/260, 1+r.IntN(28), r.IntN(60), r.IntN(2) == 0)
		for range 60 {
			if r.IntN(3) == 0 {
				line = append(line, `,""`...)
			} else {
				line = fmt.Appendf(line, `,"%.12g"`, r.NormFloat64()*100)
			}
		}
		n, _ := w.Write(append(line, "\r\n"...))
		written += n
	}
	return count
}
