package site

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/sqltype"
	"github.com/etl/etl/internal/platform/weblink"
)

// functions return plain text, which html/template escapes. Only Markdown comes as HTML.
func functions(m *markdown) template.FuncMap {
	return template.FuncMap{
		"markdown": m.blocks,
		"inline":   m.line,
		"plain":    m.plain,
		"cite":     cite,
		"join":     strings.Join,
		"comma":    humanize.Comma,
		"moment":   func(t time.Time) string { return t.UTC().Format("2 January 2006 at 15:04 UTC") },
		"link":     link,
		"web":      web,
		"date":     longDate,
		"shorten":  shorten,
		"credit":   credit,
		"isNumber": sqltype.IsNumber,
		"lower":    strings.ToLower,
		"contains": slices.Contains[[]string],
		"bytes":    func(n int64) string { return humanize.Bytes(uint64(n)) },
		"rows":     func(n int64) string { return english.Plural(int(n), "row", "rows") },
		"count":    english.Plural,
		"within":   func(root string, item any) within { return within{root, item} },
	}
}

// within hands a nested template the way to the root along with its subject.
type within struct {
	Root string
	It   any
}

// link is the relative URL of a file of the site.
func link(root, name string) string { return root + (&url.URL{Path: name}).EscapedPath() }

// web returns an address as a link may have it, or "" if it is not on the web.
func web(address string) string {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return weblink.Publishable(address)
}

func longDate(text string) string {
	if day, err := time.Parse(time.DateOnly, text[:min(len(text), len(time.DateOnly))]); err == nil {
		return day.Format("2 January 2006")
	}
	return text
}

func shorten(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return strings.TrimSpace(string(runes[:most-1])) + "…"
	}
	return text
}

// byTime orders years and ISO dates. As text, the year 950 would come after 2020.
func byTime(a, b string) int {
	yearOf := func(label string) (year int) {
		_, _ = fmt.Sscanf(label, "%d", &year) // Both begin with one.
		return year
	}
	return cmp.Or(cmp.Compare(yearOf(a), yearOf(b)), cmp.Compare(a, b))
}
