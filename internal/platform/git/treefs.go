package git

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// FS returns the revision's files, from the folder that Open was given. It is
// safe for concurrent use, follows links inside the repository, and gives
// every file the zero time.
func (v *Revision) FS() fs.FS { return v.tree() }

func (v *Revision) tree() *treeFS { return &treeFS{repo: v.repo, root: v.commit.TreeHash} }

// Version names the text of a regular file, or is zero if there is no such path.
func (v *Revision) Version(name string) (Hash, error) {
	entry, err := v.tree().find(v.repo.full(name), 0)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return Hash{}, nil
	case errors.Is(err, errLink) || err == nil && !isRegular(entry.Mode):
		return Hash{}, fmt.Errorf("%s is no regular file in commit %s", name, v)
	}
	return entry.Hash, err
}

func isRegular(mode filemode.FileMode) bool { return mode.IsFile() && mode != filemode.Symlink }

type treeFS struct {
	repo  *Repo
	root  Hash
	trees sync.Map // Hash to entries, sorted by name
}

func (t *treeFS) entries(hash Hash) ([]object.TreeEntry, error) {
	if known, ok := t.trees.Load(hash); ok {
		return known.([]object.TreeEntry), nil
	}
	entries, err := t.repo.treeEntries(hash)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, byName)
	t.trees.Store(hash, entries)
	return entries, nil
}

func byName(a, b object.TreeEntry) int { return strings.Compare(a.Name, b.Name) }

// treeEntries reads a tree. The zero hash gives an empty one.
func (r *Repo) treeEntries(hash Hash) ([]object.TreeEntry, error) {
	if hash.IsZero() {
		return nil, nil
	}
	tree, err := object.GetTree(r.objects, hash)
	if err != nil {
		return nil, err
	}
	return tree.Entries, nil
}

var errLink = errors.New("too many links")

// maxLinks is how many symbolic links one path may pass through, as on Linux.
const maxLinks = 40

// find looks up a path from the top of the repository, following so many links at most.
func (t *treeFS) find(full string, links int) (object.TreeEntry, error) {
	// The trail holds the entries from the top to here, so that ".." after a link leads where it does on disk.
	trail := []object.TreeEntry{{Mode: filemode.Dir, Hash: t.root}}
	for parts := strings.Split(full, "/"); len(parts) > 0; {
		here, part := trail[len(trail)-1], parts[0]
		parts = parts[1:]
		switch {
		case here.Mode != filemode.Dir, part == ".." && len(trail) == 1:
			return object.TreeEntry{}, fs.ErrNotExist
		case part == "" || part == ".":
			continue
		case part == "..":
			trail = trail[:len(trail)-1]
			continue
		}
		entry, err := t.child(here.Hash, part)
		if err != nil {
			return entry, err
		}
		if entry.Mode != filemode.Symlink {
			trail = append(trail, entry)
			continue
		}
		if links == 0 {
			return entry, errLink
		}
		links--
		text, err := t.repo.Text(entry.Hash)
		if err != nil {
			return entry, err
		}
		target := string(text)
		if path.IsAbs(target) {
			trail = trail[:1]
			target = t.repo.full(target)
		}
		parts = append(strings.Split(target, "/"), parts...)
	}
	return trail[len(trail)-1], nil
}

func (t *treeFS) child(folder Hash, name string) (object.TreeEntry, error) {
	entries, err := t.entries(folder)
	i, found := slices.BinarySearchFunc(entries, object.TreeEntry{Name: name}, byName)
	if !found {
		return object.TreeEntry{}, cmp.Or(err, fs.ErrNotExist)
	}
	return entries[i], nil
}

func (t *treeFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	entry, err := t.find(t.repo.full(name), maxLinks)
	entry.Name = path.Base(name)
	f := &treeFile{info: treeInfo{entry: entry, repo: t.repo}}
	switch {
	case err != nil:
	case entry.Mode == filemode.Dir:
		f.unread, err = t.entries(entry.Hash)
	case entry.Mode != filemode.Submodule: // which reads as an empty folder
		var text []byte
		text, err = t.repo.Text(entry.Hash)
		f.info.size = int64(len(text))
		f.Reset(text)
	}
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return f, nil
}

type treeFile struct {
	bytes.Reader
	info   treeInfo
	unread []object.TreeEntry
}

func (f *treeFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *treeFile) Close() error               { return nil }

func (f *treeFile) ReadDir(n int) ([]fs.DirEntry, error) {
	switch {
	case !f.info.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.info.Name(), Err: fs.ErrInvalid}
	case n > 0 && len(f.unread) == 0:
		return nil, io.EOF
	case n <= 0 || n > len(f.unread):
		n = len(f.unread)
	}
	entries := make([]fs.DirEntry, n)
	for i := range entries {
		entries[i] = treeInfo{entry: f.unread[i], repo: f.info.repo}
	}
	f.unread = f.unread[n:]
	return entries, nil
}

// treeInfo is both an fs.DirEntry and, once its size is known, an fs.FileInfo.
type treeInfo struct {
	entry object.TreeEntry
	repo  *Repo
	size  int64
}

func (i treeInfo) Name() string       { return i.entry.Name }
func (i treeInfo) Size() int64        { return i.size }
func (i treeInfo) ModTime() time.Time { return time.Time{} }
func (i treeInfo) IsDir() bool        { return i.Mode().IsDir() }
func (i treeInfo) Type() fs.FileMode  { return i.Mode().Type() }
func (i treeInfo) Sys() any           { return nil }

func (i treeInfo) Mode() fs.FileMode {
	mode, _ := i.entry.Mode.ToOSFileMode() // git writes no other modes
	return mode
}

func (i treeInfo) Info() (fs.FileInfo, error) {
	if i.IsDir() {
		return i, nil
	}
	text, err := i.repo.Text(i.entry.Hash)
	i.size = int64(len(text))
	return i, err
}
