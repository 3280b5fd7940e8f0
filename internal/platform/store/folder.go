package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"

	"github.com/etl/etl/internal/platform/files"
)

// Folder is a Store in a directory.
type Folder string

func (f Folder) String() string { return string(f) }

// Path is the file that holds key.
func (f Folder) Path(key string) string { return filepath.Join(string(f), filepath.FromSlash(key)) }

// Get implements Source.
func (f Folder) Get(_ context.Context, key string) (io.ReadCloser, error) {
	return os.Open(f.Path(key))
}

// Size implements Store.
func (f Folder) Size(_ context.Context, key string) (int64, error) {
	info, err := os.Stat(f.Path(key))
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Put implements Store.
func (f Folder) Put(ctx context.Context, key string, r io.Reader, size int64) error {
	path := f.Path(key)
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	err := files.Stream(path, func(w io.Writer) error {
		_, err := io.Copy(w, &sizedReader{ctx, r, size})
		return err
	})
	if err != nil {
		return err
	}
	return files.Sync(dir)
}

// Move is Put for a file on the same file system, which it takes away.
func (f Folder) Move(from, key string) error {
	dir := filepath.Dir(f.Path(key))
	if err := errors.Join(files.Sync(from), os.MkdirAll(dir, 0o777)); err != nil {
		return err
	}
	if err := os.Rename(from, f.Path(key)); err != nil {
		return err
	}
	return files.Sync(dir)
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
