package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/etl/etl/internal/platform/parallel"
)

// The two names in a site's folder that are always ours.
const (
	ledgerFile = ".etl-site.json"
	stageDir   = ".etl-site.tmp"
)

// stagedFiles is where new files wait, laid out as they will be, so that a new folder moves into place at once.
const stagedFiles = stageDir + "/files/"

const ledgerFormat = 1

// ledger lists the files that were written into a folder. No others are ever replaced or deleted.
type ledger struct {
	Format int `json:"format"`
	// Files gives each one's checksum; two, while it is being replaced.
	Files  map[string][]string   `json:"files"`
	Tables map[string]*tableData `json:"tables,omitempty"`
}

// folder is a site being written. Nothing outside stageDir changes until commit. It is safe for concurrent use.
type folder struct {
	root *os.Root // so that neither a link nor a forged ledger leads outside
	old  ledger

	mu     sync.Mutex
	next   ledger
	staged map[string]bool
	count  int
}

func openFolder(ctx context.Context, dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{root: root, staged: map[string]bool{}, next: ledger{ledgerFormat, map[string][]string{}, map[string]*tableData{}}}
	text, err := root.ReadFile(ledgerFile)
	if err == nil && (json.Unmarshal(text, &f.old) != nil || f.old.Format != ledgerFormat) {
		err = fmt.Errorf("%s is damaged, or from a later etl; write to an empty folder", filepath.Join(dir, ledgerFile))
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = f.clearStage(ctx)
	}
	if err == nil {
		err = root.Mkdir(stageDir, 0o777)
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return f, nil
}

func (f *folder) close(ctx context.Context) error {
	return errors.Join(f.clearStage(ctx), f.root.Close())
}

// clearStage deletes stageDir. That can take seconds, so after Ctrl-C it soon leaves the rest to the next run.
func (f *folder) clearStage(ctx context.Context) error {
	return parallel.OrAbandon(ctx, func() error { return f.root.RemoveAll(stageDir) })
}

// scratch returns an unused path in stageDir.
func (f *folder) scratch() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	return filepath.Join(f.root.Name(), stageDir, strconv.Itoa(f.count))
}

func (f *folder) record(name, sum string, staged bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.next.Files[name] = []string{sum}
	if staged {
		f.staged[name] = true
	}
}

// stage has create make a file where it waits for commit. Its folder is mostly there, so that is tried first.
func (f *folder) stage(name string, create func(path string) error) error {
	to := f.path(stagedFiles + name)
	if err := create(to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return create(to)
}

// put writes a file, unless it is there already.
func (f *folder) put(name string, content []byte) error {
	if len(content) > largestFile {
		return fmt.Errorf("%s would pass 100 MB, which web hosts refuse; split its data, or make some of it private", name)
	}
	sum := checksum(int64(len(content)), crc32.ChecksumIEEE(content))
	if slices.Contains(f.old.Files[name], sum) {
		if found, _ := f.sum(name); found == sum {
			f.record(name, sum, false)
			return nil
		}
	}
	f.record(name, sum, true)
	return f.stage(name, func(to string) error { return os.WriteFile(to, content, 0o666) })
}

// adopt makes a duplicate of a file part of the site.
func (f *folder) adopt(ctx context.Context, name, from string, duplicate func(ctx context.Context, from, to string) error) (
	download, error,
) {
	to := f.path(stagedFiles + name)
	_ = os.Remove(to) // A server's earlier attempt may have left one.
	if err := f.stage(name, func(to string) error { return duplicate(ctx, from, to) }); err != nil {
		return download{}, err
	}
	info, err := os.Stat(to)
	if err != nil {
		return download{}, err
	}
	sum, err := sumOf(os.Open(to))
	f.record(name, sum, true)
	return download{name, info.Size()}, err
}

// keep carries files over from the last site if all of them are as they were written.
func (f *folder) keep(ctx context.Context, names []string) bool {
	for _, name := range names {
		sum, _ := f.sum(name)
		if ctx.Err() != nil || !slices.Equal(f.old.Files[name], []string{sum}) {
			return false
		}
	}
	for _, name := range names {
		f.record(name, f.old.Files[name][0], false)
	}
	return true
}

func checksum(size int64, crc uint32) string { return fmt.Sprintf("%d:%08x", size, crc) }

func (f *folder) sum(name string) (string, error) { return sumOf(f.root.Open(name)) }

func sumOf(file *os.File, err error) (string, error) {
	if err != nil {
		return "", err
	}
	defer file.Close()
	h := crc32.NewIEEE()
	size, err := io.Copy(h, file)
	return checksum(size, h.Sum32()), err
}

func (f *folder) path(name string) string {
	return filepath.Join(f.root.Name(), filepath.FromSlash(name))
}
