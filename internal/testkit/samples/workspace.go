package samples

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/snapshot"
)

// CopyWorkspace copies the pipelines of the repository at root into dir, pinned
// to the samples whatever root's own descriptors are pinned to.
func CopyWorkspace(root, dir string) error {
	var errs []error
	for _, folder := range []string{"dag", "steps", "snapshots"} {
		errs = append(errs, os.CopyFS(filepath.Join(dir, folder), os.DirFS(filepath.Join(root, folder))))
	}
	// Not root's own settings, which may name a team's store.
	errs = append(errs, os.WriteFile(filepath.Join(dir, "etl.yml"), []byte("mirrors: ["+snapshot.SampleMirror+"]\n"), 0o666))
	if err := errors.Join(errs...); err != nil {
		return err
	}
	return repin(dir, func(*snapshot.Descriptor) bool { return true })
}
