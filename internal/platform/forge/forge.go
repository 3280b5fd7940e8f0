// Package forge opens, edits and closes pull requests on GitHub, GitLab and Gitea.
package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/etl/etl/internal/platform/git"
)

// ErrNone means that a remote is on no forge that this package knows.
var ErrNone = errors.New("the remote is not a GitHub, GitLab or Gitea repository that the token can see")

// Forge is the API of one repository.
type Forge struct {
	dialect
	token string
}

// Open finds the forge behind a git remote's address. Every request goes to that
// address's own host, except that GitHub's cloud has its API on the subdomain api.
func Open(ctx context.Context, remote, token string) (*Forge, error) {
	candidates, err := dialects(remote)
	if err != nil {
		return nil, err
	}
	failure := ErrNone
	for _, candidate := range candidates {
		f := &Forge{candidate, token}
		var repository struct {
			ID int64 `json:"id"`
		}
		err := call(ctx, f, http.MethodGet, f.repository, nil, &repository)
		var refused *refusal
		switch {
		case err == nil && repository.ID != 0:
			return f, nil
		case err == nil || errors.Is(err, errNotJSON):
		case !errors.As(err, &refused):
			return nil, err // The host does not answer, so it would not answer the next question either.
		case refused.status != http.StatusNotFound:
			failure = err
		}
	}
	return nil, failure
}

// parseRemote returns the web address of a remote's host, and the repository's path there.
func parseRemote(remote string) (site url.URL, path string, err error) {
	if host, rest, found := strings.Cut(remote, ":"); found && !strings.Contains(host, "/") && !strings.HasPrefix(rest, "//") {
		remote = "ssh://" + host + "/" + rest // It was written as user@host:path.
	}
	u, err := url.Parse(remote)
	if err != nil || u.Hostname() == "" {
		return site, "", ErrNone // The parser's error would quote a password.
	}
	switch {
	case git.MayCarryToken(u):
		site = url.URL{Scheme: u.Scheme, Host: u.Host}
	case u.Scheme == "ssh":
		site = url.URL{Scheme: "https", Host: strings.TrimSuffix(u.Host, ":"+u.Port())}
	default:
		return site, "", ErrNone
	}
	return site, strings.TrimSuffix(strings.Trim(u.Path, "/"), ".git"), nil
}

// refusal is an answer other than success.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

var errNotJSON = errors.New("the answer is not the JSON that was expected")

// call makes one request, and decodes its answer. It is not retried, since the next run of a job does that.
func call[T any](ctx context.Context, f *Forge, method, address string, fields map[string]string, answer *T) error {
	var body []byte
	if fields != nil {
		body, _ = json.Marshal(fields) // Strings always encode.
	}
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+f.token)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "etl")
	client := http.Client{
		Timeout: time.Minute,
		// A redirect could take the token elsewhere, and would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	const longestAnswer = 64 << 20
	text, err := io.ReadAll(io.LimitReader(response.Body, longestAnswer))
	switch {
	case err != nil:
		return fmt.Errorf("%s %s: %w", method, address, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		said := fmt.Sprintf("%s %s: HTTP %d%s", method, address, response.StatusCode, explain(response.StatusCode, text))
		return &refusal{response.StatusCode, strings.ReplaceAll(said, f.token, "***")}
	case json.Unmarshal(text, answer) != nil:
		return fmt.Errorf("%s %s: %w", method, address, errNotJSON)
	}
	return nil
}

// explain gives the forge's own reason for a refusal, and the remedy if there is a usual one.
func explain(status int, body []byte) string {
	var answer struct{ Message, Errors json.RawMessage }
	text := ""
	if json.Unmarshal(body, &answer) == nil && answer.Message != nil {
		text = ": " + strings.Join(strings.Fields(string(answer.Message)+" "+string(answer.Errors)), " ")
	}
	switch {
	case status < http.StatusBadRequest:
		return text + "; if the repository has moved, run 'git remote set-url' with its new address"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return text + "; the token needs the right to read and write pull requests"
	}
	return text
}
