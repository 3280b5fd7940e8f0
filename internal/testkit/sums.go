package testkit

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/etl/etl/internal/platform/store"
)

// Sums identifies every file under dir, by slash-separated path.
func Sums(t testing.TB, dir string) map[string]store.Blob {
	t.Helper()
	sums := map[string]store.Blob{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			sums[name], err = store.SumFile(filepath.Join(dir, name))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sums
}
