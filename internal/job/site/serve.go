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
	"path"
	"strings"
	"sync"
	"time"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/access"
)

// Server serves the files that Write makes. It makes each when it is asked for, from the workspace as it is then.
type Server struct {
	options Options
	open    func() (*engine.Engine, error)
	assets  []file

	mu     sync.Mutex
	last   *lastGood
	tables *tableCache
}

// NewServer fails if the catalogue does not load. It reads no table.
// It calls open for each request, since the workspace's settings may have changed.
func NewServer(ctx context.Context, o Options, open func() (*engine.Engine, error)) (*Server, error) {
	s := &Server{options: o, open: open, tables: &tableCache{}}
	s.assets, _ = assets()
	var err error
	if s.last, err = s.load(ctx); err != nil {
		return nil, err
	}
	s.remember(ctx, s.last)
	return s, nil
}

// Close waits for a request that is under way, and deletes what was made.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables.clear()
	s.last.reader.Close()
}

func (s *Server) load(ctx context.Context) (*lastGood, error) {
	eng, err := s.open()
	if err != nil {
		return nil, err
	}
	reader := eng.Read()
	c, err := Load(ctx, eng, reader, s.options, true)
	if err != nil {
		reader.Close()
		return nil, err
	}
	return &lastGood{c, eng, reader, access.PrivateMentions(c.sources, c.graph.Files), c.digest()}, nil
}

// remember completes a catalogue for pages, and makes it the one that outlasts a broken file.
func (s *Server) remember(ctx context.Context, now *lastGood) {
	_ = now.readJobs(ctx, now.eng) // The status page says if that failed.
	if s.last != now {
		s.last.reader.Close()
		s.last = now
	}
}

// find returns a file of the site, or nil if there is none or err is set.
// Where the workspace does not load, broken says why, and the file is of the last good pages.
func (s *Server) find(ctx context.Context, name string) (content io.ReadSeekCloser, broken, err error) {
	if strings.HasPrefix(name, "assets/") {
		content, err = pick(s.assets, name)
		return content, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return nil, nil, err // The server may be closed.
	}
	isPage := path.Ext(name) == ".html"
	now, broken := s.load(ctx)
	switch {
	case broken != nil:
		// A download cannot carry the notice, and may be of an older build.
		if !isPage && path.Ext(name) != ".json" || !s.last.mayBeShown() {
			return nil, nil, broken
		}
		now = s.last
	case isPage || name == searchFile || now.loaded != s.last.loaded:
		s.remember(ctx, now)
	default:
		defer now.reader.Close() // The store is not asked, since it has no bearing on a file of data.
	}
	content, err = s.tables.find(ctx, now.Catalogue, now.eng, name)
	return content, broken, err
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
	return nil
}

// answer works under the server's context, so that an impatient reload does not start the work again.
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
	file, broken, err := s.find(ctx, name[1:])
	if err != nil {
		text := fmt.Sprintf("The catalogue cannot be shown. Put this right, then reload:\n\n%v", err)
		http.Error(w, text, http.StatusServiceUnavailable)
		return
	}
	if file == nil {
		http.NotFound(w, r)
		return
	}
	defer file.Close()
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	var content io.ReadSeeker = file
	if broken != nil && path.Ext(name) == ".html" {
		content = withNotice(file, broken)
	}
	http.ServeContent(w, r, name, time.Time{}, content)
}
