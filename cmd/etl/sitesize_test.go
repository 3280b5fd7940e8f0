package main

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestSiteCompressesACSVThatHostsWouldRefuse(t *testing.T) {
	t.Parallel()
	dir, public := t.TempDir(), t.TempDir()
	testkit.WriteFiles(t, dir, map[string]string{
		"dag/main.yml":                      "steps:\n  data://meadow/demo/latest/long:\n",
		"steps/meadow/demo/latest/long.sql": "SELECT repeat('x', 1000) AS note FROM range(100000)",
	})
	etl(t, dir, "run")
	etl(t, dir, "site", public)
	folder := filepath.Join(public, "datasets", "meadow", "demo", "latest", "long")

	_, err := os.Stat(filepath.Join(folder, "long.csv"))
	if !os.IsNotExist(err) {
		t.Errorf("the plain CSV is there: %v", err)
	}
	page, err := os.ReadFile(filepath.Join(folder, "index.html"))
	if err != nil || !strings.Contains(string(page), `download="long.csv.gz"`) {
		t.Errorf("the page does not offer the compressed file: %v", err)
	}
	file, err := os.Open(filepath.Join(folder, "long.csv.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	plain, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	size, err := io.Copy(io.Discard, plain)
	if err != nil || size < 100000*1001 {
		t.Errorf("it holds %d bytes: %v", size, err)
	}
}
