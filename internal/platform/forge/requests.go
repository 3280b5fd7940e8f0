package forge

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// State is what became of a pull request.
type State string

// The states. A Closed request was not merged.
const (
	Opened State = "open"
	Merged State = "merged"
	Closed State = "closed"
)

// Request is a pull request, which GitLab calls a merge request.
type Request struct {
	Number      int
	URL         string
	State       State
	Title, Body string
}

// wireRequest has the fields of all three forges, each of which fills in its own.
type wireRequest struct {
	Title    string `json:"title"`
	State    string `json:"state"`
	MergedAt string `json:"merged_at"`

	// GitHub and Gitea have these.
	Number  int        `json:"number"`
	HTMLURL string     `json:"html_url"`
	Body    string     `json:"body"`
	Head    wireBranch `json:"head"`
	Base    wireBranch `json:"base"`

	// GitLab has these.
	IID           int    `json:"iid"`
	WebURL        string `json:"web_url"`
	Description   string `json:"description"`
	SourceBranch  string `json:"source_branch"`
	TargetBranch  string `json:"target_branch"`
	SourceProject int64  `json:"source_project_id"`
	TargetProject int64  `json:"target_project_id"`
}

type wireBranch struct {
	Ref string `json:"ref"`
	// Label is where Gitea keeps the name of a branch that has been deleted.
	Label string `json:"label"`
	Repo  struct {
		ID int64 `json:"id"`
	} `json:"repo"`
}

// joins reports whether the request is from head to base. One from a fork never is, since anyone can open those.
func (w wireRequest) joins(head, base string) bool {
	isFromFork := w.Head.Repo.ID != w.Base.Repo.ID || w.SourceProject != w.TargetProject
	isFromHead := slices.Contains([]string{w.Head.Ref, w.Head.Label, w.SourceBranch}, head)
	return !isFromFork && isFromHead && cmp.Or(w.Base.Ref, w.TargetBranch) == base
}

func (w wireRequest) request() Request {
	state := Opened
	switch {
	case w.MergedAt != "" || w.State == "merged":
		state = Merged
	case w.State == "closed":
		state = Closed
	}
	return Request{cmp.Or(w.Number, w.IID), cmp.Or(w.HTMLURL, w.WebURL), state, w.Title, cmp.Or(w.Body, w.Description)}
}

// Find returns the open request from head to base, or else the newest, or else the zero Request.
func (f *Forge) Find(ctx context.Context, head, base string) (Request, error) {
	const mostPages = 20
	for _, query := range f.searches(head, base) {
		for page := 1; page <= mostPages; page++ {
			query.Set("page", strconv.Itoa(page))
			var listed []wireRequest
			if err := call(ctx, f, http.MethodGet, f.requests+"?"+query.Encode(), nil, &listed); err != nil {
				return Request{}, err
			}
			if len(listed) == 0 {
				break
			}
			listed = slices.DeleteFunc(listed, func(w wireRequest) bool { return !w.joins(head, base) })
			if len(listed) > 0 {
				open := slices.IndexFunc(listed, func(w wireRequest) bool { return w.request().State == Opened })
				return listed[max(open, 0)].request(), nil
			}
		}
	}
	return Request{}, nil
}

// Create opens a request to merge the branch head into base.
func (f *Forge) Create(ctx context.Context, head, base, title, body string) (Request, error) {
	var created wireRequest
	fields := map[string]string{f.head: head, f.base: base, "title": title, f.body: body}
	err := call(ctx, f, http.MethodPost, f.requests, fields, &created)
	return created.request(), err
}

// Edit replaces a request's title and text.
func (f *Forge) Edit(ctx context.Context, number int, title, body string) error {
	return f.change(ctx, number, map[string]string{"title": title, f.body: body})
}

// Close closes a request, and replaces its text in the same call.
func (f *Forge) Close(ctx context.Context, number int, body string) error {
	return f.change(ctx, number, map[string]string{f.closeField: f.closeValue, f.body: body})
}

func (f *Forge) change(ctx context.Context, number int, fields map[string]string) error {
	return call(ctx, f, f.editMethod, fmt.Sprintf("%s/%d", f.requests, number), fields, &wireRequest{})
}
