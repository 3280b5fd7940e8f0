package tabular

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// propose returns the keys that Propose gives, and what a strict reading makes of them.
// A question comes back as an error, together with the keys.
func (r *rig) propose(t testing.TB, ext, content, given string) (keys, table string, err error) {
	f := File{Path: filepath.Join(r.dir, "input"), Label: "f." + ext, Name: "f", Ext: ext}
	check(yaml.Unmarshal([]byte("{"+given+"}"), &f.Read))
	check(os.WriteFile(f.Path, []byte(content), 0o666))
	p, err := Propose(t.Context(), r.conn, filepath.Join(r.dir, "scratch"), f)
	if err != nil {
		return "", "", err
	}
	text, err := json.Marshal(p.Read.Layout)
	check(err)
	keys = string(text[1 : len(text)-1])
	table, err = r.read(ext, content, keys)
	if err != nil {
		t.Fatalf("%q: the proposal %s does not work: %v", content, keys, err)
	}
	return keys, table, errors.Join(p.Questions...)
}

func TestPropose(t *testing.T) {
	const (
		body   = "a,1,2\nb,3,4\nc,5,6\n"
		rows   = "; a|1|2; b|3|4; c|5|6"
		table  = "k VARCHAR, x BIGINT, y BIGINT" + rows
		series = "2000,1.5\n2001,2.5\n2002,3.5\n"
		values = " DOUBLE; 2000|1.5; 2001|2.5; 2002|3.5"
		four   = "a,1,2,3,9\nb,5,6,7,1\n"
		fours  = " BIGINT; a|1|2|3|9; b|5|6|7|1"
	)
	r := newRig(t)
	for _, c := range []struct{ name, content, keys, want string }{
		{"clean", "k,x,y\n" + body, "", table},
		{"a title", "Cases\n\nk,x,y\n" + body, "", table},
		{"an index", ",x,y\n" + body, "", "column_1 VARCHAR, x BIGINT, y BIGINT" + rows},
		{"only words", "k,x\na,b\nc,d\n\nSource: us\n", `"footer":1`, "k VARCHAR, x VARCHAR; a|b; c|d"},
		{"comments", "# by a, b, c\n# \"quoted, badly\nk,x,y\n" + body, `"comment":"#"`, table},
		{"a header with #", "#k,x,y\n" + body, "", table},
		{"many comments", strings.Repeat("# about; this\n", 300) + "k,x,y\n" + body, `"comment":"#"`, table},
		{"stray quotes", "\" Cite \"A, B\", \"\nk,x,y\n" + body + "\"Source: \"A, B\n", `"header":2,"footer":1`, table},
		{"details with numbers", "Year,2020\nTable,7\n\nk,x,y\n" + body, "", table},
		{"details as wide as the table", "Source,WHO\nYear,2020\n\nyear,v\n" + series, `"header":4`, "year BIGINT, v" + values},
		{"details without a gap", "Source,WHO\nUnit,kg\nyear,v\n" + series, `"header":3`, "year BIGINT, v" + values},
		{"about the series", "Title,Index\nCode,AB\nUnit,kg\nNotes,\n" + series, `"range":"5:","header":1`, "title BIGINT, index" + values},
		{"units", "k,x,y\n,kg,(m)\n" + body, `"header":1,"header_rows":2`, "k VARCHAR, x_kg BIGINT, y_m BIGINT" + rows},
		{"labelled units", "k,x,y\nunit,kg,%\n" + body, `"header":1,"header_rows":2`, "k_unit VARCHAR, x_kg BIGINT, y_pct BIGINT" + rows},
		{"no units", "k,x,y\n,-,-\n" + body, `"header":1,"header_rows":2`, table},
		{"groups", ",Men,,Women,\nk,x,y,x,y\n" + four, `"header":1,"header_rows":2`,
			"k VARCHAR, men_x BIGINT, men_y BIGINT, women_x BIGINT, women_y" + fours},
		{"years above quarters", "Sales\n,2020,,2021,\nk,Q3,Q4,Q1,Q2\n" + four, `"header":2,"header_rows":2`,
			"k VARCHAR, _2020_q3 BIGINT, _2020_q4 BIGINT, _2021_q1 BIGINT, _2021_q2" + fours},
		{"a caption above years", ",Tonnes,\nk,2020,2021\n,2015=100,\n" + body, `"range":"4:","header":2`,
			"k VARCHAR, _2020 BIGINT, _2021 BIGINT" + rows},
		{"ages", "Deaths\nk,0,5,10,15\n" + four, `"header":2`, "k VARCHAR, _0 BIGINT, _5 BIGINT, _10 BIGINT, _15" + fours},
		{"numbered columns", "k,w,x,y,z\n,1,2,3,4\n" + four, `"range":"3:","header":1`, "k VARCHAR, w BIGINT, x BIGINT, y BIGINT, z" + fours},
		{"data that counts up", "k,w,x,y,z\nqq,1,2,3,4\nb,5,6,7,1\n", "", "k VARCHAR, w BIGINT, x BIGINT, y BIGINT, z BIGINT; qq|1|2|3|4; b|5|6|7|1"},
		{"counts like years", "k,x,y\na,1950,2010\nb,3,4\nc,5,6\nd,7,8\n", "", "k VARCHAR, x BIGINT, y BIGINT; a|1950|2010; b|3|4; c|5|6; d|7|8"},
		{"no header", "Anomalies\n" + series, `"range":"2:","header":0`, "column_1 BIGINT, column_2" + values},
		{"no values at either end", "k,x,y\nq,,\n" + body + "z,,\n", "", "k VARCHAR, x BIGINT, y BIGINT; q|∅|∅" + rows + "; z|∅|∅"},
		{"a word in the first row", "k,x,y\nq,unknown,1\n" + body, "", "k VARCHAR, x VARCHAR, y BIGINT; q|unknown|1" + rows},
		{"words in a later row", "k,x\na,1\nb,unknown\nc,3\nd,4\ne,5\n", "", "k VARCHAR, x VARCHAR; a|1; b|unknown; c|3; d|4; e|5"},
		{"numbered notes", "k,x,y\n" + body + "\nFootnotes:\n1,\"Revised.\"\n2,\"Provisional.\"\n", `"footer":3`, table},
		{"a legend", "k,x,y\n" + body + ",,\nSpecial value,,\n:,not available,\n", `"footer":2`, table},
		{"a total", "year,v\n" + series + "Total,7.5\n", `"footer":1`, "year BIGINT, v" + values},
		{"a total of places", "k,x,y\n" + body + "Total,9,12\n", "", table + "; Total|9|12"},
		{"markers", "k,x,y\na,1,***\nb,-,4\n", `"missing":["***","-"],"types":{"x":"number","y":"number"}`,
			"k VARCHAR, x DOUBLE, y DOUBLE; a|1.0|∅; b|∅|4.0"},
		{"a marker that is also a label", "k,x\nx,1\nb,x\nc,2\nd,3\ne,4\n", `"flags":["x"]`,
			"k VARCHAR, x BIGINT, x_flag VARCHAR; x|1|∅; b|∅|x; c|2|∅; d|3|∅; e|4|∅"},
		{"fillers", "k,x\na,1.5\nb,-999\nc,-3\n", `"missing":["-999"]`, "k VARCHAR, x DOUBLE; a|1.5; b|∅; c|-3.0"},
		{"no filler", "k,x\na,-80\nb,-99\nc,-99\n", "", "k VARCHAR, x BIGINT; a|-80; b|-99; c|-99"},
		{"flags", "k,x\na,1.5 p\nb,<2\nc,3\n", `"flags":["x"]`, "k VARCHAR, x DOUBLE, x_flag VARCHAR; a|1.5|p; b|∅|<2; c|3.0|∅"},
		{"thousands are no flags", "k,x\na,3\nb,5k\nc,4\n", "", "k VARCHAR, x VARCHAR; a|3; b|5k; c|4"},
		{"thousands", "k,x\na,\"1,234\"\nb,987\n", `"decimal":"."`, "k VARCHAR, x BIGINT; a|1234; b|987"},
		{"codes", "k,x\n10.1,1\n10.10,2\n", `"types":{"k":"text"}`, "k VARCHAR, x BIGINT; 10.1|1; 10.10|2"},
		{"shares", "k,v\na,1.5%\nb,2%\n", `"flags":["v"]`, "k VARCHAR, v DOUBLE, v_flag VARCHAR; a|1.5|%; b|2.0|%"},
		{"a year beside its quarters", "y,q,v\n2020,Q1,1\n,Q2,2\n2021,Q1,3\n,Q2,4\n", `"fill":["y"]`,
			"y BIGINT, q VARCHAR, v BIGINT; 2020|Q1|1; 2020|Q2|2; 2021|Q1|3; 2021|Q2|4"},
		{"a label above a series", "year,v\nAdults,\n" + series, `"sections":"section"`,
			"year BIGINT, v DOUBLE, section VARCHAR; 2000|1.5|Adults; 2001|2.5|Adults; 2002|3.5|Adults"},
		{"a year without values in a section", "year,v\nMen,\n2000,1\n2001,\n2002,3\nWomen,\n2000,4\n2001,5\n2002,\n", `"sections":"section"`,
			"year BIGINT, v BIGINT, section VARCHAR; 2000|1|Men; 2001|∅|Men; 2002|3|Men; 2000|4|Women; 2001|5|Women; 2002|∅|Women"},
		{"sections of the same places", "k,x,y\nMen,,\naa,1,2\nbb,3,4\nWomen,,\naa,5,6\nbb,7,8\n", `"sections":"section"`,
			"k VARCHAR, x BIGINT, y BIGINT, section VARCHAR; aa|1|2|Men; bb|3|4|Men; aa|5|6|Women; bb|7|8|Women"},
		{"years above their months", "k,x,y\n2020,,\nNov,1,2\nDec,3,4\n2021,,\nJan,5,6\n", `"sections":"section_year"`,
			"k VARCHAR, x BIGINT, y BIGINT, section_year BIGINT; Nov|1|2|2020; Dec|3|4|2020; Jan|5|6|2021"},
		{"changes below the months", "k,x,y\n2020,,\nOct,7,8\nNov,1,2\nDec,3,4\nAverage,2,3\nChange,,\nOn the year,5,6\n",
			`"range":"2:5","header":1,"sections":"section_year"`, "!line 7 ~ another table"},
		{"months with a point", "Prices\nk,2020.11,2020.12,2021.01,2021.02\n" + four, `"header":2`,
			"k VARCHAR, _2020_11 BIGINT, _2020_12 BIGINT, _2021_01 BIGINT, _2021_02" + fours},
		{"a remark", "k,x\n" + strings.Repeat("a,1\n", 50) + "b,The rate is of 8 May\n", `"missing":["The rate is of 8 May"],"types":{"x":"number"}`,
			"k VARCHAR, x DOUBLE" + strings.Repeat("; a|1.0", 50) + "; b|∅"},
		{"the labels' name below the periods", "Time,2020,2021\nPlace,,\n" + body, `"range":"3:","header":1`,
			"time VARCHAR, _2020 BIGINT, _2021 BIGINT" + rows},
		{"a date about the series", ",Rate\nunit,USD\nupdated,2024-01-31\n2020-01,1\n2020-02,2\n2020-03,3\n", `"range":"4:","header":1`,
			"column_1 VARCHAR, rate BIGINT; 2020-01|1; 2020-02|2; 2020-03|3"},
		{"a combined column", "unit,geo\\time\t2020 \t2021 \nPC,FI\t1.5 \t: c\nPC,FR\t2 p\t: \n", `"split":",","flags":["_*"]`,
			"unit VARCHAR, geo VARCHAR, _2020 DOUBLE, _2020_flag VARCHAR, _2021 DOUBLE, _2021_flag VARCHAR; PC|FI|1.5|∅|∅|c; PC|FR|2.0|p|∅|∅"},

		{"two tables", "k,x,y\n" + body + "\nOthers\nk,v,w\n" + body, `"range":"2:4","header":1`, "!line 7 ~ another table"},
		{"days or months", "d,x\n01/02/2020,1\n03/04/2020,2\n", `"date_format":"%d/%m/%Y"`, "!day or the month"},
		{"a word or a header", "k,v\na,unknown\nb,3\nc,4\nd,5\n", `"header":2`, "!could be the header"},
		{"a line cut short", "k,x,y\n" + body + "d,7", "", "!has 2"},
	} {
		keys, got, err := r.propose(t, "csv", c.content, "")
		parts, refused := strings.CutPrefix(c.want, "!")
		if keys != c.keys || !refused && (err != nil || got != c.want) {
			t.Errorf("%s:\n got {%s} %s %v\nwant {%s} %s", c.name, keys, got, err, c.keys, c.want)
		}
		for part := range strings.SplitSeq(parts, " ~ ") {
			if refused && (err == nil || !strings.Contains(err.Error(), part)) {
				t.Errorf("%s: got %s %v\nwant an error with %q", c.name, got, err, part)
			}
		}
	}
}

func TestProposeKeepsWhatIsGiven(t *testing.T) {
	keys, got, err := newRig(t).propose(t, "csv", "year,v\n2020,1\n2021,-\nTotal,1\n", "footer: 0, types: {v: integer}")
	if keys != `"footer":0,"missing":["-"],"types":{"v":"integer"}` || got != "year VARCHAR, v BIGINT; 2020|1; 2021|∅; Total|1" {
		t.Errorf("got {%s} %s %v", keys, got, err)
	}
}

func TestProposeAsksForTheSheetWithMostNumbers(t *testing.T) {
	content := book(sheet{"Contents", [][]any{{"Table", "Title"}, {"T1", "Cases"}}}, sheet{"T1", [][]any{{"k", "v"}, {"a", 1}, {}, {"© Us"}}})
	keys, got, err := newRig(t).propose(t, "xlsx", content, "")
	if keys != `"sheet":"T1","footer":1` || got != "k VARCHAR, v BIGINT; a|1" || err == nil {
		t.Errorf("got {%s} %s %v", keys, got, err)
	}
}

// Whatever stands around a table, the proposal gives its rows and no others.
func TestAnyFrameGivesTheRows(t *testing.T) {
	rig := newRig(t)
	for seed := range rounds(120) {
		r := rand.New(rand.NewPCG(seed, 4))
		width, byYear := 1+r.IntN(5), r.IntN(2) == 0
		content := pick(r, "", "Table 3. Output\n", "Output\n(in tonnes)\n\n", "# one\n# two, three\n", "Updated,2024-05-02\n\n", "\"A \"B, C\" D\"\n")
		content += map[bool]string{true: "Year", false: "Place"}[byYear]
		for i := range width {
			content += ",Crop " + string(rune('A'+i))
		}
		content += "\n" + pick(r, "", strings.Repeat(",kg", width)+"\n")
		want := ""
		for i := range 3 + r.IntN(20) {
			label := map[bool]string{true: fmt.Sprint(1990 + i), false: fmt.Sprint("Place ", i)}[byYear]
			content, want = content+label, want+"; "+label
			for range width {
				cell := fmt.Sprint(r.IntN(3000), ".5")
				if i > 0 && r.IntN(8) == 0 {
					content, want = content+","+pick(r, "", "..", "***", "-", "(D)"), want+"|∅"
					continue
				}
				content, want = content+","+cell, want+"|"+cell
			}
			content += "\n"
		}
		content += pick(r, "", "Source: Us\n", "\nProvisional\n", "1 Figures were revised.\nNOTE: none\n", "\nNotes\n1,\"It is so.\"\n")
		keys, got, err := rig.propose(t, "csv", content, "")
		asks := err != nil && width == 1 && strings.Contains(err.Error(), "could be the header")
		if _, rows, _ := strings.Cut(got, ";"); err != nil && !asks || ";"+rows != want {
			t.Errorf("seed %d: %q {%s}\n got %s %v\nwant %s", seed, content, keys, got, err, want)
		}
	}
}

// Whatever Propose gives, a strict reading accepts.
func FuzzPropose(f *testing.F) {
	f.Add("t\n,a,,b\nk,x,y,x\n2020,1 p,-,3\n2021,2,***,4²\n2022,1,2,3\n\nSource: \"x\n")
	f.Add("# c\na,b\\t\t2020\nA,B\t: c\nA,C\t1\n")
	r := newRig(f)
	f.Fuzz(func(t *testing.T, content string) {
		if _, _, err := r.propose(t, "csv", content, ""); err != nil && !strings.HasPrefix(err.Error(), "f.csv: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

// Splitting a cell loses none of it, and never changes a plain number.
func FuzzCutFlag(f *testing.F) {
	for _, cell := range []string{"3.2 p", ": c", "435²", "Total⁶, ⁷", "<5", "12(r)", "1e5"} {
		f.Add(cell)
	}
	f.Fuzz(func(t *testing.T, cell string) {
		cell = tidy(cell)
		value, flag := cutFlag(cell)
		if !strings.Contains(cell, value) || (flag == "") != (value == cell) || isNumber(cell) && flag != "" {
			t.Errorf("%q became %q and %q", cell, value, flag)
		}
	})
}

// A table that is clean already keeps its header and every row, whatever its values look like.
func TestProposeLeavesCleanTablesAlone(t *testing.T) {
	pools := [][]string{
		{"Chad", "Peru", "Korea", "Total", "NA", "All ages"}, {"2019", "2020", "2021"}, {"1", "2", "3", "4"}, {"1600", "1950", "2010", "2400", "900"},
		{"1.5", "2.25", "", "-3"}, {"", "", "", "7"}, {"2020-01-15", "2021-03-20"}, {"2020-Q1", "2020-Q2"}, {"0-4", "5-9", "85+", "0", "1"},
		{"", "", "p", "e"}, {"", "", "", "Figures for this year were revised by the agency."}, {"12", "30", "45", "about 20"}, {"F", "M", "T"},
	}
	rig := newRig(t)
	for seed := range rounds(300) {
		r := rand.New(rand.NewPCG(seed, 5))
		columns, content := [][]string{pick(r, pools[0][:3], pools[1], pools[2], pools[3], pools[6], pools[7])}, "key"
		for i := range 1 + r.IntN(6) {
			columns, content = append(columns, pick(r, pools...)), content+fmt.Sprint(",name", i)
		}
		rows := 3 + r.IntN(25)
		for range rows {
			content += "\n" + pick(r, columns[0]...)
			for _, pool := range columns[1:] {
				content += "," + pick(r, pool...)
			}
		}
		keys, got, err := rig.propose(t, "csv", content, "")
		if err == nil && (strings.Count(got, ";") != rows || !strings.HasPrefix(got, "key ")) {
			t.Errorf("seed %d: {%s} %q", seed, keys, content)
		}
	}
}

// No grid makes Propose panic, or give keys that do not work.
func TestProposeOnAnyGrid(t *testing.T) {
	rig, read := newRig(t), 0
	for seed := range rounds(400) {
		r, content := rand.New(rand.NewPCG(seed, 6)), ""
		width := 1 + r.IntN(5)
		for range 1 + r.IntN(9) {
			var cells []string
			for range pick(r, width, width, width, r.IntN(7)) {
				cells = append(cells, pick(r, "", "", "1", "2", "3.5", "2020", "2021", "Year", "a b", "x", "-", "#", "4 p", "5²", "Total", `"a"b"`))
			}
			content += strings.Join(cells, ",") + "\n"
		}
		if _, _, err := rig.propose(t, "csv", content, ""); err == nil {
			read++
		}
	}
	if read == 0 {
		t.Error("no grid was read")
	}
}

const pxFile = `{"columns": [{"code": "Region", "type": "d"}, {"code": "Tid", "type": "t"}, {"code": "N1", "text": "Births", "type": "c"}],
	"data": [{"key": ["10", "2020"], "values": ["1.5"]}, {"key": ["11", "2020"], "values": [".."]}]}`

func TestProposeForSeveralListsOfRecords(t *testing.T) {
	r := newRig(t)
	keys, table, err := r.propose(t, "json", pxFile, "")
	if keys != `"format":"pxjson"` || table != "region VARCHAR, tid BIGINT, births DOUBLE; 10|2020|1.5; 11|2020|∅" || err != nil {
		t.Errorf("PxWeb: got {%s} %s %v", keys, table, err)
	}
	keys, _, err = r.propose(t, "json", `{"notes": [{"text": "a"}], "rows": [{"x": 1}, {"x": 2}]}`, "")
	if keys != `"records":"rows"` || err == nil {
		t.Errorf("got {%s} %v, want a question that suggests the rows", keys, err)
	}
	if _, table, err = r.propose(t, "json", pxFile, "format: document"); !strings.HasPrefix(table, "json JSON") || err != nil {
		t.Errorf("got %s, %v; want the document that was asked for", table, err)
	}
	if _, err := r.read("json", strings.Replace(pxFile, `"11", `, "", 1), "format: pxjson"); err == nil {
		t.Error("a record that lacks a key was read")
	}
}

func TestALegendIsNotSuggestedForDataThatDoesNotRead(t *testing.T) {
	const content = `{"legend": [{"flag": "a"}], "rows": [{"x": 1, "x": 2}]}`
	_, _, err := newRig(t).propose(t, "json", content, "")
	if err == nil || !strings.Contains(err.Error(), "record 1") {
		t.Errorf("got %v, want what is wrong with the rows", err)
	}
}

func TestALegendBelowTheNotesIsNoData(t *testing.T) {
	got, err := newRig(t).read("csv", "code,k,x\n11,aa,1\n12,bb,2\nSource: us\n\n0,exactly zero\n", "footer: 2")
	if !strings.HasSuffix(got, "12|bb|2") || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSections(t *testing.T) {
	r := newRig(t)
	for content, want := range map[string]string{
		"k,x\nMen,\nYoung,\naa,1\nOld,\naa,2\nWomen,\nYoung,\naa,3\n": "aa|1|Men / Young; aa|2|Men / Old; aa|3|Women / Young",
		"k,x\nMen,\naa,1\nbb,2\nWomen,\naa,\nbb,3\n":                  "bb|2|Men; aa|∅|Women; bb|3|Women",
		"k,x\nMen,\naa,1\nChad,\nbb,2\nWomen,\naa,3\nChad,4\n":        "stands alone above",
		"k,x\nMen,\naa,1\nChad,\nbb,2\nWomen,\naa,3\nChad,\nbb,4\n":   "starts a second time",
		"k,x\nMen,\naa,1\nbb,2\nSource: us,\n":                        "looks like a note",
		"k,group\nMen,\naa,1\n":                                       "a column of that name",
	} {
		got, err := r.read("csv", content, "sections: group")
		if !strings.Contains(fmt.Sprint(got, err), want) {
			t.Errorf("%q: got %s, %v; want %s", content, got, err, want)
		}
	}
}
