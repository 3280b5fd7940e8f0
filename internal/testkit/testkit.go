// Package testkit gives tests the outside things they need. Where one is
// missing the test skips, except under CI=true, where it fails.
package testkit

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/platform/store"
)

// Corpus returns a path inside the folder that ETL_CORPUS names.
func Corpus(t testing.TB, path ...string) string {
	t.Helper()
	root := os.Getenv("ETL_CORPUS")
	if root == "" {
		Missing(t, "ETL_CORPUS is not set")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not on PATH")
	}
	return path
}

// Missing ends a test that cannot run here.
func Missing(t testing.TB, why string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(why)
	}
	t.Skip(why)
}

// WriteFiles writes files, given by slash-separated path, under dir.
func WriteFiles(t testing.TB, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

// Sums identifies every file under dir, by slash-separated path.
func Sums(t testing.TB, dir string) map[string]store.Blob {
	t.Helper()
	sums := map[string]store.Blob{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sums[name], err = store.SumFile(context.Background(), filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sums
}
