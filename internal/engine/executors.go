package engine

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/scriptstep"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// Executor returns what runs SQL and scripts on this machine, for a build or for a cluster's worker.
func (e *Engine) Executor(stepFiles build.Files, interpreters map[string]string, output func(dag.URI) io.Writer) (build.Executor, func()) {
	return e.executor(&scriptstep.Executor{Files: stepFiles, Interpreters: interpreters, Output: output})
}

// executor completes an executor of scripts, and adds one of SQL.
func (e *Engine) executor(script *scriptstep.Executor) (build.Executor, func()) {
	sql := &sqlstep.Executor{Files: script.Files, Memory: e.Workspace.Settings.MemoryBytes(), Parsed: e.Parsed()}
	script.Root, script.Adopt = e.Workspace.Root, sql.Adopt
	byLanguage := func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
		if task.Language() == build.SQL {
			return sql.Run(ctx, task)
		}
		m, err := script.Run(ctx, task)
		if err == nil && script.Attached {
			err = errNotKept
		}
		return m, err
	}
	return build.ExecutorFunc(byLanguage), func() { _ = sql.Close() }
}

// sameLocksOnly runs another revision's scripts only if its lock files are as in the working tree. This machine has
// the working tree's packages, so otherwise the tables would pass for the revision's, in a diff and in the cache.
func sameLocksOnly(next build.Executor, revision, working *workspace.Workspace) build.ExecutorFunc {
	return func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
		if task.Language() == build.SQL {
			return next.Run(ctx, task)
		}
		for _, name := range revision.Settings.LockPaths() {
			then, _ := fs.ReadFile(revision.Sources, name) // It was read for the task's key.
			now, err := fs.ReadFile(working.Sources, name)
			if err != nil || !bytes.Equal(then, now) {
				return dataset.Manifest{}, fmt.Errorf("%s has changed since, so this script would run with other packages; "+
					"check out that revision, run the step with its packages, and come back", name)
			}
		}
		return next.Run(ctx, task)
	}
}

// reusing copies a step's tables from another data folder if they have the task's
// key and are intact. Otherwise it passes the task to the next executor.
func reusing(next build.Executor, data string, stepFiles build.Files) build.ExecutorFunc {
	return func(ctx context.Context, task build.Task) (dataset.Manifest, error) {
		dir := dataset.Dir(data, task.URI)
		m, err := dataset.LoadBare(dir)
		if err != nil || m.Key != task.Key {
			return next.Run(ctx, task)
		}
		stage, err := stepFiles.Stage(task.URI)
		if err != nil {
			return dataset.Manifest{}, err
		}
		for _, f := range m.Payload() {
			// The file is copied, since a link would let damage to one side reach the other.
			to := filepath.Join(stage, f.Name)
			_ = files.Copy(ctx, filepath.Join(dir, f.Name), to) // A failure shows in the hash.
			if blob, err := store.SumFile(ctx, to); err != nil || blob != f.Blob {
				if err := os.RemoveAll(stage); err != nil {
					return dataset.Manifest{}, err
				}
				return next.Run(ctx, task)
			}
		}
		m.Restored = true
		return *m, nil
	}
}
