package download

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

const variablePattern = `\$\{([A-Za-z_][A-Za-z0-9_]*)\}`

// minSecret is the length below which a value is not treated as a secret. Values
// such as "1" or "en" occur everywhere, and hiding them would garble messages.
const minSecret = 4

// Secrets maps each way that a secret may be spelled to what is shown instead.
type Secrets map[string]string

// Secrets returns the values that r takes from the environment, and its URL's password.
func (r Request) Secrets() Secrets {
	secrets := Secrets{}
	add := func(value, shown string) {
		if len(value) >= minSecret {
			for _, spelling := range []string{value, url.QueryEscape(value), url.PathEscape(value), escapeJSON(value)} {
				secrets[spelling] = shown
			}
		}
	}
	for _, template := range append(slices.Collect(maps.Values(r.Header)), r.URL, r.Body) {
		if !strings.Contains(template, "${") {
			continue
		}
		for _, m := range regexp.MustCompile(variablePattern).FindAllStringSubmatch(template, -1) {
			add(strings.TrimSpace(os.Getenv(m[1])), m[0])
		}
	}
	address, _ := ExpandURL(r.URL) // a faulty address is never sent
	if u, err := url.Parse(address); err == nil && u.User != nil {
		password, _ := u.User.Password()
		add(cmp.Or(password, u.User.Username()), "xxxxx")
		add(base64.StdEncoding.EncodeToString([]byte(u.User.Username()+":"+password)), "xxxxx")
	}
	return secrets
}

// Scrub returns text with the name of each secret in place of its value.
func (s Secrets) Scrub(text string) string {
	// Longest first, in case one secret contains another.
	for _, secret := range slices.SortedFunc(maps.Keys(s), func(a, b string) int { return len(b) - len(a) }) {
		text = strings.ReplaceAll(text, secret, s[secret])
	}
	return text
}

// Hide returns err, if any, with no secret in its text. Servers quote requests
// in their answers, so any error that quotes an answer needs this.
func (s Secrets) Hide(err error) error {
	if err == nil || len(s) == 0 {
		return err
	}
	text := s.Scrub(err.Error())
	// A long quotation is cut short, perhaps inside a secret.
	for secret, shown := range s {
		for n := len(secret) - 1; n >= 2*minSecret; n-- {
			text = strings.NewReplacer(secret[:n]+"…", shown+"…", secret[:n]+`"`, shown+`"`).Replace(text)
		}
	}
	return Reword(text, err)
}

// Reword returns an error that reads as text, and still matches each of its causes.
func Reword(text string, causes ...error) error { return &reworded{text, causes} }

type reworded struct {
	text   string
	causes []error
}

func (r *reworded) Error() string   { return r.text }
func (r *reworded) Unwrap() []error { return r.causes }

// Shown returns an address without its user name and password.
func Shown(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndex(authority, "@"); at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return address
}

// ExpandURL fills in the variables of an address.
func ExpandURL(template string) (string, error) {
	path, query, hasQuery := strings.Cut(strings.TrimSpace(template), "?")
	path, pathErr := expand(path, strings.Clone)
	query, queryErr := expand(query, url.QueryEscape)
	if hasQuery {
		path += "?" + query
	}
	return path, errors.Join(pathErr, queryErr)
}

func expand(template string, escape func(string) string) (text string, err error) {
	if !strings.Contains(template, "${") {
		return template, nil
	}
	text = regexp.MustCompile(variablePattern).ReplaceAllStringFunc(template, func(variable string) string {
		name := variable[2 : len(variable)-1]
		// A secret read from a file often ends in a line break.
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			err = fmt.Errorf("the environment variable %s is not set; export it and try again", name)
		}
		return escape(value)
	})
	return text, err
}
