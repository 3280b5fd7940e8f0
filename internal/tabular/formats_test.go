package tabular

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/yamlfile"
)

func TestJSON(t *testing.T) {
	const records = `{"Country":"Namibia","Code":"NA","Date":"2020-01-15","Value":1234.5},
		{"Code":"CI","Country":"C\u00f4te d'Ivoire","Date":"2020-02-03"},
		{"Country":"'s-Hertogenbosch","Code":"NL","Date":"31/12/2020","Value":"-0.25"}`
	lines := strings.ReplaceAll(records, ",\n", "\r\n\r\n")
	runCases(t, "jsonl", []testCase{
		{"lines", lines, "", cleanTable},
		{"one line", `{"a":[{"b":1}]}`, "", `a JSON; [{"b":1}]`},
		{"cut short", lines[:len(lines)-3], "", "!line 5 ~ not valid JSON"},
	})
	runCases(t, "json", []testCase{
		{"list", textfile.Mark + "[" + records + "]", "", cleanTable},
		{"lines", lines, "", cleanTable},
		{"wrapped", `{"n":3,"data":{"items":[` + records + `]}}`, "", cleanTable},
		{"World Bank", `[{"page":1},[` + records + `]]`, "", cleanTable},
		{"pointed at", `{"links":[{"a":1}],"data":[0,[` + records + `]]}`, "records: data/1", cleanTable},
		{"pointed wrongly", `{"data":[{"a":1}]}`, "records: items", `!"items" ~ "data"`},
		{"two lists", `{"a":[{"x":1}], "b":[{"x":2}]}`, "", `json JSON; {"a":[{"x":1}],"b":[{"x":2}]}`},
		{"as a document", `[{"x": 1}]`, "format: document", `json JSON; [{"x":1}]`},
		{"nested", `[{"incomeLevel":null,"t":[1, 2]},{"incomeLevel":{"id":"NA"},"t":null}]`, "", "t JSON, income_level_id VARCHAR; [1,2]|∅; ∅|NA"},
		{"numbers are not spellings", `[{"a":1.234,"b":"1.234","c":"007"}]`, "decimal: ','", "a DOUBLE, b BIGINT, c VARCHAR; 1.234|1234|007"},
		{"an empty record is a row", `[{"a":1},{}]`, "", "a BIGINT; 1; ∅"},
		{"no records", `[]`, "", "!no record"},
		{"a key twice", `[{"a":1,"a":2}]`, "", "!record 1 ~ twice"},
		{"no object", `{"d":[{"a":1},2]}`, "records: d", "!record 2"},
		{"a last comma", "[\n{\"a\":1},\n]", "", "!line 2 ~ not valid JSON"},
		{"cut short", `[{"a":1},{"a":2},{"a":3},{"a"`, "", "!not valid JSON"},
		{"something after", `[{"a":1}] x`, "", "!not valid JSON"},
	})
}

func zipped(namesAndContents ...string) string {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		w, err := z.Create(namesAndContents[i])
		check(err)
		_, err = io.WriteString(w, namesAndContents[i+1])
		check(err)
	}
	check(z.Close())
	return out.String()
}

func gzipped(content string) string {
	var out bytes.Buffer
	z := gzip.NewWriter(&out)
	_, err := io.WriteString(z, content)
	check(errors.Join(err, z.Close()))
	return out.String()
}

func TestPacked(t *testing.T) {
	packed := gzipped(cleanCSV)
	runCases(t, "CSV.gz", []testCase{
		{"gzip", packed, "", cleanTable},
		{"unpacked on the way", cleanCSV, "", cleanTable},
		{"cut short", packed[:len(packed)-6], "", "!not a whole gzip"},
		{"a bomb", strings.Repeat(gzipped(strings.Repeat("0", 16<<20)), 20), "", "!limit"},
	})
	years := zipped("d/2021.csv", "x;k;y\n2,5;b;c\n", "d/2020.csv", "k,x\na,1\n", "README.md", "#")
	runCases(t, "zip", []testCase{
		{"the only table", zipped("README.txt", "hi", "__MACOSX/._a.csv", "\x00", "d/a.csv.gz", packed), "", cleanTable},
		{"which", years, "", `!read.member ~ "d/2020.csv", "d/2021.csv"`},
		{"by name", years, "member: 2020.csv", "k VARCHAR, x BIGINT; a|1"},
		{"mistyped", years, "member: d/2022.csv", "!did you mean"},
		{"stacked", years, "member: '*.csv'", "member VARCHAR, k VARCHAR, x DOUBLE, y VARCHAR; d/2020.csv|a|1.0|∅; d/2021.csv|b|2.5|c"},
		{"source column taken", years, "member: '*.csv', source_column: k", "!source_column"},
		{"a workbook", zipped("a.xlsx", book(sheet{"S", [][]any{{"k"}, {1}}})), "", "k BIGINT; 1"},
		{"text", zipped("a.txt", "k\n1\n"), "format: csv", "k BIGINT; 1"},
		{"cut short", years[:len(years)-30], "", "!not a whole zip"},
	})
}

func TestOtherFormatsAreForScripts(t *testing.T) {
	r := newRig(t)
	for ext, content := range map[string]string{"pdf": "%PDF", "xlsx": "\xD0\xCF\x11\xE0", "zip": zipped("a.shp", "x"), "nc.gz": gzipped("CDF")} {
		if _, err := r.read(ext, content, ""); !errors.Is(err, ErrNotTabular) {
			t.Errorf("%s: %v", ext, err)
		}
	}
}

func TestParquet(t *testing.T) {
	r := newRig(t)
	parquet := func(query string) string {
		path := filepath.Join(r.dir, "made")
		check(r.conn.Exec(t.Context(), "COPY ("+query+") TO "+duck.Literal(path)+" (FORMAT parquet)"))
		content, err := os.ReadFile(path)
		check(err)
		return string(content)
	}
	a, b := parquet(`SELECT '01' AS "Area Code", 2 AS n`), parquet(`SELECT 2.5::DOUBLE AS n`)
	runCases(t, "parquet", []testCase{
		{"plain", a, "", "area_code VARCHAR, n INTEGER; 01|2"},
		{"cut short", a[:len(a)-9], "", "!not a whole Parquet"},
	})
	runCases(t, "zip", []testCase{{"stacked", zipped("a.parquet", a, "b.parquet", b), "member: '*'",
		"member VARCHAR, area_code VARCHAR, n DOUBLE; a.parquet|01|2.0; b.parquet|∅|2.5"}})
}

// sheet holds cells as excelize takes them.
type sheet struct {
	name string
	rows [][]any
}

func book(sheets ...sheet) string { return editedBook(func(*excelize.File) {}, sheets...) }

func editedBook(edit func(*excelize.File), sheets ...sheet) string {
	f := excelize.NewFile()
	check(f.SetSheetName("Sheet1", sheets[0].name))
	for _, s := range sheets {
		_, err := f.NewSheet(s.name)
		check(err)
		for i, cells := range s.rows {
			start, _ := excelize.CoordinatesToCellName(1, i+1)
			check(f.SetSheetRow(s.name, start, &cells))
		}
	}
	edit(f)
	out, err := f.WriteToBuffer()
	check(err)
	return out.String()
}

// withSheetXML returns a workbook whose only sheet is written by hand.
func withSheetXML(rows string) string {
	content := book(sheet{name: "S"})
	z, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	check(err)
	var members []string
	for _, f := range z.File {
		r, err := f.Open()
		check(err)
		text, err := io.ReadAll(r)
		if check(err); strings.HasSuffix(f.Name, "sheet1.xml") {
			text = []byte("<worksheet><sheetData>" + rows + "</sheetData></worksheet>")
		}
		members = append(members, f.Name, string(text))
	}
	return zipped(members...)
}

func TestWorkbooks(t *testing.T) {
	day := func(month time.Month, day int) time.Time { return time.Date(2020, month, day, 0, 0, 0, 0, time.UTC) }
	data := sheet{"Data", [][]any{
		{"Cases by country"},
		{},
		{nil, "Country", "Code", "Date", "Value"},
		{nil, "Namibia", "NA", day(1, 15), 1234.5},
		{},
		{nil, "Côte d'Ivoire", "CI", "2020-02-03"},
		{nil, "'s-Hertogenbosch", "NL", day(12, 31), -0.25},
	}}
	notes := sheet{"Notes", [][]any{{"term", "meaning"}, {"NA", "Namibia"}}}
	styled := func(value any, format string, from1904 bool) string {
		return editedBook(func(f *excelize.File) {
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: &format})
			check(errors.Join(err, f.SetCellStyle("S", "A2", "A2", style), f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &from1904})))
		}, sheet{"S", [][]any{{"v"}, {value}}})
	}
	const header = `<row><c t="inlineStr"><is><t>v</t><rPh><t>x</t></rPh></is></c></row>`
	runCases(t, "xlsx", []testCase{
		{"title and margins", book(data, sheet{name: "Sheet2"}), "", cleanTable},
		{"which sheet", book(notes, data), "", `!read.sheet ~ "Notes", "Data"`},
		{"a sheet of prose", book(sheet{"Read me", [][]any{{"About"}, {}, {"These are estimates."}}}, data), "", cleanTable},
		{"a hidden sheet", editedBook(func(f *excelize.File) { check(f.SetSheetVisible("Notes", false)) }, data, notes), "", cleanTable},
		{"by name", book(notes, data), "sheet: Data, range: 'B3:E7'", cleanTable},
		{"several tables", book(notes, data), "tables: {a: {sheet: Data}, b: {sheet: Notes}}",
			"a: " + cleanTable + "\nb: term VARCHAR, meaning VARCHAR; NA|Namibia"},
		{"stacked", book(notes, sheet{"2021", [][]any{{"v"}, {1}}}, sheet{"2020", [][]any{{"Title"}, {"w", "V"}, {true, 2.5}}}), "sheet: '20*'",
			"sheet VARCHAR, v DOUBLE, w BOOLEAN; 2021|1.0|∅; 2020|2.5|true"},
		{"a note below", book(sheet{"S", [][]any{{"k", "v"}, {"a", 1}, {"b", 2}, {}, {"Estimates"}}}), "", "!sheet S: row 5 ~ footer: 1"},
		{"a note beside", book(sheet{"S", [][]any{{"k", "v"}, {"a", 1}, {"b", 2, nil, "check"}}}), "", "!row 3 ~ read.range"},
		{"merged", editedBook(func(f *excelize.File) { check(f.MergeCell("S", "A2", "A3")) },
			sheet{"S", [][]any{{"k", "v"}, {"a", 1}, {nil, 2}}}), "", "k VARCHAR, v BIGINT; a|1; a|2"},
		{"rounded for show", styled(0.123456, "0.0%", false), "", "v DOUBLE; 0.123456"},
		{"every digit", withSheetXML(header + `<row><c><v>0.30000000000000004</v></c></row>`), "", "v DOUBLE; 0.30000000000000004"},
		{"words in a format", styled(12, `[Red]0 "days"`, false), "", "v BIGINT; 12"},
		{"zeros for show", styled(1001, "00000", false), "", "v VARCHAR; 01001"},
		{"month for show", styled(43845, "[$-409]mmm\\-yy;@", false), "", "v DATE; 2020-01-15"},
		{"1904", styled(42383.5, "d/m/yyyy h:mm", true), "", "v TIMESTAMP; 2020-01-15 12:00:00"},
		{"time of day", styled(0.75, "h:mm", false), "", "v VARCHAR; 18:00:00"},
		{"formulas", withSheetXML(header + `<row><c><f>1+1</f><v>2</v></c></row><row><c t="e"><v>#DIV/0!</v></c></row>`), "", "v BIGINT; 2; ∅"},
		{"never calculated", withSheetXML(header + `<row><c><f>1+1</f><v/></c></row>`), "", "!row 2 ~ no saved result"},
		{"damaged", withSheetXML(header + "<row><c><v>1</v></c></row><row><c><v>\x01</v></c></row>"), "", "!not a whole xlsx"},
		{"a page", "<html>", "", "!web page"},
	})
}

func TestEveryFormatIsWholeAndDocumented(t *testing.T) {
	manual, err := os.ReadFile("../../docs/reading-files.md")
	check(err)
	keys := yamlfile.Fields(reflect.TypeFor[readopts.Layout]())
	for _, f := range formats() {
		if (f.addRows == nil) == (f.readTyped == nil) {
			t.Errorf("%s must have exactly one reader", f.name)
		}
		for _, key := range f.keys {
			if _, ok := keys[key]; !ok {
				t.Errorf("%s takes %s, which is no read key", f.name, key)
			}
		}
		for _, ext := range f.extensions {
			if formatOf("x."+ext).id != f.id || !strings.Contains(string(manual), "`"+ext+"`") {
				t.Errorf("%s: another format has the extension %s, or docs/reading-files.md lacks it", f.name, ext)
			}
		}
	}
}
