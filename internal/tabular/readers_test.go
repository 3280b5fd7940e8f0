package tabular

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/xuri/excelize/v2"
)

func randomJSON(r *rand.Rand, depth int) any {
	switch kind := r.IntN(4); {
	case kind == 0 && depth > 0:
		items := make([]any, r.IntN(4))
		for i := range items {
			items[i] = randomJSON(r, depth-1)
		}
		return items
	case kind == 1 && depth > 0:
		return map[string]any{randomText(r): randomJSON(r, depth-1), randomText(r): randomJSON(r, depth-1)}
	case kind == 2:
		return randomText(r)
	}
	return []any{nil, true, false, r.NormFloat64() * 1e22, -r.IntN(100)}[r.IntN(5)]
}

func randomText(r *rand.Rand) (text string) {
	for range r.IntN(6) {
		text += string([]rune("a \"\\{}[],:\n<é😀")[r.IntN(14)])
	}
	return text
}

func TestCheckedJSONAgreesWithTheLibrary(t *testing.T) {
	for seed := range rounds(2000) {
		r := rand.New(rand.NewPCG(seed, 0))
		items := []any{randomJSON(r, 3), randomJSON(r, 3), randomText(r)}
		style := json.JoinOptions(json.Deterministic(true), jsontext.EscapeForHTML(r.IntN(2) == 0))
		text, err := json.Marshal(items, style, jsontext.Multiline(r.IntN(2) == 0))
		check(err)
		j := checkedJSON{text: string(text), at: 1}
		for _, item := range items[:2] {
			want, err := json.Marshal(item, style)
			check(err)
			j.peek()
			if got, err := j.compact(); got != string(want) || err != nil {
				t.Fatalf("in %s: got %s, %v; want %s", text, got, err, want)
			}
		}
		if j.peek() != '"' || j.quoted() != items[2] || j.peek() != ']' {
			t.Fatalf("the last item of %s was misread", text)
		}
	}
}

func TestShortestNumbersNeedNoReprinting(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for range rounds(50_000) {
		number := strconv.FormatFloat(r.NormFloat64()*[]float64{1e-9, 1, 1e6, 1e14}[r.IntN(4)], 'f', r.IntN(18), 64)
		n, _ := strconv.ParseFloat(number, 64)
		if want := strconv.FormatFloat(n, 'f', -1, 64); isShortest(number) && number != want {
			t.Fatalf("%s was kept, but is %s", number, want)
		}
	}
}

// withParts returns a workbook of one sheet, with further parts as names and contents.
func withParts(rows string, parts ...string) string {
	return zipped(append(parts,
		"xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Type="x/worksheet" Target="/xl/s.xml"/>`+
			`<Relationship Id="2" Type="x/styles" Target="looks.xml"/></Relationships>`,
		"xl/workbook.xml", `<x:workbook><x:sheets><x:sheet name="S" sheetId="7" r:id="1"/></x:sheets></x:workbook>`,
		"xl/s.xml", `<worksheet><sheetData><row><c t="str"><v>v</v></c></row>`+rows)...)
}

func TestWorkbookParts(t *testing.T) {
	const end = "</sheetData></worksheet>"
	const shared, styled = `<row><c t="s"><v>0</v></c></row>` + end, `<row><c s="1"><v>43845</v></c></row>` + end
	texts := func(item string) string {
		return withParts(shared, "xl/SharedStrings.xml", "<sst><si>"+item+"</si></sst>")
	}
	runCases(t, "xlsx", []testCase{
		{"escapes", texts("<t>a_x0026_b_x005F_x0041_ &amp; tax_x_</t>"), "", "v VARCHAR; a&b_x0041_ & tax_x_"},
		{"runs", texts(`<r><t>Peru</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>1</t></r><r><t>2</t></r><rPh><t>x</t></rPh>`),
			"", "v VARCHAR; Peru¹2"},
		{"bad bytes", texts("<t>C\xf4te</t>"), "", "!not a whole xlsx ~ UTF-8"},
		{"a declared encoding", withParts(shared, "xl/sharedStrings.xml",
			"<?xml version='1.0' encoding='ISO-8859-1'?><sst><si><t>C\xf4te</t></si></sst>"), "", "v VARCHAR; Côte"},
		{"no texts", withParts(shared), "", "!row 2 is missing"},
		{"styles where a link says", withParts(styled, "xl/looks.xml", `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="d/m/y"/>`+
			`</numFmts><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="164"/></cellXfs>`+
			`<dxfs><dxf><numFmt numFmtId="164" formatCode="0.0"/></dxf></dxfs></styleSheet>`), "", "v DATE; 2020-01-15"},
		{"styles cut short", withParts(styled, "xl/looks.xml", "<styleSheet><cellXfs>"), "", "!not a whole xlsx"},
		{"a sheet cut short", withParts("<row><c><v>1</v></c></row>"), "", "!sheet S: not a whole xlsx"},
	})
}

func TestMergesReachAcrossBlocks(t *testing.T) {
	const count = 3000
	label := strings.Repeat("a", 200)
	long, want := sheet{"S", [][]any{{"k", "note", "v"}, {"x", label, 0}}}, "k VARCHAR, note VARCHAR, v BIGINT; x|"+label+"|0"
	for i := 1; i < count; i++ {
		long.rows = append(long.rows, []any{nil, label, i})
		want += fmt.Sprintf("; x|%s|%d", label, i)
	}
	content := editedBook(func(f *excelize.File) { check(f.MergeCell("S", "A2", fmt.Sprint("A", count+1))) }, long)
	if got, err := newRig(t).read("xlsx", content, ""); got != want {
		t.Errorf("got %.300s, %v", got, err)
	}
}

// countdown is a context that is cancelled once it has been asked a number of times.
type countdown struct {
	context.Context
	left *atomic.Int64
}

func (c countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

// Each file is damaged at its end, so a reader that goes on to there reports that instead.
func TestReadersStopWhenCancelled(t *testing.T) {
	const count = 200_000
	for ext, content := range map[string]string{
		"json":  "[" + strings.Repeat(`{"v":1234567890},`, count),
		"jsonl": strings.Repeat(`{"v":1234567890}`+"\n", count) + "{",
		"xlsx":  withParts(strings.Repeat("<row><c><v>1</v></c></row>", count)),
	} {
		path := filepath.Join(t.TempDir(), "input")
		check(os.WriteFile(path, []byte(content), 0o666))
		ctx := countdown{t.Context(), &atomic.Int64{}}
		ctx.left.Store(30)
		_, err := Open(ctx, nil, t.TempDir(), File{Path: path, Label: "f", Name: "f", Ext: ext})
		if !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "not a whole") {
			t.Errorf("%s: got %v", ext, err)
		}
	}
}

// What is new in a late piece must count as it does in a small file.
func TestRecordsInManyPieces(t *testing.T) {
	const usual = `{"a":1,"b":null,"padding":"%s"}`
	record := fmt.Sprintf(usual, strings.Repeat("x", 20_000))
	many := strings.Repeat(record+"\n", 60)
	r := newRig(t)
	for _, c := range []struct{ late, want string }{
		{`{"a":1.5}`, "a DOUBLE, b VARCHAR, padding VARCHAR; "},
		{`{"c":true,"a":2}`, "a BIGINT, b VARCHAR, padding VARCHAR, c BOOLEAN; "},
		{`{"b":{"c":2}}`, "a BIGINT, padding VARCHAR, b_c BIGINT; "},
		{`{"b":"01/02/2020"}`, `record 61: "01/02/2020" in column b`},
		{`{"a":1,"a":1}`, `record 61: it has the key "a" twice`},
		{`[1]`, `record 61: "[1]" is no object`},
		{`{"a":}`, "line 61: not valid JSON"},
	} {
		lines := many + c.late + "\n" + many
		list := `{"list":[` + strings.ReplaceAll(strings.TrimSpace(lines), "\n", ",\n") + "]}"
		for ext, content := range map[string]string{"jsonl": lines, "json": list} {
			got, err := r.read(ext, content, "types: {padding: text}"+map[string]string{"json": ", records: list"}[ext])
			if !strings.Contains(fmt.Sprint(got, err), c.want) || err == nil && strings.Count(got, "; ") != 121 {
				t.Errorf("%s in %s: got %.80s, %v; want %s", c.late, ext, got, err, c.want)
			}
		}
	}
}

func TestPiecesKeepTheirOrder(t *testing.T) {
	content, want := &strings.Builder{}, "n BIGINT"
	for i := range 80 {
		fmt.Fprintf(content, `{"n":%d}%s`, i, strings.Repeat(" ", blockSize))
		want += fmt.Sprint("; ", i)
	}
	if got, err := newRig(t).read("jsonl", content.String(), ""); got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
