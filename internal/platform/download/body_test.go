package download

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

func gzipped(text []byte) []byte {
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(text)
	z.Close()
	return packed.Bytes()
}

func endless(part []byte, pause time.Duration, encoding string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", encoding)
		for r.Context().Err() == nil {
			_, _ = w.Write(part)
			w.(http.Flusher).Flush()
			time.Sleep(pause)
		}
	}
}

func TestDefaultLimits(t *testing.T) {
	t.Parallel()
	for want, handler := range map[string]http.HandlerFunc{
		"limit of 500 times its size": endless(gzipped(make([]byte, 4<<20)), 0, "gzip"),
		"limit of 50 GB":              answer(200, "", "Content-Length", "50000000001"),
	} {
		address, calls := serve(t, handler)
		if _, err := get(t, Options{}, Request{URL: address}); err == nil || !strings.Contains(err.Error(), want) || calls.Load() != 1 {
			t.Errorf("got %v after %d requests, want %q", err, calls.Load(), want)
		}
	}
}

// untouched claims to fill any buffer, so that gigabytes cost nothing.
type untouched struct{}

func (untouched) Read(p []byte) (int, error) { return len(p), nil }

func TestEndlessBodyIsRefused(t *testing.T) {
	for want, o := range map[string]Options{"limit of 5.0 GB": {}, "limit of 6.0 GB": {MaxBytes: 6e9}} {
		b, err := New(o).openBody(&http.Response{Body: io.NopCloser(untouched{}), ContentLength: -1})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := io.Copy(io.Discard, b); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEndlessTrickleIsRefused(t *testing.T) {
	t.Parallel()
	address, _ := serve(t, endless([]byte(" "), 20*time.Millisecond, "identity"))
	if _, err := get(t, Options{Stall: 500 * time.Millisecond}, Request{URL: address}); err == nil || !strings.Contains(err.Error(), "may never end") {
		t.Errorf("got %v", err)
	}
}

func TestTransferCompressionIsUndone(t *testing.T) {
	packed := string(gzipped([]byte("a,b\n1,2\n")))
	address, _ := serve(t, answer(200, packed[:len(packed)-6], "Content-Encoding", "gzip"), answer(200, packed, "Content-Encoding", "gzip"))
	if body, err := get(t, Options{}, Request{URL: address}); body != "a,b\n1,2\n" {
		t.Errorf("got %q, %v", body, err)
	}
}
