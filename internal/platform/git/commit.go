package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Commit makes a child of parent in which files have the given text. No ref points at it yet.
func (r *Repo) Commit(parent *Revision, message string, files map[string][]byte) (*Revision, error) {
	blobs := map[string]Hash{}
	for name, text := range files {
		hash, err := r.objects.SetEncodedObject(inMemory(plumbing.BlobObject, text))
		if err != nil {
			return nil, err
		}
		blobs[r.full(name)] = hash
	}
	tree, err := r.editTree(parent.commit.TreeHash, blobs)
	if err != nil {
		return nil, err
	}
	config, err := r.config()
	if err != nil {
		return nil, err
	}
	commit := object.Commit{
		Author: signature(config, "author"), Committer: signature(config, "committer"),
		Message: strings.TrimSpace(message) + "\n", TreeHash: tree, ParentHashes: []Hash{parent.Hash},
	}
	hash, err := r.objects.put(commit.Encode)
	if err != nil {
		return nil, err
	}
	return r.Revision(hash)
}

// editTree returns a copy of a tree, or of none, that has these blobs.
func (r *Repo) editTree(hash Hash, blobs map[string]Hash) (edited Hash, err error) {
	tree := &object.Tree{}
	if !hash.IsZero() {
		if tree, err = object.GetTree(r.objects, hash); err != nil {
			return hash, err
		}
	}
	entry := func(name string, mode filemode.FileMode) *object.TreeEntry {
		i := slices.IndexFunc(tree.Entries, func(e object.TreeEntry) bool { return e.Name == name })
		if i < 0 {
			i = len(tree.Entries)
			tree.Entries = append(tree.Entries, object.TreeEntry{Name: name, Mode: mode})
		}
		return &tree.Entries[i]
	}
	folders := map[string]map[string]Hash{}
	for name, blob := range blobs {
		folder, rest, nested := strings.Cut(name, "/")
		switch {
		case !nested:
			entry(name, filemode.Regular).Hash = blob
		case folders[folder] == nil:
			folders[folder] = map[string]Hash{rest: blob}
		default:
			folders[folder][rest] = blob
		}
	}
	for name, inside := range folders {
		folder := entry(name, filemode.Dir)
		if folder.Mode != filemode.Dir {
			return hash, fmt.Errorf("%s is no folder on the remote", name)
		}
		if folder.Hash, err = r.editTree(folder.Hash, inside); err != nil {
			return hash, err
		}
	}
	sorted := object.TreeEntrySorter(tree.Entries)
	sort.Sort(sorted)
	return r.objects.put((&object.Tree{Entries: sorted}).Encode)
}

// signature is git's idea of the author or committer. An unattended machine often has none.
func signature(config map[string]string, role string) object.Signature {
	field := func(name, otherwise string) string {
		variable := strings.ToUpper("GIT_" + role + "_" + name)
		value := cmp.Or(os.Getenv(variable), config[role+"."+name], config["user."+name], otherwise)
		return strings.NewReplacer("<", "", ">", "", "\n", " ").Replace(value)
	}
	return object.Signature{Name: field("name", "etl"), Email: field("email", "etl@localhost"), When: time.Now()}
}

// audit reads v back, and fails unless all that it does is to write regular files among allowed.
func (v *Revision) audit(ctx context.Context, allowed []string) error {
	if len(v.commit.ParentHashes) != 1 {
		return fmt.Errorf("commit %s must have one parent", v)
	}
	parent, err := v.repo.Revision(v.commit.ParentHashes[0])
	if err != nil {
		return err
	}
	before, err := parent.commit.Tree()
	if err != nil {
		return err
	}
	after, err := v.commit.Tree()
	if err != nil {
		return err
	}
	changes, err := object.DiffTreeContext(ctx, before, after)
	if err != nil {
		return err
	}
	var strays []string
	for _, change := range changes {
		name := v.repo.relative(cmp.Or(change.To.Name, change.From.Name))
		switch {
		case change.To.Name == "":
			strays = append(strays, name+" (deleted)")
		case !isRegular(change.To.TreeEntry.Mode):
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
