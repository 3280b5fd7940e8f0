package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
)

const maxRedirects = 10

// call is a Request with its variables filled in.
type call struct {
	Request
	url     *url.URL
	header  http.Header
	body    string
	isAway  bool   // it follows a link to another host
	shown   string // the URL, fit for messages
	secrets Secrets
}

func prepare(r Request) (*call, error) {
	c := &call{Request: r, header: http.Header{}, shown: Shown(r.URL), secrets: r.Secrets()}
	c.Label = cmp.Or(r.Label, c.shown)
	address, err := ExpandURL(r.URL)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.shown, err)
	}
	c.url, err = url.Parse(address)
	isWeb := err == nil && c.url.Host != "" && slices.Contains([]string{"http", "https"}, c.url.Scheme)
	if !isWeb {
		return nil, fmt.Errorf("%q is not an http:// or https:// address", c.shown)
	}
	c.url = c.url.ResolveReference(c.url) // removes . and ..
	// Browsers send an address that was pasted with spaces; Go would not escape these.
	c.url.RawQuery = strings.ReplaceAll(c.url.RawQuery, " ", "%20")
	c.header.Set("User-Agent", "etl (+https://github.com/etl/etl)")
	for name, template := range r.Header {
		value, err := expand(template, strings.Clone)
		if err != nil {
			return nil, fmt.Errorf("header %s: %w", name, err)
		}
		if strings.ContainsAny(name, " :\r\n") || strings.ContainsAny(value, "\r\n\x00") {
			return nil, fmt.Errorf("header %q is malformed: a name is one word, and a value one line", name)
		}
		c.header.Set(name, value)
	}
	c.header.Set("Accept-Encoding", "gzip") // openBody undoes no other.
	if r.Since.ETag != "" {
		c.header.Set("If-None-Match", r.Since.ETag)
	} else if r.Since.LastModified != "" {
		c.header.Set("If-Modified-Since", r.Since.LastModified)
	}
	if c.body, err = expand(r.Body, escapeJSON); err != nil {
		return nil, fmt.Errorf("the body: %w", err)
	}
	if r.Follow != nil {
		err = c.follow(r.Follow)
	}
	return c, c.secrets.Hide(err)
}

func (c *call) request(ctx context.Context) *http.Request {
	r := &http.Request{Method: http.MethodGet, URL: c.url, Header: c.header.Clone()}
	if c.body != "" {
		r.Method, r.ContentLength = http.MethodPost, int64(len(c.body))
		r.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(c.body)), nil }
		r.Body = io.NopCloser(strings.NewReader(c.body))
		r.Header.Set("Content-Type", cmp.Or(r.Header.Get("Content-Type"), "application/json"))
	}
	return r.WithContext(ctx)
}

// redirect keeps secrets on the host that they were meant for. Go itself
// guards only a few well-known headers, and trusts subdomains and other ports.
func (c *call) redirect(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return permanent{errors.New("redirected in circles; the address may need a login or cookies")}
	}
	// To be sent on to a result is usual. A moved address, asked without the query, would answer another question.
	lostBody := via[len(via)-1].Method == http.MethodPost && next.Method != http.MethodPost
	isMoved := next.Response.StatusCode == http.StatusMovedPermanently || path.Base(next.URL.Path) == path.Base(c.url.Path)
	if lostBody && isMoved && next.Response.StatusCode != http.StatusSeeOther {
		return permanent{fmt.Errorf("redirected to %s, which would not get the body; name that address instead", Shown(next.URL.String()))}
	}
	next.Header.Del("Referer")
	home := !c.isAway && SameHost(c.url, next.URL)
	for _, earlier := range via {
		home = home && SameHost(c.url, earlier.URL)
	}
	if home {
		return nil
	}
	return c.leave("redirected", next.URL, next.Header, next.Method == http.MethodPost)
}

// leave takes the secrets out of a request to another host, or refuses one that cannot do without them.
func (c *call) leave(how string, to *url.URL, header http.Header, sendsBody bool) error {
	switch address := to.String(); {
	case c.StayHome:
		return permanent{fmt.Errorf("%s to another host, %s, which is not followed", how, to.Host)}
	case c.secrets.Scrub(address) != address:
		return permanent{fmt.Errorf("%s to another host, %s, with a secret in the address; "+
			"if you trust it, name that host instead", how, to.Host)}
	case sendsBody && c.body != c.Body:
		return permanent{fmt.Errorf("%s to another host, %s, which would get a secret in the body; "+
			"if you trust it, name that host instead", how, to.Host)}
	}
	for name := range header {
		switch name {
		case "Accept", "Accept-Encoding", "Accept-Language", "Content-Type", "User-Agent", "If-None-Match", "If-Modified-Since":
			if value := header.Get(name); c.secrets.Scrub(value) == value {
				continue
			}
		}
		header.Del(name)
	}
	return nil
}

// SameHost reports whether what is meant for home may be sent to other: the
// same host, port and scheme, or its upgrade to HTTPS.
func SameHost(home, other *url.URL) bool {
	port := func(u *url.URL) string {
		if u.Scheme == "https" {
			return "https" + cmp.Or(u.Port(), "443")
		}
		return u.Scheme + cmp.Or(u.Port(), "80")
	}
	upgraded := port(home) == "http80" && port(other) == "https443"
	return strings.EqualFold(home.Hostname(), other.Hostname()) && (port(home) == port(other) || upgraded)
}
