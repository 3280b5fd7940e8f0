package tabular

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/etl/etl/internal/testkit"
)

const (
	statDimensions = `"geo": {"category": {"index": {"PL": 1, "FR": 0}, "label": {"PL": "Poland", "FR": "France"}}},
		"time": {"category": {"index": ["2020", "2021"], "label": {"2020": "2020"}}}`
	statShape   = `"id": ["geo", "time"], "size": [2, 2]`
	statColumns = "geo VARCHAR, geo_label VARCHAR, time BIGINT, value DOUBLE, status VARCHAR; "
)

func statFile(cells string) string {
	return `{"class": "dataset", ` + statShape + `, "dimension": {` + statDimensions + `}, "link": {"about": [{"href": "a"}]}, ` + cells + `}`
}

func TestJSONStat(t *testing.T) {
	const dense = `"value": [1.5, null, 1.234, 4]`
	const want = statColumns + "FR|France|2020|1.5|∅; PL|Poland|2020|1.234|∅; PL|Poland|2021|4.0|∅"
	old := `{"dimension": {` + statShape + `, ` + statDimensions + `}, ` + dense + `}`
	runCases(t, "json", []testCase{
		{"not its links", statFile(dense), "", want},
		{"a byte order mark", "\uFEFF " + statFile(dense), "", want},
		{"sparse", statFile(`"value": {"3": 4, "0": 1.5, "2": 1.234}`), "", want},
		{"version 1", `{"dataset": ` + old + `}`, "", want},
		{"a bundle", `{"a": ` + old + `, "b": ` + old + `}`, "", `!"a", "b" ~ records: "a"`},
		{"one of a bundle", `{"a": ` + old + `, "b": ` + old + `}`, "records: b", want},
		{"a collection", `{"class": "collection", "link": {"item": [` + statFile(dense) + `]}}`, "", want},
		{"a collection of links", `{"class": "collection", "link": {"item": [{"href": "a"}]}}`, "", "!no JSON-stat dataset"},
		{"its links, when asked for", statFile(dense), "records: link/about", "href VARCHAR; a"},
		{"some flags", statFile(`"value": {"0": 1.5, "3": 4}, "status": {"1": ":", "3": "p"}`), "",
			statColumns + "FR|France|2020|1.5|∅; FR|France|2021|∅|:; PL|Poland|2021|4.0|p"},
		{"every flag", statFile(`"value": {"0": 1.5}, "status": ["a", null, "", "1"]`), "",
			statColumns + "FR|France|2020|1.5|a; PL|Poland|2021|∅|1"},
		{"one flag", statFile(`"value": {"1": 1.5}, "status": "e"`), "", statColumns + "FR|France|2021|1.5|e"},
		{"one flag in a list", statFile(`"value": {"1": 1.5}, "status": ["e"]`), "", statColumns + "FR|France|2021|1.5|e"},
		{"too few values", statFile(`"value": [1, 2, 3]`), "", "!3 items for 4 cells"},
		{"a value outside", statFile(`"value": {"4": 1}`), "", "!not one of the 4 cells"},
		{"too few categories", strings.Replace(statFile(dense), "[2, 2]", "[1, 4]", 1), "", "!size is 4"},
		{"codes and units", `{"id": ["n", "m"], "size": [2, 1], "value": [1, 2], "dimension": {"n": {"category": {"index": ["1.1", "1.10"]}},
			"m": {"category": {"label": {"x": "x"}, "unit": {"x": {"label": "euro"}}}}}}`, "",
			"n VARCHAR, m VARCHAR, m_unit VARCHAR, value BIGINT, status VARCHAR; 1.1|x|euro|1|∅; 1.10|x|euro|2|∅"},
		{"a unit for some", `{"id": ["m"], "size": [2], "value": [1, 2],
			"dimension": {"m": {"category": {"index": ["x", "y"], "unit": {"y": {"base": "euro"}}}}}}`, "",
			"m VARCHAR, m_unit VARCHAR, value BIGINT, status VARCHAR; x|∅|1|∅; y|euro|2|∅"},
		{"other JSON with such keys", `{"dimension": {}, "value": [{"a": 1}]}`, "", "a BIGINT; 1"},
	})
}

func TestAlignedText(t *testing.T) {
	const columns = "country VARCHAR, year BIGINT, rate DOUBLE; "
	runCases(t, "txt", []testCase{
		{"no header", "1850   -0.373   -0.425\n1851   -0.218    0.274\n1852    0.228    0.280\n", "header: 0",
			"column_1 BIGINT, column_2 DOUBLE, column_3 DOUBLE; 1850|-0.373|-0.425; 1851|-0.218|0.274; 1852|0.228|0.28"},
		{"a title", "Rates of the last years, by country\r\rCountry Year Rate\rChile 2020 4.5\rPeru 2021 10.5", "",
			columns + "Chile|2020|4.5; Peru|2021|10.5"},
		{"names and empty cells", "Country       Year  Rate\nNew Zealand   2020\nCôte d'Or           10.5\nPeru          2021   1.5\n", "",
			columns + "New Zealand|2020|∅; Côte d'Or|∅|10.5; Peru|2021|1.5"},
		{"quotes", "Country Year Rate\n\"New Zealand\" 2020 4.5\nPeru 2021 1.5\n", "", columns + "New Zealand|2020|4.5; Peru|2021|1.5"},
		{"empty quotes", "a b\n1 \"\"\n2 3\n", "", "a BIGINT, b BIGINT; 1|∅; 2|3"},
		{"decimal commas", "Year  Mean rate\n2020  4,5\n2021  1,5\n", "", "year BIGINT, mean_rate DOUBLE; 2020|4.5; 2021|1.5"},
		{"a cell left out", "a b c\n1 22 3\n444 5\n6 7 88\n", "", "!line 3 ~ 3 fields"},
		{"tabs", "Country\tYear\tRate\nNew Zealand\t2020\t4.5\n", "", columns + "New Zealand|2020|4.5"},
		{"commas", "Country,Year,Rate\nNew Zealand,2020,4.5\nPeru,2021,1.5\n", "", columns + "New Zealand|2020|4.5; Peru|2021|1.5"},
		{"prose", "Read this first.\nIt is about the data.\n", "", "!not a format"},
	})
	runCases(t, "zip", []testCase{{"beside a CSV file", zipped("readme.txt", "Hello", "a.csv", "a\n1\n"), "", "a BIGINT; 1"}})
}

func featherFile(options ...ipc.Option) string {
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "Country", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "n", Type: arrow.PrimitiveTypes.Uint16}, {Name: "x", Type: arrow.PrimitiveTypes.Float64},
		{Name: "f", Type: arrow.PrimitiveTypes.Float32}, {Name: "day", Type: arrow.FixedWidthTypes.Date32},
		{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_ns}, {Name: "l", Type: arrow.ListOf(arrow.PrimitiveTypes.Int64)},
		{Name: "d", Type: &arrow.Decimal128Type{Precision: 20, Scale: 2}},
	}, nil)
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(featherRows))
	check(err)
	var out bytes.Buffer
	w, err := ipc.NewFileWriter(&out, append(options, ipc.WithSchema(schema))...)
	check(err)
	check(w.Write(batch))
	check(w.Close())
	return out.String()
}

const featherRows = `[{"Country": "a,\"b\"", "n": 2020, "x": 0.30000000000000004, "f": 0.1, "day": "2020-02-29",
	"at": "2020-01-01T10:00:00.5Z", "l": [1, 2], "d": "123456789012345678.25"}, {"Country": ""}, {}]`

func TestFeather(t *testing.T) {
	const want = "country VARCHAR, n USMALLINT, x DOUBLE, f FLOAT, day DATE, at TIMESTAMP, l JSON, d DECIMAL(20,2); " +
		`a,"b"|2020|0.30000000000000004|0.1|2020-02-29|2020-01-01 10:00:00.5|[1,2]|123456789012345678.25; |∅|∅|∅|∅|∅|∅|∅; ∅|∅|∅|∅|∅|∅|∅|∅`
	plain := featherFile()
	runCases(t, "feather", []testCase{
		{"plain", plain, "", want},
		{"lz4", featherFile(ipc.WithLZ4()), "", want},
		{"zstd", featherFile(ipc.WithZstd()), "", want},
		{"cut short", plain[:len(plain)-20], "", "!not a whole Feather file"},
		{"version 1", "FEA1....FEA1", "", "!version 1"},
	})
}

// record spells a record of an xls file. A field is text, a float, or a number of two bytes.
func record(kind int, fields ...any) string {
	var data []byte
	for _, field := range fields {
		switch field := field.(type) {
		case string:
			data = append(data, field...)
		case float64:
			data = binary.LittleEndian.AppendUint64(data, math.Float64bits(field))
		case int:
			data = binary.LittleEndian.AppendUint16(data, uint16(field))
		}
	}
	return string(binary.LittleEndian.AppendUint32(nil, uint32(kind|len(data)<<16))) + string(data)
}

func xlsStream() string {
	begin, end := record(biffBegin, 0x0600), record(biffEnd)
	globals := func(sheetStart int) string {
		return begin + record(biffDateSystem, 1) + record(biffNumberFormat, 164, 3, "\x00000") +
			record(biffFont, 0, 0, 0, 0, 0) + record(biffFont, 0, 0, 0, 0, 1) +
			record(biffCellFormat, 0, 0) + record(biffCellFormat, 0, 14) + record(biffCellFormat, 0, 164) +
			record(biffSheet, sheetStart, 0, 0, "\x01\x00S") +
			record(biffSharedTexts, 2, 0, 2, 0, 3, "\x00Ko") + record(biffContinue, "\x01", 0x0144, 3, "\x08", 1, "ab1", 2, 1) + end
	}
	return globals(len(globals(0))) + begin +
		record(biffNumber, 1, 1, 0, 0.1) + record(biffSharedText, 0, 0, 0, 0, 0) + record(biffPackedNumber, 0, 1, 0, 1234<<2|3, 0) +
		record(biffPackedRun, 2, 0, 1, 2, 0, 2, 7<<2|2, 0, 1) +
		record(biffFormula, 3, 0, 0, 2.5) + record(biffFormula, 3, 1, 0, 0, 0, 0, 0xFFFF) + record(biffFormulaText, 2, "\x00ok") +
		record(biffFormula, 3, 2, 0, 2, 7, 0, 0xFFFF) + record(biffBoolOrError, 3, 3, 0, 1) + record(biffSharedText, 4, 0, 0, 1, 0) +
		begin + record(biffNumber, 0, 0, 0, 9.0) + end + record(biffMerges, 1, 0, 1, 0, 0) + end
}

func readXLSStream(stream string) (lines []string, err error) {
	w := newWorkbook("")
	if err := w.loadXLS([]byte(stream)); err != nil {
		return nil, err
	}
	s := &sheetReader{workbook: w, in: &place{}}
	var read []row
	err = s.collect(func() error { return w.eachCell(context.Background(), w.sheets[0], s) }, func(r row) error {
		read = append(read, r.clone())
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = withMerges(rowsOf(read), s.merges, 0)(func(r row) error {
		lines = append(lines, strings.Join(r.cells, "|"))
		return nil
	})
	return lines, err
}

func rowsOf(all []row) rows {
	return func(yield func(row) error) error {
		for _, r := range all {
			if err := yield(r.clone()); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestXLSRecords(t *testing.T) {
	stream := xlsStream()
	want := []string{"Koń|12.34", "Koń|0.1", "1904-01-01|007", "2.5|ok|#DIV/0!|true", "ab¹"}
	if got, err := readXLSStream(stream); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	for size := range len(stream) {
		if _, err := readXLSStream(stream[:size]); err == nil {
			t.Errorf("the first %d bytes were read as a whole workbook", size)
		}
	}
}

const htmlTable = `<table><tr><th>Area<th>Year<th>n<tr><td rowspan=2>A &amp;
	B<sup>1</sup><td>2020<td>1.5<tr><td>2021<td>&nbsp;<tr><td colspan=2>C<td>2</table>`

func TestXLSThatIsSomethingElse(t *testing.T) {
	runCases(t, "xls", []testCase{
		{"text", "a\tb\n1\t2\n", "", "a BIGINT, b BIGINT; 1|2"},
		{"a web page", "<html><table></table></html>", "", "!format: htmltable"},
		{"its table", htmlTable, "format: htmltable", "area VARCHAR, year BIGINT, n DOUBLE; A & B¹|2020|1.5; A & B¹|2021|∅; C|∅|2.0"},
		{"half its table", htmlTable[:len(htmlTable)-12], "format: htmltable", "!no whole table"},
		{"two tables", htmlTable + htmlTable, "format: htmltable", "!2 tables"},
		{"cut short", xlsMagic + "\xA1\xB1\x1A\xE1", "", "!not a whole xls file"},
	})
}

func TestOtherFormatsOfTheCorpus(t *testing.T) {
	r := newRig(t)
	for _, c := range []struct {
		file, keys, value string
		rows              int
	}{
		{"abs_640101.xls", `sheet: Data1, header: 10, range: "11:"`, "1948-09-01|3.7|", 284},
		{"hadcrut.txt", "header: 0", "1850|-0.373|", 172},
		{"jsonstat_oecd.json", "", "|Australia|2003|5.943826289|", 432},
	} {
		content, err := os.ReadFile(testkit.Corpus(t, "files/"+c.file))
		check(err)
		got, err := r.read(filepath.Ext(c.file)[1:], string(content), c.keys)
		if rows := strings.Count(got, "; "); err != nil || rows != c.rows || !strings.Contains(got, c.value) {
			t.Errorf("%s: %d rows, %v: %.600s", c.file, rows, err, got)
		}
	}
}

func fuzzFormat(f *testing.F, ext string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	r := newRig(f)
	f.Fuzz(func(t *testing.T, content string) {
		file := File{Path: filepath.Join(r.dir, "input"), Label: "f." + ext, Name: "f", Ext: ext}
		check(os.WriteFile(file.Path, []byte(content), 0o666))
		scratch := filepath.Join(r.dir, "scratch")
		defer os.RemoveAll(scratch)
		if _, err := Open(t.Context(), r.conn, scratch, file); err != nil && !strings.HasPrefix(err.Error(), file.Label) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

func FuzzJSONStat(f *testing.F) {
	fuzzFormat(f, "json", statFile(`"value": {"0": 1.5}, "status": ["a", null, "", "1"]`))
}
func FuzzPX(f *testing.F) { fuzzFormat(f, "pxjson", pxFile) }

func FuzzAligned(f *testing.F) {
	fuzzFormat(f, "txt", "Name    Year  x\nNew Z   2020\n\"a b\"         1,5\nPeru    2021  2\n")
}
func FuzzFeather(f *testing.F) {
	fuzzFormat(f, "feather", featherFile(), featherFile(ipc.WithLZ4()))
}

func FuzzHTMLTable(f *testing.F) { fuzzFormat(f, "htmltable", htmlTable) }

func FuzzXLS(f *testing.F) {
	f.Add(xlsStream())
	f.Fuzz(func(t *testing.T, stream string) {
		if lines, err := readXLSStream(stream); err != nil && len(lines) > 0 {
			t.Errorf("rows came with the error %v", err)
		}
	})
}

// A wrong length in a file's own index must give an error, and never a crash or a wait.
func TestDamagedBinaryFiles(t *testing.T) {
	content, err := os.ReadFile(testkit.Corpus(t, "files/abs_640101.xls"))
	check(err)
	for ext, whole := range map[string]string{"feather": featherFile(ipc.WithLZ4()), "xls": string(content)} {
		o := &opener{scratch: t.TempDir(), size: int64(len(whole)), workbooks: map[string]*workbook{}}
		p := part{path: filepath.Join(o.scratch, "input"), label: "f"}
		for at := 1; at < min(len(whole), map[string]int{"feather": 1 << 20, "xls": 128}[ext]); at += 2 {
			check(os.WriteFile(p.path, []byte(whole[:at]+"\x7F"+whole[at+1:]), 0o666))
			if ext == "xls" {
				_, err = o.openXLS(p)
			} else {
				_, err = o.featherRows(t.Context(), p)
			}
			if err != nil && !strings.HasPrefix(err.Error(), "f: ") {
				t.Errorf("%s with byte %d changed: %v", ext, at, err)
			}
		}
	}
}
