package update

import (
	"bytes"
	"cmp"
	"errors"
	"os"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/files"
)

// catchUp gives the working tree and the index what the remote now has of the
// owned files, since 'git pull' refuses while they differ from both HEAD and the remote.
func (u *updater) catchUp(a *attempt) error {
	tip := cmp.Or(a.commit, a.parent)
	var paths []string
	var errs []error
	for _, f := range a.files {
		isUntouched := f.pristine && !f.changes()
		if f.merged == nil || isUntouched {
			continue
		}
		f.pushes.landed(tip.Hash.String())
		f.pushes.Verbatim = !a.followed && sameText(f.merged, f.ours)
		paths = append(paths, f.path())
		// An edit made in the meantime stays, for the next commit.
		now, err := os.ReadFile(u.ws.Path(f.path()))
		isUnedited := err == nil && bytes.Equal(now, f.disk)
		if a.followed && isUnedited && !bytes.Equal(now, f.merged.Text) {
			errs = append(errs, u.save(f.merged))
		}
	}
	if len(paths) == 0 {
		return nil
	}
	if err := errors.Join(append(errs, a.ledger.save())...); err != nil || !a.followed {
		return err
	}
	if err := u.repo.Stage(tip, paths); err != nil || a.commit == nil {
		return err
	}
	return u.repo.FastForward(a.Name, a.commit)
}

// save prefers a temporary file outside snapshots/, where a kill would leave it for git to list.
func (u *updater) save(d *snapshot.Descriptor) error {
	if os.MkdirAll(u.ws.State, 0o777) == nil && files.WriteVia(u.ws.State, u.ws.Path(d.Path), d.Text) == nil {
		return nil
	}
	return d.Save(u.ws.Path(d.Path)) // the state folder is on another file system
}
