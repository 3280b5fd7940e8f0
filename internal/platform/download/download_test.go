package download

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// serve answers with each handler in turn, and then always with the last.
func serve(t *testing.T, handlers ...http.HandlerFunc) (string, *atomic.Int32) {
	var calls atomic.Int32
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(calls.Add(1)), len(handlers))-1](w, r)
	}))
	t.Cleanup(s.Close)
	return s.URL, &calls
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

type notes struct {
	silent
	text strings.Builder
}

func (n *notes) Note(message string) { n.text.WriteString(message + "\n") }

func get(t *testing.T, o Options, r Request) (string, error) {
	o.Backoff = time.Millisecond
	path := filepath.Join(t.TempDir(), "body")
	_, err := New(o).ToFile(t.Context(), r, path)
	body, readErr := os.ReadFile(path)
	if err != nil && readErr == nil {
		t.Errorf("a failed download left %q", body)
	}
	return string(body), err
}

func TestFailures(t *testing.T) {
	stall := func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "old")
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}
	bomb := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		z := gzip.NewWriter(w)
		_, _ = z.Write(make([]byte, 5000))
		z.Close()
	}
	for name, c := range map[string]struct {
		handler http.HandlerFunc
		retried bool
		want    string
	}{
		"429":         {answer(429, "slow down"), true, `HTTP 429 Too Many Requests: "slow down" (tried 2 times)`},
		"503":         {answer(503, "<html><style>p{}</style><p>Back \x1bsoon &amp; well</p>"), true, `"Back soon & well"`},
		"cut off":     {answer(200, "half", "Content-Length", "100"), true, "cut off after 4 B"},
		"dropped":     {func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, true, "EOF"},
		"stalled":     {stall, true, "sent nothing for 300ms"},
		"404":         {answer(404, ""), false, "HTTP 404"},
		"204":         {answer(204, ""), false, "HTTP 204"},
		"206":         {answer(206, "part"), false, "HTTP 206"},
		"unasked 304": {answer(304, ""), false, "HTTP 304"},
		"long wait":   {answer(429, "", "Retry-After", "86400"), false, "asks to wait 24h"},
		"too large":   {answer(200, strings.Repeat("x", 1001)), false, "limit of 1.0 kB"},
		"inflates":    {bomb, false, "limit of 1.0 kB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := Options{Attempts: 2, Stall: 300 * time.Millisecond, MaxBytes: 1000}
			if name != "stalled" {
				o.Stall = 0
			}
			address, _ := serve(t, c.handler)
			if _, err := get(t, o, Request{URL: address}); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			address, _ = serve(t, c.handler, answer(200, "whole"))
			if body, err := get(t, o, Request{URL: address}); (body == "whole") != c.retried {
				t.Errorf("after one failure got %q, %v", body, err)
			}
		})
	}
}

func TestSlowButSteadyIsNoStall(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 30 {
			_, _ = io.WriteString(w, "x")
			w.(http.Flusher).Flush()
			time.Sleep(30 * time.Millisecond)
		}
	})
	if body, err := get(t, Options{Attempts: 1, Stall: 700 * time.Millisecond}, Request{URL: address}); len(body) != 30 {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, answer(429, "", "Retry-After", "1"), answer(200, "ok"))
	start := time.Now()
	if body, err := get(t, Options{}, Request{URL: address}); body != "ok" || time.Since(start) < time.Second {
		t.Errorf("got %q, %v after %s", body, err, time.Since(start))
	}
	dated := http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:01:00 GMT"}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}
	if got := retryAfter(dated); got != time.Minute {
		t.Errorf("a date gave %s", got)
	}
}

func TestCancelEndsAWait(t *testing.T) {
	address, _ := serve(t, answer(503, "", "Retry-After", "600"))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := New(Options{}).Open(ctx, Request{URL: address}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestConditional(t *testing.T) {
	for _, etag := range []string{`"v1"`, ""} {
		address, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("ETag", etag)
			http.ServeContent(w, r, "", time.Unix(1e9, 0), strings.NewReader("data"))
		})
		c, dir := New(Options{}), t.TempDir()
		first, err := c.ToFile(t.Context(), Request{URL: address}, dir+"/a")
		if err != nil || first.NotModified || first.Size != 4 {
			t.Fatal(first, err)
		}
		second, err := c.ToFile(t.Context(), Request{URL: address, Since: first.Validators}, dir+"/b")
		if _, missing := os.Stat(dir + "/b"); err != nil || !second.NotModified || !errors.Is(missing, fs.ErrNotExist) {
			t.Error(second, err, missing)
		}
	}
}

func TestSecrets(t *testing.T) {
	t.Setenv("TOKEN", "hush hush/1\n")
	echo := func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL, r.Header) }
	request := func(address string) Request {
		return Request{URL: address + "/?key=${TOKEN}", Header: map[string]string{"X-Key": "${TOKEN}", "X-Plain": "literal", "Accept": "text/csv"}}
	}
	other, otherCalls := serve(t, echo)

	home, _ := serve(t, answer(302, "", "Location", "/next"), echo)
	if body, err := get(t, Options{}, request(home)); !strings.Contains(body, "X-Key:[hush hush/1]") {
		t.Errorf("the host itself got %q, %v", body, err)
	}
	home, _ = serve(t, answer(302, "", "Location", other))
	body, err := get(t, Options{}, request(home))
	if strings.Contains(body, "hush") || strings.Contains(body, "literal") || !strings.Contains(body, "text/csv") {
		t.Errorf("another host got %q, %v", body, err)
	}
	home, _ = serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other+r.URL.String(), http.StatusFound)
	})
	if _, err := get(t, Options{}, request(home)); err == nil || strings.Contains(err.Error(), "hush") || otherCalls.Load() != 1 {
		t.Errorf("a redirect that carries the secret gave %v", err)
	}

	home, _ = serve(t, func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(500); echo(w, r) })
	var log notes
	_, err = get(t, Options{Observer: &log}, request(strings.Replace(home, "://", "://me:hushword@", 1)))
	if all := err.Error() + log.text.String(); strings.Contains(all, "hush") || strings.Contains(all, "bWU6") || !strings.Contains(all, "X-Key:[${TOKEN}]") {
		t.Errorf("messages: %s", all)
	}

	if cut := request(home).Secrets().Hide(errors.New(`said "hush hush…"`)); strings.Contains(cut.Error(), "hush") {
		t.Errorf("a quotation cut short: %v", cut)
	}

	t.Setenv("TOKEN", "")
	if _, err := get(t, Options{}, request(home)); err == nil || !strings.Contains(err.Error(), "TOKEN is not set") {
		t.Errorf("got %v", err)
	}
}

func TestSameHost(t *testing.T) {
	for pair, want := range map[string]bool{
		"http://a.example https://A.example": true, "https://a.example https://a.example:443": true,
		"https://a.example http://a.example": false, "https://a.example https://b.a.example": false,
		"http://a.example:1 http://a.example:2": false,
	} {
		from, to, _ := strings.Cut(pair, " ")
		home, _ := url.Parse(from)
		other, _ := url.Parse(to)
		if SameHost(home, other) != want {
			t.Errorf("%s: want %v", pair, want)
		}
	}
}

func TestPaceIsSharedBetweenProcesses(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, answer(200, "ok"))
	dir, start := t.TempDir(), time.Now()
	for range 5 {
		if _, err := get(t, Options{PaceDir: dir}, Request{URL: address, Pace: Pace{Requests: 2, Per: 200 * time.Millisecond}}); err != nil {
			t.Fatal(err)
		}
	}
	if took := time.Since(start); took < 400*time.Millisecond {
		t.Errorf("five requests at two per 200 ms took %s", took)
	}
}

func TestParallelLimit(t *testing.T) {
	var active atomic.Int32
	address, _ := serve(t, func(http.ResponseWriter, *http.Request) {
		if active.Add(1) > 2 {
			t.Error("more than two at once")
		}
		time.Sleep(5 * time.Millisecond)
		active.Add(-1)
	})
	c, dir := New(Options{}), t.TempDir()
	var all sync.WaitGroup
	for i := range 10 {
		all.Go(func() {
			if _, err := c.ToFile(t.Context(), Request{URL: address, Pace: Pace{Parallel: 2}}, fmt.Sprint(dir, "/", i)); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
}

func TestIsHTML(t *testing.T) {
	for head, want := range map[string]bool{
		"\ufeff\n<!DOCTYPE HTML>": true, `<?xml version="1.0"?><!-- x --><html lang="en">`: true, "<br />\n<b>Warning": true,
		"<Header/>": false, "html,body\n1,2": false, "<?xml?><project>": false,
	} {
		if IsHTML([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}
