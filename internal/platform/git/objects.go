package git

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/storage/filesystem"
)

// objects is the object database, made safe for concurrent use.
type objects struct {
	*filesystem.Storage // the repository's own, which is written to

	mu       sync.Mutex
	searched []*filesystem.Storage // its own, then those it borrows from (clone --reference)
}

func openObjects(commonDir string) *objects {
	const maxStores = 16 // Stores may borrow from each other in a circle.
	o := &objects{}
	recent := cache.NewObjectLRU(32 * cache.MiByte)
	dirs := []string{filepath.Join(commonDir, "objects")}
	for i := 0; i < min(len(dirs), maxStores); i++ {
		folder := allPacks{osfs.New(filepath.Dir(dirs[i]))}
		o.searched = append(o.searched, filesystem.NewStorageWithOptions(folder, recent, filesystem.Options{MaxOpenDescriptors: 16}))
		alternates, _ := os.ReadFile(filepath.Join(dirs[i], "info", "alternates")) // most have none
		for line := range strings.Lines(string(alternates)) {
			dirs = append(dirs, from(dirs[i], strings.TrimSpace(line)))
		}
	}
	o.Storage = o.searched[0]
	return o
}

// allPacks shows go-git the loose-* packs of 'git maintenance', under the only name that it knows.
type allPacks struct{ billy.Filesystem }

func (a allPacks) ReadDir(dir string) ([]fs.FileInfo, error) {
	infos, err := a.Filesystem.ReadDir(dir)
	for i, info := range infos {
		if rest, ok := strings.CutPrefix(info.Name(), "loose-"); ok {
			infos[i] = renamed{info, "pack-" + rest}
		}
	}
	return infos, err
}

func (a allPacks) Open(name string) (billy.File, error) {
	f, err := a.Filesystem.Open(name)
	if rest, ok := strings.CutPrefix(name, "objects/pack/pack-"); ok && errors.Is(err, fs.ErrNotExist) {
		return a.Filesystem.Open("objects/pack/loose-" + rest)
	}
	return f, err
}

type renamed struct {
	fs.FileInfo
	name string
}

func (r renamed) Name() string { return r.name }

// EncodedObject returns an object that is wholly in memory, since go-git's lazy ones share open files.
func (o *objects) EncodedObject(kind plumbing.ObjectType, hash Hash) (plumbing.EncodedObject, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, storage := range o.searched {
		found, err := storage.EncodedObject(kind, hash)
		if errors.Is(err, plumbing.ErrObjectNotFound) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading git object %s: %w", hash, err)
		}
		data, err := content(found)
		return loaded{inMemory(found.Type(), data), hash}, err
	}
	return nil, plumbing.ErrObjectNotFound
}

// loaded saves hashing an object again.
type loaded struct {
	*plumbing.MemoryObject
	hash Hash
}

func (l loaded) Hash() Hash { return l.hash }

func inMemory(kind plumbing.ObjectType, data []byte) *plumbing.MemoryObject {
	object := &plumbing.MemoryObject{}
	object.SetType(kind)
	_, _ = object.Write(data) // cannot fail
	return object
}

func content(object plumbing.EncodedObject) ([]byte, error) {
	r, err := object.Reader()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// refresh notices the packs that have come and gone since they were first listed.
func (o *objects) refresh() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, storage := range o.searched {
		storage.Reindex()
	}
}

func (o *objects) put(encode func(plumbing.EncodedObject) error) (Hash, error) {
	object := &plumbing.MemoryObject{}
	if err := encode(object); err != nil {
		return Hash{}, err
	}
	return o.SetEncodedObject(object)
}

// HashOf names a version of a file.
func HashOf(text []byte) Hash { return plumbing.ComputeHash(plumbing.BlobObject, text) }

// Text returns a version of a file.
func (r *Repo) Text(version Hash) ([]byte, error) {
	object, err := r.objects.EncodedObject(plumbing.BlobObject, version)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		// A clone made with --filter has only the files that it has needed, and git knows where to get the rest.
		text, err := r.run("cat-file", "blob", version.String())
		if err != nil {
			return nil, fmt.Errorf("this clone lacks git object %s, and 'git cat-file blob %[1]s' could not get it: %w", version, err)
		}
		return []byte(text), nil
	}
	if err != nil {
		return nil, err
	}
	return content(object)
}
