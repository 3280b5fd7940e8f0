package git

import (
	"cmp"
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
func (r *Repo) editTree(hash Hash, blobs map[string]Hash) (Hash, error) {
	entries, err := r.treeEntries(hash)
	if err != nil {
		return hash, err
	}
	entry := func(name string, mode filemode.FileMode) *object.TreeEntry {
		i := slices.IndexFunc(entries, func(e object.TreeEntry) bool { return e.Name == name })
		if i < 0 {
			i = len(entries)
			entries = append(entries, object.TreeEntry{Name: name, Mode: mode})
		}
		return &entries[i]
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
	sort.Sort(object.TreeEntrySorter(entries))
	return r.objects.put((&object.Tree{Entries: entries}).Encode)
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
