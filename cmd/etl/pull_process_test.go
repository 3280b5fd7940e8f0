package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/etl/etl/internal/testkit"
)

// hostedSnapshot describes a snapshot that has a server to itself.
func hostedSnapshot(t *testing.T, dir, name string, handler http.HandlerFunc) (descriptor string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	descriptor = "snapshots/a/latest/" + name + ".bin.dvc"
	testkit.WriteFiles(t, dir, map[string]string{"etl.yml": "", descriptor: "meta: {origin: {url_download: '" + server.URL + "'}}\n"})
	return descriptor
}

func TestPullsRunSideBySide(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var arrived sync.WaitGroup
	all := make(chan struct{})
	for i := range 6 {
		arrived.Add(1)
		hostedSnapshot(t, dir, fmt.Sprint("x", i), func(w http.ResponseWriter, _ *http.Request) {
			arrived.Done()
			select {
			case <-all:
				fmt.Fprint(w, "data")
			case <-time.After(20 * time.Second):
				http.Error(w, "the others were not asked meanwhile", http.StatusBadRequest)
			}
		})
	}
	go func() { arrived.Wait(); close(all) }()
	if out := etl(t, dir, "snapshot"); strings.Count(out.stdout, "updated") != 6 {
		t.Errorf("got %+v", out)
	}
}

func TestInterruptedPullLeavesNothing(t *testing.T) {
	t.Parallel()
	dir, started := t.TempDir(), make(chan struct{})
	descriptor := hostedSnapshot(t, dir, "x", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "the first half")
		w.(http.Flusher).Flush()
		close(started)
		<-r.Context().Done()
	})
	cmd := command(dir, "snapshot")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	<-started
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	code := exitCode(cmd.Wait())
	text, _ := os.ReadFile(filepath.Join(dir, descriptor))
	left, _ := filepath.Glob(filepath.Join(dir, ".etl", "*", "*", "*"))
	if code != 1 || strings.Contains(string(text), "md5") || len(left) > 0 {
		t.Errorf("exit code %d, files %v, descriptor %s", code, left, text)
	}
}

func TestPullScriptSavedOnWindows(t *testing.T) {
	dir := t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"dag/main.yml":                 "steps:\n  data://meadow/a/latest/b: [snapshot://a/latest/b.csv]\n",
		"snapshots/a/latest/b.csv.dvc": "meta: {origin: {producer: Demo}}\n",
		"snapshots/a/latest/b.sh":      "\ufeffset -e\r\nprintf 'k,n\\nx,7\\n' > \"$ETL_OUTPUT\"\r\n",
	})
	etl(t, dir, "snapshot")
	if got := selectRows(t, dir, "SELECT n FROM snapshot.b"); got[0][0] != "7" {
		t.Errorf("got %v", got)
	}
}
