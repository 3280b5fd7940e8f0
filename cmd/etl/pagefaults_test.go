package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

const (
	recordsPerPage = 3
	apiPages       = 6
)

// pagedAPI serves records in pages, as the World Bank does. Every value of a release is that release's number.
type pagedAPI struct {
	mu      sync.Mutex
	release int
	// fault answers one request for the page faultyPage, in place of the API.
	fault      pageFault
	faultyPage int
}

type pageFault func(api *pagedAPI, w http.ResponseWriter, page int)

func (api *pagedAPI) page(number int) string {
	var records []string
	for i := (number - 1) * recordsPerPage; i < min(number, apiPages)*recordsPerPage; i++ {
		records = append(records, fmt.Sprintf(`{"id":%d,"value":%d}`, i, api.release))
	}
	return fmt.Sprintf(`[{"page":%d,"pages":%d,"per_page":%d,"total":%d},[%s]]`,
		number, apiPages, recordsPerPage, apiPages*recordsPerPage, strings.Join(records, ","))
}

func (api *pagedAPI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api.mu.Lock()
	defer api.mu.Unlock()
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	page = max(page, 1)
	fault := api.fault
	if fault == nil || page != api.faultyPage {
		fmt.Fprint(w, api.page(page))
		return
	}
	api.fault = nil
	fault(api, w, page)
}

// publish brings out a new release, and sets the fault that the next pull will meet.
func (api *pagedAPI) publish(fault pageFault, page int) {
	api.mu.Lock()
	defer api.mu.Unlock()
	api.release++
	api.fault, api.faultyPage = fault, page
}

func (api *pagedAPI) newest() string {
	api.mu.Lock()
	defer api.mu.Unlock()
	return strconv.Itoa(api.release)
}

func pageFaults() []pageFault {
	status := func(code int) pageFault {
		return func(_ *pagedAPI, w http.ResponseWriter, _ int) { w.WriteHeader(code) }
	}
	body := func(text string) pageFault {
		return func(_ *pagedAPI, w http.ResponseWriter, _ int) { fmt.Fprint(w, text) }
	}
	return []pageFault{
		status(http.StatusServiceUnavailable),
		status(http.StatusNotFound),
		status(http.StatusNoContent),
		body("<html><body>Down for maintenance</body></html>"),
		body(`[{"message":[{"id":"120","key":"Invalid value"}]}]`),
		body("[]"),
		// The connection drops.
		func(*pagedAPI, http.ResponseWriter, int) { panic(http.ErrAbortHandler) },
		// The page is cut short.
		func(api *pagedAPI, w http.ResponseWriter, page int) { fmt.Fprint(w, api.page(page)[:70]) },
		// A cache answers with another page.
		func(api *pagedAPI, w http.ResponseWriter, page int) { fmt.Fprint(w, api.page(page%apiPages+1)) },
		// A record is missing.
		func(api *pagedAPI, w http.ResponseWriter, page int) {
			whole := api.page(page)
			fmt.Fprint(w, whole[:strings.LastIndex(whole, ",{")]+"]]")
		},
		// A release comes out between two pages.
		func(api *pagedAPI, w http.ResponseWriter, page int) {
			api.release++
			fmt.Fprint(w, api.page(page))
		},
	}
}

// Whatever happens to a page or to etl, the pin is one whole release, and the next pull gets the newest.
func TestFaultsDuringAPagedPull(t *testing.T) {
	t.Parallel()
	api := &pagedAPI{}
	server := httptest.NewServer(api)
	defer server.Close()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"etl.yml":                       "download: {backoff: 1ms}\n",
		"dag/main.yml":                  "steps:\n  data://meadow/x/latest/gdp: [snapshot://x/latest/gdp.json]\n",
		"steps/meadow/x/latest/gdp.sql": "FROM snapshot.gdp",
		"snapshots/x/latest/gdp.json.dvc": "meta: {origin: {producer: Sample, title: Sample}}\n" +
			"source: {url: " + server.URL + "/gdp, pages: {param: page}}\n",
	})
	pinnedRelease := func() string {
		t.Helper()
		etl(t, dir, "run")
		got := selectRows(t, dir, "SELECT count(*), count(DISTINCT id), min(value), max(value) FROM meadow.gdp")[0]
		if all := strconv.Itoa(apiPages * recordsPerPage); got[0] != all || got[1] != all || got[2] != got[3] {
			t.Fatalf("at release %s the pin has %s rows, %s ids, and releases %s to %s", api.newest(), got[0], got[1], got[2], got[3])
		}
		return got[2]
	}
	pull := []string{"snapshot", "x/latest/gdp"}
	start := time.Now()
	etl(t, dir, pull...)
	took := time.Since(start)

	random := rand.New(rand.NewPCG(1, 2))
	faults := pageFaults()
	for round := range testkit.Rounds(len(faults), 30*len(faults)) {
		before := api.newest()
		page := 1 + random.IntN(apiPages)
		api.publish(faults[round%len(faults)], page)
		want := before
		if call(command(dir, pull...)).code == 0 {
			want = api.newest()
		}
		if got := pinnedRelease(); got != want {
			t.Fatalf("fault %d on page %d left release %s pinned, want %s", round%len(faults), page, got, want)
		}

		api.publish(nil, 0)
		killAfter(t, command(dir, pull...), atOnce, time.Duration(random.Int64N(int64(took))))
		pinnedRelease()
		etl(t, dir, pull...)
		if got := pinnedRelease(); got != api.newest() {
			t.Fatalf("after a kill, release %s is pinned, want %s", got, api.newest())
		}
	}
}
