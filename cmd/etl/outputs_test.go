package main

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/etl/etl/internal/platform/store"
)

// fatalf is what *testing.T and a property test's T share.
type fatalf interface {
	Helper()
	Fatalf(format string, args ...any)
}

// outputHashes identifies every file under a workspace's data folder.
func outputHashes(t fatalf, dir string) map[string]store.Blob {
	t.Helper()
	hashes := map[string]store.Blob{}
	data := filepath.Join(dir, "data")
	err := fs.WalkDir(os.DirFS(data), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			hashes[name], err = store.SumFile(context.Background(), filepath.Join(data, name))
		}
		return err
	})
	if err != nil || len(hashes) == 0 {
		t.Fatalf("reading the %d outputs in %s: %v", len(hashes), data, err)
	}
	return hashes
}

func sameOutputs(t fatalf, got, want map[string]store.Blob) {
	t.Helper()
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want))) {
		if got[name] != want[name] {
			t.Fatalf("%s is %v, want %v", name, got[name], want[name])
		}
	}
}
