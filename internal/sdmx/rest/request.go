package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/sdmx"
)

// ErrNoResults marks an answer that says that nothing matches, or that holds no observation.
var ErrNoResults = errors.New("no results")

// ErrTooLarge marks a query that the provider will not answer whole.
var ErrTooLarge = errors.New("too large for one request")

const askForLess = "ask for less, with a narrower key or period"

func (c *Client) request(address, accept, label string) download.Request {
	// Some servers fail without a language.
	header := map[string]string{"Accept": accept, "Accept-Language": "en"}
	for name, value := range c.Headers {
		header[http.CanonicalHeaderKey(name)] = value
	}
	return download.Request{
		URL: address, Header: header, Pace: c.pace(), Label: c.ID + " " + label,
		Final: func(status *download.StatusError) bool {
			if status.Status == http.StatusTooManyRequests {
				return c.Bans
			}
			refusal := refusalIn(status)
			return refusal != nil && (refusal.TooLarge() || slices.Contains([]string{"100", "110", "140", "150"}, refusal.Code))
		},
	}
}

// Secrets returns what an error that quotes this query's responses must hide.
func (c *Client) Secrets(q sdmxquery.Query) download.Secrets {
	return c.request(c.dataAddress(q), "", "").Secrets()
}

// refusalIn returns the provider's own answer in err, or nil. Of a failed request, that is the SDMX error or SOAP fault in its body.
func refusalIn(err error) *sdmx.Error {
	status, failed := errors.AsType[*download.StatusError](err)
	if !failed {
		answer, _ := errors.AsType[*sdmx.Error](err)
		return answer
	}
	_, err = sdmx.Sniff(context.Background(), sdmx.Bytes("", status.Body))
	refusal, ok := errors.AsType[*sdmx.Error](err)
	if ok && slices.Contains([]sdmx.ErrorKind{sdmx.ErrorMessage, sdmx.Fault, sdmx.Footer}, refusal.Kind) {
		return refusal
	}
	return nil
}

// get saves a response, and fails unless it begins as a message of that kind.
// After an error there is no file.
func (c *Client) get(ctx context.Context, r download.Request, want sdmx.Kind, path string) (download.Response, error) {
	response, err := c.downloads.ToFile(ctx, r, path)
	if err != nil || response.NotModified {
		return response, explain(err)
	}
	kind, err := sdmx.Sniff(ctx, sdmx.File(path))
	if err == nil && kind != want {
		err = errors.New("the provider sent structures in place of data, or the reverse")
	}
	// For XML or JSON that is no SDMX, the reader's error does not quote the provider, so we do.
	if errors.Is(err, sdmx.ErrNotSDMX) && response.Size < 64<<10 {
		if body, _ := os.ReadFile(path); bytes.IndexAny(bytes.TrimSpace(body), "{<") == 0 {
			err = fmt.Errorf("%w; it says: %s", err, download.Quote(body))
		}
	}
	if err != nil {
		os.Remove(path)
		return response, r.Secrets().Hide(explain(withOrigin(response.URL, path, err)))
	}
	return response, nil
}

// withOrigin makes an error name a response by where it came from, not by its temporary file.
func withOrigin(origin, path string, err error) error {
	text := strings.ReplaceAll(err.Error(), path, "the response")
	return download.Reword(origin+": "+strings.TrimPrefix(text, "the response: "), err)
}

// explain adds what a provider's refusal means.
func explain(err error) error {
	refusal := refusalIn(err)
	status, failed := errors.AsType[*download.StatusError](err)
	switch {
	case failed && (status.Status == http.StatusRequestEntityTooLarge || refusal != nil && refusal.TooLarge()):
		return download.Reword(err.Error()+"; "+askForLess, err, ErrTooLarge)
	case failed && status.Status == http.StatusPartialContent:
		return download.Reword("the provider sent only a part of the data (HTTP 206); "+askForLess, err, ErrTooLarge)
	case refusal != nil && refusal.TooLarge() && refusal.AsyncURL == "":
		return download.Reword(err.Error(), err, ErrTooLarge)
	case failed && status.Status == http.StatusRequestURITooLong:
		return download.Reword(err.Error()+"; list fewer codes in the key", err, ErrTooLarge)
	case failed && status.Status == http.StatusNotAcceptable:
		return fmt.Errorf("%w; set another accept for this provider in etl.yml", err)
	case failed && (status.Status == http.StatusNotFound || status.Status == http.StatusNoContent),
		refusal != nil && (refusal.Code == "100" || refusal.Code == "404" || slices.Contains(refusal.Texts, "NoRecordsFound")):
		return download.Reword(err.Error(), err, ErrNoResults)
	}
	return err
}
