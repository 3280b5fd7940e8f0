package store

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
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
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithPermissions(0o666))
	if err != nil {
		return err
	}
	defer func() { _ = pending.Cleanup() }()
	n, err := io.Copy(pending, cancellable{ctx, r})
	if err != nil {
		return err
	}
	if n != size {
		return fmt.Errorf("%s: got %d bytes of %d", path, n, size)
	}
	if err := pending.CloseAtomicallyReplace(); err != nil {
		return err
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer d.Close()
	return d.Sync()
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
