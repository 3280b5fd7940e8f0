// Package git reads a git repository, and adds commits to a remote branch
// without going through the checkout's index, HEAD or hooks.
//
// The git program does transport, credentials, configuration, ancestry and the index.
// go-git reads revisions and builds and audits commits, where a process for
// each object would be slow.
package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/etl/etl/internal/platform/files"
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
	top       string                            // of the working tree
	prefix    string                            // from top to the folder; "." if they are the same
	gitDir    string                            // this worktree's HEAD and index
	commonDir string                            // what linked worktrees share
	config    func() (map[string]string, error) // read on first use
	objects   *objects
	index     index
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
	out, err := r.run("rev-parse", "--git-dir", "--git-common-dir", "--show-object-format")
	if err != nil {
		return nil, err
	}
	answers := strings.Split(out, "\n")
	r.gitDir = from(r.top, answers[0])
	r.commonDir = from(r.top, answers[1])
	if answers[2] == "sha256" || exists(filepath.Join(r.commonDir, "reftable")) {
		return nil, fmt.Errorf("%s uses SHA-256 or reftable, and etl reads only SHA-1 and ref files; use a clone made that way", r.top)
	}
	r.config = sync.OnceValues(r.readConfig)
	folder := dotgit.NewRepositoryFilesystem(osfs.New(r.gitDir), osfs.New(r.commonDir))
	storage := filesystem.NewStorageWithOptions(folder, cache.NewObjectLRU(32*cache.MiByte), filesystem.Options{MaxOpenDescriptors: 16})
	r.objects = &objects{Storage: storage, repo: r}
	return r, nil
}

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// from resolves a path that may be relative to dir.
func from(dir, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}

// Lock keeps other etl processes from updating the repository. Hold it from the
// Fetch that a commit is built on until its Push, Stage and FastForward are done.
func (r *Repo) Lock(ctx context.Context, waiting func()) (unlock func(), err error) {
	return files.Lock(ctx, filepath.Join(r.commonDir, "etl", "lock"), waiting)
}

// Folder is where Open's folder lies in the repository; "." at its top.
func (r *Repo) Folder() string { return r.prefix }

// NotesDir is a folder for this worktree that outlasts 'git clean'.
func (r *Repo) NotesDir() string { return filepath.Join(r.gitDir, "etl") }

// full gives a path from the top of the repository, as git writes it.
func (r *Repo) full(name string) string {
	full, _ := filepath.Rel(r.top, from(filepath.Join(r.top, r.prefix), name)) // both are absolute
	return full
}

// relative is the inverse of full. A path outside the folder starts with "..".
func (r *Repo) relative(full string) string {
	name, _ := filepath.Rel(r.prefix, full) // both start from the top
	return name
}
