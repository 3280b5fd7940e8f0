package main

import (
	"archive/zip"
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// sheetsSuite times large JSON files and workbooks through meadow. No workbook is ten times the size of these:
// it would unpack to more than the limit of 2 GiB.
func sheetsSuite(b *bench) {
	records, rows := 1_600_000, 1_000_000
	if b.quick {
		records, rows = records/4, rows/4
	}
	b.write("etl.yml", "memory_limit: 1GB\n")
	b.write("steps/meadow/bench/latest/t.sql", "SELECT * FROM snapshot.t\n")

	b.stream("in.json", func(w *bufio.Writer) { b.writeFlatRecords(w, records) })
	b.timeJSON("flat records", "in.json", "FROM read_json('in.json')")
	if !b.quick {
		b.stream("in.json", func(w *bufio.Writer) { b.writeFlatRecords(w, 10*records) })
		b.timeJSON("flat records", "in.json", "FROM read_json('in.json')")
	}
	b.remove("in.json")
	b.stream("in.jsonl", func(w *bufio.Writer) { b.writeNestedLines(w, records/2) })
	b.timeJSON("nested lines with keys in any order", "in.jsonl",
		"SELECT id, place.name, place.point.lat, place.point.lon, seen, note, valid FROM read_json('in.jsonl')")
	b.remove("in.jsonl")

	b.stream("in.xlsx", func(w *bufio.Writer) { b.writeLongWorkbook(w, rows) })
	b.timeWorkbook("a long table", rows)
	b.stream("in.xlsx", func(w *bufio.Writer) { b.writeWideWorkbook(w, rows/20) })
	b.timeWorkbook("a column for each year", rows/20)
}

// meadowOf declares a file as the only snapshot, and times pinning it and then its meadow step.
func (b *bench) meadowOf(file string) (size string, pin, meadow timing) {
	info, err := os.Stat(b.path(file))
	must(err)
	name := "bench/latest/t" + file[len("in"):]
	b.write("dag/main.yml", "steps:\n  data://meadow/bench/latest/t:\n    - snapshot://"+name+"\n")
	pin = b.measure(func() {
		b.remove("snapshots", "data", ".etl")
		b.write("snapshots/"+name+".dvc", "meta:\n  origin: {producer: Nobody, title: Made-up observations}\n")
	}, b.etl, "snapshot", "bench/latest/t", "--path-to-file", file)
	next := b.once(b.etl, "run", "bench/latest/t")
	pin = timing{wall: pin.wall + next.wall, cpu: pin.cpu + next.cpu, megabytes: max(pin.megabytes, next.megabytes)}
	meadow = b.measure(func() { b.remove("data", ".etl/state") }, b.etl, "run", "bench/latest/t")
	return humanize.Bytes(uint64(info.Size())), pin, meadow
}

// timeJSON takes the query with which DuckDB reads the same table.
func (b *bench) timeJSON(shape, file, query string) {
	size, _, got := b.meadowOf(file)
	python := pythonWith("duckdb")
	peer := b.measure(nil, python, "-c", `import duckdb, sys
duckdb.sql(f"SET memory_limit='1GB'; SET enable_progress_bar=false; COPY ({sys.argv[1]}) TO 'peer.parquet'")`, query)
	b.once(python, "-c", `import duckdb
ours, theirs = (duckdb.sql(f"SELECT count(*), sum(hash(t)) FROM '{p}' t").fetchone()
                for p in ("data/meadow/bench/latest/t/t.parquet", "peer.parquet"))
assert ours == theirs, (ours, theirs)`)
	b.report(row{work: fmt.Sprintf("%s of JSON, %s, through meadow", size, shape), got: got, peer: "DuckDB", peerGot: peer, ratio: 2})
}

// timeWorkbook checks the count of rows, and the sum of the last column, against the peer's.
func (b *bench) timeWorkbook(shape string, rows int) {
	size, both, got := b.meadowOf("in.xlsx")
	python := pythonWith("duckdb, python_calamine")
	const read = `import python_calamine
rows = python_calamine.CalamineWorkbook.from_path("in.xlsx").get_sheet_by_index(0).to_python()
`
	peer := b.measure(nil, python, "-c", read)
	b.once(python, "-c", read+fmt.Sprintf(`import duckdb
table = duckdb.read_parquet("data/meadow/bench/latest/t/t.parquet")
assert len(rows) - 1 == %d
assert table.select(table.columns[-1]).fetchall() == [(None if row[-1] == "" else row[-1],) for row in rows[1:]]`, rows))
	work := fmt.Sprintf("A %s xlsx, %s, through meadow", size, shape)
	b.report(row{work: work, got: got, peer: "calamine's read", peerGot: peer, ratio: 1.5})
	b.report(row{work: "The same, pinned and then through meadow", got: both, peer: "calamine's read", peerGot: peer, ratio: 1.5})
}

func (b *bench) writeFlatRecords(w io.Writer, count int) {
	r := rand.New(rand.NewPCG(b.seed, 0))
	before := "["
	for i := range count {
		country := r.IntN(240)
		_, _ = fmt.Fprintf(w, `%s{"country":"Country %d","code":"C%[2]d","date":"%s","indicator":"IND_%d",`+
			`"cases":%d,"rate":%d.%04d,"status":%s}`,
			before, country, time.Date(2000, 1, 1+i%9000, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), i/100_000,
			r.IntN(5000), r.IntN(1000), r.IntN(10_000), []string{"null", "null", `"p"`, `"e"`}[r.IntN(4)])
		before = ",\n"
	}
	_, _ = fmt.Fprintln(w, "]")
}

// writeNestedLines writes as Python does: with spaces, and with escapes for all but ASCII.
func (b *bench) writeNestedLines(w io.Writer, count int) {
	r := rand.New(rand.NewPCG(b.seed, 0))
	for i := range count {
		members := []string{
			fmt.Sprintf(`"id": %d`, i),
			fmt.Sprintf(`"place": {"name": "S\u00e3o Jo\u00e3o %d", "point": {"lat": %v, "lon": %v}}`, r.IntN(5000), 90*r.Float64(), -r.Float64()),
			fmt.Sprintf(`"seen": "%s"`, time.Unix(r.Int64N(1e9), 0).UTC().Format(time.DateTime)),
			fmt.Sprintf(`"note": "Reported as \"case %x\" by the station"`, r.Uint64()),
			fmt.Sprintf(`"valid": %t`, r.IntN(2) == 0),
		}
		if i > 0 {
			r.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			members = members[r.IntN(2):]
		}
		_, _ = fmt.Fprintf(w, "{%s}\n", strings.Join(members, ", "))
	}
}

// writeWideWorkbook writes a label of its own for each row, and leaves some cells empty.
func (b *bench) writeWideWorkbook(w io.Writer, rows int) {
	const years = 100
	r := rand.New(rand.NewPCG(b.seed, 0))
	texts := []string{"Series"}
	for i := range rows {
		texts = append(texts, fmt.Sprintf("Output of région %d, in constant prices", i))
	}
	writeWorkbook(w, texts, func(sheet io.Writer) {
		for i := range texts {
			_, _ = fmt.Fprintf(sheet, `<row><c t="s"><v>%d</v></c>`, i)
			for year := range years {
				switch {
				case i == 0:
					_, _ = fmt.Fprintf(sheet, "<c><v>%d</v></c>", 1925+year)
				case r.IntN(5) == 0:
					_, _ = io.WriteString(sheet, `<c s="0"/>`)
				default:
					_, _ = fmt.Fprintf(sheet, "<c><v>%.17g</v></c>", r.NormFloat64()*1000)
				}
			}
			_, _ = io.WriteString(sheet, "</row>")
		}
	})
}

// writeLongWorkbook writes cells as Excel does: with shared texts, a style for days, and 17 digits for a fraction.
func (b *bench) writeLongWorkbook(w io.Writer, rows int) {
	r := rand.New(rand.NewPCG(b.seed, 0))
	header := []string{"country", "code", "date", "indicator", "cases", "total", "rate"}
	texts := header
	for i := range 240 {
		texts = append(texts, fmt.Sprint("Country ", i), fmt.Sprint("C", i), fmt.Sprint("IND_", i))
	}
	writeWorkbook(w, texts, func(sheet io.Writer) {
		_, _ = fmt.Fprint(sheet, `<row r="1">`)
		for i := range header {
			_, _ = fmt.Fprintf(sheet, `<c r="%c1" t="s"><v>%d</v></c>`, 'A'+i, i)
		}
		_, _ = fmt.Fprint(sheet, `</row>`)
		for i := range rows {
			country := len(header) + 3*r.IntN(240)
			_, _ = fmt.Fprintf(sheet, `<row r="%d" spans="1:7"><c r="A%[1]d" t="s"><v>%[2]d</v></c><c r="B%[1]d" t="s"><v>%[3]d</v></c>`+
				`<c r="C%[1]d" s="1"><v>%[4]d</v></c><c r="D%[1]d" t="s"><v>%[5]d</v></c><c r="E%[1]d"><v>%[6]d</v></c>`+
				`<c r="F%[1]d"><v>%[7]d</v></c><c r="G%[1]d"><v>%.17[8]g</v></c></row>`,
				i+2, country, country+1, 36526+i%9000, len(header)+i/100_000*3+2, r.IntN(5000), r.IntN(1e9), float64(r.IntN(1e7))/1e4)
		}
	})
}

// writeWorkbook writes the least that makes a workbook of one sheet. Its style 1 shows a day.
func writeWorkbook(w io.Writer, texts []string, writeRows func(sheet io.Writer)) {
	const (
		main  = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
		kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
		links = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">` +
			`<Relationship Id="r1" Type="` + kinds + `/%s" Target="%s"/></Relationships>`
	)
	archive := zip.NewWriter(w)
	part := func(name, start string) io.Writer {
		out, err := archive.Create(name)
		must(err)
		_, _ = io.WriteString(out, start) // Close reports any error.
		return out
	}
	part("_rels/.rels", fmt.Sprintf(links, "officeDocument", "xl/workbook.xml"))
	part("xl/_rels/workbook.xml.rels", fmt.Sprintf(links, "worksheet", "worksheets/sheet1.xml"))
	part("xl/workbook.xml", `<workbook `+main+` xmlns:r="`+kinds+`"><sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets></workbook>`)
	part("xl/styles.xml", `<styleSheet `+main+`><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>`)
	shared := part("xl/sharedStrings.xml", `<sst `+main+`>`)
	for _, text := range texts {
		_, _ = fmt.Fprintf(shared, "<si><t>%s</t></si>", text)
	}
	_, _ = io.WriteString(shared, "</sst>")
	sheet := part("xl/worksheets/sheet1.xml", `<worksheet `+main+`><sheetData>`)
	writeRows(sheet)
	_, _ = io.WriteString(sheet, "</sheetData></worksheet>")
	must(archive.Close())
}
