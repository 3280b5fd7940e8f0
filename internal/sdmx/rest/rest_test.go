package rest

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
	"github.com/etl/etl/internal/testkit/providertest"
)

func start(t *testing.T, id string, settings workspace.Provider, flows ...providertest.Flow) (*Client, *providertest.Provider) {
	t.Helper()
	p := providertest.Start(flows...)
	t.Cleanup(p.Close)
	settings.URL = p.URL
	c, err := Open(id, nil, settings, download.New(download.Options{Backoff: time.Millisecond}))
	if err != nil {
		t.Fatal(err)
	}
	return c, p
}

func countRows(t *testing.T, c *Client, q sdmxquery.Query) (int64, error) {
	d, err := c.Describe(t.Context(), q, "")
	if err != nil {
		return 0, err
	}
	path := filepath.Join(t.TempDir(), "data")
	reply, err := c.Download(t.Context(), d, download.Validators{}, path)
	if err != nil {
		return 0, err
	}
	message, err := c.ReadWhole(t.Context(), d, &reply, path)
	if err != nil {
		return 0, err
	}
	defer message.Close()
	return message.Rows, nil
}

func key(t *testing.T, text string) sdmxquery.Key {
	k, err := sdmxquery.ParseKey(text)
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestEveryProvider(t *testing.T) {
	const standard = "/dataflow/all/7/latest?references=descendants"
	own := func(agency string) string { return strings.Replace(standard, "all", agency, 1) }
	const v2 = "/7/1.0/F.*?c%5BTIME_PERIOD%5D=ge:2020&c%5Bgeo%5D=DE,NA"
	type addresses struct {
		structure, data string
		signal          bool
	}
	cases := map[string]addresses{
		"SPC":      {standard, "/data/TEST,7/F.DE+NA?startPeriod=2020", true},
		"WITS":     {"/dataflow/WBG_WITS/7/latest/?references=descendants", "/data/7/F.DE+NA/?startPeriod=2020", false},
		"INEGI":    {"/dataflow/all/7/latest/?references=descendants", "/data/TEST,7/F.DE+NA/?startPeriod=2020", false},
		"LSD":      {own("LSD"), "/data/7/F.DE+NA?startPeriod=2020", false},
		"SSSU":     {own("SSSU"), "/data/SSSU,7/F.DE+NA?startPeriod=2020", false},
		"ESTAT":    {own("ESTAT"), "/data/7/F.DE+NA?compressed=true&format=SDMX-CSV&startPeriod=2020", true},
		"ESTAT v2": {"/structure/dataflow/ESTAT/7/~?references=descendants", "/data/dataflow/ESTAT" + v2 + "&compress=true&format=csvdata&formatVersion=2.0", true},
		"ECB":      {own("ECB"), "/data/ECB,7/F.DE+NA?startPeriod=2020", false},
		"OECD":     {standard, "/data/TEST,7/F.DE+NA?startPeriod=2020", true},
		"OECD v2":  {"/structure/dataflow/*/7/~?references=descendants", "/data/dataflow/TEST" + v2, true},
		"ILO":      {own("ILO"), "/data/ILO,7/F.DE+NA?startPeriod=2020", true},
		"IMF":      {standard, "/data/TEST,7/F.DE+NA?startPeriod=2020", false},
		"BIS":      {own("BIS"), "/data/BIS,7/F.DE+NA?format=csv&startPeriod=2020", false},
		"WB":       {"/dataflow/WB/7/latest/?references=descendants", "/data/7/F.DE+NA/?startPeriod=2020", false},
		"UNICEF":   {standard, "/data/TEST,7/F.DE+NA?format=csvdata&startPeriod=2020", false},
		"UNSD":     {standard, "/data/TEST,7/F.DE+NA?startPeriod=2020", false},
		"ABS":      {own("ABS"), "/data/ABS,7/F.DE+NA?startPeriod=2020", false},
		"INSEE":    {own("FR1"), "/data/FR1,7/F.DE+NA?startPeriod=2020", false},
		"ISTAT":    {own("IT1"), "/data/IT1,7/F.DE+NA?startPeriod=2020", true},
		"BBK":      {"/metadata/dataflow/BBK/7?references=descendants", "/data/7/F.DE+NA?startPeriod=2020", false},
		"STATCAN":  {"/structure/Data_Structure_7?references=descendants", "/data/DF_7/F.DE+NA?startPeriod=2020", true},
		"NB":       {own("NB"), "/data/NB,7/F.DE+NA?startPeriod=2020", false},
	}
	for _, id := range strings.Fields("CAMSTAT ESCAP FSO IMF_CENTRAL NBB SGR SIMEL_SV SIMEL_UY STATCAN_CCEI STATCAN_CENSUS STATCAN_HFED STATEC") {
		cases[id] = cases["UNSD"]
	}
	for id, agency := range map[string]string{"COMEXT": "ESTAT", "COMP": "COMP", "EMPL": "EMPL", "GROW": "GROW"} {
		cases[id] = addresses{own(agency), cases["ESTAT"].data, true}
	}
	for _, id := range IDs(nil) {
		if _, ok := cases[id]; !ok {
			t.Errorf("no case for %s", id)
		}
	}
	for name, want := range cases {
		t.Run(name, func(t *testing.T) {
			id, api, _ := strings.Cut(name, " ")
			flow := providertest.Example("7")
			c, p := start(t, strings.ToLower(id), workspace.Provider{API: api}, flow)
			q := sdmxquery.Query{Dataflow: "7", Key: key(t, "GEO=NA+DE,sex=F"), Params: map[string]string{"startPeriod": "2020"}}
			if n, err := countRows(t, c, q); n != 10 {
				t.Fatal(n, err)
			}
			if got := p.Requests(providertest.Any); got[0].URL != want.structure || got[1].URL != want.data || got[1].Header.Get("Accept-Language") != "en" {
				t.Errorf("asked %v", got)
			}
			if all, err := c.List(t.Context(), "dataflow", "", ""); err != nil || len(Search(all.Dataflows, []string{"SEX", "employment"})) != 1 {
				t.Errorf("listing: %v", err)
			}
			if _, err := c.List(t.Context(), "categoryscheme", "", ""); !errors.Is(err, ErrUnsupported) {
				t.Errorf("categories: %v", err)
			}
			before, err := c.Signal(t.Context(), q)
			flow.Updated = "2026-02-01T11:00:00+0100"
			p.Put(flow)
			after, _ := c.Signal(t.Context(), q)
			if err != nil || (before.Data != after.Data) != want.signal || want.signal && after.Time.Format(time.RFC3339) != "2026-02-01T10:00:00Z" {
				t.Errorf("signal %+v, then %+v, %v", before, after, err)
			}
		})
	}
}

func TestAttributeSignal(t *testing.T) {
	signal := func(first, second string) string {
		f := providertest.Example("x")
		f.Attributes = []providertest.Component{{ID: "LAST_UPDATE"}}
		f.Rows = [][]string{{"F", "DE", "2020", "1", first}, {"M", "DE", "2020", "2", second}}
		c, p := start(t, "INSEE", workspace.Provider{}, f)
		s, err := c.Signal(t.Context(), sdmxquery.Query{Dataflow: "x"})
		if asked := p.Requests(providertest.Any); err != nil || len(asked) != 1 || !strings.HasSuffix(asked[0].URL, "lastNObservations=1") {
			t.Fatal(asked, err)
		}
		return s.Data
	}
	base := signal("2020-01-01", "2021-01-01")
	if base == "" || base != signal("2020-01-01", "2021-01-01") || base == signal("2020-06-01", "2021-01-01") {
		t.Error("the signal does not follow the date of each series")
	}
	if got := signal("2020-01-01", time.Now().Format(time.DateOnly)); got != "" {
		t.Errorf("today's date, which a second update would leave as it is, gave %q", got)
	}
}

func TestEurostatsRecordedSignal(t *testing.T) {
	body, err := os.ReadFile(testkit.Corpus(t, "sdmx", "estat", "lfsa_egai2d-dataflow.xml"))
	if err != nil {
		t.Fatal(err)
	}
	c, p := start(t, "ESTAT", workspace.Provider{})
	p.Fail(providertest.Signal, providertest.Status(200, string(body)))
	if s, err := c.Signal(t.Context(), sdmxquery.Query{Dataflow: "lfsa_egai2d"}); s.Time.Format(time.RFC3339) != "2026-01-09T22:00:00Z" {
		t.Error(s, err)
	}
}

func TestFaults(t *testing.T) {
	type faults = []providertest.Fault
	const tooBig = "EXTRACTION_TOO_BIG: 9 million cells"
	for name, test := range map[string]struct {
		faults faults
		want   string // in the error; empty for success
	}{
		"queued":             {faults{providertest.Queued()}, ""},
		"job expires":        {faults{providertest.Queued("EXPIRED"), providertest.Queued()}, ""},
		"job always expires": {slices.Repeat(faults{providertest.Queued("EXPIRED")}, 3), "expired"},
		"job fails":          {faults{providertest.Queued("ERROR")}, `ended as "ERROR"`},
		"job never ends":     {faults{providertest.Queued("PROCESSING")}, "still has the request in its queue"},
		"footer":             {faults{providertest.Footer("")}, ""},
		"footer elsewhere":   {faults{providertest.Footer("http://127.0.0.1:1/x.zip")}, "not on the provider's own host"},
		"fault in a 200":     {slices.Repeat(faults{providertest.SOAPFault(200, "413", tooBig)}, 50), tooBig + `"; ask for less`},
		"fault in a 413":     {slices.Repeat(faults{providertest.SOAPFault(413, "413", tooBig)}, 50), tooBig + `"; ask for less`},
		"fault in a 500":     {slices.Repeat(faults{providertest.SOAPFault(500, "413", tooBig)}, 50), tooBig + `"; ask for less`},
		"error in a 200":     {faults{providertest.ErrorBody("150", "No such period")}, "No such period"},
		"page":               {faults{providertest.Status(200, "<html><body>Blocked</body></html>")}, "Blocked"},
		"other JSON":         {faults{providertest.Status(200, `{"message": "Quota exceeded"}`)}, "Quota exceeded"},
		"no records":         {faults{providertest.Status(404, "NoRecordsFound")}, "no observation matches"},
		"no content":         {faults{providertest.Status(204, "")}, "no observation matches"},
		"only a header":      {faults{providertest.Status(200, "DATAFLOW,sex,geo,TIME_PERIOD,OBS_VALUE\n")}, "no observations"},
		"blank row":          {faults{providertest.Status(200, "STRUCTURE[;],STRUCTURE_ID,ACTION,sex,geo,TIME_PERIOD,OBS_VALUE,OBS_FLAG\ndataflow,TEST:x(1.0),R,,,,,p\n")}, "no observations"},
		"cut-off gzip":       {faults{providertest.Truncate()}, "/data/x"},
		"dropped, then 503":  {faults{providertest.Drop(), providertest.Status(503, "")}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			settings := workspace.Provider{}
			if name == "job never ends" {
				settings.QueueTimeout = "20ms"
			}
			c, p := start(t, "ESTAT", settings, providertest.Example("x"))
			p.Fail(providertest.Data, test.faults...)
			n, err := countRows(t, c, sdmxquery.Query{Dataflow: "x"})
			if test.want == "" && n != 20 || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
				t.Errorf("got %d rows, %v; want %q", n, err, test.want)
			}
		})
	}
}

func TestAProviderCannotNameAVariable(t *testing.T) {
	t.Setenv("PASSWORD", "hush-hush")
	c, p := start(t, "ESTAT", workspace.Provider{QueueTimeout: "1ms"}, providertest.Example("x"))
	p.Fail(providertest.Data, providertest.Footer(p.URL+"/${PASSWORD}?p=${PASSWORD}"))
	_, err := countRows(t, c, sdmxquery.Query{Dataflow: "x"})
	for _, r := range p.Requests(providertest.Any) {
		if err == nil || strings.Contains(r.URL, "hush") {
			t.Errorf("asked %s, %v", r.URL, err)
		}
	}
}

func TestWrongQueries(t *testing.T) {

	c, p := start(t, "MINE", workspace.Provider{}, providertest.Example("x"))
	for text, want := range map[string]string{
		"geos=DE":          `unknown dimension "geos"; did you mean geo? The dimensions are sex, geo`,
		"{geo: [DE, US]}":  `geo has no code "US". Its codes are DE, FR, NA`,
		"geo=germany":      "did you mean DE?",
		"F.de":             "did you mean DE?",
		"F":                "has 1 positions, but the dataflow has 2 dimensions: sex.geo",
		"TIME_PERIOD=2020": "startPeriod",
		"../x":             "more than codes",
	} {
		if _, err := countRows(t, c, sdmxquery.Query{Dataflow: "x", Key: key(t, text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	if asked := p.Requests(providertest.Data); len(asked) > 0 {
		t.Errorf("asked %v", asked)
	}
	for flow, want := range map[string]string{"y": "MINE has no dataflow y", "..": "not an SDMX identifier", "TEST:x(2.0)": "no dataflow TEST:x(2.0)"} {
		if _, err := countRows(t, c, sdmxquery.Query{Dataflow: flow}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", flow, err, want)
		}
	}
}

func TestADataflowWithoutItsStructure(t *testing.T) {
	f := providertest.Example("x")
	c, p := start(t, "BBK", workspace.Provider{}, f)
	whole := string(f.StructureXML("1"))
	p.Fail(providertest.Structure, providertest.Status(200, whole[:strings.Index(whole, "<s:Codelists>")]+"</m:Structures></m:Structure>"))
	if n, err := countRows(t, c, sdmxquery.Query{Dataflow: "x", Key: key(t, "sex=M")}); n != 10 || !strings.HasPrefix(p.Requests(providertest.Structure)[1].URL, "/metadata/datastructure/BBK/x") {
		t.Error(n, err)
	}
}

func TestSettings(t *testing.T) {
	for want, settings := range map[string]workspace.Provider{
		"url is": {URL: "example.org"}, "api is": {API: "2.1"}, "accept is": {Accept: "excel"},
		"signal is": {Signal: "annotation"}, "give one of": {PerHour: 1, PerMinute: 1},
	} {
		if _, err := Open("ECB", map[string]workspace.Provider{"ecb": settings}, workspace.Provider{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	moved, _ := Open("ISTAT", nil, workspace.Provider{URL: "https://new.example/rest"}, nil)
	if moved.pace() != (download.Pace{Requests: 1, Per: 15 * time.Second, Parallel: 1}) {
		t.Errorf("a provider that moved has the pace %+v", moved.pace())
	}
	for id, want := range map[string]string{
		"ESTAT":   "https://ec.europa.eu/eurostat/api/comext/dissemination/sdmx/2.1/data/DS-1?compressed=true&format=SDMX-CSV",
		"STATCAN": "https://www150.statcan.gc.ca/t1/wds/sdmx/statcan/rest/../../../rest/getAllCubesListLite",
	} {
		c, _ := Open(id, nil, workspace.Provider{}, nil)
		if c.dataAddress(sdmxquery.Query{Dataflow: "DS-1"}) != want && c.address(c.Paths.Catalogue, "", sdmxquery.Query{}, nil) != want {
			t.Errorf("%s does not ask %s", id, want)
		}
	}
}
