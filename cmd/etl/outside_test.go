package main

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

// gitHandler serves a bare repository at /<its name> with git http-backend.
func gitHandler(t testing.TB, bare string) http.Handler {
	return &cgi.Handler{
		Path: testkit.Program(t, "git"), Args: []string{"http-backend"},
		Env: append(testkit.GitEnv(), "GIT_PROJECT_ROOT="+filepath.Dir(bare), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"),
	}
}

// gitOverHTTP serves a bare repository on loopback, and returns its URL.
func gitOverHTTP(t testing.TB, bare string) string {
	server := httptest.NewServer(gitHandler(t, bare))
	t.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(bare)
}

// runPsql runs SQL, and returns a line for each row, with | between cells.
func runPsql(t testing.TB, url, sql string) string {
	t.Helper()
	cmd := exec.Command("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", sql, url)
	cmd.Env = append(os.Environ(), "PGCLIENTENCODING=UTF8")
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", sql, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}
