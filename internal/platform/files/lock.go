package files

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// lockRetry is how often a waiting process asks for a lock again.
const lockRetry = 10 * time.Millisecond

// Lock takes the lock at path, and makes the file and its folder if need be. If
// another holder has it, Lock calls waiting once and waits until ctx ends. The
// kernel releases the locks of a killed process.
func Lock(ctx context.Context, path string, waiting func()) (unlock func(), err error) {
	unlock, err = TryLock(path)
	if unlock != nil || err != nil {
		return unlock, err
	}
	waiting()
	return acquire(path, func(lock *flock.Flock) (bool, error) { return lock.TryLockContext(ctx, lockRetry) })
}

// TryLock is [Lock] without the wait. It returns a nil unlock if another holder has the lock.
func TryLock(path string) (unlock func(), err error) {
	return acquire(path, (*flock.Flock).TryLock)
}

// LockShared takes a lock that many may hold at once, and that keeps out [Lock] and [TryLock].
func LockShared(ctx context.Context, path string) (unlock func(), err error) {
	return acquire(path, func(lock *flock.Flock) (bool, error) { return lock.TryRLockContext(ctx, lockRetry) })
}

func acquire(path string, take func(*flock.Flock) (bool, error)) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, fmt.Errorf("%w; etl needs to write there", err)
	}
	lock := flock.New(path, flock.SetPermissions(0o666))
	held, err := take(lock)
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", path, err)
	}
	if !held {
		return nil, nil
	}
	return func() { _ = lock.Unlock() }, nil
}
