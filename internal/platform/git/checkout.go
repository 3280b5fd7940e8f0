package git

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// indexLockTimeout is how long Stage waits for another git command to finish with the index.
const indexLockTimeout = 2 * time.Second

// Staged returns the version that the index has of each of these files that it
// has. A file in the middle of a merge has the zero version.
func (r *Repo) Staged(names []string) (map[string]Hash, error) {
	all, err := r.readIndex()
	versions := map[string]Hash{}
	for _, name := range names {
		if version, found := all[r.full(name)]; found {
			versions[name] = version
		}
	}
	return versions, err
}

// index is what git last said of the index, so that each of many jobs needs no process to ask again.
type index struct {
	mu       sync.Mutex
	file     []byte          // the index itself
	versions map[string]Hash // by path from the top
}

// readIndex asks git only if the index file has other bytes than last time.
func (r *Repo) readIndex() (map[string]Hash, error) {
	known := &r.index
	known.mu.Lock()
	defer known.mu.Unlock()
	name := filepath.Join(r.gitDir, "index")
	before, _ := os.ReadFile(name) // Without the file, git is asked each time.
	if before != nil && bytes.Equal(before, known.file) {
		return known.versions, nil
	}
	out, err := r.run("ls-files", "--stage", "-z")
	versions := map[string]Hash{}
	for _, record := range records(out) {
		// A record reads "<mode> <hash> <merge stage>\t<path>".
		details, full, _ := strings.Cut(record, "\t")
		var version Hash
		if fields := strings.Fields(details); fields[2] == "0" {
			version = ParseHash(fields[1])
		}
		versions[full] = version
	}
	if after, _ := os.ReadFile(name); err == nil && bytes.Equal(before, after) {
		known.file, known.versions = before, versions
	}
	return versions, err
}

// Stage puts v's version of these files in the index.
func (r *Repo) Stage(v *Revision, names []string) error {
	staged, err := r.Staged(names)
	if err != nil {
		return err
	}
	tree := v.tree()
	// The entries go as arguments, because a kill could cut standard input short in the middle of a path.
	var entries []string
	for _, name := range names {
		want, err := tree.find(r.full(name), 0)
		if err != nil {
			return &fs.PathError{Op: "stage", Path: name, Err: err}
		}
		version, found := staged[name]
		if found && version.IsZero() {
			return fmt.Errorf("%s is in the middle of a merge", name)
		}
		if version != want.Hash {
			entries = append(entries, "--cacheinfo", fmt.Sprintf("%o,%s,%s", uint32(want.Mode), want.Hash, r.full(name)))
		}
	}
	if len(entries) == 0 {
		return nil
	}
	deadline := time.Now().Add(indexLockTimeout)
	for {
		_, err := r.run(append([]string{"update-index", "--add"}, entries...)...)
		if !mentions(err, "index.lock") || time.Now().After(deadline) {
			return err
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// FastForward moves branch to v, if it is checked out and at v's parent.
// Whatever v changes must be staged already.
func (r *Repo) FastForward(branch string, v *Revision) error {
	head := r.ref("HEAD")
	isMerging := exists(filepath.Join(r.gitDir, "MERGE_HEAD"))
	if r.Branch() != branch || isMerging || !slices.Equal(v.commit.ParentHashes, []Hash{head}) {
		return nil
	}
	_, err := r.run("update-ref", "-m", "etl", "refs/heads/"+branch, v.Hash.String(), head.String())
	return err
}
