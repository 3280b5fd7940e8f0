package sdmx_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/sdmxtest"
)

func gzipped(text string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = io.WriteString(w, text)
	w.Close()
	return buf.String()
}

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for i := 0; i < len(files); i += 2 {
		member, _ := w.Create(files[i])
		_, _ = io.WriteString(member, files[i+1])
	}
	w.Close()
	return buf.String()
}

func snapshot(t *testing.T, data, structure string) string {
	t.Helper()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{"d": data, "s": structure})
	var buf bytes.Buffer
	if err := sdmx.WriteSnapshot(&buf, filepath.Join(dir, "d"), filepath.Join(dir, "s")); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}

func TestPackingMakesNoDifference(t *testing.T) {
	d := sdmxtest.Dataset{Seed: 3, Observations: 20, Awkward: true}
	structure := string(d.Structure())
	for _, format := range []sdmxtest.Format{sdmxtest.CSV2, sdmxtest.Generic, sdmxtest.JSON2} {
		plain := string(d.Bytes(format))
		want := listing(t, sdmx.Read, plain, sdmx.Options{})
		wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
		for name, packed := range map[string]string{
			"byte order mark":   "\ufeff" + plain,
			"blank lines":       "\r\n\n" + plain + "\n\n",
			"UTF-16":            wide,
			"gzip":              gzipped(plain),
			"gzip twice":        gzipped(gzipped(plain)),
			"zip":               zipped("README.txt", "Read\nme", "__MACOSX/._x", "\x00", "x.bin", plain),
			"Statistics Canada": zipped("1_9.xml", "DATAFLOW,OBS_VALUE\n", "1_10.xml", plain, "1_Structure.xml", structure),
			"snapshot":          snapshot(t, plain, structure),
			"packed snapshot":   snapshot(t, zipped("x", plain), gzipped(structure)),
		} {
			if got := listing(t, sdmx.Read, packed, sdmx.Options{}); got != want {
				t.Errorf("%s, %s: got\n%s\nwant\n%s", format, name, got, want)
			}
		}
	}
}

func TestBadBytesInUnusedPartsAreSkipped(t *testing.T) {
	const row = `<Obs A="a" B="b" TIME_PERIOD="2020" OBS_VALUE="1"/>`
	for _, data := range []string{
		specific("<!-- caf\xe9 --><DataSet>" + row + "</DataSet>"),
		"\ufeff" + specific("<DataSet><Annotations>caf\xe9</Annotations>"+row+"</DataSet>"),
		`<?xml version="1.0" encoding="windows-1252"?>` + specific("<!-- \x81 --><DataSet>"+row+"</DataSet>"),
		"DATAFLOW,A,B,TIME_PERIOD,OBS_VALUE,\nX:D,a,b,2020,1,caf\xe9\n",
	} {
		clean := strings.NewReplacer("\xe9", "e", "\x81", "e").Replace(data)
		for stored, want := range map[string]string{
			data:                                     clean,
			snapshot(t, data, "<!-- \xe9 -->"+keyAB): snapshot(t, clean, keyAB),
		} {
			if got := listing(t, sdmx.Read, stored, sdmx.Options{}); got != listing(t, sdmx.Read, want, sdmx.Options{}) {
				t.Errorf("%q: got %s", data, got)
			}
		}
	}
}

func TestNoCutOffMessageIsRead(t *testing.T) {
	d := sdmxtest.Dataset{Seed: 5, Observations: 4, Awkward: true}
	csv := string(d.Bytes(sdmxtest.CSV1))
	for _, whole := range []string{string(d.Bytes(sdmxtest.Generic)), string(d.Bytes(sdmxtest.Specific)), string(d.Bytes(sdmxtest.JSON2)), gzipped(csv), zipped("x", csv)} {
		for n := 0; n < len(strings.TrimSuffix(whole, "\n")); n += 1 + len(whole)/400 {
			if _, err := sdmx.Read(t.Context(), sdmx.Bytes("message", []byte(whole[:n])), sdmx.Options{}); err == nil {
				t.Fatalf("read %q", whole[:n])
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	smallBombs := []string{"data", "DATAFLOW,OBS_VALUE\n"}
	bomb := gzipped("<Structure>" + strings.Repeat("<a/>", 2<<20) + "</Structure>")
	for i := range 900 {
		smallBombs = append(smallBombs, fmt.Sprint(i), bomb)
	}
	const layout = `{"structure":{"dimensions":{"observation":[{"id":"A","values":[{"id":"a"}]}]},"attributes":{"observation":[{"id":"F","values":[{"id":"p"}]}]}},"dataSets":[{"observations":`
	long := strings.Repeat("x", 18<<20)
	var wide, groups strings.Builder
	for i := range 5000 {
		wide.WriteString(`<Obs A` + strconv.Itoa(i) + `="1"/>`)
		fmt.Fprintf(&groups, `<Group A%d="1" B%d="1" U="1"/>`, i%40, i/40%40)
	}
	groups.WriteString("<Obs")
	for i := range 40 {
		fmt.Fprintf(&groups, ` A%d="1" B%[1]d="1"`, i)
	}
	for _, e := range []example{
		{"other XML", "<rss/>", "not an SDMX message: its root element is <rss>"},
		{"other JSON", `{"class":"dataset","value":[1]}`, "not an SDMX message"},
		{"other CSV", "a,b\n1,2\n", "not an SDMX message"},
		{"a structure", keyAB, "this is a structure message"},
		{"a short last row", "DATAFLOW,A,OBS_VALUE\nX:D,a,1\nX:D,b", "line 3: the message is cut off"},
		{"an error after rows", "DATAFLOW,A,OBS_VALUE\nX:D,a,1\nTimeout expired\n", `line 3: the row has 1 cells and the header 3; it starts "Timeout expired"`},
		{"a total", "DATAFLOW,A,OBS_VALUE\nX:D,a,1\n,,1\n", "line 3: the row has no DATAFLOW"},
		{"a doubled column", "DATAFLOW,A,A,OBS_VALUE\n", `names "A" twice`},
		{"Latin-1 CSV", "DATAFLOW,A,OBS_VALUE\nX:D,\xe9,1\n", "line 2: the text is not UTF-8; save it as UTF-8"},
		{"Latin-1 JSON", "{\"meta\":\n\"\xe9\"}", "line 2: the text is not UTF-8"},
		{"undeclared Latin-1 XML", specific("<DataSet>\n<Obs A='\xe9' OBS_VALUE='1'/></DataSet>"), "line 2: the text is not UTF-8"},
		{"an unknown action", "STRUCTURE,STRUCTURE_ID,ACTION,OBS_VALUE\ndataflow,X:D,X,1\n", `line 2: the action "X"`},
		{"an ambiguous comma", "FREQ;OBS_VALUE\nA;1,234\n", "marks decimals or thousands"},
		{"two decimal marks", "DATAFLOW;OBS_VALUE\nX:D;1,5\nX:D;2.5\n", "mix decimal points (2.5) and decimal commas (1,5)"},
		{"two messages", specific("") + specific(""), "more follows the end"},
		{"crossed tags", specific("\n<DataSet><Series></DataSet>"), "line 2: <Series> is closed by </DataSet>"},
		{"a footer after data", specific(`<DataSet><Obs OBS_VALUE="1"/></DataSet><Footer><Message code="510" severity="Information"><Text>Cut at 1 row</Text></Message></Footer>`), `"Cut at 1 row"; ask for less`},
		{"a truncated header", `<CompactData><Header><Truncated>true</Truncated></Header><DataSet><Obs OBS_VALUE="1"/></DataSet></CompactData>`, "Truncated"},
		{"errors after data", layout + `{"0":[1]}}],"errors":[{"code":500,"title":"Gave up"}]}`, `(code 500): "Gave up"`},
		{"a key out of range", layout + `{"1":[1]}}]}`, `"1" points outside the 1 values of A`},
		{"a long key", layout + `{"0:0":[1]}}]}`, "too many parts"},
		{"an index out of range", layout + `{"0":[1,1]}}]}`, "points outside the 1 values of F"},
		{"the World Bank's JSON", layout + `{"0":[,0]}}]}`, "invalid character ','"},
		{"two in a zip", zipped("a_1.xml", specific(""), "a_2.xml", specific("")), "holds 2 data messages"},
		{"a later snapshot", strings.Replace(snapshot(t, specific(""), keyAB), "snapshot 1", "snapshot 9", 1), "needs a newer etl"},

		{"entities", `<!DOCTYPE a [<!ENTITY x "y">]>` + specific("&x;"), "DOCTYPE declares"},
		{"deep XML", specific(strings.Repeat("<a>", 300)), "deeper than the limit of 256"},
		{"deep JSON", `{"x":` + strings.Repeat("[", 20_000), "exceeded max depth"},
		{"a long tag", specific(`<DataSet A="` + long + `"/>`), "limit of 16 MB"},
		{"a long row", "DATAFLOW,OBS_VALUE\n" + long, "limit of 16 MB"},
		{"a long string", `{"x":"` + long + `"}`, "limit of 16 MB"},
		{"many components", specific("<DataSet>" + wide.String() + "</DataSet>"), "more components than the limit of 4096"},
		{"many kinds of group", specific("<DataSet>" + groups.String() + "/></DataSet>"), "limit of 1000"},
		{"an error after data", specific(`<DataSet><Obs OBS_VALUE="1"/></DataSet><Error><ErrorMessage code="500"><Text>Timed out</Text></ErrorMessage></Error>`), "Timed out"},
		{"an error inside data", specific(`<DataSet><Obs OBS_VALUE="1"/><ErrorMessage code="500"><Text>Timed out</Text></ErrorMessage></DataSet>`), "Timed out"},
		{"observations in a stray element", specific(`<DataSet><Series A="a"><More><Obs OBS_VALUE="1"/></More></Series></DataSet>`), "<More> holds observations"},
		{"many small bombs", zipped(smallBombs...), "limit of 500 times its size"},
		{"a bomb", gzipped("DATAFLOW,OBS_VALUE\n") + strings.Repeat(gzipped(strings.Repeat("\n", 4<<20)), 1000), "limit of 500 times its size"},
	} {
		t.Run(e.name, func(t *testing.T) {
			_, err := sdmx.Read(t.Context(), sdmx.Bytes("message", []byte(e.message)), sdmx.Options{})
			if err == nil || !strings.HasPrefix(err.Error(), "message: ") || !strings.Contains(err.Error(), e.want) || len(err.Error()) > 1000 {
				t.Errorf("got %.1200v, want %q", err, e.want)
			}
		})
	}
}

func TestWhatProvidersSendInPlaceOfData(t *testing.T) {
	for message, want := range map[string]sdmx.Error{
		`<Envelope><Body><asyncResponse><status><key>j1</key><status>AVAILABLE</status></status></asyncResponse></Body></Envelope>`:                       {Kind: sdmx.Queued, JobID: "j1", Status: "AVAILABLE"},
		`<e:Envelope><e:Body><e:Fault><e:Code><e:Value>Sender</e:Value></e:Code><e:Reason><e:Text>No</e:Text></e:Reason></e:Fault></e:Body></e:Envelope>`: {Kind: sdmx.Fault, Code: "Sender", Texts: []string{"No"}},
		`<Error><ErrorMessage code="100"><Text>No   results</Text></ErrorMessage></Error>`:                                                                {Kind: sdmx.ErrorMessage, Code: "100", Texts: []string{"No results"}},
		`{"meta":{},"errors":[{"code":150,"title":"Bad key","details":{"en":"Too long"}}]}`:                                                               {Kind: sdmx.ErrorMessage, Code: "150", Texts: []string{"Bad key", "Too long"}},
		"<!doctype HTML><html><style>p{}</style><title>Down</title><p>Back &amp; soon<br>":                                                                {Kind: sdmx.HTMLPage, Texts: []string{"Down Back & soon"}},
		"NoRecordsFound\n": {Kind: sdmx.PlainText, Texts: []string{"NoRecordsFound"}},
		" \n":              {Kind: sdmx.EmptyBody},
	} {
		for _, body := range []string{message, gzipped(message), zipped("x", message)} {
			_, err := sdmx.Sniff(t.Context(), sdmx.Bytes("message", []byte(body)))
			got, ok := errors.AsType[*sdmx.Error](err)
			if ok {
				got.Format = ""
			}
			if !ok || !reflect.DeepEqual(*got, want) {
				t.Errorf("%s: got %#v (%v)", message, got, err)
			}
		}
	}
}

func TestSnapshotsHoldTheRawResponses(t *testing.T) {
	data := specific(`<DataSet><Obs A="a" B="b" TIME_PERIOD="2020" OBS_VALUE="1"/></DataSet>`)
	zipFile := snapshot(t, data, keyAB)
	archive, err := zip.NewReader(strings.NewReader(zipFile), int64(len(zipFile)))
	if err != nil || zipFile != snapshot(t, data, keyAB) {
		t.Fatal("not one deterministic zip:", err)
	}
	for name, want := range map[string]string{"data": data, "structure": keyAB} {
		if got, err := fs.ReadFile(archive, name); string(got) != want {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestUsedHashCountsOnlyCodesInUse(t *testing.T) {
	const data = "DATAFLOW,FREQ,REF_AREA,INDICATOR,SEX,AGE,TIME_PERIOD,OBS_VALUE\nTEST:SAMPLE(1.0),M,NA,020110,T,TOTAL,2020-01,1\n"
	file := sdmx.Bytes("snapshot", []byte(snapshot(t, data, string(sdmxtest.Dataset{}.Structure()))))
	hash := func(continent, other string) string {
		m, err := sdmx.ReadCurrent(t.Context(), file, sdmx.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		m.Schema.Field("REF_AREA").Codelist.Codes = []sdmx.Code{
			{ID: "NA", Parent: "AF"}, {ID: "AF", Name: sdmx.Text{"en": continent}}, {ID: other},
		}
		hash, err := m.UsedHash(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		return hash
	}
	if hash("Africa", "DE") != hash("Africa", "XK") {
		t.Error("an unused code changed the hash")
	}
	if hash("Africa", "DE") == hash("Afrique", "DE") {
		t.Error("the label of a used code's parent left the hash as it was")
	}
}

func TestContentHash(t *testing.T) {
	const data = "DATAFLOW,LAST UPDATE,FREQ,REF_AREA,INDICATOR,SEX,AGE,TIME_PERIOD,OBS_VALUE\n"
	const one, two = "TEST:SAMPLE(1.0),01/02/26,M,NA,020110,T,TOTAL,2020-01,1\n", "TEST:SAMPLE(1.0),01/02/26,M,NA,020110,T,TOTAL,2020-02,2\n"
	structure := string(sdmxtest.Dataset{}.Structure())
	hash := func(rows string, replace ...string) string {
		r := strings.NewReplacer(replace...)
		return hashOf(t, sdmx.Bytes("snapshot", []byte(snapshot(t, r.Replace(data+rows), r.Replace(structure)))), sdmx.Options{})
	}
	const want = "9ff1c1126d741ca87621dff341fe747c" // pins hold such hashes, so this one must never change
	annotated := `<c:Annotations><c:Annotation><c:AnnotationTitle>Today</c:AnnotationTitle></c:Annotation></c:Annotations><s:Structure>`
	for name, got := range map[string]string{
		"nothing":    hash(one + two),
		"row order":  hash(two + one),
		"the header": hash(one+two, "01/02/26", "02/02/26", "<m:ID>SAMPLE", "<m:ID>OTHER"),
		"annotation": hash(one+two, "<s:Structure>", annotated),
	} {
		if got != want {
			t.Errorf("%s changed the hash to %s", name, got)
		}
	}
	for name, got := range map[string]string{
		"a value":   hash(one+two, ",2\n", ",2.1\n"),
		"a label":   hash(one+two, "Name of NA,", "Namibia"),
		"a concept": hash(one+two, "Name of SEX", "Sex"),
	} {
		if got == want {
			t.Errorf("%s left the hash as it was", name)
		}
	}
}
