package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/files"
)

// twoTables makes a workspace whose one dataset has two tables, and returns a function that gives both a new value.
func twoTables(t *testing.T) (dir string, edit func(value int)) {
	dir = t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Error(err)
		}
		if err := files.WriteVia(dir, path, []byte(text)); err != nil {
			t.Error(err)
		}
	}
	write("dag/main.yml", "steps:\n  data://garden/t/latest/a:\n  data://garden/t/latest/user:\n    - data://garden/t/latest/a\n")
	write("steps/garden/t/latest/user.sql", "FROM garden.one")
	edit = func(value int) {
		write("steps/garden/t/latest/a.sql", fmt.Sprintf("CREATE TABLE one AS SELECT %d AS x; CREATE TABLE two AS SELECT %[1]d AS y;", value))
	}
	edit(0)
	etl(t, dir, "run", "latest/a")
	return dir, edit
}

func TestReadersBesideRebuildsSeeOneWholeBuild(t *testing.T) {
	dir, edit := twoTables(t)
	first := t.TempDir()
	if err := os.CopyFS(first, os.DirFS(filepath.Join(dir, "data/garden/t/latest/a"))); err != nil {
		t.Fatal(err)
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for value := 1; ; value++ {
			select {
			case <-stop:
				return
			default:
			}
			edit(value)
			if out := call(command(dir, "run", "latest/a")); out.code != 0 {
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
		etl(t, dir, "site", site)
		etl(t, dir, "diff", first, filepath.Join(dir, "data/garden/t/latest/a"))
	}
}

func TestReadersDoNotWaitForARun(t *testing.T) {
	dir, _ := twoTables(t)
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
