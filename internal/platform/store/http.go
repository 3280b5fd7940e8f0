package store

import (
	"context"
	"io"
	"strings"

	"github.com/etl/etl/internal/platform/download"
)

// web is a Source behind an http:// or https:// address.
type web struct {
	base, query string
	client      *download.Client
}

func isWeb(location string) bool {
	return strings.HasPrefix(location, "http://") || strings.HasPrefix(location, "https://")
}

func openWeb(location string) web {
	base, query, _ := strings.Cut(location, "?")
	// Few attempts, because another mirror may have the blob.
	return web{strings.TrimRight(base, "/"), query, download.New(download.Options{Attempts: 3})}
}

func (w web) String() string { return download.Shown(w.base) }

// Get implements Source.
func (w web) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	request := download.Request{URL: w.base + "/" + key}
	if w.query != "" {
		request.URL += "?" + w.query
	}
	f, err := w.client.Open(ctx, request)
	if err != nil {
		// The query of a mirror is a signature or a token.
		return nil, download.Secrets{"?" + w.query: ""}.Hide(err)
	}
	return f, nil
}
