package pull

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/tabular"
)

const maxLinkPage = 64 << 20

// findLink downloads a web page, and returns the one address on it that source.link matches.
func (j *job) findLink(ctx context.Context, request download.Request) (*url.URL, error) {
	file := j.target() + ".page"
	response, err := j.downloads.ToFile(ctx, request, file)
	if err != nil {
		return nil, err
	}
	if response.Size > maxLinkPage {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB for a page of links; if it is the data, remove source.link",
			response.URL, maxLinkPage>>20)
	}
	page, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer page.Close()
	all, matches := linksOf(page, response.Address, regexp.MustCompile(j.d.Source.Link)) // The descriptor's check compiled it.
	switch {
	case len(all) == 0:
		return nil, fmt.Errorf("%s has no links; if a script on the page draws them, find the file's own address", response.URL)
	case len(matches) == 0:
		return nil, fmt.Errorf("no link on %s matches source.link, '%s'; correct it. The page links to:%s",
			response.URL, j.d.Source.Link, someLinks(all))
	case len(matches) > 1:
		return nil, fmt.Errorf("%d links on %s match source.link, '%s'; narrow it to one of:%s",
			len(matches), response.URL, j.d.Source.Link, someLinks(matches))
	}
	return url.Parse(matches[0])
}

// linksOf returns a page's addresses, each once, and those that match as they are written, in full, or unescaped.
func linksOf(page io.Reader, base *url.URL, pattern *regexp.Regexp) (all, matches []string) {
	seen := map[string]bool{}
	for tokens := html.NewTokenizer(page); tokens.Next() != html.ErrorToken; {
		tag := tokens.Token()
		at := slices.IndexFunc(tag.Attr, func(a html.Attribute) bool { return a.Key == "href" })
		if at < 0 || tag.Data != "a" && tag.Data != "base" {
			continue
		}
		written := strings.TrimSpace(tag.Attr[at].Val)
		link, err := base.Parse(written)
		if err != nil {
			continue
		}
		if tag.Data == "base" {
			base = link
			continue
		}
		link.Fragment = ""
		address := link.String()
		if seen[address] {
			continue
		}
		seen[address] = true
		all = append(all, address)
		unescaped, _ := url.PathUnescape(address)
		if slices.ContainsFunc([]string{written, address, unescaped}, pattern.MatchString) {
			matches = append(matches, address)
		}
	}
	return all, matches
}

// someLinks lists the first few for a message, those to files of data before the site's menus.
func someLinks(links []string) (text string) {
	const most = 15
	extensions := append(tabular.Extensions(), "zip", "gz")
	isData := func(link string) bool { return slices.Contains(extensions, strings.TrimPrefix(path.Ext(link), ".")) }
	data := slices.DeleteFunc(slices.Clone(links), func(link string) bool { return !isData(link) })
	links = append(data, slices.DeleteFunc(links, isData)...)
	for _, link := range links[:min(len(links), most)] {
		text += "\n  " + download.Quote([]byte(download.Shown(link)))
	}
	if len(links) > most {
		text += fmt.Sprintf("\n  and %d more", len(links)-most)
	}
	return text
}
