package git

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// audit reads v back, and fails unless all that it does is to write regular files among allowed.
func (v *Revision) audit(allowed []string) error {
	if len(v.commit.ParentHashes) != 1 {
		return fmt.Errorf("commit %s must have one parent", v)
	}
	parent, err := v.repo.Revision(v.commit.ParentHashes[0])
	if err != nil {
		return err
	}
	changes := map[string]filemode.FileMode{}
	if err := v.repo.diffTrees(".", parent.commit.TreeHash, v.commit.TreeHash, changes); err != nil {
		return err
	}
	var strays []string
	for _, full := range slices.Sorted(maps.Keys(changes)) {
		name := v.repo.relative(full)
		switch {
		case changes[full] == filemode.Empty:
			strays = append(strays, name+" (deleted)")
		case !isRegular(changes[full]):
			strays = append(strays, name+" (no regular file)")
		case !slices.Contains(allowed, name):
			strays = append(strays, name)
		}
	}
	if len(strays) > 0 {
		list := strings.Join(strays, "\n  ")
		return fmt.Errorf("nothing was pushed, because the commit reaches outside the files that were listed:\n  %s", list)
	}
	return nil
}

// diffTrees adds to changes the new mode of each file that differs between two
// trees of dir; a deleted file's is empty. It reads only the folders that
// differ, whereas go-git's DiffTree reads all those beside them too.
func (r *Repo) diffTrees(dir string, before, after Hash, changes map[string]filemode.FileMode) error {
	// A name is a file or a folder on each side, and the other is left zero.
	type side struct {
		file   object.TreeEntry
		folder Hash
	}
	children := map[string][2]side{}
	for i, hash := range []Hash{before, after} {
		entries, err := r.treeEntries(hash)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			sides := children[entry.Name]
			if entry.Mode == filemode.Dir {
				sides[i].folder = entry.Hash
			} else {
				sides[i].file = entry
			}
			children[entry.Name] = sides
		}
	}
	for name, sides := range children {
		was, now := sides[0], sides[1]
		if was.file != now.file {
			changes[path.Join(dir, name)] = now.file.Mode
		}
		if was.folder != now.folder {
			if err := r.diffTrees(path.Join(dir, name), was.folder, now.folder, changes); err != nil {
				return err
			}
		}
	}
	return nil
}
