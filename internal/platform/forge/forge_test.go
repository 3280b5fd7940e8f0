package forge

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const token = "sample-token"

// mock answers the calls that it knows, each written as "METHOD URI BODY", and no others.
func mock(t *testing.T, answers map[string]string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer, known := answers[strings.TrimSpace(r.Method+" "+r.RequestURI+" "+string(body))]
		switch {
		case !known:
			w.WriteHeader(http.StatusNotFound)
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"message": "%s is unknown"}`, r.Header.Get("Authorization"))
		default:
			fmt.Fprint(w, answer)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// The sample calls and answers follow each forge's own description of its API. cmd/etl tests a real Gitea.
func TestGitHubAndGitLab(t *testing.T) {
	const (
		hub      = "/api/v3/repos/team/data"
		hubEnds  = `"head": {"ref": "etl/gdp", "repo": {"id": 1}}, "base": {"ref": "main", "repo": {"id": 1}}`
		lab      = "/api/v4/projects/team%2Fstats%2Fdata"
		labEnds  = `"source_branch": "etl/gdp", "target_branch": "main", "target_project_id": 1, "source_project_id": `
		hubFirst = "GET " + hub + "/pulls?base=main&head=team%3Aetl%2Fgdp&page=1&per_page=100&state=all"
		labFirst = "GET " + lab + "/merge_requests?page=1&per_page=100&source_branch=etl%2Fgdp&state=all&target_branch=main"
	)
	for path, answers := range map[string]map[string]string{
		"/team/data.git": {
			"GET " + hub: `{"id": 1}`,
			hubFirst: `[{"number": 9, "state": "open", "body": null, "head": {"ref": "etl/gdp", "repo": null},
				"base": {"ref": "main", "repo": {"id": 1}}},
				{"number": 8, "state": "closed", "merged_at": "2027-01-01T00:00:00Z", ` + hubEnds + `},
				{"number": 7, "state": "open", "merged_at": null, "html_url": "u", "title": "T", "body": "B", ` + hubEnds + `}]`,
			"POST " + hub + `/pulls {"base":"main","body":"B","head":"etl/gdp","title":"T"}`: `{"number": 10, "html_url": "new"}`,
			"PATCH " + hub + `/pulls/7 {"body":"C","title":"T"}`:                             `{}`,
			"PATCH " + hub + `/pulls/7 {"body":"D","state":"closed"}`:                        `{}`,
		},
		"/team/stats/data.git": {
			"GET " + lab: `{"id": 1}`,
			labFirst: `[{"iid": 9, "state": "opened", "description": null, ` + labEnds + `2},
				{"iid": 8, "state": "merged", ` + labEnds + `1},
				{"id": 700, "iid": 7, "state": "opened", "web_url": "u", "title": "T", "description": "B", ` + labEnds + `1}]`,
			"POST " + lab + `/merge_requests {"description":"B","source_branch":"etl/gdp","target_branch":"main","title":"T"}`: `{
				"iid": 10, "web_url": "new"}`,
			"PUT " + lab + `/merge_requests/7 {"description":"C","title":"T"}`:           `{}`,
			"PUT " + lab + `/merge_requests/7 {"description":"D","state_event":"close"}`: `{}`,
		},
	} {
		ctx, remote := t.Context(), mock(t, answers)+path
		f, err := Open(ctx, remote, token)
		if err != nil {
			t.Fatal(path, err)
		}
		found, findErr := f.Find(ctx, "etl/gdp", "main")
		created, createErr := f.Create(ctx, "etl/gdp", "main", "T", "B")
		if err := errors.Join(findErr, createErr, f.Edit(ctx, 7, "T", "C"), f.Close(ctx, 7, "D")); err != nil {
			t.Error(err)
		}
		if found != (Request{7, "u", Opened, "T", "B"}) || created.Number != 10 || created.URL != "new" {
			t.Errorf("%s: found %+v and created %+v", path, found, created)
		}
		_, err = Open(ctx, remote, "expired")
		if err == nil || !strings.Contains(err.Error(), "the token needs") || strings.Contains(err.Error(), "expired") {
			t.Errorf("%s: a wrong token gave %v", path, err)
		}
	}
}

func TestTheTokenGoesOnlyToTheRemotesOwnForge(t *testing.T) {
	for remote, want := range map[string]string{
		"git@github.com:team/data.git":                "https://api.github.com/repos/team/data",
		"https://me:secret@github.com/team/data/":     "https://api.github.com/repos/team/data",
		"https://github.com.example.org/team/data":    "https://github.com.example.org/api/v1/repos/team/data",
		"git@gitlab.com:team/stats/data.git":          "https://gitlab.com/api/v4/projects/team%2Fstats%2Fdata",
		"ssh://git@example.org:2222/team/data.git":    "https://example.org/api/v1/repos/team/data",
		"https://example.org:8443/code/team/data.git": "https://example.org:8443/code/api/v1/repos/team/data",
		"http://example.org/team/data.git":            "",
		"https://example.org/data.git":                "",
		"file:///srv/team/data.git":                   "",
		"../team/a:b.git":                             "",
	} {
		got := ""
		if candidates, err := dialects(remote); err == nil { // This contacts nothing.
			got = candidates[0].repository
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", remote, got, want)
		}
	}

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusMovedPermanently))
	defer moved.Close()
	if _, err := Open(t.Context(), moved.URL+"/team/data", token); err == nil || !strings.Contains(err.Error(), "set-url") {
		t.Errorf("a redirect gave %v", err)
	}
	if _, err := Open(t.Context(), mock(t, nil)+"/team/data", token); !errors.Is(err, ErrNone) {
		t.Errorf("a plain git server gave %v", err)
	}
}
