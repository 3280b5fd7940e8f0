// Package download fetches URLs to disk: patiently, at a pace that the host
// accepts, and without showing secrets to anyone but that host.
package download

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"sync"
	"time"
)

// Defaults of Options.
const (
	DefaultAttempts = 5
	DefaultBackoff  = 500 * time.Millisecond
	DefaultStall    = 5 * time.Minute // agencies take minutes to start a large answer
	DefaultMaxBytes = 50_000_000_000
	// DefaultMaxStream is for a body whose size is not announced, and which may have no end.
	DefaultMaxStream = 5_000_000_000
)

// SignalLife is how long a producer's word that nothing has changed is believed. Then the data is
// downloaded and compared, since signals and ETags get stuck, and few move when only a label does.
const SignalLife = 7 * 24 * time.Hour

// Options tune a Client. The zero value is ready to use.
type Options struct {
	Attempts int           // tries of one request
	Backoff  time.Duration // the wait after the first failure; it doubles each time
	Stall    time.Duration // how long a server may send nothing
	MaxBytes int64         // of one body, once any transfer compression is undone; replaces both defaults
	PaceDir  string        // where processes share their request times; empty keeps them in memory
	Observer Observer
}

// Observer hears what a Client is doing, from several goroutines at once.
type Observer interface {
	// Progress reports the bytes received; total is -1 where unknown.
	Progress(label string, received, total int64)
	// Done ends a run of Progress calls, whatever the outcome.
	Done(label string)
	// Note explains a wait or warns of something.
	Note(message string)
}

type silent struct{}

func (silent) Progress(string, int64, int64) {}
func (silent) Done(string)                   {}
func (silent) Note(string)                   {}

// Client is safe for concurrent use, and paces only the requests that share it
// or its PaceDir.
type Client struct {
	Options
	transport http.RoundTripper

	mu    sync.Mutex
	hosts map[string]*host
}

// New returns a Client.
func New(o Options) *Client {
	o.Attempts = cmp.Or(o.Attempts, DefaultAttempts)
	o.Backoff = cmp.Or(o.Backoff, DefaultBackoff)
	o.Stall = cmp.Or(o.Stall, DefaultStall)
	if o.Observer == nil {
		o.Observer = silent{}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = defaultParallel
	transport.DisableCompression = true // see openBody
	return &Client{Options: o, transport: transport, hosts: map[string]*host{}}
}

// Request is a GET, or a POST if it has a body. ${NAME} in URL, in Body or in a
// header's value stands for that environment variable, whose value is a secret.
type Request struct {
	URL      string
	Header   map[string]string
	Body     string     // JSON
	Follow   *url.URL   // an address that the server gave, asked in place of URL; secrets go with it only to URL's host
	Since    Validators // makes the request conditional
	Pace     Pace
	Label    string                  // names the download in progress reports; default: the URL
	StayHome bool                    // refuses a redirect to another host
	Final    func(*StatusError) bool // marks answers that a retry would not change
}

// Validators identify the version of a resource that a server sent.
type Validators struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
}

// Response describes a finished download.
type Response struct {
	URL         string   // as requested, without secrets
	Address     *url.URL // that answered, after redirects; it may hold secrets
	Status      int
	Header      http.Header
	Size        int64
	Validators  Validators
	NotModified bool // since Request.Since; nothing was written

	endsByClosing bool
}

// ToFile streams a response into path. After an error there is no file.
// A retry starts from the first byte, so two versions are never spliced.
func (c *Client) ToFile(ctx context.Context, r Request, path string) (Response, error) {
	call, err := prepare(r)
	if err != nil {
		return Response{}, err
	}
	defer c.Observer.Done(call.Label)
	host := c.host(call.url.Host, r.Pace)
	for attempt := 1; ; attempt++ {
		response, err := c.try(ctx, call, host, path)
		if err == nil && response.endsByClosing {
			response, err = c.confirmEnd(ctx, call, host, response, path)
		}
		if err == nil {
			return response, nil
		}
		os.Remove(path)
		if ctx.Err() != nil {
			return Response{}, ctx.Err()
		}
		if err := c.waitToRetry(ctx, call, host, attempt, err); err != nil {
			return Response{}, call.secrets.Hide(fmt.Errorf("%s: %w", call.shown, err))
		}
	}
}

// Open is ToFile into a temporary file that vanishes once closed.
func (c *Client) Open(ctx context.Context, r Request) (*os.File, error) {
	f, err := os.CreateTemp("", "etl-download-")
	if err != nil {
		return nil, err
	}
	f.Close()
	defer os.Remove(f.Name())
	if _, err := c.ToFile(ctx, r, f.Name()); err != nil {
		return nil, err
	}
	return os.Open(f.Name())
}

func (c *Client) try(ctx context.Context, call *call, host *host, path string) (_ Response, err error) {
	leave, err := host.waitTurn(ctx, c.Observer)
	if err != nil {
		return Response{}, err
	}
	defer leave()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()
	defer func() {
		if err != nil && errors.Is(context.Cause(ctx), errStalled) {
			err = fmt.Errorf("%w for %s (download.stall_timeout)", errStalled, c.Stall)
		}
	}()

	client := http.Client{Transport: c.transport, CheckRedirect: call.redirect}
	answer, err := client.Do(call.request(ctx))
	if err != nil {
		return Response{}, errors.Unwrap(err) // the wrapper quotes the URL, secrets and all
	}
	defer answer.Body.Close()
	response := Response{
		URL: call.shown, Address: answer.Request.URL, Status: answer.StatusCode, Header: answer.Header,
		Validators: Validators{answer.Header.Get("ETag"), answer.Header.Get("Last-Modified")},
	}
	// A second change within this second would keep the same date.
	if response.Validators.LastModified == answer.Header.Get("Date") {
		response.Validators.LastModified = ""
	}
	switch {
	case answer.StatusCode == http.StatusNotModified && call.Since != Validators{}:
		response.NotModified, response.Validators = true, call.Since
		return response, nil
	case answer.StatusCode != http.StatusOK && answer.StatusCode != http.StatusNonAuthoritativeInfo:
		return Response{}, statusError(answer, call.secrets)
	}
	body, err := c.openBody(answer)
	if err != nil {
		return Response{}, err
	}
	response.endsByClosing = endsByClosing(answer)
	response.Size, err = body.save(path, func() {
		watchdog.Reset(c.Stall)
		c.Observer.Progress(call.Label, body.read, body.size)
	})
	return response, err
}
