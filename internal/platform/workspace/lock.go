package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Lock takes the workspace's lock of that name, calling waiting first if
// another process holds it. The kernel releases the lock of a killed process.
func (w *Workspace) Lock(ctx context.Context, name string, waiting func()) (unlock func(), err error) {
	return LockFile(ctx, filepath.Join(w.State, name+".lock"), waiting)
}

// LockFile is Lock for a folder that is no workspace.
func LockFile(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("%w; etl needs to write there", err)
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	held, err := lock.TryLock()
	if err == nil && !held {
		waiting()
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	return func() { _ = lock.Unlock() }, nil
}
