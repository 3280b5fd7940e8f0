package download

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
)

// follow turns a call towards an address that a server gave. It is held to the same rules as a redirect.
func (c *call) follow(target *url.URL) error {
	link := *target
	link.RawQuery = strings.ReplaceAll(link.RawQuery, " ", "%20")
	if link.User != nil && link.User.String() == c.url.User.String() {
		link.User = nil // A relative link took it from the page's address.
	}
	c.shown = c.secrets.Scrub(Shown(link.String()))
	if link.Host == "" || !slices.Contains([]string{"http", "https"}, link.Scheme) {
		return fmt.Errorf("it links to %q, which is not an http:// or https:// address", c.shown)
	}
	if !SameHost(c.url, &link) {
		c.url, c.isAway = &link, true
		return c.leave("it links", &link, c.header, c.body != "")
	}
	// Servers often leave the key out of their own links.
	for _, pair := range c.secretParameters() {
		name, _, _ := strings.Cut(pair.sent, "=")
		if !strings.Contains("&"+link.RawQuery, "&"+name+"=") && !link.Query().Has(name) {
			link.RawQuery = strings.TrimPrefix(link.RawQuery+"&"+pair.sent, "&")
		}
	}
	link.User = c.url.User
	c.url = &link
	return nil
}

// secretParameter is a name=value of a query, as the descriptor has it and as the server gets it.
type secretParameter struct{ written, sent string }

func (r Request) secretParameters() (pairs []secretParameter) {
	_, query, _ := strings.Cut(strings.TrimSpace(r.URL), "?")
	for written := range strings.SplitSeq(query, "&") {
		if sent, err := expand(written, url.QueryEscape); err == nil && sent != written {
			pairs = append(pairs, secretParameter{written, sent})
		}
	}
	return pairs
}

// WithoutSecretParameters returns a reply with key=${NAME} wherever it repeats such a parameter of the request.
// A bare value is left alone, since data may hold the same text.
func (r Request) WithoutSecretParameters(reply []byte) []byte {
	for _, pair := range r.secretParameters() {
		unescaped, _ := url.QueryUnescape(pair.sent)
		for _, spelling := range []string{pair.sent, unescaped} {
			if _, value, _ := strings.Cut(spelling, "="); len(value) >= minSecret {
				reply = bytes.ReplaceAll(reply, []byte(spelling), []byte(pair.written))
			}
		}
	}
	return reply
}

// escapeJSON spells a value for the inside of a JSON string.
func escapeJSON(value string) string {
	quoted, _ := json.Marshal(value) // Any text can be quoted.
	return string(quoted[1 : len(quoted)-1])
}
