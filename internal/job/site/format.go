package site

import (
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/sqltype"
)

// functions all return plain text, so html/template escapes whatever passes through them.
func functions() template.FuncMap {
	return template.FuncMap{
		"link":       link,
		"web":        web,
		"date":       longDate,
		"shorten":    shorten,
		"paragraphs": paragraphs,
		"credit":     credit,
		"accessed":   lastAccess,
		"isNumber":   sqltype.IsNumber,
		"lower":      strings.ToLower,
		"contains":   slices.Contains[[]string],
		"bytes":      func(n int64) string { return humanize.Bytes(uint64(n)) },
		"rows":       func(n int64) string { return english.Plural(int(n), "row", "rows") },
		"count":      english.Plural,
		"featured":   func(all []*indicatorView) []*indicatorView { return all[:min(len(all), 4)] },
		"within":     func(root string, item any) within { return within{root, item} },
	}
}

// within hands a nested template the way to the root along with its subject.
type within struct {
	Root string
	It   any
}

// link is the relative URL of a file of the site.
func link(root, name string) string { return root + (&url.URL{Path: name}).EscapedPath() }

// web returns an address if it is one that a link may lead to, and otherwise "".
func web(address string) string {
	if u, err := url.Parse(address); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil {
		return ""
	}
	return address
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

// paragraphs splits text at blank lines and before the items of a list.
func paragraphs(text string) []string {
	parts := strings.Split(strings.NewReplacer("\r\n", "\n", "\n- ", "\n\n- ", "\n* ", "\n\n* ").Replace(text), "\n\n")
	return slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" })
}
