package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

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
		n, err := io.Copy(w, cancellable{ctx, r})
		if err == nil && n != size {
			return fmt.Errorf("%s: got %d bytes of %d", path, n, size)
		}
		return err
	})
	if err != nil {
		return err
	}
	return files.Sync(dir)
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
