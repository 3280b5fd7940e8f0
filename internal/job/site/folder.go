package site

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
)

// The two names in a site's folder that are always ours.
const (
	ledgerFile = ".etl-site.json"
	stageDir   = ".etl-site.tmp"
)

const ledgerFormat = 1

// ledger lists the files that were written into a folder. No others are ever replaced or deleted.
type ledger struct {
	Format int `json:"format"`
	// Files gives each one's checksum; two, while it is being replaced.
	Files  map[string][]string   `json:"files"`
	Tables map[string]*tableData `json:"tables,omitempty"`
}

// folder is a site being written. New files wait in stageDir until commit. It is safe for concurrent use.
type folder struct {
	root *os.Root // so that neither a link nor a forged ledger leads outside
	old  ledger

	mu     sync.Mutex
	next   ledger
	staged map[string]string // name to its name in stageDir
	count  int
}

func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, staged: map[string]string{}, next: ledger{ledgerFormat, map[string][]string{}, map[string]*tableData{}}}
	text, err := root.ReadFile(ledgerFile)
	if err == nil && (json.Unmarshal(text, &f.old) != nil || f.old.Format != ledgerFormat) {
		err = fmt.Errorf("%s is damaged, or from a later etl; write to an empty folder", filepath.Join(dir, ledgerFile))
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(root.RemoveAll(stageDir), root.Mkdir(stageDir, 0o777))
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return f, nil
}

func (f *folder) close() error { return errors.Join(f.root.RemoveAll(stageDir), f.root.Close()) }

// scratch returns an unused path in stageDir.
func (f *folder) scratch() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	return filepath.Join(f.root.Name(), stageDir, strconv.Itoa(f.count))
}

func (f *folder) record(name, sum, scratch string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.next.Files[name] = []string{sum}
	if scratch != "" {
		f.staged[name] = stageDir + "/" + filepath.Base(scratch)
	}
}

// put writes a file, unless it is there already.
func (f *folder) put(name string, content []byte) error {
	if len(content) > largestFile {
		return fmt.Errorf("%s would pass 100 MB, which web hosts refuse; split its data, or make some of it private", name)
	}
	sum := checksum(int64(len(content)), crc32.ChecksumIEEE(content))
	if slices.Contains(f.old.Files[name], sum) {
		if found, _ := f.sum(name); found == sum {
			f.record(name, sum, "")
			return nil
		}
	}
	scratch := f.scratch()
	f.record(name, sum, scratch)
	return os.WriteFile(scratch, content, 0o666)
}

// adopt makes a duplicate of a file part of the site.
func (f *folder) adopt(name, from string, duplicate func(from, to string) error) (download, error) {
	scratch := f.scratch()
	if err := duplicate(from, scratch); err != nil {
		return download{}, err
	}
	info, err := os.Stat(scratch)
	if err != nil {
		return download{}, err
	}
	sum, err := f.sum(stageDir + "/" + filepath.Base(scratch))
	f.record(name, sum, scratch)
	return download{name, info.Size()}, err
}

// keep carries files over from the last site if all of them are as they were written.
func (f *folder) keep(names []string) bool {
	for _, name := range names {
		if sum, _ := f.sum(name); !slices.Equal(f.old.Files[name], []string{sum}) {
			return false
		}
	}
	for _, name := range names {
		f.record(name, f.old.Files[name][0], "")
	}
	return true
}

func checksum(size int64, crc uint32) string { return fmt.Sprintf("%d:%08x", size, crc) }

func (f *folder) sum(name string) (string, error) {
	file, err := f.root.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := crc32.NewIEEE()
	size, err := io.Copy(h, file)
	return checksum(size, h.Sum32()), err
}

// commit moves the new files into place and deletes the obsolete ones. It returns
// those that it left because someone had changed them. After a kill at any
// point, the ledger still lists every file that was written.
func (f *folder) commit() (left []string, err error) {
	names := slices.Sorted(maps.Keys(f.staged))
	both := ledger{Format: ledgerFormat, Files: map[string][]string{}}
	maps.Copy(both.Files, f.old.Files)
	for _, name := range names {
		both.Files[name] = slices.Concat(f.old.Files[name], f.next.Files[name])
		if sum, err := f.sum(name); err == nil && !slices.Contains(both.Files[name], sum) {
			return nil, fmt.Errorf("%s is in the way: etl site did not write it, or it was edited since; move it, or use another folder", f.path(name))
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("something is in the way of %s: %w; move it, or use another folder", f.path(name), err)
		}
	}
	if err := f.save(both); err != nil {
		return nil, err
	}
	made := map[string]bool{}
	for _, pages := range []bool{false, true} { // data before what points at it
		for _, name := range names {
			if (path.Ext(name) == ".html") != pages {
				continue
			}
			if dir := path.Dir(name); !made[dir] {
				made[dir], err = true, f.root.MkdirAll(dir, 0o777)
			}
			if err := errors.Join(err, f.root.Rename(f.staged[name], name)); err != nil {
				return nil, err
			}
		}
	}
	if left, err = f.prune(); err != nil {
		return nil, err
	}
	return left, f.save(f.next)
}

func (f *folder) prune() (left []string, err error) {
	for _, name := range slices.Sorted(maps.Keys(f.old.Files)) {
		if f.next.Files[name] != nil {
			continue
		}
		sum, err := f.sum(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil || !slices.Contains(f.old.Files[name], sum) {
			left = append(left, f.path(name))
			continue
		}
		if err := f.root.Remove(name); err != nil {
			return nil, err
		}
		// A folder's name can be private too. Remove fails on one that is not empty.
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := f.root.Lstat(dir); err != nil || !info.IsDir() || f.root.Remove(dir) != nil {
				break
			}
		}
	}
	return left, nil
}

func (f *folder) path(name string) string {
	return filepath.Join(f.root.Name(), filepath.FromSlash(name))
}

func (f *folder) save(l ledger) error {
	const fresh = stageDir + "/ledger"
	if err := f.root.WriteFile(fresh, toJSON(l), 0o666); err != nil {
		return err
	}
	return f.root.Rename(fresh, ledgerFile)
}
