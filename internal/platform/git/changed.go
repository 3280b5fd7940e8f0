package git

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
	"github.com/go-git/go-git/v5/plumbing/format/index"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Changed lists, sorted, the files that the working tree has added, edited or
// deleted since base, committed or not. New files that git ignores are left
// out. Given paths, it looks only at and under them. For a branch's own
// changes, take base from ForkPoint.
func (r *Repo) Changed(base *Revision, paths ...string) ([]string, error) {
	c := comparison{repo: r, trees: &treeFS{repo: r}, staged: map[string]*index.Entry{}}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, name := range paths {
		c.wanted = append(c.wanted, r.full(name))
	}
	// The index only saves reading files, so one that go-git cannot read is passed over.
	if staging, err := r.readIndex(); err == nil {
		for _, entry := range staging.Entries {
			if entry.ModifiedAt.Before(staging.written) {
				c.staged[entry.Name] = entry
			}
		}
	}
	ignored := readIgnored(from(r.top, cmp.Or(r.config.get("core.excludesFile"), filepath.Join(userConfigDir(), "ignore"))), ".")
	ignored = append(ignored, readIgnored(filepath.Join(r.commonDir, "info", "exclude"), ".")...)
	err := c.folder(".", base.commit.TreeHash, true, ignored)
	slices.Sort(c.changed)
	return c.changed, err
}

type comparison struct {
	repo    *Repo
	trees   *treeFS
	staged  map[string]*index.Entry
	wanted  []string
	changed []string
}

func readIgnored(file, dir string) (patterns []gitignore.Pattern) {
	text, _ := os.ReadFile(file) // most folders have none
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
	}
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, domain))
		}
	}
	return patterns
}

func within(name, dir string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// folder compares a folder with a tree, either of which may be absent.
func (c *comparison) folder(dir string, tree Hash, onDisk bool, ignored []gitignore.Pattern) error {
	type sides struct {
		before object.TreeEntry
		now    fs.DirEntry
	}
	children := map[string]sides{}
	if !tree.IsZero() {
		entries, err := c.trees.entries(tree)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			children[entry.Name] = sides{before: entry}
		}
	}
	if onDisk {
		entries, err := os.ReadDir(filepath.Join(c.repo.top, dir))
		if err != nil {
			return err
		}
		for _, entry := range entries {
			children[entry.Name()] = sides{children[entry.Name()].before, entry}
		}
		if children[".gitignore"].now != nil {
			ignored = slices.Concat(ignored, readIgnored(filepath.Join(c.repo.top, dir, ".gitignore"), dir))
		}
	}
	for _, child := range slices.Sorted(maps.Keys(children)) {
		name, before, now := path.Join(dir, child), children[child].before, children[child].now
		if child == ".git" || before.Mode == filemode.Submodule ||
			!slices.ContainsFunc(c.wanted, func(wanted string) bool { return within(name, wanted) || within(wanted, name) }) ||
			before.Name == "" && c.staged[name] == nil && gitignore.NewMatcher(ignored).Match(strings.Split(name, "/"), now.IsDir()) {
			continue
		}
		var subtree, was, is Hash
		if before.Mode == filemode.Dir {
			subtree = before.Hash
		} else {
			was = before.Hash
		}
		isDir := now != nil && now.IsDir()
		var err error
		if now != nil && !isDir {
			is, err = c.version(name, now, was)
		}
		if err == nil && (isDir || !subtree.IsZero()) {
			err = c.folder(name, subtree, isDir, ignored)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // an editor's file may vanish meanwhile
			return err
		}
		if is != was {
			c.changed = append(c.changed, c.repo.relative(name))
		}
	}
	return nil
}

func (c *comparison) version(name string, entry fs.DirEntry, was Hash) (Hash, error) {
	info, err := entry.Info()
	if err != nil {
		return Hash{}, err
	}
	file := filepath.Join(c.repo.top, name)
	switch staged := c.staged[name]; {
	case staged != nil && staged.ModifiedAt.Equal(info.ModTime()) && int64(staged.Size) == info.Size():
		return staged.Hash, nil
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(file)
		return HashOf([]byte(target)), err
	case !info.Mode().IsRegular():
		return Hash{}, nil
	case was.IsZero(): // new, whatever it holds
		return HashOf(nil), nil
	}
	text, err := os.ReadFile(file)
	return HashOf(text), err
}
