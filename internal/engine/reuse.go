package engine

import (
	"context"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
)

// reuser copies a step's tables from another data folder if they have the task's
// key and are intact. Otherwise it passes the task to the next executor.
type reuser struct {
	next  build.Executor
	data  string
	files build.Files
}

func (r reuser) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	dir := dataset.Dir(r.data, task.URI)
	m, err := dataset.LoadBare(dir)
	if err != nil || m.Key != task.Key {
		return r.next.Run(ctx, task)
	}
	stage, err := r.files.Stage(task.URI)
	if err != nil {
		return dataset.Manifest{}, err
	}
	for _, f := range m.Payload() {
		// The file is copied, since a link would let damage to one side reach the other.
		to := filepath.Join(stage, f.Name)
		_ = files.Copy(filepath.Join(dir, f.Name), to) // A failure shows in the hash.
		if blob, err := store.SumFile(to); err != nil || blob != f.Blob {
			if err := os.RemoveAll(stage); err != nil {
				return dataset.Manifest{}, err
			}
			return r.next.Run(ctx, task)
		}
	}
	m.Restored = true
	return *m, nil
}
