// Package git reads a git repository, and adds commits to a remote branch
// without going through the checkout's index, HEAD or hooks.
//
// It uses go-git's objects and protocol but not its Repository, whose Push
// walks all of history and whose writes to refs and the index are not atomic.
package git

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"
)

// Hash names a commit or a version of a file. The zero value names none.
type Hash = plumbing.Hash

// ParseHash is the inverse of Hash.String.
func ParseHash(text string) Hash { return plumbing.NewHash(text) }

// ErrNoRepository means that no folder from the given one upwards is a checkout.
var ErrNoRepository = errors.New("not in a git repository")

// Repo is a checkout, seen from one of its folders: every path that goes in or
// out is slash-separated and relative to that folder.
type Repo struct {
	top       string // of the working tree
	prefix    string // from top to the folder; "." if they are the same
	gitDir    string // this worktree's HEAD and index
	commonDir string // what linked worktrees share
	config    config
	refs      *filesystem.Storage
	objects   *objects
	index     atomic.Pointer[staging] // as last read
}

// Open opens the checkout that holds dir. It writes nothing.
func Open(dir string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, err
	}
	r := &Repo{top: dir}
	for !exists(filepath.Join(r.top, ".git")) {
		if r.top == filepath.Dir(r.top) {
			return nil, fmt.Errorf("%s is %w", dir, ErrNoRepository)
		}
		r.top = filepath.Dir(r.top)
	}
	r.prefix, _ = filepath.Rel(r.top, dir) // both are absolute
	r.gitDir = filepath.Join(r.top, ".git")
	r.gitDir = pointedTo(r.gitDir, "gitdir: ", r.gitDir)
	r.commonDir = pointedTo(filepath.Join(r.gitDir, "commondir"), "", r.gitDir)
	if r.config, err = readConfig(r.gitDir, r.commonDir); err != nil {
		return nil, err
	}
	for key, supported := range map[string]string{"extensions.objectformat": "sha1", "extensions.refstorage": "files"} {
		if value := r.config.get(key); value != "" && value != supported {
			return nil, fmt.Errorf("%s has %s = %s, and etl reads only %s; use a clone made that way", r.top, key, value, supported)
		}
	}
	r.refs = filesystem.NewStorage(dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir)), nil)
	r.objects = openObjects(r.commonDir)
	return r, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// pointedTo returns the folder that a file of git's names, if there is such a file.
func pointedTo(file, label, otherwise string) string {
	text, err := os.ReadFile(file)
	if err != nil {
		return otherwise
	}
	return from(filepath.Dir(file), strings.TrimPrefix(strings.TrimSpace(string(text)), label))
}

// from resolves a path as git's files write them.
func from(dir, name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Folder is where Open's folder lies in the repository; "." at its top.
func (r *Repo) Folder() string { return r.prefix }

// NotesDir is a folder for this worktree that outlasts 'git clean'.
func (r *Repo) NotesDir() string { return filepath.Join(r.gitDir, "etl") }

func (r *Repo) full(name string) string { return path.Join(r.prefix, name) }

// relative is the inverse of full. A path outside the folder starts with "..".
func (r *Repo) relative(full string) string {
	name, _ := filepath.Rel(r.prefix, full) // both start from the top
	return name
}
