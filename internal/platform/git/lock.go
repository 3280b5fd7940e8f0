package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/platform/files"
)

// Lock keeps other etl processes from writing to the repository, and clears up
// after one that was killed. Hold it around Fetch, Push, Stage and FastForward.
func (r *Repo) Lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	unlock, err = files.Lock(ctx, r.own("lock"), waiting)
	if err != nil {
		return nil, err
	}
	if target, err := os.Readlink(r.own("target")); err == nil {
		r.release(target)
	}
	r.objects.refresh()
	return unlock, nil
}

func (r *Repo) own(name string) string { return filepath.Join(r.commonDir, "etl", name) }

// replace rewrites one of git's files under git's own <file>.lock, with what
// edit returns once the lock is held; nil leaves the file alone.
//
// Git never clears a lock that a killed process left. So this one is a hard
// link to a file of our own, by which the next Lock can tell that it is ours.
func (r *Repo) replace(file string, edit func() ([]byte, error)) error {
	if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o777), os.Symlink(file, r.own("target"))); err != nil {
		return err
	}
	defer r.release(file)
	pending, err := os.OpenFile(r.own("pending"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer pending.Close()
	for deadline := time.Now().Add(2 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		err := os.Link(pending.Name(), file+".lock")
		if err == nil {
			break
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s.lock exists; delete it if no git command is running", file)
		}
	}
	text, err := edit()
	if err != nil || text == nil {
		return err
	}
	if _, err := pending.Write(text); err != nil {
		return err
	}
	if err := pending.Sync(); err != nil {
		return err
	}
	return os.Rename(file+".lock", file)
}

func (r *Repo) release(file string) {
	ours, _ := os.Stat(r.own("pending"))
	if lock, err := os.Stat(file + ".lock"); err == nil && os.SameFile(ours, lock) {
		os.Remove(file + ".lock")
	}
	os.Remove(r.own("pending"))
	os.Remove(r.own("target"))
}
