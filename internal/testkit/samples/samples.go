// Package samples gives tests and benchmarks the shipped pipelines, on the made-up
// data in snapshots/samples. docs/development.md says how that data was made.
package samples

import (
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/snapshot"
)

// CopyWorkspace copies the pipelines of the repository at root into dir, pinned
// to the samples whatever root's own descriptors are pinned to.
func CopyWorkspace(root, dir string) error {
	for _, folder := range []string{"dag", "steps", "snapshots"} {
		if err := os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(root, folder))); err != nil {
			return err
		}
	}
	pinned, err := snapshot.OnSamples(os.DirFS(dir))
	if err != nil {
		return err
	}
	for path, d := range pinned {
		if err := os.WriteFile(filepath.Join(dir, path), d.Text, 0o666); err != nil {
			return err
		}
	}
	// Not root's own settings, which may name a team's store.
	return os.WriteFile(filepath.Join(dir, "etl.yml"), []byte("mirrors: ["+snapshot.SampleMirror+"]\n"), 0o666)
}
