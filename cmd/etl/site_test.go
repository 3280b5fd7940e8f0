package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/etl/etl/internal/testkit"
)

func TestSite(t *testing.T) { stories(t, "site", testscript.Params{}) }

// serveCatalogue runs etl serve until the test ends, and returns its address, which ends in a slash.
func serveCatalogue(t *testing.T, dir string, flags ...string) string {
	t.Helper()
	cmd := command(dir, append([]string{"serve", "--port", "0"}, flags...)...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.StdoutPipe()
	if err != nil || cmd.Start() != nil {
		t.Fatal("etl serve did not start", err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Signal(os.Interrupt)
		if err := cmd.Wait(); err != nil {
			t.Errorf("etl serve: %v\n%s", err, &stderr)
		}
	})
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	if !strings.HasPrefix(line, "http://127.0.0.1:") {
		t.Fatalf("etl serve printed %q", line)
	}
	return strings.TrimSpace(line)
}

func TestServeFollowsRebuilds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, healthWorkspace())
	address := serveCatalogue(t, dir)
	expect := func(host, page string, status int, text string) {
		t.Helper()
		request, _ := http.NewRequest(http.MethodGet, address+page, nil)
		request.Host = host
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status || !strings.Contains(string(body), text) {
			t.Errorf("/%s: got %s, want %d and %q:\n%s", page, response.Status, status, text, body)
		}
	}
	const cases = "datasets/grapher/demo/latest/health/daily/cases.html"
	expect("", "", 200, "No datasets yet")
	etl(t, dir, "run")
	expect("", cases, 200, "<h1>Cases</h1>")
	editSource(t, dir, healthMeta, "title: Cases", "title: Infections")
	expect("", cases, 200, "needs a rebuild")
	etl(t, dir, "run")
	expect("localhost:8000", cases, 200, "<h1>Infections</h1>")

	etl(t, dir, "site", filepath.Join(dir, "public"))
	for _, name := range []string{"index.html", cases, "search.json"} {
		written, err := os.ReadFile(filepath.Join(dir, "public", name))
		if err != nil {
			t.Fatal(err)
		}
		expect("", name, 200, string(written))
	}

	for _, page := range []string{".etl-site.json", "assets", "assets/", "..%2f..%2f..%2fdag/main.yml", "nothing.html"} {
		expect("", page, 404, "")
	}
	expect("rebound.example", "", 403, "")
	editSource(t, dir, "dag/main.yml", "steps:", "stops:")
	expect("", "", 200, "dag/main.yml")
	editSource(t, dir, "dag/main.yml", "stops:", "steps:")
	if err := os.RemoveAll(filepath.Join(dir, ".etl", "state")); err != nil {
		t.Fatal(err)
	}
	expect("", cases, 200, "Infections")
}
