// Package paging asks an API for all of its pages, and tells when one reply is only a part.
package paging

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/model/snapshot"
)

// unknown stands for a number that a reply does not state.
const unknown = -1

// Partial is the error for a reply that admits to being a part.
type Partial struct {
	Says    string         // such as "that it has 6 pages"
	Pages   snapshot.Pages // how the rest is likely to be had
	Records string         // a value for read.records, if the reply has several lists
}

func (p *Partial) Error() string { return "it is only a part of the data: it says " + p.Says }

// CheckWhole returns a *Partial if a file, or the header that came with it, says that there is more.
// The address and the header are empty for a file that was not downloaded. Any other error means that it does not parse.
func CheckWhole(file string, shape Shape, address string, header http.Header) error {
	if shape.Format != "json" && header.Get("X-Total-Count")+header.Get("X-Total")+header.Get(socrataHeader) == "" {
		shape.Format = "" // Nothing states a number to hold its lines to.
	}
	r, err := readReply(file, shape, header)
	if err != nil {
		return err
	}
	total := unknown
	if r.looksPaged() {
		total = r.total()
	}
	says := r.admits(len(r.records), total)
	_, hasLimit := parameter(address, "$limit")
	if says == "" && header.Get(socrataHeader) != "" && len(r.records) == socrataLimit && !hasLimit {
		says = "that it comes from Socrata, which stops at 1,000 records"
	}
	if pages := r.pageCount(); says == "" && pages > 1 && total == unknown {
		says = fmt.Sprintf("that it has %d pages", pages)
	}
	if says == "" {
		return nil
	}
	p := &Partial{Says: says, Pages: r.guessPages()}
	if len(r.lists) > 1 {
		p.Records = strings.TrimPrefix(r.at, "/")
	}
	return p
}

// Socrata's replies are bare lists, which give no sign of being cut off.
const (
	socrataHeader = "X-Soda2-Fields"
	socrataLimit  = 1000
)

// admits returns what a reply says to show that there are more than this many records, or "".
func (r *reply) admits(records, total int) string {
	switch {
	case total > records:
		return fmt.Sprintf("that there are %d records, and %d came", total, records)
	case total != unknown:
		return "" // CKAN links to a next page even from the last.
	case r.hasMore() == "true":
		return "that there are more records"
	case r.linked("Link") != "" || r.nextLink() != "" || r.cursor() != "":
		return "where its next page is"
	}
	return ""
}

// looksPaged reports whether a total is one of records. In a plain document it may be the sum of a column.
func (r *reply) looksPaged() bool {
	_, links := r.find("next", "previous", "prev", "nextlink", "hasmore")
	counts := r.number("page", "pages", "perpage", "pagesize", "limit", "offset", "skip") != unknown || r.number("start") == 0
	isRound := len(r.records) > 0 && (len(r.records)%10 == 0 || len(r.records) == 25)
	isResult := slices.Contains([]string{"records", "results", "items"}, nameOf(r.at))
	return r.found && (r.plainTotal() != unknown || links || counts || isResult || isRound && isUsualList(r.at))
}

// plainTotal is the total under a name that can mean nothing but a count of records.
func (r *reply) plainTotal() int {
	for _, name := range []string{"X-Total-Count", "X-Total"} {
		if n, err := strconv.Atoi(r.header.Get(name)); err == nil {
			return n
		}
	}
	return r.number("totalcount", "totalresults", "totalrecords", "totalitems", "totalelements", "totalrows",
		"recordstotal", "odatacount", "numbermatched", "numfound", "nhits")
}

// total returns how many records all the pages hold, as the first one states it.
func (r *reply) total() int {
	switch {
	case r.text("totalwasestimated") == "true":
		return unknown
	case r.plainTotal() != unknown:
		return r.plainTotal()
	case r.number("total") >= len(r.records):
		return r.number("total")
	case r.number("count") > len(r.records): // Otherwise it may count this page alone.
		return r.number("count")
	}
	return unknown
}

func (r *reply) pageCount() int {
	// A report has pages too, but does not say which one it is on.
	if r.number("pages") != unknown && r.pageNumber() != unknown {
		return r.number("pages")
	}
	return r.number("totalpages", "lastpage")
}

func (r *reply) pageNumber() int { return r.number("page", "currentpage", "pagenumber") }

// hasMore is "true", "false" or "".
func (r *reply) hasMore() string {
	return r.text("hasmore", "hasnext", "hasnextpage", "exceededtransferlimit")
}

// nextLink returns where in the reply the next page's address is, or "".
func (r *reply) nextLink() string {
	at, found := r.find("odatanextlink", "nextlink", "nextpageurl", "nexturl", "nextpage", "next")
	link := r.values[at]
	// A bare "next" may be the date or the address of the next release.
	isAddress := strings.Contains(link, "?") || strings.Contains(link, "/") && strings.Contains(strings.ToLower(at+link), "page")
	if found && (isAddress || strings.HasSuffix(nameOf(at), "nextlink") && link != "") {
		return at
	}
	return ""
}

// cursor returns where in the reply a token for the next page is, or "".
func (r *reply) cursor() string {
	if at, found := r.find("nextcursor", "nextpagetoken"); found && r.values[at] != "" {
		return at
	}
	return ""
}

// release is what a page says about the data as a whole, which must be the same on every page.
func (r *reply) release() string {
	return r.text("lastupdated", "lastupdate", "lastmodified")
}

func (r *reply) guessPages() snapshot.Pages {
	page, hasPage := r.find("page", "currentpage", "pagenumber")
	offset, hasOffset := r.find("offset", "start", "skip")
	switch {
	case r.nextLink() != "":
		return snapshot.Pages{Next: r.nextLink()[1:]}
	case r.linked("Link") != "":
		return snapshot.Pages{Header: "link"}
	case r.cursor() != "":
		name := strings.TrimLeft(path.Base(r.cursor())[len("next"):], "_-")
		return snapshot.Pages{Next: r.cursor()[1:], Param: strings.ToLower(name[:1]) + name[1:]}
	case hasPage && nameOf(page) != "currentpage":
		return snapshot.Pages{Param: path.Base(page)}
	case hasPage || r.pageCount() != unknown:
		return snapshot.Pages{Param: "page"}
	case hasOffset:
		return snapshot.Pages{Offset: path.Base(offset)}
	case r.header.Get(socrataHeader) != "":
		return snapshot.Pages{Offset: "$offset"}
	case r.text("exceededtransferlimit") != "":
		return snapshot.Pages{Offset: "resultOffset"}
	case r.text("odatacount") != "":
		return snapshot.Pages{Offset: "$skip"}
	}
	return snapshot.Pages{Offset: "offset"}
}
