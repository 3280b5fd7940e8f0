package store

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Trimmable is a Store that can be listed and emptied, as a cache must be.
// Code that handles snapshots takes a Store, and so cannot delete one.
type Trimmable interface {
	Store
	// List yields each key that starts with prefix, in no order, and ends at
	// the first error. A Put that has not finished is not listed.
	List(ctx context.Context, prefix string) iter.Seq2[Entry, error]
	// Delete removes key. A missing one is no error.
	Delete(ctx context.Context, key string) error
}

// Entry describes what a key holds.
type Entry struct {
	Key     string
	Size    int64
	Written time.Time
}

// List implements Trimmable.
func (f Folder) List(ctx context.Context, prefix string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		start := "."
		if i := strings.LastIndex(prefix, "/"); i > 0 {
			start = prefix[:i]
		}
		err := fs.WalkDir(os.DirFS(filepath.Clean(string(f))), start, func(key string, d fs.DirEntry, err error) error {
			var info fs.FileInfo
			// Put's temporary files start with a dot.
			isBlob := err == nil && !d.IsDir() && !strings.HasPrefix(d.Name(), ".")
			if isBlob && strings.HasPrefix(key, prefix) {
				info, err = d.Info()
			}
			switch {
			case errors.Is(err, fs.ErrNotExist): // never written, or deleted meanwhile
			case err != nil:
				return err
			case info != nil && !yield(Entry{key, info.Size(), info.ModTime()}, nil):
				return fs.SkipAll
			}
			return ctx.Err()
		})
		if err != nil {
			yield(Entry{}, err)
		}
	}
}

// Delete implements Trimmable.
func (f Folder) Delete(_ context.Context, key string) error {
	if err := os.Remove(f.Path(key)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
