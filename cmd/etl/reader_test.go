package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/files"
)

// twoTables makes a workspace whose one dataset has two tables, which both get the same new value from each build.
func twoTables(t *testing.T) string {
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	write("dag/main.yml", "steps:\n  data://garden/t/latest/a:\n  data://garden/t/latest/user:\n    - data://garden/t/latest/a\n")
	write("steps/garden/t/latest/user.sql", "FROM garden.one")
	write("steps/garden/t/latest/a.sh", `printf "x\n$$\n" > "$ETL_OUTPUT/one.csv"; printf "y\n$$\n" > "$ETL_OUTPUT/two.csv"`)
	etl(t, dir, "run", "latest/a")
	return dir
}

func TestReadersBesideRebuildsSeeOneWholeBuild(t *testing.T) {
	dir := twoTables(t)
	first := t.TempDir()
	if err := os.CopyFS(first, os.DirFS(filepath.Join(dir, "data/garden/t/latest/a"))); err != nil {
		t.Fatal(err)
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stop:
				return
			default:
			}
			if out := call(command(dir, "run", "latest/a", "--force")); out.code != 0 {
				t.Errorf("a rebuild failed: %s", out.stderr)
			}
		}
	}()
	defer func() { close(stop); <-stopped }()

	site := t.TempDir()
	for range 10 {
		for range 3 {
			out := etl(t, dir, "query", "SELECT x - y AS gap FROM garden.one, garden.two", "--format", "csv")
			if out.stdout != "gap\n0\n" {
				t.Fatalf("the tables are of two builds:\n%s", out.stdout)
			}
		}
		etl(t, dir, "check")
		etl(t, dir, "run", "--dry-run")
		etl(t, dir, "site", site)
		etl(t, dir, "diff", first, filepath.Join(dir, "data/garden/t/latest/a"))
	}
}

func TestReadersDoNotWaitForARun(t *testing.T) {
	dir := twoTables(t)
	unlock, err := files.Lock(t.Context(), filepath.Join(dir, ".etl/state/run.lock"), func() {})
	if err != nil {
		t.Fatal(err)
	}
	defer unlock()
	etl(t, dir, "check")
	etl(t, dir, "query", "FROM garden.one")
	if out := etl(t, dir, "site", t.TempDir()); !strings.Contains(out.stdout, "1 dataset") {
		t.Errorf("got %+v", out)
	}
}
