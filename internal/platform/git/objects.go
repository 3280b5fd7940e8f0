package git

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/google/renameio/v2"
)

// objects is the object database, made safe for concurrent use.
type objects struct {
	*filesystem.Storage // the repository's own, which is written to

	dir      string
	mu       sync.Mutex
	searched []*filesystem.Storage // its own, then those it borrows from (clone --reference)
}

func openObjects(commonDir string) *objects {
	o := &objects{dir: commonDir}
	recent := cache.NewObjectLRU(32 * cache.MiByte)
	for dirs := []string{filepath.Join(commonDir, "objects")}; len(dirs) > 0 && len(o.searched) < 16; dirs = dirs[1:] {
		o.searched = append(o.searched, filesystem.NewStorageWithOptions(allPacks{osfs.New(filepath.Dir(dirs[0]))}, recent, filesystem.Options{MaxOpenDescriptors: 16}))
		alternates, _ := os.ReadFile(filepath.Join(dirs[0], "info", "alternates")) // most have none
		for line := range strings.Lines(string(alternates)) {
			dirs = append(dirs, from(dirs[0], strings.TrimSpace(line)))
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

// putPack keeps a fetched pack, whole or not at all; go-git writes its index in place.
func (o *objects) putPack(r io.Reader) error {
	dir := filepath.Join(o.dir, "objects", "pack")
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	pack, err := os.CreateTemp(dir, "tmp_pack_") // 'git gc' knows the name
	if err != nil {
		return err
	}
	defer os.Remove(pack.Name())
	defer pack.Close()
	if _, err := io.Copy(pack, r); err != nil {
		return err
	}
	if _, err := pack.Seek(0, io.SeekStart); err != nil {
		return err
	}
	var indexer idxfile.Writer
	parser, err := packfile.NewParser(packfile.NewScanner(pack), &indexer)
	if err != nil {
		return err
	}
	checksum, err := parser.Parse()
	if err != nil {
		return err
	}
	index, err := indexer.Index()
	if err != nil {
		return err
	}
	if count, _ := index.Count(); count == 0 {
		return nil
	}
	var encoded bytes.Buffer
	if _, err := idxfile.NewEncoder(&encoded).Encode(index); err != nil {
		return err
	}
	name := filepath.Join(dir, "pack-"+checksum.String())
	err = errors.Join(pack.Chmod(0o444), pack.Sync(), renameio.WriteFile(name+".idx", encoded.Bytes(), 0o444, renameio.WithTempDir(filepath.Dir(dir))))
	if err != nil {
		return err
	}
	defer o.refresh()
	return os.Rename(pack.Name(), name+".pack")
}

// HashOf names a version of a file.
func HashOf(text []byte) Hash { return plumbing.ComputeHash(plumbing.BlobObject, text) }

// Text returns a version of a file.
func (r *Repo) Text(version Hash) ([]byte, error) {
	object, err := r.objects.EncodedObject(plumbing.BlobObject, version)
	if errors.Is(err, plumbing.ErrObjectNotFound) {
		// A clone made with --filter has only the files that it has needed, and git knows where to get the rest.
		cmd := exec.Command("git", "cat-file", "blob", version.String())
		cmd.Dir, cmd.Env = r.top, append(childEnvironment(), "GIT_TERMINAL_PROMPT=0")
		text, err := cmd.Output()
		if err != nil {
			return nil, fmt.Errorf("this clone lacks git object %s, and 'git cat-file blob %[1]s' could not get it: %w", version, err)
		}
		return text, nil
	}
	if err != nil {
		return nil, err
	}
	return content(object)
}
