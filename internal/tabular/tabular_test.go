package tabular

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/etl/etl/internal/platform/duck"
)

// rig reads files through a confined database, as steps do.
type rig struct {
	conn       *duck.Conn
	dir        string
	blockSize  int
	wasRegular bool // the last file was read on all cores
}

func newRig(t testing.TB) *rig {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "year=1999 (it's)")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	conn, err := duck.Open(context.Background(), duck.Options{Confine: []string{dir}, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return &rig{conn: conn, dir: dir, blockSize: 1 << 20}
}

// read returns tables as "name TYPE, ...; cell|cell; ...". It panics where Open
// accepts a file that its query then fails on, or miscounts.
func (r *rig) read(ext, content, keys string) (string, error) {
	ctx := context.Background()
	f := File{Path: filepath.Join(r.dir, "input"), Label: "f." + ext, Name: "f", Ext: ext}
	scratch := filepath.Join(r.dir, "scratch")
	defer os.RemoveAll(scratch)
	check(yaml.Unmarshal([]byte("{"+keys+"}"), &f.Read))
	check(os.WriteFile(f.Path, []byte(content), 0o666))
	o := &opener{File: f, conn: r.conn, scratch: scratch, blockSize: r.blockSize}
	tables, err := o.open(ctx)
	r.wasRegular = o.regularTables > 0
	if err != nil {
		return "", err
	}
	var out []string
	for _, t := range tables {
		described, err := r.conn.Describe(ctx, t.Query)
		check(err)
		if fmt.Sprint(described) != fmt.Sprint(t.Columns) {
			panic(fmt.Sprint(described, " were announced as ", t.Columns))
		}
		lines := []string{strings.NewReplacer("[{", "", "}]", "", "} {", ", ").Replace(fmt.Sprint(t.Columns))}
		check(r.conn.EachRow(ctx, duck.AsText(t.Query), func(cells []sql.NullString) error {
			var texts []string
			for _, cell := range cells {
				texts = append(texts, map[bool]string{true: cell.String, false: "∅"}[cell.Valid])
			}
			lines = append(lines, strings.Join(texts, "|"))
			return nil
		}))
		if int64(len(lines)-1) != t.Rows {
			panic(fmt.Sprint(len(lines)-1, " rows were announced as ", t.Rows))
		}
		if len(tables) > 1 {
			lines[0] = t.Name + ": " + lines[0]
		}
		out = append(out, strings.Join(lines, "; "))
	}
	return strings.Join(out, "\n"), nil
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// A case wants a table, or after "!" the parts of an error, separated by " ~ ".
type testCase struct{ name, content, keys, want string }

func runCases(t *testing.T, ext string, cases []testCase) {
	t.Helper()
	r := newRig(t)
	for _, c := range cases {
		got, err := r.read(ext, c.content, c.keys)
		parts, refused := strings.CutPrefix(c.want, "!")
		if !refused && (err != nil || got != c.want) {
			t.Errorf("%s:\n got %s %v\nwant %s", c.name, got, err, c.want)
		}
		for part := range strings.SplitSeq(parts+" ~ f."+ext, " ~ ") {
			if refused && (err == nil || !strings.Contains(err.Error(), part)) {
				t.Errorf("%s: got %s %v\nwant an error with %q", c.name, got, err, part)
			}
		}
	}
}

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"Date_reported": "date_reported", "WHO_region": "who_region", " Country  Name ": "country_name",
		"iso2Code": "iso2_code", "incomeLevel": "income_level", "countryID": "country_id", "GDPGrowth": "gdp_growth",
		"DALYs (kWh)": "dalys_kwh", "2020Q1": "_2020q1", "Share (%)": "share_pct", "65+": "_65_plus", "<5": "lt_5",
		"Année": "annee", "CO₂": "co2", "Women's": "womens", "Страна й": "страна_й", "人口": "人口", "#": "",
	} {
		if got := SnakeCase(name); got != want || SnakeCase(got) != got {
			t.Errorf("SnakeCase(%q) = %q, then %q; want %q", name, got, SnakeCase(got), want)
		}
	}
}

func TestWrongKeys(t *testing.T) {
	const file = "a,b\n1,2\n"
	runCases(t, "csv", []testCase{
		{"range", file, "range: B4", "!read.range ~ B4:F120"},
		{"backwards range", file, "range: 'C1:A9'", "!read.range"},
		{"decimal", file, "decimal: comma", "!read.decimal"},
		{"date format", file, "date_format: dd/mm/yyyy", "!read.date_format ~ %Y"},
		{"encoding", file, "encoding: klingon", "!read.encoding"},
		{"delimiter", file, "delimiter: '||'", "!read.delimiter"},
		{"negative", file, "footer: -1", "!read.footer"},
		{"type", file, "types: {a: float}", "!read.types.a ~ number"},
		{"column", "value\n1\n", "types: {valeu: text}", "!did you mean value?"},
		{"table name", file, "tables: {My Table: {}}", "!my_table"},
		{"sheet of a CSV", file, "sheet: Data", "!read.sheet does not apply to CSV"},
		{"member of a CSV", file, "member: a.csv", "!read.member"},
	})
}

func BenchmarkOpenSmallCSV(b *testing.B) {
	r := newRig(b)
	content := "country,year,value\n"
	for i := range 60 {
		content += fmt.Sprintf("Country %d,%d,%d.5\n", i%6, 2000+i/6, i*37)
	}
	f := File{Path: filepath.Join(r.dir, "input"), Name: "f", Ext: "csv"}
	check(os.WriteFile(f.Path, []byte(content), 0o666))
	for _, query := range []bool{false, true} {
		b.Run(fmt.Sprint("query=", query), func(b *testing.B) {
			for b.Loop() {
				tables, err := Open(b.Context(), r.conn, r.dir, f)
				if check(err); query {
					check(r.conn.Exec(b.Context(), tables[0].Query))
				}
			}
		})
	}
}

func BenchmarkOpenLargeCSV(b *testing.B) {
	r := newRig(b)
	content := []byte("date,code,country,region,cases,total,rate,note\n")
	for i := range 1_000_000 {
		content = fmt.Appendf(content, "2020-%02d-%02d,C%d,\"Country, number %d\",EURO,%d,%d,%.4f,\n", 1+i%12, 1+i%28, i%240, i%240, i%977, i*31, float64(i)/7)
	}
	f := File{Path: filepath.Join(r.dir, "input"), Name: "f", Ext: "csv"}
	check(os.WriteFile(f.Path, content, 0o666))
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		_, err := Open(b.Context(), r.conn, r.dir, f)
		check(err)
	}
}
