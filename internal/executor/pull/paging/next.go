package paging

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/platform/download"
)

// next returns the request for the page after this one, or nil if there is none.
func (w *walk) next(p *page) (*download.Request, error) {
	keys := w.Pages
	if w.isCounted() {
		return w.counted(p), nil
	}
	link := p.linked(keys.Header)
	if keys.Next != "" {
		at := "/" + strings.TrimPrefix(keys.Next, "/")
		link = cmp.Or(p.values[at], p.values[at+"/href"])
	}
	if link == "" || link == "false" || p.hasMore() == "false" {
		return nil, nil
	}
	if keys.Param != "" {
		token, _ := jsontext.AppendQuote(nil, link) // It came out of JSON or a header.
		return withParameter(w.First, keys.Param, link, token), nil
	}
	if _, err := strconv.Atoi(link); err == nil || !strings.ContainsAny(link, "/?.") {
		return nil, fmt.Errorf("%s is no address; if it is a token for the next page, name the parameter that takes it with pages.param",
			download.Quote([]byte(link)))
	}
	address, err := p.address.Parse(link)
	if err != nil {
		return nil, fmt.Errorf("the next page's address, %s, is malformed; ask the producer", download.Quote([]byte(link)))
	}
	request := w.First
	request.Follow = address
	return &request, nil
}

// counted returns the next request where etl itself counts the pages or the records.
func (w *walk) counted(p *page) *download.Request {
	// An API that states its page count numbers its pages from 0 or from 1, so they are counted here instead.
	isLast := w.first.pageCount() != unknown && len(w.files) >= w.first.pageCount() && !w.lacksRecords()
	if isLast || len(p.records) == 0 || p.hasMore() == "false" {
		return nil
	}
	if p == w.first && w.Pages.Offset == "" {
		var isGiven bool
		w.number, isGiven = w.start(w.Pages.Param)
		if !isGiven {
			// If the reply does not say which page it is, page 1 is either the same or the second.
			w.number, w.mayRepeatFirst = max(p.pageNumber(), 0), p.pageNumber() == unknown
		}
	}
	w.number++
	return w.numbered(0)
}

// numbered returns the request for the page that is due, or for one that many pages further.
func (w *walk) numbered(ahead int) *download.Request {
	if w.Pages.Offset == "" {
		return withNumber(w.First, w.Pages.Param, w.number+ahead)
	}
	start, _ := w.start(w.Pages.Offset)
	return withNumber(w.First, w.Pages.Offset, start+w.records+ahead*len(w.first.records))
}

// start returns the number that the descriptor itself gives a parameter.
func (w *walk) start(name string) (n int, isGiven bool) {
	address, _ := download.ExpandURL(w.First.URL) // It has been requested.
	value, _ := parameter(address, name)
	if member, inBody := membersOf(w.First.Body)[name]; inBody {
		value = strings.Trim(string(member), `"`)
	}
	n, err := strconv.Atoi(value)
	return n, err == nil
}

func parameter(address, name string) (value string, isGiven bool) {
	_, query, _ := strings.Cut(address, "?")
	values, _ := url.ParseQuery(query) // It keeps the pairs that are well-formed.
	return values.Get(name), values.Has(name)
}

func membersOf(body string) (members map[string]jsontext.Value) {
	_ = json.Unmarshal([]byte(body), &members) // A body that is no object has none.
	return members
}

func withNumber(r download.Request, name string, n int) *download.Request {
	return withParameter(r, name, strconv.Itoa(n), jsontext.Value(strconv.Itoa(n)))
}

// withParameter sets a key of the body, if it has that one, and otherwise a parameter of the address.
// The address is edited as text, so that its ${NAME}s stay as they are.
func withParameter(r download.Request, name, value string, asJSON jsontext.Value) *download.Request {
	if members := membersOf(r.Body); members[name] != nil {
		members[name] = asJSON
		body, _ := json.Marshal(members, json.Deterministic(true)) // Every member is JSON already.
		r.Body = string(body)
		return &r
	}
	address, _, _ := strings.Cut(strings.TrimSpace(r.URL), "#")
	address, query, _ := strings.Cut(address, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		_, isSame := parameter("?"+pair, name)
		return pair == "" || isSame
	})
	key := strings.ReplaceAll(url.QueryEscape(name), "%24", "$")
	r.URL = address + "?" + strings.Join(append(pairs, key+"="+url.QueryEscape(value)), "&")
	return &r
}
