package paging

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/download"
)

const (
	maxPages = 10_000
	// maxEmpty is how many pages in a row may have a link and no records. OData allows some, and CKAN links on for ever.
	maxEmpty = 5
)

var errChanged = errors.New("the data changed between its pages")

// Query is an API's first request and the way to the others.
type Query struct {
	First        download.Request
	Pages        snapshot.Pages
	Shape        Shape
	AllowPartial bool // a stated total is not checked
	Client       *download.Client
	Dir          string // where the pages are saved
}

// Fetch downloads every page that has records, and returns their files in order.
// If a release comes out in the meantime, it starts again once.
func (q Query) Fetch(ctx context.Context) ([]string, error) {
	w := &walk{Query: q}
	err := w.run(ctx)
	if errors.Is(err, errChanged) {
		q.Client.Observer.Note(q.First.Secrets().Scrub(fmt.Sprintf("%s: %v; starting again", q.First.Label, err)))
		w = &walk{Query: q}
		err = w.run(ctx)
	}
	return w.files, q.First.Secrets().Hide(err)
}

// walk is one pass over the pages.
type walk struct {
	Query
	first, last *page // of those that have records
	files       []string
	total       int
	records     int
	size        int64
	pageOf      map[uint64]int // the first page that had each record

	mustGuessList  bool // read.records is not set, so steps will take the only list of each page
	sawEnd         bool // an empty page came after the last
	number         int  // the last value of pages.param
	mayRepeatFirst bool // the next page may be the first under its own number
}

type page struct {
	*reply
	file    string
	request download.Request
	address *url.URL
}

func (w *walk) run(ctx context.Context) (err error) {
	w.pageOf = map[uint64]int{}
	if w.first, err = w.get(ctx, w.First, 1); err != nil {
		return err
	}
	w.mustGuessList = w.Shape.Records == ""
	w.Shape.Records, w.total = w.first.at, w.first.total()
	if err := w.add(w.first); err != nil {
		return err
	}
	if err := w.follow(ctx); err != nil {
		return err
	}
	if err := w.checkWhole(); err != nil || len(w.files) == 1 {
		return err
	}
	// A release that revises values may leave every count as it was.
	again, err := w.get(ctx, w.First, 0)
	if err == nil && !slices.Equal(again.records, w.first.records) {
		return fmt.Errorf("%w: the first had other records when it was asked for again. "+
			"Try later; if it goes on, ask the API for a fixed order", errChanged)
	}
	return err
}

// follow adds the pages after the first.
func (w *walk) follow(ctx context.Context) error {
	asked := map[string]bool{}
	for p, empty := w.first, 0; empty < maxEmpty; {
		request, err := w.next(p)
		if request == nil {
			return err
		}
		key := fmt.Sprint(request.URL, request.Follow, request.Body)
		if asked[key] && len(p.records) == 0 {
			return nil
		}
		if asked[key] {
			return fmt.Errorf("page %d leads back to an earlier one, so the pages never end; check source.pages", len(w.files))
		}
		asked[key] = true
		if len(asked) > maxPages || w.first.pageCount() > maxPages {
			return fmt.Errorf("it has more than the limit of %s pages; ask for larger pages, or for less", humanize.Comma(maxPages))
		}
		mayRepeatFirst := w.mayRepeatFirst
		w.mayRepeatFirst = false
		p, err = w.get(ctx, *request, len(asked)+1)
		switch {
		case statusOf(err) == http.StatusNoContent || w.mayBeOver() && isPastTheEnd(err):
			return nil
		case w.endsAfterFullPage(ctx, err):
			return nil
		case err != nil:
			return fmt.Errorf("page %d: %w", len(w.files)+1, err)
		case len(p.records) == 0 && w.records == w.total:
			return nil
		case len(p.records) == 0:
			empty, w.sawEnd = empty+1, true
		case mayRepeatFirst && slices.Equal(p.records, w.first.records):
		case slices.Equal(p.records, w.last.records) && w.mayBeOver():
			return nil // Some servers answer a page past the end with the last one.
		default:
			empty, w.sawEnd = 0, false
			if err := w.add(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// errNoRecords is for a reply that is JSON, but no page.
var errNoRecords = errors.New("the reply has no list of records")

func statusOf(err error) int {
	if answer, ok := errors.AsType[*download.StatusError](err); ok {
		return answer.Status
	}
	return 0
}

// isPastTheEnd reports whether an error is one that servers give for a page after the last.
func isPastTheEnd(err error) bool {
	statuses := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusRequestedRangeNotSatisfiable, http.StatusUnprocessableEntity}
	return slices.Contains(statuses, statusOf(err)) || errors.Is(err, errNoRecords)
}

// mayBeOver reports whether the pages so far show that the last has come: by the total, or by being short.
func (w *walk) mayBeOver() bool {
	if w.total != unknown {
		return w.records == w.total
	}
	return w.isCounted() && len(w.last.records) < len(w.first.records)
}

// isCounted reports whether etl numbers the pages itself, and follows no links.
func (w *walk) isCounted() bool { return w.Pages.Next == "" && w.Pages.Header == "" }

// endsAfterFullPage reports whether a page was not found because the records happened to fill the one before it.
// So that a gap or an outage does not pass for the end, the last page must still be there, and the next two not.
// Other refusals prove nothing: servers answer 400 or 422 when they will not page any deeper.
func (w *walk) endsAfterFullPage(ctx context.Context, err error) bool {
	isAbsent := func(err error) bool {
		return statusOf(err) == http.StatusNotFound || statusOf(err) == http.StatusRequestedRangeNotSatisfiable
	}
	if !isAbsent(err) || !w.isCounted() || w.total != unknown || w.first.pageCount() != unknown {
		return false
	}
	last, err := w.get(ctx, w.last.request, 0)
	if err != nil || !slices.Equal(last.records, w.last.records) {
		return false
	}
	for ahead := range 2 {
		if _, err := w.get(ctx, *w.numbered(ahead), 0); !isAbsent(err) {
			return false
		}
	}
	return true
}

func (w *walk) lacksRecords() bool { return w.records < w.total }

func (w *walk) get(ctx context.Context, request download.Request, n int) (*page, error) {
	file := filepath.Join(w.Dir, "page-"+strconv.Itoa(n))
	response, err := w.Client.ToFile(ctx, request, file)
	if err != nil {
		return nil, err
	}
	w.size += response.Size
	if limit := cmp.Or(w.Client.MaxBytes, download.DefaultMaxStream); n > 0 && w.size > limit {
		return nil, fmt.Errorf("the pages are larger than the limit of %s; ask for less, or raise download.max_size in etl.yml",
			humanize.Bytes(uint64(limit)))
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	head := content[:min(len(content), 8<<10)]
	r, err := readReply(file, w.Shape, response.Header)
	isJSON := strings.HasPrefix(strings.TrimSpace(string(head)), "{")
	switch {
	case download.IsHTML(head) || isJSON && w.Shape.Format == "csv":
		return nil, fmt.Errorf("the reply is not %s: %q; try again later, or check the address", w.Shape.Format, download.Quote(head))
	case err != nil:
		return nil, fmt.Errorf("the reply is not %s (%w): %q; try again later, or check the address",
			w.Shape.Format, err, download.Quote(head))
	case !r.found || w.first != nil && r.at != w.first.at:
		return nil, fmt.Errorf("%w: %q; try again later, or check the address and read.records", errNoRecords, download.Quote(head))
	}
	// Links to other pages often repeat the request, secrets and all.
	return &page{r, file, request, response.Address}, os.WriteFile(file, w.First.WithoutSecretParameters(content), 0o600)
}

func (w *walk) add(p *page) error {
	n := len(w.files) + 1
	if w.mustGuessList && p.hasOtherLists() {
		return fmt.Errorf("page %d has several lists; name the one with the records, as in read: {records: %q}", n, p.at[1:])
	}
	if p.release() != w.first.release() {
		return fmt.Errorf("%w: the first is of %s, and page %d of %s. Try again later", errChanged,
			download.Quote([]byte(w.first.release())), n, download.Quote([]byte(p.release())))
	}
	if total := p.total(); w.total != unknown && total != unknown && total != w.total {
		return fmt.Errorf("%w: the first states %d records, and page %d states %d. Try again later", errChanged, w.total, n, total)
	}
	if n > 1 && (slices.Equal(p.records, w.last.records) || slices.Equal(p.records, w.first.records)) {
		return fmt.Errorf("page %d has the same records as an earlier one, so the server does not follow source.pages: %s; "+
			"look up in its manual how it is paged", n, w.Pages)
	}
	for _, record := range p.records {
		w.pageOf[record] = cmp.Or(w.pageOf[record], n)
		if earlier := w.pageOf[record]; earlier != n && !w.Pages.AllowRepeats {
			return fmt.Errorf("%w: page %d repeats a record of page %d, so another may be missing. Ask the API for a fixed order or, "+
				"if the data has equal rows, set source.pages.allow_repeats: true", errChanged, n, earlier)
		}
	}
	w.last, w.files = p, append(w.files, p.file)
	w.records += len(p.records)
	return nil
}

// checkWhole holds the pages to what they said about themselves.
func (w *walk) checkWhole() error {
	const remedy = "check source.pages, or set source.allow_partial: true if that is what you want"
	switch {
	case w.AllowPartial:
		return nil
	case w.total != unknown && w.records != w.total:
		return fmt.Errorf("it states %d records, but its %d pages hold %d; try again later, %s", w.total, len(w.files), w.records, remedy)
	case w.total == unknown && len(w.files) < w.first.pageCount():
		return fmt.Errorf("it states %d pages, but only %d have records; try again later, %s", w.first.pageCount(), len(w.files), remedy)
	}
	if says := w.last.admits(w.records, w.total); says != "" && !w.sawEnd {
		return fmt.Errorf("source.pages finds no page after number %d, which says %s; try pages: %s, or set source.allow_partial: true",
			len(w.files), says, w.last.guessPages())
	}
	return nil
}
