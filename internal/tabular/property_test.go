package tabular

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/csvcell"
	"github.com/etl/etl/internal/platform/textfile"
)

func rounds(quick int) uint64 {
	if os.Getenv("ETL_THOROUGH") != "" {
		quick *= 30
	}
	return uint64(quick)
}

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// However a table is spelled, it is read right or refused for a real ambiguity.
func TestAnySpellingGivesTheTableOrAsks(t *testing.T) {
	rig, read := newRig(t), uint64(0)
	for seed := range rounds(200) {
		r := rand.New(rand.NewPCG(seed, 1))
		mark, layout := pick(r, ".", ","), pick(r, time.DateOnly, "02/01/2006", "1/2/2006", "2.1.2006", "2 Jan 2006", "January 2, 2006")
		group := pick(r, "", " ", map[string]string{".": ",", ",": "."}[mark])
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma, w.UseCRLF = pick(r, ',', ';', '\t', '|'), r.IntN(2) == 0
		file.WriteString(pick(r, "", textfile.Mark, "A title\n\n"))
		check(w.Write([]string{"Name", "Day", "Amount"}))
		want := "name VARCHAR, day DATE, amount DOUBLE"
		for range 1 + r.IntN(6) {
			name := pick(r, "NA", "Korea, Rep.", `a "b"`, "x;y|z", "two\nlines", "#1", "Åland")
			day := time.Date(2020, 1, 1+r.IntN(900), 0, 0, 0, 0, time.UTC)
			units, decimals := strconv.Itoa(r.IntN(pick(r, 10, 1000, 1_000_000))), pick(r, "5", "25", "125")
			want += fmt.Sprintf("; %s|%s|%s.%s", name, day.Format(time.DateOnly), units, decimals)
			if n := len(units) - 3; n > 0 {
				units = units[:n] + group + units[n:]
			}
			check(w.Write([]string{name, day.Format(layout), units + mark + decimals}))
		}
		w.Flush()
		got, err := rig.read("csv", file.String(), "")
		if err == nil {
			read++
		} else if strings.Contains(err.Error(), "may have") {
			format := strings.NewReplacer("2006", "%Y", "January", "%B", "Jan", "%b", "01", "%m", "02", "%d", "1", "%m", "2", "%d").Replace(layout)
			got, err = rig.read("csv", file.String(), fmt.Sprintf("decimal: %q, date_format: %q", mark, format))
		}
		if got != want {
			t.Fatalf("seed %d: %q\n got %s %v\nwant %s", seed, file.String(), got, err, want)
		}
	}
	if read < rounds(200)*3/4 {
		t.Errorf("only %d files were read without keys", read)
	}
}

// bothPaths fails unless a file gives the same on all cores and on the general path, and reports
// whether it was regular.
func bothPaths(t *testing.T, r *rig, content, keys string) bool {
	t.Helper()
	r.blockSize = 1 << 30
	want, wantErr := r.read("csv", content, keys)
	r.blockSize = 48
	if got, err := r.read("csv", content, keys); got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("%q\nregular: %s %v\ngeneral: %s %v", content, got, err, want, wantErr)
	}
	return r.wasRegular
}

func TestReadingOnAllCoresChangesNothing(t *testing.T) {
	pools := [][]string{
		{"1", "-20", "2020", "", "12.0", "NA", "-0", "9223372036854775807", "9007199254740993.0"},
		{"1.5", "1.234", "1e5", "-.5", "inf", "NaN", "..", "1E-400", "-Infinity", `"2.5"`},
		{"2020-01-15", "0001-01-01", "", "n/a"},
		{"2020-01-15 10:00:00", "2020-01-15T10:00:00.1234567Z", "2020-01-15", "2020-01-15T00:00:00"},
		{"true", "FALSE", "tRue", ""},
		{"a", "NA", `"x,y"`, `"x""y"`, "\"x\ny\"", `""`, "é", "01", "#", "'", `\`, "-"},
	}
	odd := []string{" 1", "+1", `5"`, ` "a"`, "\n", "\r", ",", "\xe9", "31/01/2020", `"1,5"`, "Total", "e\u0301", "\x00", "\"a\r\nb\""}
	rig, regular := newRig(t), uint64(0)
	for seed := range rounds(150) {
		r := rand.New(rand.NewPCG(seed, 2))
		columns, end := [][]string{{"k", "Namibia"}, pick(r, pools...), pick(r, pools...)}, pick(r, "\n", "\r\n")
		content := pick(r, "", textfile.Mark) + "a,b,c" + end
		for range 25 {
			cells := []string{pick(r, columns[0]...), pick(r, columns[1]...), pick(r, columns[2]...)}
			if r.IntN(60) == 0 {
				cells[r.IntN(3)] = pick(r, odd...)
			}
			content += strings.Join(cells, ",") + end
		}
		if bothPaths(t, rig, content+pick(r, "", end+end, "k,,"), pick(r, "", "", "missing: [k, 1]", "types: {b: text}")) {
			regular++
		}
	}
	if regular < rounds(150)/3 {
		t.Errorf("only %d files were regular", regular)
	}
}

// Whatever Open accepts, its query gives the rows and types that it announced.
func FuzzCSV(f *testing.F) {
	f.Add(cleanCSV)
	f.Add("t\n\na;b\r\n1.234,5;\"x\ny\"\r\n(2);13/01/2020 10:00\r\n")
	f.Add("a,b,c\n" + strings.Repeat("1e3,2020-01-15T10:00:00Z,\"x\"\n", 6))
	r := newRig(f)
	f.Fuzz(func(t *testing.T, content string) { bothPaths(t, r, content, "") })
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"d":[{"a":1.5,"b":{"c":"2020-01-15"}},{"a":"NA","b":null,"e":[1]}]}`)
	r := newRig(f)
	f.Fuzz(func(t *testing.T, content string) {
		if _, err := r.read("json", content, ""); err != nil && !strings.HasPrefix(err.Error(), "f.json: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}

// checkValue fails unless DuckDB takes a value to which we give a type.
func checkValue(t *testing.T, r *rig, value string) {
	t.Helper()
	if value = tidy(value); value == "" || valueShape(value) == text {
		return
	}
	for _, keys := range []string{"", ", decimal: ','", ", types: {v: number}"} {
		got, err := r.read("csv", "v\n"+string(csvcell.AppendQuoted(nil, value)), "header: 1"+keys)
		if err == nil && strings.HasSuffix(got, "∅") && valueShape(value) != marker {
			t.Errorf("%q became null", value)
		}
	}
}

func TestEdgeValues(t *testing.T) {
	rig := newRig(t)
	for seed := range rounds(400) {
		r, value := rand.New(rand.NewPCG(seed, 3)), ""
		for range 1 + r.IntN(4) {
			value += pick(r, "0", "1", "000", "308", "9223372036854775807", ".", ".0", ",", ",9", " ", "e", "E-", "-", "+", "−", "inf",
				"0001-01-01", "9999-12-31", "31/1/2020", "T23:59:59", " 0:00", "Z", "-08:00", "+01")
		}
		checkValue(t, rig, value)
	}
}

func FuzzValue(f *testing.F) {
	for _, value := range []string{"1 234,5", "-.5e-3", "(1’000)", "Jan 5, 2020 3:04 PM", "9999-12-31T23:59:59-08:00", "00.10"} {
		f.Add(value)
	}
	r := newRig(f)
	f.Fuzz(func(t *testing.T, value string) { checkValue(t, r, value) })
}

func FuzzSplitterAgainstTheStandardLibrary(f *testing.F) {
	f.Add("a,\"b\"\"\n,\",\n\n c,d\n")
	f.Fuzz(func(t *testing.T, content string) {
		reader := csv.NewReader(strings.NewReader(content))
		reader.FieldsPerRecord = -1
		want, err := reader.ReadAll()
		if err != nil || strings.Contains(content, "\r") {
			return
		}
		var got [][]string
		for s := (splitter{text: content, delimiter: ','}); s.text != ""; {
			empty := s.text[0] == '\n'
			cells, err := s.next(nil)
			if err != nil {
				t.Fatalf("%q is regular, but: %v", content, err)
			}
			if !empty {
				got = append(got, cells)
			}
		}
		if !slices.EqualFunc(got, want, slices.Equal) {
			t.Errorf("%q: got %q, want %q", content, got, want)
		}
	})
}

func TestRecordsAcrossBlocks(t *testing.T) {
	r := newRig(t)
	r.blockSize = 1 << 30
	for shift := range 10 {
		const record = "\"a\"\"\",1\r\n"
		name, count := strings.Repeat("k", shift+1), headBytes/len(record)+2
		got, err := r.read("csv", name+",v\r\n"+strings.Repeat(record, count), "")
		if got != name+" VARCHAR, v BIGINT"+strings.Repeat(`; a"|1`, count) {
			t.Errorf("shifted by %d: %v", shift, err)
		}
	}
}
