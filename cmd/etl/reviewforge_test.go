package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

func TestReviewOnGitea(t *testing.T) {
	t.Parallel()
	gitea, d := testkit.StartGitea(t), deploy(t, 1)
	d.remote("push", "-q", gitea.Remote, "main")

	// The job reaches Gitea through a proxy, which can take the API down.
	address, err := url.Parse(gitea.Remote)
	d.ok(err)
	var isDown atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address.Host})
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isDown.Load() && strings.HasPrefix(r.URL.Path, "/api/") {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	defer proxy.Close()
	c := d.clone().with("ETL_GIT_TOKEN=" + gitea.Token)
	c.git("remote", "set-url", "origin", proxy.URL+address.Path)

	// want checks the newest request, and that there is no other after it.
	want := func(number int, state string, parts ...string) {
		t.Helper()
		newest := gitea.PullRequests(t)[0]
		d.equal("request", fmt.Sprint(newest.Number, newest.State), fmt.Sprint(number, state))
		for _, part := range parts {
			if !strings.Contains(newest.Body, part) {
				t.Errorf("want %q in:\n%s", part, newest.Body)
			}
		}
	}
	onMain := func() string {
		d.remote("fetch", "-q", gitea.Remote, "main:main")
		return d.pinned("main", "d0")
	}

	d.serve("d0", scaled(11, 1000))
	isDown.Store(true)
	c.exits(3, "d0: held\nWarning: the pull request is missing\nHTTP 502", "autoupdate", "--quiet")
	isDown.Store(false)
	c.exits(3, "d0: held\n/team/data/pulls/1", "autoupdate")
	want(1, "open", "### Findings\n\n- rescaled", "1 (10%) added")
	c.exits(3, "/team/data/pulls/1", "autoupdate")

	d.serve("d0", scaled(12, 1000))
	c.exits(3, "/team/data/pulls/1", "autoupdate")
	want(1, "open", "2 (20%) added")

	// The provider mends the data, and then breaks it in the same way. That is no rejection.
	d.serve("d0", series("d0", 12))
	c.exits(0, "d0: pushed", "autoupdate")
	want(1, "closed", "Closed by etl")
	d.serve("d0", scaled(12, 1000))
	c.exits(3, "/team/data/pulls/2", "autoupdate")

	gitea.Call(t, http.MethodPatch, "/pulls/2", `{"state": "closed"}`)
	gitea.Call(t, http.MethodDelete, "/branches/etl/d0", "")
	c.exits(0, "d0: unchanged\nrejected", "autoupdate")
	want(2, "closed")
	d.equal("main", onMain(), series("d0", 12))

	d.serve("d0", scaled(13, 1000))
	c.exits(3, "/team/data/pulls/3", "autoupdate")
	// Gitea refuses while it is still finding out whether the request merges.
	for deadline := time.Now().Add(time.Minute); !gitea.PullRequests(t)[0].Merged; time.Sleep(200 * time.Millisecond) {
		if _, answer := gitea.Call(t, http.MethodPost, "/pulls/3/merge", `{"Do": "squash"}`); time.Now().After(deadline) {
			t.Fatalf("the request does not merge: %s", answer)
		}
	}
	c.exits(0, "d0: unchanged", "autoupdate")
	want(3, "closed")
	d.equal("main", onMain(), scaled(13, 1000))
	d.equal("branches", d.remote("ls-remote", gitea.Remote, "refs/heads/etl*"), "")
}
