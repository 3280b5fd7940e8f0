package rest

import (
	"archive/zip"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit/providertest"
)

// gridFlow has a row for each of two sexes, these areas and these years, less some at random. Its codelist has unused areas too.
func gridFlow(areas, years int) providertest.Flow {
	f, random := providertest.Example("grid"), rand.New(rand.NewPCG(1, 2))
	f.Rows, f.Dimensions[1].Codes = nil, nil
	for area := range 3 * areas {
		code := fmt.Sprint("AREA", area)
		f.Dimensions[1].Codes = append(f.Dimensions[1].Codes, [2]string{code, code})
		for year := 2024 - years; year < 2024 && area%3 == 0; year++ {
			for _, sex := range []string{"F", "M"} {
				if random.IntN(10) > 0 {
					flag := map[int]string{2023: "p"}[year]
					f.Rows = append(f.Rows, []string{sex, code, fmt.Sprint(year), fmt.Sprint(random.Float64()), flag})
				}
			}
		}
	}
	return f
}

// downloadHash returns the content hash of a query's data, and how many parts it came in.
func downloadHash(t *testing.T, c *Client, q sdmxquery.Query) (hash string, parts int) {
	t.Helper()
	d, err := c.Describe(t.Context(), q, "")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "data")
	reply, err := c.Download(t.Context(), d, download.Validators{}, path)
	if err != nil {
		t.Fatal(err)
	}
	message, err := c.ReadWhole(t.Context(), d, &reply, path)
	if err != nil {
		t.Fatal(err)
	}
	defer message.Close()
	if hash, err = message.ContentHash(t.Context()); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return hash, 1
	}
	defer archive.Close()
	return hash, len(archive.File)
}

func TestPartsHaveTheHashOfTheWhole(t *testing.T) {
	unlisted := gridFlow(4, 100) // It starts over openYears ago, and has an area that its codelist lacks.
	unlisted.Dimensions[1].Codes = unlisted.Dimensions[1].Codes[1:]
	for name, c := range map[string]struct {
		provider, api, key string
		params             map[string]string
		flow               providertest.Flow
		limit              int
		capped             bool
	}{
		"by period, in gzipped CSV": {provider: "ESTAT", flow: gridFlow(5, 60), limit: 40},
		"by dimension, in XML":      {provider: "INSEE", flow: gridFlow(60, 1), limit: 5},
		"by both, in v2":            {provider: "OECD", api: "v2", flow: gridFlow(20, 6), limit: 15},
		"capped in silence":         {provider: "WB", flow: gridFlow(10, 30), limit: 30, capped: true},
		"beyond the codelist":       {provider: "ILO", flow: unlisted, limit: 30},
		"within a key and periods": {
			provider: "ILO", key: "sex=F", params: map[string]string{"startPeriod": "2001", "endPeriod": "2010"},
			flow: gridFlow(20, 30), limit: 10,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q := sdmxquery.Query{Dataflow: "grid", Key: key(t, c.key), Params: c.params}
			client, p := start(t, c.provider, workspace.Provider{API: c.api}, c.flow)
			whole, _ := downloadHash(t, client, q)
			c.flow.Limit, c.flow.Capped = c.limit, c.capped
			p.Put(c.flow)
			if c.capped {
				client.MaxObservations = c.limit
			}
			if hash, parts := downloadHash(t, client, q); hash != whole || parts < 20 {
				t.Errorf("%d parts have the hash %s; want 20 or more, and %s", parts, hash, whole)
			}
			for _, r := range p.Requests(providertest.Data) {
				if len(r.URL) > 400 {
					t.Fatalf("asked for %s", r.URL)
				}
			}
		})
	}
}

func TestSplitFindsCodesThatTheCodelistLacks(t *testing.T) {
	flow := gridFlow(6, 1)
	flow.Dimensions[1].Codes = flow.Dimensions[1].Codes[1:]
	c, p := start(t, "X", workspace.Provider{}, flow)
	p.OnRequest(func(r providertest.Request) {
		limited := flow
		if !strings.Contains(r.URL, "lastNObservations") {
			limited.Limit = 1
		}
		p.Put(limited)
	})
	if n, err := countRows(t, c, sdmxquery.Query{Dataflow: "grid"}); n != int64(len(flow.Rows)) {
		t.Errorf("got %d of %d rows: %v", n, len(flow.Rows), err)
	}
}

func TestSplitFailsRatherThanLoseAPart(t *testing.T) {
	flow := gridFlow(4, 10)
	flow.Limit = 20
	q := sdmxquery.Query{Dataflow: "grid"}
	for want, spoil := range map[string]func(*providertest.Provider){
		"HTTP 403": func(p *providertest.Provider) {
			p.Fail(providertest.Data, providertest.Status(http.StatusForbidden, ""))
		},
		"two releases": func(p *providertest.Provider) {
			newer := flow
			newer.Updated = "2026-02-01T11:00:00+0100"
			p.Put(newer)
		},
		"cannot be split any further": func(p *providertest.Provider) {
			p.Fail(providertest.Data, slices.Repeat([]providertest.Fault{providertest.Status(http.StatusRequestEntityTooLarge, "")}, 100)...)
		},
	} {
		c, p := start(t, "ESTAT", workspace.Provider{}, flow)
		p.OnRequest(func(r providertest.Request) {
			if r.Kind == providertest.Data && len(p.Requests(providertest.Data)) == 4 {
				spoil(p)
			}
		})
		if _, err := countRows(t, c, q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFooterAfterPartOfTheDataSplitsIt(t *testing.T) {
	c, p := start(t, "ECB", workspace.Provider{}, providertest.Example("jobs"))
	p.Fail(providertest.Data, func(e providertest.Exchange) {
		footer := `</m:DataSet><f:Footer><f:Message code="510" severity="Warning"><c:Text>Truncated</c:Text></f:Message></f:Footer>`
		fmt.Fprint(e, strings.Replace(string(e.Body()), "</m:DataSet>", footer, 1))
	})
	if n, err := countRows(t, c, sdmxquery.Query{Dataflow: "jobs"}); n != 20 || len(p.Requests(providertest.Data)) < 3 {
		t.Errorf("got %d rows from %v: %v", n, p.Requests(providertest.Data), err)
	}
}

func TestStubsAreFollowedOnTheSameHostOnly(t *testing.T) {
	c, p := start(t, "OECD", workspace.Provider{}, providertest.Example("jobs"))
	other := providertest.Start(providertest.Example("jobs"))
	defer other.Close()
	// The client's own API has only the stub, and the rest is served below p.URL.
	c.URL = strings.Replace(p.URL, "/api/", "/public/", 1)
	stubOf := func(base string) {
		p.Fail(providertest.Any, providertest.Status(http.StatusOK,
			`<Structure xmlns="http://www.sdmx.org/resources/sdmxml/schemas/v2_1/message"><Structures><Dataflows>`+
				`<Dataflow id="jobs" agencyID="TEST" version="1.0" isExternalReference="true" structureURL="`+base+`/dataflow/TEST/jobs/1.0"/>`+
				`</Dataflows></Structures></Structure>`))
	}
	stubOf(p.URL)
	if n, err := countRows(t, c, sdmxquery.Query{Dataflow: "jobs"}); n != 20 {
		t.Errorf("got %d rows: %v", n, err)
	}
	stubOf(other.URL)
	_, err := countRows(t, c, sdmxquery.Query{Dataflow: "jobs"})
	if err == nil || !strings.Contains(err.Error(), "another host") || len(other.Requests(providertest.Any)) > 0 {
		t.Errorf("got %v, and the other host %v", err, other.Requests(providertest.Any))
	}
}

func TestISTATIsAskedEvenlyAndNeverAgainAfterA429(t *testing.T) {
	published, err := Open("ISTAT", nil, workspace.Provider{}, nil)
	if want := (download.Pace{Requests: 1, Per: 15 * time.Second, Parallel: 1}); err != nil || published.pace() != want {
		t.Errorf("the pace is %+v: %v", published.pace(), err)
	}
	for id, want := range map[string]int{"ISTAT": 1, "ILO": 2} {
		c, p := start(t, id, workspace.Provider{}, providertest.Example("jobs"))
		p.Fail(providertest.Data, providertest.Status(http.StatusTooManyRequests, ""))
		_, err := countRows(t, c, sdmxquery.Query{Dataflow: "jobs"})
		if asked := len(p.Requests(providertest.Data)); asked != want || errors.As(err, new(*download.StatusError)) != (want == 1) {
			t.Errorf("%s was asked %d times, want %d: %v", id, asked, want, err)
		}
	}
}
