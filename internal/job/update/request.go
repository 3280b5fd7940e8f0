package update

import (
	"context"
	"errors"
	"strings"

	"github.com/etl/etl/internal/platform/forge"
	"github.com/etl/etl/internal/platform/git"
)

// request is a job's pull request. Without a token or a forge, its methods do nothing.
type request struct {
	remote     *git.Remote
	head, base string

	// These are set by find.
	forge *forge.Forge
	found forge.Request
	err   error
}

// page is what a request says.
type page struct{ title, body string }

// marker names the release in a request's text. A closed request that still has it was closed
// as a rejection, since etl takes it out when it closes one for any other reason.
func marker(release string) string { return "<!-- etl release " + release + " -->" }

// find asks afresh each time, since a person may close or merge the request during a build.
// It gives up after a failure, so that a forge which is down delays a job only once.
func (q *request) find(ctx context.Context) error {
	if git.Token() == "" {
		return nil
	}
	if q.err == nil && q.forge == nil {
		q.forge, q.err = q.open(ctx)
	}
	if q.err == nil {
		q.found, q.err = q.forge.Find(ctx, q.head, q.base)
	}
	if errors.Is(q.err, forge.ErrNone) {
		return nil
	}
	return q.err
}

func (q *request) open(ctx context.Context) (*forge.Forge, error) {
	address, err := q.remote.Address()
	if err != nil {
		return nil, err
	}
	return forge.Open(ctx, address, git.Token())
}

// rejects reports whether a person closed the request while it showed this release.
// If the forge does not answer, the release is held instead, and show reports why.
func (q *request) rejects(ctx context.Context, release string) bool {
	return q.find(ctx) == nil && q.found.State == forge.Closed && strings.Contains(q.found.Body, marker(release))
}

// show opens the request or brings it up to date, and returns its address.
// Unless rewrite is set, one that shows this release already is left as it is.
func (q *request) show(ctx context.Context, p page, release string, rewrite bool) (string, error) {
	if err := q.find(ctx); err != nil || q.forge == nil {
		return "", err
	}
	const longest = 60_000 // GitHub takes 65,536 characters.
	if len(p.body) > longest {
		p.body = p.body[:strings.LastIndexByte(p.body[:longest], '\n')+1] + "\nThe rest is left out; `etl diff` on this branch shows it all."
	}
	body := strings.TrimSpace(p.body) + "\n\n" + marker(release)
	if q.found.State != forge.Opened {
		created, err := q.forge.Create(ctx, q.head, q.base, p.title, body)
		if err == nil {
			return created.URL, nil
		}
		// Another run may have opened it first.
		if other, _ := q.forge.Find(ctx, q.head, q.base); other.State == forge.Opened {
			return other.URL, nil
		}
		return "", err
	}
	isCurrent := strings.TrimSpace(q.found.Body) == body || !rewrite && strings.Contains(q.found.Body, marker(release))
	if isCurrent {
		return q.found.URL, nil
	}
	return q.found.URL, q.forge.Edit(ctx, q.found.Number, p.title, body)
}

// close closes the request if it is open, and puts the reason above its text.
// If a release is given, the request is closed as a rejection of it.
func (q *request) close(ctx context.Context, why, rejectedRelease string) error {
	if err := q.find(ctx); err != nil || q.found.State != forge.Opened {
		return err
	}
	body, _, _ := strings.Cut(q.found.Body, "<!-- etl release ")
	if rejectedRelease != "" {
		why = "This release was rejected with `etl autoupdate --reject`."
		body += marker(rejectedRelease)
	}
	return q.forge.Close(ctx, q.found.Number, "**Closed by etl.** "+why+"\n\n"+body)
}
