package owid

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/testkit"
)

func TestASnapshotScriptWritesOnlyToCopies(t *testing.T) {
	root := t.TempDir()
	written := []string{"snapshots/t/latest/a.csv.dvc", "data/snapshots/t/latest/a.csv"}
	testkit.WriteFiles(t, root, map[string]string{
		written[0]: "before", written[1]: "before", "snapshots/t/latest/a.py": "", "etl/paths.py": "the library",
	})
	checkout := Checkout{Root: root, Dir: t.TempDir()}
	pull := Pull{URI: "snapshot://t/latest/a.csv", Script: "snapshots/t/latest/a.py", Pinned: filepath.Join(root, written[1])}
	if _, err := checkout.Snapshot(t.Context(), pull, "python3"); err != nil {
		t.Fatal(err)
	}
	holds := func(dir, name, want string) {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q, want %q (%v)", filepath.Join(dir, name), got, want, err)
		}
	}
	holds(checkout.Dir, "etl/paths.py", "the library")
	for _, name := range written {
		holds(checkout.Dir, name, "before")
		testkit.WriteFiles(t, checkout.Dir, map[string]string{name: "after"})
		holds(root, name, "before")
	}
}
