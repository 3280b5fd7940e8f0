package tabular

import (
	"errors"
	"testing"

	"github.com/xuri/excelize/v2"
)

func TestNothingIsMisreadInSilence(t *testing.T) {
	const (
		series = "2000,1.5\n2001,2.5\n2002,3.5\n"
		about  = "Title,Index\nCode,AB\nUnit,kg\n"
		places = "k,x\na,1\nb,2\nc,3\n"
	)
	runCases(t, "csv", []testCase{
		{"about the series", about + series, "", `!line 2 ~ {header: 1, range: "4:"}`},
		{"about it, left out", about + series, "header: 1, range: '4:'", "title BIGINT, index DOUBLE; 2000|1.5; 2001|2.5; 2002|3.5"},
		{"one more about it", about + "Base,July\n" + series, "header: 1, range: '4:'", `!line 4 ~ range: "5:"`},
		{"one fewer about it", about + series + "2003,4\n", "header: 1, range: '5:'", "!line 4 ~ just above"},
		{"old years left out", "y,v\n" + series, "header: 1, range: '4:'", "y BIGINT, v DOUBLE; 2002|3.5"},

		{"codes", "nace,n\n10.1,1\n10.10,2\n", "", `!"10.1" and "10.10" ~ {nace: text}`},
		{"codes kept", "nace,n\n10.1,1\n10.10,2\n", "types: {nace: text}", "nace VARCHAR, n BIGINT; 10.1|1; 10.10|2"},
		{"amounts in two spellings", "k,n\na,10.1\nb,10.10\n", "", "k VARCHAR, n DOUBLE; a|10.1; b|10.1"},

		{"past the range", places, "range: '1:3'", "!line 4 ~ past read.range ~ partial"},
		{"past the range on purpose", places, "range: '1:3', partial: true", "k VARCHAR, x BIGINT; a|1; b|2"},
		{"a total past the range", places + "Total,6\n", "range: '1:4'", "k VARCHAR, x BIGINT; a|1; b|2; c|3"},
		{"a year past the range", "k,2020,2021\na,1,2\n", "range: 'A:B'", `!"2021" ~ past read.range`},
		{"in the footer", places + "Source: us\n", "footer: 2", "!line 4 ~ read.footer"},
		{"a total in the footer", places + "World,6\n", "footer: 1", "k VARCHAR, x BIGINT; a|1; b|2; c|3"},
		{"numbered notes", places + "1 Figures were revised.,\n2 Provisional for now,\nNOTE: none,\n", "", "!line 5 ~ footer: 3"},
		{"one more note", places + "Note: one,\nNote: two,\n", "footer: 1", "!line 5 ~ footer: 2"},
		{"a long name without values", places + "Saint Vincent and the Grenadines,\n", "",
			"k VARCHAR, x BIGINT; a|1; b|2; c|3; Saint Vincent and the Grenadines|∅"},

		{"quotes in a title", "\" Cite \"A, B\", \"\nk,x\na,1\n", "", "!line 1 ~ header: 2"},
		{"quotes in a title, passed", "\" Cite \"A, B\", \"\nk,x\na,1\n", "header: 2", "k VARCHAR, x BIGINT; a|1"},
		{"a new marker", "k,2020\na,1\nb,**\n", "missing: ['***'], types: {'_*': number}", `!"**" ~ read.missing`},
		{"a word among flags", "k,x\na,1 p\nb,Secret\nc,3\n", "flags: [x]", `!"Secret" ~ read.flags`},
		{"flags of no column", places, "flags: [y]", "!read.flags names y"},
		{"a split that fails", "a/b,x\n1/2,3\n4,5\n", "split: /", "!line 3 ~ read.split"},
		{"a year with a footnote", "k,2020¹\na,1\n", "", "k VARCHAR, _2020 BIGINT; a|1"},
	})
}

func TestSuperscriptsAndMergedCells(t *testing.T) {
	marked := editedBook(func(f *excelize.File) {
		for cell, texts := range map[string][2]string{"A2": {"km", "2"}, "A3": {"Chad", "6, 7"}, "B2": {"2019", "1"}, "C3": {"435", "2"}} {
			mark := excelize.RichTextRun{Text: texts[1], Font: &excelize.Font{VertAlign: "superscript"}}
			check(f.SetCellRichText("S", cell, []excelize.RichTextRun{{Text: texts[0]}, mark}))
		}
	}, sheet{"S", [][]any{{"k", "year", "n"}, {nil, nil, 420}, {nil, 2020}}})
	const inline = `<row><c t="inlineStr"><is><t>v</t></is></c></row><row><c t="inlineStr"><is><r><t>435</t></r>` +
		`<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></is></c></row>`
	merged := editedBook(func(f *excelize.File) {
		check(errors.Join(f.MergeCell("S", "B2", "B3"), f.MergeCell("S", "D2", "D3")))
	}, sheet{"S", [][]any{{"k", "year", "n", "area"}, {"a", 2020, 4, 450}, {"b", nil, 1}}})
	runCases(t, "xlsx", []testCase{
		{"never digits", marked, "", "k VARCHAR, year VARCHAR, n VARCHAR; km2|2019¹|420; Chad⁶, ⁷|2020|435²"},
		{"apart", marked, "flags: ['*']", "k VARCHAR, k_flag VARCHAR, year BIGINT, year_flag VARCHAR, n BIGINT, n_flag VARCHAR; " +
			"km2|∅|2019|1|420|∅; Chad|6, 7|2020|∅|435|2"},
		{"inline", withSheetXML(inline), "", "v VARCHAR; 435²"},
		{"an amount counts once", merged, "", "k VARCHAR, year BIGINT, n BIGINT, area BIGINT; a|2020|4|450; b|2020|1|∅"},
	})
}
