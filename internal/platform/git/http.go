package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
	githttp "github.com/go-git/go-git/v5/plumbing/transport/http"
)

// httpServer is a remote over HTTP, and its own githttp.AuthMethod.
type httpServer struct {
	endpoint       transport.Endpoint // without user and password, so that errors never show them
	top            string
	user, password string
	headers        []string
	helped         bool
}

func (r *Repo) httpServer(e *transport.Endpoint) (server, error) {
	s := &httpServer{endpoint: *e, top: r.top, user: e.User, password: e.Password}
	s.endpoint.User, s.endpoint.Password = "", ""
	s.endpoint.Path = strings.TrimSuffix(e.Path, "/")
	s.headers = r.config.http("extraheader", s.String())
	if token := os.Getenv("ETL_GIT_TOKEN"); token != "" {
		if e.Protocol != "https" && e.Host != "localhost" && !net.ParseIP(strings.Trim(e.Host, "[]")).IsLoopback() {
			return nil, errors.New("ETL_GIT_TOKEN would travel unencrypted; give the remote an https:// URL")
		}
		s.user, s.password = cmp.Or(s.user, "x-access-token"), token
	}
	if file := cmp.Or(os.Getenv("GIT_SSL_CAINFO"), last(r.config.http("sslcainfo", s.String()))); file != "" {
		var err error
		if s.endpoint.CaBundle, err = os.ReadFile(from(r.top, file)); err != nil {
			return nil, err
		}
	}
	s.endpoint.Proxy.URL = last(r.config.http("proxy", s.String()))
	return s, nil
}

func (s *httpServer) String() string { return s.endpoint.String() }
func (s *httpServer) Name() string   { return "http" }

func (s *httpServer) SetAuth(request *http.Request) {
	for _, header := range s.headers {
		name, value, _ := strings.Cut(header, ":")
		request.Header.Set(name, strings.TrimSpace(value))
	}
	if s.user != "" || s.password != "" {
		request.SetBasicAuth(s.user, s.password)
	}
}

type httpSession struct {
	transport.UploadPackSession
	transport.ReceivePackSession
}

func (httpSession) close(err error) error { return advise(err) }

func advise(err error) error {
	if errors.Is(err, transport.ErrAuthenticationRequired) || errors.Is(err, transport.ErrAuthorizationFailed) {
		return fmt.Errorf("%s; set ETL_GIT_TOKEN to a token that may push, or set up a git credential helper", strings.TrimRight(err.Error(), ": \n"))
	}
	return err
}

func (s *httpServer) open(ctx context.Context, service string) (session, *packp.AdvRefs, error) {
	var opened httpSession
	var started transport.Session
	var err error
	endpoint := s.endpoint // a redirect changes it
	if service == transport.UploadPackServiceName {
		opened.UploadPackSession, err = githttp.DefaultClient.NewUploadPackSession(&endpoint, s)
		started = opened.UploadPackSession
	} else {
		opened.ReceivePackSession, err = githttp.DefaultClient.NewReceivePackSession(&endpoint, s)
		started = opened.ReceivePackSession
	}
	if err != nil {
		return nil, nil, err
	}
	refs, err := started.AdvertisedReferencesContext(ctx)
	if errors.Is(err, transport.ErrAuthenticationRequired) && s.password == "" && !s.helped && s.askHelper(ctx) {
		return s.open(ctx, service)
	}
	return opened, refs, advise(err)
}

// askHelper reports whether git's credential helpers know a password.
func (s *httpServer) askHelper(ctx context.Context) bool {
	s.helped = true
	question := "url=" + s.String() + "\n"
	if s.user != "" {
		question += "username=" + s.user + "\n"
	}
	cmd := exec.CommandContext(ctx, "git", "credential", "fill")
	cmd.Dir, cmd.Stdin, cmd.Env = s.top, strings.NewReader(question), append(childEnvironment(), "GIT_TERMINAL_PROMPT=0")
	answer, err := cmd.Output()
	for line := range strings.Lines(string(answer)) {
		switch name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "="); name {
		case "username":
			s.user = value
		case "password":
			s.password = value
		}
	}
	return err == nil
}
