package build

import (
	"context"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
)

// Borrow makes steps first look for their tables in another data folder, which need not be locked.
func (b *Builder) Borrow(data string) {
	b.SQL, b.Script = borrower{b.SQL, data, b.Files}, borrower{b.Script, data, b.Files}
}

type borrower struct {
	Executor
	data  string
	files Files
}

func (b borrower) Run(ctx context.Context, task Task) (dataset.Manifest, error) {
	dir := dataset.Dir(b.data, task.URI)
	m, err := dataset.LoadBare(dir)
	if err != nil || m.Key != task.Key {
		return b.Executor.Run(ctx, task)
	}
	stage, err := b.files.Stage(task.URI)
	if err != nil {
		return dataset.Manifest{}, err
	}
	for _, f := range m.Payload() {
		// A copy, since a link would let damage to one side reach the other.
		to := filepath.Join(stage, f.Name)
		_ = files.Copy(filepath.Join(dir, f.Name), to) // a failure shows in the hash
		if blob, err := store.SumFile(to); err != nil || blob != f.Blob {
			if err := os.RemoveAll(stage); err != nil {
				return dataset.Manifest{}, err
			}
			return b.Executor.Run(ctx, task)
		}
	}
	m.Restored = true
	return *m, nil
}
