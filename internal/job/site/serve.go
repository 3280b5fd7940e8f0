package site

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/platform/files"
)

// Server serves the pages that Write makes, and brings them up to date whenever one is asked for.
type Server struct {
	Dir     string // where the pages are kept; it belongs to the server
	Private bool
	// Open is called for each refresh, since the workspace's settings may have changed.
	Open func() (*engine.Engine, error)

	mu      sync.Mutex
	written string // the digest of the catalogue that Dir shows
}

// Refresh rewrites the pages if the catalogue has changed.
func (s *Server) Refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	eng, err := s.Open()
	if err != nil {
		return err
	}
	reader := eng.Read()
	defer reader.Close()
	c, err := Load(ctx, eng, reader, s.Private)
	if err != nil {
		return err
	}
	digest := c.digest()
	if _, err := os.Stat(filepath.Join(s.Dir, ledgerFile)); err == nil && digest == s.written {
		return nil
	}
	unlock, err := files.Lock(ctx, s.Dir+".lock", func() {})
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := c.Write(ctx, s.Dir); err != nil {
		return err
	}
	s.written = digest
	return nil
}

// Serve answers on listener until ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler:           http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.answer(ctx, w, r) }),
		ReadHeaderTimeout: 10 * time.Second,
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	// A refresh that was under way clears up first.
	s.mu.Lock()
	defer s.mu.Unlock()
	return nil
}

// answer refreshes under the server's context, so that an impatient reload does not start the work again.
func (s *Server) answer(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	// Another site's name can be pointed at this address, and its scripts could then read private pages.
	if host, _, _ := strings.Cut(r.Host, ":"); host != "127.0.0.1" && host != "localhost" {
		http.Error(w, "etl serve answers only to 127.0.0.1 and localhost; to publish the pages, use 'etl site'", http.StatusForbidden)
		return
	}
	name := path.Clean("/" + r.URL.Path)
	if strings.HasSuffix(r.URL.Path, "/") {
		name = path.Join(name, "index.html")
	}
	if path.Ext(name) == ".html" {
		if err := s.Refresh(ctx); err != nil {
			http.Error(w, fmt.Sprintf("The catalogue cannot be shown. Put this right, then reload:\n\n%v", err), http.StatusServiceUnavailable)
			return
		}
	}
	file, err := os.OpenInRoot(s.Dir, "."+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || info.IsDir() || strings.Contains(name, "/.") {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	http.ServeContent(w, r, name, time.Time{}, file)
}
