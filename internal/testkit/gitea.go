package testkit

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Gitea is a real Gitea on loopback, with one user and their empty repository.
type Gitea struct {
	Token  string
	Remote string // the repository's address for git, with the token in it
	api    string // the repository's
}

// StartGitea runs a server until the test ends. It contacts no other host.
func StartGitea(t testing.TB) Gitea {
	t.Helper()
	program, dir, address := Program(t, "gitea"), t.TempDir(), FreeAddress(t)
	host, port, _ := net.SplitHostPort(address) // well formed
	WriteFiles(t, dir, map[string]string{"app.ini": fmt.Sprintf(`I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = %s
HTTP_PORT = %s
ROOT_URL = http://%s/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = error
`, host, port, address)})
	gitea := func(args ...string) *exec.Cmd {
		cmd := exec.Command(program, append([]string{"--work-path", dir, "--config", filepath.Join(dir, "app.ini")}, args...)...)
		cmd.Env = []string{"HOME=" + dir, "PATH=" + os.Getenv("PATH"), "USER=" + os.Getenv("USER")}
		return cmd
	}
	Serve(t, gitea("web"), func() bool {
		response, err := http.Get("http://" + address + "/api/healthz")
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	})
	out, err := gitea("admin", "user", "create", "--username", "team", "--email", "team@example.org",
		"--random-password", "--must-change-password=false", "--access-token").CombinedOutput()
	_, token, found := strings.Cut(string(out), "Access token was successfully created... ")
	if err != nil || !found {
		t.Fatalf("gitea made no user: %v\n%s", err, out)
	}
	g := Gitea{Token: strings.Fields(token)[0], api: "http://" + address + "/api/v1"}
	if status, text := g.Call(t, http.MethodPost, "/user/repos", `{"name": "data", "private": true}`); status != http.StatusCreated {
		t.Fatalf("gitea made no repository: %s", text)
	}
	g.api += "/repos/team/data"
	g.Remote = fmt.Sprintf("http://team:%s@%s/team/data.git", g.Token, address)
	return g
}

// Call sends JSON to a path of the repository's API.
func (g Gitea) Call(t testing.TB, method, path, body string) (status int, answer []byte) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, g.api+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Authorization", "token "+g.Token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if answer, err = io.ReadAll(response.Body); err != nil {
		t.Fatal(err)
	}
	return response.StatusCode, answer
}

// PullRequest is what Gitea says of one.
type PullRequest struct {
	Number      int
	State, Body string
	Merged      bool
}

// PullRequests lists them all, newest first.
func (g Gitea) PullRequests(t testing.TB) (all []PullRequest) {
	t.Helper()
	_, text := g.Call(t, http.MethodGet, "/pulls?state=all", "")
	if err := json.Unmarshal(text, &all); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return all
}
