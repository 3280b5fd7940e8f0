package download

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"html"
	"io"
	"io/fs"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"
)

const (
	maxErrorBody = 64 << 10
	maxQuote     = 400
)

// StatusError is an answer other than the resource.
type StatusError struct {
	Status     int
	Body       []byte // its beginning, decompressed and without secrets
	retryAfter time.Duration
}

func statusError(answer *http.Response, secrets Secrets) *StatusError {
	// The status is the error; whatever arrives of the body only explains it.
	body, _ := io.ReadAll(io.LimitReader(answer.Body, maxErrorBody))
	if unzipped, err := gzip.NewReader(bytes.NewReader(body)); err == nil {
		body, _ = io.ReadAll(io.LimitReader(unzipped, maxErrorBody))
	}
	return &StatusError{answer.StatusCode, []byte(secrets.Scrub(string(body))), retryAfter(answer.Header)}
}

func (e *StatusError) Error() string {
	text := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, http.StatusText(e.Status)))
	if quote := Quote(e.Body); quote != "" {
		text += `: "` + quote + `"`
	}
	return text
}

// Is makes a missing resource match fs.ErrNotExist.
func (e *StatusError) Is(target error) bool {
	return target == fs.ErrNotExist && (e.Status == http.StatusNotFound || e.Status == http.StatusGone)
}

// Quote returns the opening words of a server's answer as one line that is
// safe to print: no markup, and no control characters.
func Quote(body []byte) string {
	text := strings.ToValidUTF8(string(body), "")
	if strings.HasPrefix(strings.TrimLeft(text, "\ufeff \t\r\n"), "<") {
		markup := regexp.MustCompile(`(?is)<script.*?(</script>|$)|<style.*?(</style>|$)|<!--.*?-->|<!\[CDATA\[|\]\]>|<[^>]*(>|$)`)
		text = html.UnescapeString(markup.ReplaceAllString(text, " "))
	}
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxQuote {
		return string(line[:maxQuote]) + "…"
	}
	return string(line)
}

// IsHTML reports whether a file that begins with head is a web page.
func IsHTML(head []byte) bool { return webPage().Match(head) }

// webPage is compiled at its first use, which keeps it out of every command's start.
//
//nolint:gochecknoglobals // It never changes, and compiling it costs more than a small reply does.
var webPage = sync.OnceValue(func() *regexp.Regexp {
	const preamble = `(?is)^\x{feff}?\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*`
	const firstTag = `<(!doctype\s+html|html|head|body|title|script|meta|div|h1|h2|p|pre|center|br)[\s>/]`
	return regexp.MustCompile(preamble + firstTag)
})
