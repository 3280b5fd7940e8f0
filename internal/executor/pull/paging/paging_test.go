package paging

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
)

// call is a request to a made-up API, which has seven records in pages of three.
type call struct {
	*http.Request
	w http.ResponseWriter
	n int // how many requests have come, this one included
}

func (c call) int(name string, otherwise int) int {
	n, err := strconv.Atoi(c.URL.Query().Get(name))
	if err != nil {
		return otherwise
	}
	return n
}

func records(from int) string {
	var items []string
	for i := from; i < min(from+3, 7); i++ {
		items = append(items, fmt.Sprintf(`{"id":%d}`, i))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func worldBank(page, total int, date string) string {
	return fmt.Sprintf(`[{"page":%d,"pages":3,"per_page":"3","total":%d,"lastupdated":%q},%s]`, page, total, date, records(3*page-3))
}

func fetch(t *testing.T, q Query, serve func(call) string) (string, error) {
	var count atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, serve(call{r, w, int(count.Add(1))}))
	}))
	defer server.Close()
	q.First.URL = server.URL + "/x" + q.First.URL
	q.Client, q.Dir, q.Shape.Format = download.New(download.Options{Attempts: 1}), t.TempDir(), cmp.Or(q.Shape.Format, "json")
	files, err := q.Fetch(t.Context())
	var all strings.Builder
	for _, file := range files {
		content, _ := os.ReadFile(file)
		all.Write(content)
	}
	return all.String(), err
}

func TestEveryRecordComesOnceOrNothingDoes(t *testing.T) {
	type pages = snapshot.Pages
	byPage := Query{Pages: pages{Param: "page"}}
	for _, c := range []struct {
		name    string
		query   Query
		serve   func(call) string
		refusal string
	}{
		{"World Bank", byPage, func(c call) string { return worldBank(c.int("page", 1), 7, "") }, ""},
		{"bare pages from 1", byPage, func(c call) string { return records(3*c.int("page", 1) - 3) }, ""},
		{"bare pages from 0", byPage, func(c call) string { return records(3 * c.int("page", 0)) }, ""},
		{"the last page again", byPage, func(c call) string { return records(3*min(c.int("page", 1), 3) - 3) }, ""},
		{"Socrata", Query{Pages: pages{Offset: "$offset"}}, func(c call) string { return records(c.int("$offset", 0)) }, ""},
		{"CKAN", Query{Pages: pages{Next: "result/_links/next"}, Shape: Shape{Records: "result/records"}}, func(c call) string {
			at := c.int("offset", 0)
			return fmt.Sprintf(`{"result":{"records":%s,"fields":[{}],"_links":{"next":"/x?offset=%d"},"total":7}}`, records(at), at+3)
		}, ""},
		{"OData with an empty page", Query{Pages: pages{Next: "@odata.nextLink"}}, func(c call) string {
			at := c.int("$skiptoken", 0)
			if at == 3 {
				return `{"value":` + records(3) + `,"@odata.nextLink":"x?$skiptoken=9"}`
			}
			return `{"value":` + records(at) + map[int]string{0: `,"@odata.nextLink":"x?$skiptoken=3"`, 9: `,"@odata.nextLink":"?$skiptoken=6"`}[at] + "}"
		}, ""},
		{"Link", Query{Pages: pages{Header: "link"}}, func(c call) string {
			if at := c.int("at", 0); at < 6 {
				c.w.Header().Set("Link", fmt.Sprintf(`</x?at=6>; rel="last", </x?f=a,b&at=%d>; rel="next"`, at+3))
			}
			return records(c.int("at", 0))
		}, ""},
		{"a token", Query{Pages: pages{Next: "meta/next_cursor", Param: "cursor"}}, func(c call) string {
			at := c.int("cursor", 0)
			return fmt.Sprintf(`{"data":%s,"meta":{"next_cursor":%q}}`, records(at), map[int]string{0: "3", 3: "6"}[at])
		}, ""},
		{"in the body", Query{Pages: pages{Offset: "from"}, First: download.Request{Body: `{"from":0}`}}, func(c call) string {
			var at int
			_, _ = fmt.Fscanf(c.Body, `{"from":%d}`, &at)
			return records(at)
		}, ""},
		{"CSV", Query{Pages: pages{Offset: "at"}, Shape: Shape{Format: "csv"}}, func(c call) string {
			return "h\n" + strings.NewReplacer("[", "", "]", "", ",", "\n").Replace(records(c.int("at", 0)))
		}, ""},
		{"one release in between", byPage, func(c call) string { return worldBank(c.int("page", 1), 7, fmt.Sprint(c.n > 1)) }, ""},
		{"a date that keeps changing", byPage, func(c call) string { return worldBank(c.int("page", 1), 7, fmt.Sprint(c.n)) }, "changed"},
		{"a total that keeps changing", byPage, func(c call) string { return worldBank(c.int("page", 1), 7+c.n, "") }, "changed"},
		{"revised values", byPage, func(c call) string {
			return strings.ReplaceAll(worldBank(c.int("page", 1), 7, ""), `"id":0`, fmt.Sprint(`"id":0,"v":`, c.n))
		}, "asked for again"},
		{"too few", byPage, func(c call) string { return worldBank(c.int("page", 1), 8, "") }, "states 8 records, but its 3 pages hold 7"},
		{"two lists", byPage, func(call) string { return `{"notes":[{}],"data":[{}]}` }, `records: "data"`},
		{"ignored", byPage, func(call) string { return records(0) }, "does not follow"},
		{"overlap", byPage, func(c call) string { return records(2*c.int("page", 1) - 2) }, "repeats a record"},
		{"a circle", Query{Pages: pages{Next: "next"}}, func(c call) string {
			return fmt.Sprintf(`{"data":[{"n":%d}],"next":"?p=1"}`, c.n)
		}, "never end"},
		{"too many", byPage, func(call) string { return `{"page":1,"pages":10001,"data":[{}]}` }, "limit of 10,000"},
		{"the wrong key", Query{Pages: pages{Next: "next"}}, func(call) string {
			return `{"data":[{}],"links":{"next":"?p=2"}}`
		}, "{next: links/next}"},
		{"a message for a page", byPage, func(c call) string {
			return map[bool]string{true: records(0), false: `{"error":"slow down","errors":[]}`}[c.n == 1]
		}, "slow down"},
		{"a missing page", byPage, func(c call) string {
			if c.n > 1 {
				c.w.WriteHeader(http.StatusNotFound)
			}
			return worldBank(1, 7, "")
		}, "404"},
	} {
		got, err := fetch(t, c.query, c.serve)
		ids := regexp.MustCompile(`"id":(\d)`).FindAllString(got, -1)
		if c.refusal == "" && (err != nil || strings.ReplaceAll(strings.Join(ids, ""), `"id":`, "") != "0123456") {
			t.Errorf("%s: got %s, %v", c.name, got, err)
		}
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) {
			t.Errorf("%s: got %v, want an error with %q", c.name, err, c.refusal)
		}
	}
}

func TestNotFoundAfterAFullPage(t *testing.T) {
	const pages = 3
	for _, c := range []struct {
		name    string
		status  int
		fails   func(page, n int) bool
		isWhole bool
	}{
		{"the end", http.StatusNotFound, func(page, _ int) bool { return page >= pages }, true},
		{"a gap", http.StatusNotFound, func(page, _ int) bool { return page == 1 || page >= pages }, false},
		{"an outage", http.StatusNotFound, func(_, n int) bool { return n > 2 }, false},
		{"a blip", http.StatusNotFound, func(page, n int) bool { return n == 3 || page >= pages }, false},
		{"a cap on depth", http.StatusUnprocessableEntity, func(page, _ int) bool { return page >= pages }, false},
	} {
		for _, keys := range []snapshot.Pages{{Param: "page"}, {Offset: "at"}} {
			got, err := fetch(t, Query{Pages: keys}, func(r call) string {
				page := r.int("page", r.int("at", 0)/2)
				if c.fails(page, r.n) {
					r.w.WriteHeader(c.status)
				}
				return fmt.Sprintf(`[{"id":%d},{"id":%d}]`, 2*page, 2*page+1)
			})
			if (err == nil) != c.isWhole || c.isWhole && strings.Count(got, "id") != 2*pages {
				t.Errorf("%s, by %s: got %s, %v", c.name, keys, got, err)
			}
		}
	}
}

func TestSecretsStayOnTheirHost(t *testing.T) {
	t.Setenv("KEY", "open-sesame")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if got := fmt.Sprint(r.URL, r.Header, string(body)); strings.Contains(got, "sesame") {
			t.Errorf("the other host got %s", got)
		}
		_, _ = io.WriteString(w, `{"data":[{"id":"away"}]}`)
	}))
	defer other.Close()
	for _, c := range []struct{ link, body, want string }{
		{other.URL + "/?p=2", "", "away"},
		{other.URL + "/?key=open-sesame", "", "secret in the address"},
		{other.URL + "/?p=2", `{"key":"${KEY}"}`, "secret in the body"},
		{"?p=2", "", "home"},
		{"?p=2&key=open-sesame", "", "p=2&key=${KEY}"},
		{"file:///x/y?p=2", "", "not an http"},
	} {
		first := download.Request{URL: "?key=${KEY}", Header: map[string]string{"X-Key": "${KEY}"}, Body: c.body}
		got, err := fetch(t, Query{First: first, Pages: snapshot.Pages{Next: "next"}}, func(r call) string {
			if r.URL.Query().Get("key") != "open-sesame" || r.Header.Get("X-Key") != "open-sesame" {
				t.Errorf("%s lacks its secrets", r.URL)
			}
			if r.int("p", 1) == 2 {
				return `{"data":[{"id":"home"}]}`
			}
			return fmt.Sprintf(`{"data":[{"id":1}],"next":%q}`, c.link)
		})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) || strings.Contains(got, "sesame") {
			t.Errorf("%s: got %s, want %q", c.link, got, c.want)
		}
	}
}

func checkWhole(t *testing.T, content string, header http.Header) string {
	file := filepath.Join(t.TempDir(), "reply")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	if partial, ok := errors.AsType[*Partial](CheckWhole(file, Shape{Format: "json"}, "", header)); ok {
		return partial.Pages.String() + partial.Records
	}
	return ""
}

func TestWhichRepliesArePartial(t *testing.T) {
	for content, want := range map[string]string{
		worldBank(1, 7, ""):                 "{param: page}",
		worldBank(1, 3, ""):                 "", // A script has joined the pages.
		`{"page":1,"pages":2,"data":[{}]}`:  "{param: page}",
		`{"total":7,"start":0,"docs":[{}]}`: "{offset: start}",
		`{"result":{"records":[{}],"fields":[{},{}],"_links":{"next":"/x?offset=1"},"total":2}}`: "{next: result/_links/next}result/records",
		`{"result":{"records":[{}],"fields":[{},{}],"_links":{"next":"/x?offset=1"},"total":1}}`: "",
		`{"value":[{}],"@odata.nextLink":"http://x/y?$skip=1"}`:                                  `{next: "@odata.nextLink"}`,
		`{"items":[{}],"nextPageToken":"abc"}`:                                                   "{next: nextPageToken, param: pageToken}",
		`{"features":[{}],"exceededTransferLimit":true}`:                                         "{offset: resultOffset}",
		`{"count":1,"next":null,"results":[{}]}`:                                                 "",
		`{"total":5300,"data":[{"cases":5000},{"cases":300}]}`:                                   "",
		`{"pages":48,"next":"2027-02-01","tables":[{}]}`:                                         "",
		`[{"total":9,"page":1},{"total":9,"page":2}]`:                                            "",
	} {
		if got := checkWhole(t, content, nil); got != want {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
	thousand := "[{}" + strings.Repeat(",{}", 999) + "]"
	for name, c := range map[string][2]string{
		"Link": {"<?p=2>; rel=next", "{header: link}"}, socrataHeader: {"[]", "{offset: $offset}"}, "X-Total-Count": {"1000", ""},
	} {
		if got := checkWhole(t, thousand, http.Header{name: {c[0]}}); got != c[1] {
			t.Errorf("%s: got %q, want %q", name, got, c[1])
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(worldBank(1, 7, ""))
	f.Add(`{"items":[{}],"meta":{"next_cursor":"abc","next":{"href":"?p"}}}`)
	f.Fuzz(func(t *testing.T, content string) {
		if got := checkWhole(t, content, nil); strings.HasPrefix(got, "{}") {
			t.Error("a partial reply came with no way to the rest")
		}
	})
}
