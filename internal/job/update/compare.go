package update

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/git"
)

// file is an owned descriptor, as the checkout and the remote have it.
type file struct {
	edit
	disk   []byte               // the working tree's text
	theirs *snapshot.Descriptor // the remote's; nil if it has none
	pushes *ownPushes
	// pristine means that the working tree and the index have it as it was pulled.
	pristine bool
	// latePush is a push that landed after the run that sent it had ended.
	latePush *snapshot.Descriptor
	// kept means that a job must leave the working tree's pin, which was made by hand and not pushed.
	kept bool
	// merged is what the remote should have; set by merge.
	merged *snapshot.Descriptor
}

func (f *file) path() string  { return f.ours.Path }
func (f *file) changes() bool { return !identical(f.merged, f.theirs) }

func ours(files []*file) []*snapshot.Descriptor {
	descriptors := make([]*snapshot.Descriptor, len(files))
	for i, f := range files {
		descriptors[i] = f.ours
	}
	return descriptors
}

// compare finds what the checkout did to each of these descriptors. It needs the lock.
func (u *updater) compare(t *target, paths []string) ([]*file, *ledger, error) {
	l, err := loadLedger(u.repo.NotesDir())
	if err != nil {
		return nil, nil, err
	}
	staged, _ := u.repo.Staged(paths) // an index that cannot be read is reported when staging
	files := make([]*file, len(paths))
	for i, name := range paths {
		if files[i], err = u.compareOne(t, l, name, staged[name]); err != nil {
			return nil, nil, err
		}
	}
	return files, l, nil
}

func (u *updater) compareOne(t *target, l *ledger, name string, staged git.Hash) (*file, error) {
	ours, err := loadRegular(u.ws, name)
	if err != nil {
		return nil, err
	}
	f := &file{disk: ours.Text, edit: edit{ours: ours}}
	if f.theirs, err = u.descriptorAt(t.parent, name); err != nil {
		return nil, err
	}
	// CRLF that the remote's file lacks comes from core.autocrlf or an editor, and is no edit.
	crlf := []byte("\r\n")
	if f.theirs != nil && bytes.Contains(ours.Text, crlf) && !bytes.Contains(f.theirs.Text, crlf) {
		if f.ours, err = snapshot.Parse(name, bytes.ReplaceAll(ours.Text, crlf, []byte("\n"))); err != nil {
			return nil, err
		}
	}
	pulled, err := t.pulled.Version(name)
	if err != nil {
		return nil, err
	}
	f.pristine = staged == pulled && git.HashOf(f.ours.Text) == pulled

	if f.base, err = u.descriptorAt(t.pulled, name); err != nil {
		return nil, err
	}

	f.pushes = l.of(u.nameOf(t) + ":" + path.Join(u.repo.Folder(), name))
	u.applyOwnPushes(t, f, staged)
	return f, nil
}

// applyOwnPushes tells f of this checkout's earlier pushes, so that they do not look like someone else's.
func (u *updater) applyOwnPushes(t *target, f *file, staged git.Hash) {
	for _, hash := range f.pushes.Offered {
		if commit, offered := u.readPushed(hash, f.path()); offered != nil && t.parent.Includes(commit) {
			f.pushes.Pushed = hash
			f.latePush = offered
		}
	}
	f.verbatim = f.pushes.Verbatim
	commit, pushed := u.readPushed(f.pushes.Pushed, f.path())
	if pushed == nil || identical(pushed, f.base) || t.pulled.Includes(commit) {
		return // There was no push, or the checkout has pulled it since.
	}
	f.pushed = pushed
	// A push is staged, and whatever resets the working tree resets the index too. So while the index has
	// the push, older data in the working tree is a deliberate return to it, and not a stale checkout.
	if staged == git.HashOf(pushed.Text) {
		f.base = pushed
	}
}

// readPushed reads a commit of the ledger. One that git has since pruned is as good as forgotten.
func (u *updater) readPushed(hash, name string) (*git.Revision, *snapshot.Descriptor) {
	commit, err := u.repo.Revision(git.ParseHash(hash))
	if err != nil {
		return nil, nil
	}
	d, _ := u.descriptorAt(commit, name)
	return commit, d
}

// merge decides what the remote should have, and fails for all files if any is in conflict.
func (u *updater) merge(t *target, files []*file) error {
	var errs []error
	for _, f := range files {
		var err error
		f.merged, err = f.onto(f.theirs)
		if err == nil && f.changes() && !samePin(f.merged, f.theirs) {
			err = u.sameScript(t, f.ours)
		}
		errs = append(errs, u.conflict(t, f, err))
	}
	return errors.Join(errs...)
}

func (u *updater) conflict(t *target, f *file, cause error) error {
	if cause == nil {
		return nil
	}
	return fmt.Errorf("%s: nothing was pushed, because meanwhile on %s %w; "+
		"bring the checkout up to date ('git stash' and 'git pull'), then pull the snapshot again", f.path(), u.nameOf(t), cause)
}

// sameScript fails if the remote has a newer script for d than the checkout.
func (u *updater) sameScript(t *target, d *snapshot.Descriptor) error {
	for _, script := range build.SnapshotScripts(u.ws.Settings, d.URI) {
		pulled, _ := t.pulled.Version(script) // a link counts as no file, on both sides
		theirs, _ := t.parent.Version(script)
		var ours git.Hash
		if text, err := os.ReadFile(u.ws.Path(script)); err == nil {
			ours = git.HashOf(text)
		}
		if theirs != pulled && theirs != ours {
			return fmt.Errorf("%w (%s)", errOtherSource, script)
		}
	}
	return nil
}
