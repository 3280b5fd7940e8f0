package watch

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

func TestLockFilesAndTheTargetsOfLinksAreWatched(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	root := filepath.Join(t.TempDir(), "ws")
	testkit.WriteFiles(t, root, map[string]string{
		"etl.yml": "lock_files: [env.lock]", "env.lock": "", "dag/main.yml": "steps: {data://g/a/1/x: , data://g/b/1/y: }",
		"steps/g/a/1/x.sh": "", "moved/1/y.sql": "", "../common/one.csv": "", "../common/two.csv": "",
	})
	link := func(name, target string) {
		_ = os.Remove(filepath.Join(root, name))
		check(os.Symlink(target, filepath.Join(root, name)))
	}
	link("steps/g/a/1/x.seed.csv", "../../../../hop.csv")
	link("hop.csv", filepath.Join(root, "../common/one.csv"))
	link("steps/g/b", "../../moved")
	ws, err := workspace.Open(root)
	check(err)
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	check(err)
	w, err := New(root, workspace.DAGFile)
	check(err)
	defer w.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	for _, name := range []string{"env.lock", "../common/one.csv", "moved/1/y.sql", "moved/1/y.new.csv", "hop.csv", "../common/two.csv"} {
		check(w.Follow(ws, graph, graph.Steps))
		if name == "hop.csv" {
			link(name, "../common/two.csv")
		} else {
			testkit.WriteFiles(t, root, map[string]string{name: "edited"})
		}
		// Wait returns the last file that counts, so these must not.
		testkit.WriteFiles(t, root, map[string]string{"notes.txt": name, "../common/other.csv": name, "moved/1/y.sql~": name})
		if saved, err := w.Wait(ctx); saved != name {
			t.Fatalf("got %q and %v, want %s", saved, err, name)
		}
	}
}
