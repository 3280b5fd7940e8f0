// Package internal holds only the test of its own layout, which docs/architecture.md describes.
package internal

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/etl/etl/"

// goPackage is a package without its tests. Paths inside the module lack the module's own.
type goPackage struct {
	ImportPath string
	Imports    []string // direct
	Deps       []string // everything that it links
}

func listPackages(t *testing.T) []goPackage {
	// go test caches a result until a file that the test itself has looked at changes.
	for _, root := range []string{".", "../cmd"} {
		err := filepath.Walk(root, func(_ string, _ os.FileInfo, err error) error { return err })
		if err != nil {
			t.Fatal(err)
		}
	}
	list := exec.Command("go", "list", "-json=ImportPath,Imports,Deps", "../...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	var packages []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(out, []byte(module), nil))); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

// within tells whether path is folder or lies under it.
func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

func TestLayout(t *testing.T) {
	packages := listPackages(t)
	t.Run("imports point down", func(t *testing.T) { checkLayers(t, packages) })
	t.Run("links", func(t *testing.T) { checkLinks(t, packages) })
	t.Run("heavy libraries", func(t *testing.T) { checkImporters(t, packages) })
	t.Run("folders", func(t *testing.T) {
		entries, err := os.ReadDir(".")
		folders := slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !e.IsDir() })
		if err != nil || len(folders) > 14 {
			t.Errorf("internal has %d folders, want at most 14 (%v)", len(folders), err)
		}
	})
}

func checkLayers(t *testing.T, packages []goPackage) {
	// testkit is on top, since it may import anything and only tests may import it.
	layers := []string{
		"internal/testkit", "cmd", "internal/cli", "internal/job", "internal/engine", "internal/executor",
		"internal/build", "internal/tabular", "internal/sdmx", "internal/model", "internal/platform",
	}
	layerOf := func(path string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return within(path, layer) })
	}
	for _, p := range packages {
		own := layerOf(p.ImportPath)
		if own < 0 && strings.HasPrefix(p.ImportPath, "internal/") {
			t.Errorf("%s is in no layer; move it into one of %v", p.ImportPath, layers)
		}
		for _, imported := range p.Imports {
			if other := layerOf(imported); other >= 0 && (other < own || own < 0) {
				t.Errorf("%s imports %s, which is in a layer above it", p.ImportPath, imported)
			}
		}
	}
}

func checkLinks(t *testing.T, packages []goPackage) {
	forbidden := map[string][]string{
		"cmd/etl":         {"internal/testkit", "net/http/httptest", "testing", "go.temporal.io"},
		"cmd/etl-cluster": {"internal/testkit"}, // Temporal's own client links httptest.
		"internal/build": {
			"github.com/duckdb", "internal/tabular", "internal/sdmx", "github.com/xuri/excelize", "github.com/parquet-go",
		},
	}
	for path, folders := range forbidden {
		at := slices.IndexFunc(packages, func(p goPackage) bool { return p.ImportPath == path })
		if at < 0 {
			t.Fatalf("there is no package %s", path)
		}
		for _, folder := range folders {
			// testing/fstest is a file system in memory, and brings no test runner with it.
			isLinked := func(dep string) bool { return within(dep, folder) && !strings.HasPrefix(dep, "testing/") }
			if slices.ContainsFunc(packages[at].Deps, isLinked) {
				t.Errorf("%s links %s", path, folder)
			}
		}
	}
}

func checkImporters(t *testing.T, packages []goPackage) {
	owners := map[string]string{
		"github.com/duckdb":         "internal/platform/duck",
		"github.com/go-git":         "internal/platform/git",
		"github.com/minio":          "internal/platform/store",
		"github.com/spf13/viper":    "internal/platform/workspace",
		"github.com/parquet-go":     "internal/platform/plainparquet internal/sdmx/tables",
		"github.com/apache":         "internal/tabular",
		"github.com/jackc":          "internal/executor/warehouse",
		"github.com/nikolalohinski": "internal/platform/jinja",
		"go.temporal.io":            "internal/executor/cluster",
		"github.com/chromedp":       "internal/testkit/browser",
	}
	for library, owner := range owners {
		var importers []string
		for _, p := range packages {
			if slices.ContainsFunc(p.Imports, func(imported string) bool { return within(imported, library) }) {
				importers = append(importers, p.ImportPath)
			}
		}
		if !slices.Equal(importers, strings.Fields(owner)) {
			t.Errorf("%s is imported by %v, want only %s", library, importers, owner)
		}
	}
}
