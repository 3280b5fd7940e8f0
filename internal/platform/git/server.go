package git

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/transport"
)

// server is one way of reaching a remote.
type server interface {
	// open starts git-upload-pack or git-receive-pack, and returns the refs that it lists.
	open(ctx context.Context, service string) (session, *packp.AdvRefs, error)
	// String holds no secrets.
	String() string
}

// session serves one request, of the kind that its service is for.
type session interface {
	UploadPack(context.Context, *packp.UploadPackRequest) (*packp.UploadPackResponse, error)
	ReceivePack(context.Context, *packp.ReferenceUpdateRequest) (*packp.ReportStatus, error)
	// close ends the session, and adds what the other side said to err, if there is one.
	close(err error) error
}

func (r *Repo) server(url string) (server, error) {
	// As in git, a colon before any slash means SSH.
	if before, _, colon := strings.Cut(url, ":"); !colon || strings.Contains(before, "/") {
		return localServer(from(r.top, url)), nil
	}
	endpoint, err := transport.NewEndpoint(url)
	if err != nil {
		return nil, errors.New("its URL is malformed") // and may hold a password
	}
	switch endpoint.Protocol {
	case "file":
		return localServer(endpoint.Path), nil
	case "ssh":
		return r.sshServer(endpoint, strings.Contains(url, "://"))
	case "http", "https":
		return r.httpServer(endpoint)
	}
	return nil, fmt.Errorf("etl cannot push over %s://; use SSH, HTTPS or a path", endpoint.Protocol)
}
