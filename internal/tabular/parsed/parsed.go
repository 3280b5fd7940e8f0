// Package parsed keeps the tables that the check of a new pin has read, until a step takes them.
//
// An entry is the very files and queries that tabular.Open gave, so a step cannot tell whether it got
// them from here. It stays on this machine, and losing it costs time and nothing else. Nothing is
// synced: a file that a crash has damaged fails its checksum, and the snapshot is read again.
package parsed

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/files"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/tabular"
)

const (
	version    = 1
	recordFile = "tables.json"
	// lifetime is how long an entry waits for a step, which may run elsewhere, come from the cache or leave the DAG.
	lifetime = 24 * time.Hour

	// MinSize is the size below which a snapshot is read again about as fast as its tables are kept.
	MinSize = 128 << 10
)

// Folder has at most one entry for each snapshot. The zero value keeps nothing.
type Folder struct {
	Dir    string
	Reader string // changes whenever the same file would give other tables
}

// Snapshot is all that a snapshot's tables depend on, besides the reader.
type Snapshot struct {
	URI  dag.URI
	Pin  store.Blob
	Read readopts.Options
}

// record describes an entry.
type record struct {
	Version int               `json:"version"`
	Key     string            `json:"key"`
	Tables  []tabular.Table   `json:"tables"`
	Files   map[string]uint64 `json:"files"` // checksums, by the paths that the queries have
}

func (f Folder) entry(s Snapshot) string {
	return filepath.Join(f.Dir, store.Sum([]byte(s.URI.Path())).MD5)
}

func (f Folder) key(s Snapshot) string {
	read, _ := json.Marshal(s.Read) // It is plain data.
	return store.Sum([]byte(strings.Join([]string{f.Reader, s.URI.Path(), s.Pin.MD5, string(read)}, "\x00"))).MD5
}

// Keep makes an entry of scratch, the folder in which only these tables were opened, and drops the snapshot's last one
// and any that are past their lifetime. A kill leaves a whole entry or none.
func (f Folder) Keep(ctx context.Context, s Snapshot, scratch string, tables []tabular.Table) error {
	if f.Dir == "" {
		return nil
	}
	f.dropExpired()
	if err := os.RemoveAll(f.entry(s)); err != nil || len(tables) == 0 {
		return err
	}
	entries, err := os.ReadDir(scratch)
	if err != nil {
		return err
	}
	r := record{Version: version, Key: f.key(s), Tables: tables, Files: map[string]uint64{}}
	for _, entry := range entries {
		path := filepath.Join(scratch, entry.Name())
		if slices.ContainsFunc(tables, func(t tabular.Table) bool { return reads(t, path) }) {
			r.Files[path], err = checksum(ctx, path)
		} else {
			err = os.RemoveAll(path)
		}
		if err != nil {
			return err
		}
	}
	// A Parquet snapshot is read where it is, and so there is nothing to save.
	if slices.ContainsFunc(tables, func(t tabular.Table) bool { return !r.holdsFileOf(t) }) {
		return nil
	}
	text, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(scratch, recordFile), text, 0o600); err != nil {
		return err
	}
	if err := os.MkdirAll(f.Dir, 0o777); err != nil {
		return err
	}
	return os.Rename(scratch, f.entry(s))
}

// dropExpired leaves what it cannot remove for the next call, or for 'etl gc'.
func (f Folder) dropExpired() {
	entries, _ := os.ReadDir(f.Dir)
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && time.Since(info.ModTime()) > lifetime {
			_ = os.RemoveAll(filepath.Join(f.Dir, entry.Name()))
		}
	}
}

func reads(t tabular.Table, path string) bool { return strings.Contains(t.Query, duck.File(path)) }

func (r record) holdsFileOf(t tabular.Table) bool {
	for path := range r.Files {
		if reads(t, path) {
			return true
		}
	}
	return false
}

// Take moves a snapshot's tables into scratch, and returns them as tabular.Open would. It returns nil if it has none that are whole.
func (f Folder) Take(ctx context.Context, s Snapshot, scratch string) []tabular.Table {
	if f.Dir == "" || s.Pin.Size < MinSize {
		return nil
	}
	var r record
	text, err := os.ReadFile(filepath.Join(f.entry(s), recordFile))
	if err != nil || json.Unmarshal(text, &r) != nil || r.Version != version || r.Key != f.key(s) {
		return nil
	}
	defer os.RemoveAll(f.entry(s))
	dir, err := os.MkdirTemp(scratch, "parsed")
	if err != nil {
		return nil
	}
	for old, want := range r.Files {
		path := filepath.Join(dir, filepath.Base(old))
		if files.LinkOrCopy(ctx, filepath.Join(f.entry(s), filepath.Base(old)), path) != nil {
			return nil
		}
		if found, err := checksum(ctx, path); err != nil || found != want {
			return nil
		}
		for i := range r.Tables {
			r.Tables[i].Query = strings.ReplaceAll(r.Tables[i].Query, duck.File(old), duck.File(path))
		}
	}
	return r.Tables
}

func checksum(ctx context.Context, path string) (uint64, error) {
	file, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	hash := xxh3.New()
	_, err = io.Copy(hash, files.Stoppable(ctx, file))
	return hash.Sum64(), err
}
