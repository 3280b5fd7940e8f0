package engine

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/workspace"
)

// sameLocksOnly runs another revision's scripts only if its lock files are as in the working tree. This machine has
// the working tree's packages, so otherwise the tables would pass for the revision's, in a diff and in the cache.
type sameLocksOnly struct {
	next              build.Executor
	revision, working *workspace.Workspace
}

func (s sameLocksOnly) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	for _, name := range s.revision.Settings.LockPaths() {
		then, _ := fs.ReadFile(s.revision.Sources, name) // It was read for the task's key.
		now, err := fs.ReadFile(s.working.Sources, name)
		if err != nil || !bytes.Equal(then, now) {
			return dataset.Manifest{}, fmt.Errorf("%s has changed since, so this script would run with other packages; "+
				"check out that revision, run the step with its packages, and come back", name)
		}
	}
	return s.next.Run(ctx, task)
}
