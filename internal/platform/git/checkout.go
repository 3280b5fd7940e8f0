package git

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// staging is git's index.
type staging struct {
	index.Index
	written time.Time
	data    []byte
}

func (r *Repo) indexFile() string { return filepath.Join(r.gitDir, "index") }

func (r *Repo) readIndex() (*staging, error) {
	info, err := os.Stat(r.indexFile())
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(r.indexFile())
	if err != nil {
		return nil, err
	}
	if s := r.index.Load(); s != nil && bytes.Equal(s.data, data) {
		return s, nil
	}
	s := &staging{written: info.ModTime(), data: data}
	err = index.NewDecoder(bytes.NewReader(data)).Decode(&s.Index)
	if errors.Is(err, index.ErrUnknownExtension) {
		err = errors.New("etl cannot read a split or sparse index; turn off core.splitIndex and index.sparse")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.indexFile(), err)
	}
	r.index.Store(s)
	return s, nil
}

func (s *staging) find(full string) (int, bool) {
	return slices.BinarySearchFunc(s.Entries, full, func(e *index.Entry, name string) int { return strings.Compare(e.Name, name) })
}

// Staged returns the version that the index has of each of these files that it has.
func (r *Repo) Staged(names []string) (map[string]Hash, error) {
	s, err := r.readIndex()
	if err != nil {
		return nil, err
	}
	versions := map[string]Hash{}
	for _, name := range names {
		if i, found := s.find(r.full(name)); found {
			versions[name] = s.Entries[i].Hash
		}
	}
	return versions, nil
}

// Stage puts v's version of these files in the index.
func (r *Repo) Stage(v *Revision, names []string) error {
	tree := treeFS{repo: r, root: v.commit.TreeHash}
	return r.replace(r.indexFile(), func() ([]byte, error) {
		s, err := r.readIndex()
		if err != nil {
			return nil, err
		}
		r.index.Store(nil) // it is edited in place
		changed, marked := false, s.assumedUnchanged()
		for _, name := range names {
			want, err := tree.find(r.full(name), 0)
			if err != nil {
				return nil, &fs.PathError{Op: "stage", Path: name, Err: err}
			}
			// Without a size or times, git compares the content at its next look.
			entry := &index.Entry{Name: r.full(name), Hash: want.Hash, Mode: want.Mode}
			switch i, found := s.find(entry.Name); {
			case !found:
				s.Entries, changed = slices.Insert(s.Entries, i, entry), true
			case s.Entries[i].Stage != 0:
				return nil, fmt.Errorf("%s is in the middle of a merge", name)
			case s.Entries[i].Hash != want.Hash:
				s.Entries[i], changed = entry, true
			}
		}
		if !changed {
			return nil, nil
		}
		// Git distrusts the times of files as new as its index. A newer index must not hide their edits.
		for _, entry := range s.Entries {
			if entry.ModifiedAt.Unix() >= s.written.Unix() {
				entry.Size = 0
			}
		}
		encoded := bytes.NewBuffer(s.data[:0])
		if err := index.NewEncoder(encoded).Encode(&s.Index); err != nil {
			return nil, err
		}
		s.data = encoded.Bytes()
		s.assumeUnchanged(marked)
		return s.data, nil
	})
}

// FastForward moves branch to v, if it is checked out and at v's parent.
// Whatever v changes must be staged already.
func (r *Repo) FastForward(branch string, v *Revision) error {
	if r.Branch() != branch || exists(filepath.Join(r.gitDir, "MERGE_HEAD")) {
		return nil
	}
	return r.moveRef("refs/heads/"+branch, v.Hash, func(old Hash) bool { return slices.Equal(v.commit.ParentHashes, []Hash{old}) })
}

func (r *Repo) moveRef(name string, to Hash, allowed func(old Hash) bool) error {
	return r.replace(filepath.Join(r.commonDir, name), func() ([]byte, error) {
		old, _ := r.ref(name)
		if old == to || !allowed(old) {
			return nil, nil
		}
		// 'git pull --rebase' reads the log, where there is one.
		if log, err := os.OpenFile(filepath.Join(r.commonDir, "logs", name), os.O_WRONLY|os.O_APPEND, 0); err == nil {
			who := r.signature("committer")
			fmt.Fprintf(log, "%s %s %s <%s> %d %s\tetl\n", old, to, who.Name, who.Email, who.When.Unix(), who.When.Format("-0700"))
			log.Close()
		}
		return []byte(to.String() + "\n"), nil
	})
}
