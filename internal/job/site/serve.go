package site

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"net"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/platform/files"
)

// Server serves the pages that Write makes, and brings them up to date whenever one is asked for.
type Server struct {
	Dir     string // where the pages are kept; it belongs to the server
	Private bool
	// Open is called for each refresh, since the workspace's settings may have changed.
	Open func() (*engine.Engine, error)

	mu      sync.Mutex
	last    *lastGood
	written struct{ data, pages string } // digests of what Dir shows, without and with the jobs and releases
}

// Refresh rewrites the pages if the catalogue has changed.
func (s *Server) Refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.refresh(ctx, true)
}

// refresh asks the store and git only for a page, since they have no bearing on a file of data.
func (s *Server) refresh(ctx context.Context, isPage bool) error {
	eng, err := s.Open()
	if err != nil {
		return err
	}
	reader := eng.Read()
	defer reader.Close()
	c, err := Load(ctx, eng, reader, s.Private, true)
	if err != nil {
		return err
	}
	_, missing := os.Stat(filepath.Join(s.Dir, ledgerFile))
	data := c.digest()
	if missing == nil && !isPage && data == s.written.data {
		return nil
	}
	good := &lastGood{c, eng, access.PrivateMentions(c.sources, c.graph.Files)}
	c.follow(ctx, eng)
	pages := c.digest()
	if missing == nil && pages == s.written.pages {
		s.last = good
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
	s.last, s.written.data, s.written.pages = good, data, pages
	return nil
}

// check brings the files up to date for a request. If that fails, it also says whether the last good file may be served.
func (s *Server) check(ctx context.Context, name string) (mayServe bool, err error) {
	if strings.HasPrefix(name, "/assets/") {
		return true, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.refresh(ctx, path.Ext(name) == ".html")
	if err == nil {
		return true, nil
	}
	// A download cannot carry the notice, and may be of an older build.
	isShown := path.Ext(name) == ".html" || path.Ext(name) == ".json"
	return isShown && s.last != nil && s.last.mayBeShown(), err
}

// withNotice returns a page that says at its top why it may be out of date.
func withNotice(file io.Reader, broken error) io.ReadSeeker {
	const notice = `<body><div class="broken" role="alert"><strong>These are the last good pages.</strong> ` +
		`Put this right, then reload:<pre>%s</pre></div>`
	page, _ := io.ReadAll(file) // What was read is served.
	return bytes.NewReader(bytes.Replace(page, []byte("<body>"), fmt.Appendf(nil, notice, html.EscapeString(broken.Error())), 1))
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
	mayServe, broken := s.check(ctx, name)
	if !mayServe {
		text := fmt.Sprintf("The catalogue cannot be shown. Put this right, then reload:\n\n%v", broken)
		http.Error(w, text, http.StatusServiceUnavailable)
		return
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
	var content io.ReadSeeker = file
	if broken != nil && path.Ext(name) == ".html" {
		content = withNotice(file, broken)
	}
	http.ServeContent(w, r, name, time.Time{}, content)
}
