package git

import (
	"bytes"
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
func (v *Revision) FS() fs.FS { return &treeFS{repo: v.repo, root: v.commit.TreeHash} }

// Version names the text of a regular file, or is zero if there is no such path.
func (v *Revision) Version(name string) (Hash, error) {
	t := treeFS{repo: v.repo, root: v.commit.TreeHash}
	entry, err := t.find(v.repo.full(name), 0)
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
	tree, err := object.GetTree(t.repo.objects, hash)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(tree.Entries, func(a, b object.TreeEntry) int { return strings.Compare(a.Name, b.Name) })
	t.trees.Store(hash, tree.Entries)
	return tree.Entries, nil
}

var errLink = errors.New("too many links")

// find looks up a path from the top of the repository, following so many links at most.
func (t *treeFS) find(full string, links int) (object.TreeEntry, error) {
	entry := object.TreeEntry{Mode: filemode.Dir, Hash: t.root}
	if full == "." {
		return entry, nil
	}
	parts := strings.Split(full, "/")
	for depth, part := range parts {
		if entry.Mode != filemode.Dir {
			return entry, fs.ErrNotExist
		}
		entries, err := t.entries(entry.Hash)
		if err != nil {
			return entry, err
		}
		i, found := slices.BinarySearchFunc(entries, part, func(e object.TreeEntry, name string) int { return strings.Compare(e.Name, name) })
		if !found {
			return entry, fs.ErrNotExist
		}
		if entry = entries[i]; entry.Mode != filemode.Symlink {
			continue
		}
		if links == 0 {
			return entry, errLink
		}
		target, err := t.repo.Text(entry.Hash)
		if err != nil {
			return entry, err
		}
		return t.find(path.Join(from(path.Join(parts[:depth]...), string(target)), path.Join(parts[depth+1:]...)), links-1)
	}
	return entry, nil
}

func (t *treeFS) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrInvalid}
	}
	entry, err := t.find(t.repo.full(name), 40)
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
