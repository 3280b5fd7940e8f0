// Package cache shares built datasets between machines.
//
// An entry maps a step's table key to its manifest, and blobs hold the files
// that manifests name. Blobs are written first and deleted last, and all that is
// read is verified, so the worst that a cache can do is miss.
package cache

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// The prefixes carry the format's version, and keep trimming away from
// snapshots where one location serves as both store and cache.
const (
	entryPrefix = "etl-cache-1/steps/"
	blobPrefix  = "etl-cache-1/blobs/"
)

// Cache is entries and blobs in a store. It is safe for concurrent use.
type Cache struct {
	Store store.Trimmable
	// Patience is how long a transfer may make no progress.
	Patience time.Duration
}

// Open returns the workspace's cache, or nil if it has none. It contacts nothing.
func Open(ws *workspace.Workspace) (*Cache, error) {
	if ws.Settings.Cache == "" {
		return nil, nil
	}
	place, err := store.Open(ws.Settings.Cache, ws.Root)
	if err != nil {
		return nil, fmt.Errorf("cache: %w", err)
	}
	trimmable, ok := place.(store.Trimmable)
	if !ok {
		return nil, fmt.Errorf("cache: %s cannot be listed; give a folder or s3://bucket/prefix", place)
	}
	return &Cache{Store: trimmable, Patience: 30 * time.Second}, nil
}

func (c *Cache) String() string { return c.Store.String() }

// Lost reports whether err says that something is missing or damaged, as opposed to out of reach.
func Lost(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, store.ErrCorrupt) }

// Has reports whether the cache holds something of b's name and size.
func (c *Cache) Has(ctx context.Context, b store.Blob) (has bool, err error) {
	err = c.unlessStalled(ctx, func(ctx context.Context, _ progress) error {
		size, err := c.Store.Size(ctx, blobPrefix+b.Key())
		has = err == nil && size == b.Size
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return has, err
}

// Download writes b to a file. After an error the file may hold a part of it.
func (c *Cache) Download(ctx context.Context, b store.Blob, path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(c.get(ctx, blobPrefix+b.Key(), f, b.Verify), f.Close())
}

// Read returns a blob that Write stored.
func (c *Cache) Read(ctx context.Context, b store.Blob) ([]byte, error) {
	var data bytes.Buffer
	err := c.get(ctx, blobPrefix+b.Key(), &data, b.Verify)
	return data.Bytes(), err
}

// Upload stores the file that holds b, over any damaged copy.
func (c *Cache) Upload(ctx context.Context, b store.Blob, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return c.put(ctx, blobPrefix+b.Key(), b.Verify(f), b.Size)
}

// Write stores data as a blob.
func (c *Cache) Write(ctx context.Context, data []byte) (store.Blob, error) {
	b := store.Sum(data)
	return b, c.put(ctx, blobPrefix+b.Key(), bytes.NewReader(data), b.Size)
}

func (c *Cache) get(ctx context.Context, key string, to io.Writer, verify func(io.Reader) io.Reader) error {
	return c.unlessStalled(ctx, func(ctx context.Context, w progress) error {
		body, err := c.Store.Get(ctx, key)
		if err != nil {
			return err
		}
		defer body.Close()
		_, err = io.Copy(to, verify(io.TeeReader(body, w)))
		return err
	})
}

func (c *Cache) put(ctx context.Context, key string, r io.Reader, size int64) error {
	// S3 reads a whole part before it sends any, so sending looks like a stall. Allow it the time that a slow link needs.
	const partBytes, slowestBytesPerSecond = 16 << 20, 50 << 10
	slow := Cache{Store: c.Store, Patience: c.Patience + time.Duration(min(size, partBytes)/slowestBytesPerSecond)*time.Second}
	return slow.unlessStalled(ctx, func(ctx context.Context, w progress) error {
		return c.Store.Put(ctx, key, io.TeeReader(r, w), size)
	})
}

// progress is a writer that is called whenever bytes move.
type progress func()

func (w progress) Write(p []byte) (int, error) {
	w()
	return len(p), nil
}

// unlessStalled runs a transfer, and ends it if it stalls, since a build can do without it.
func (c *Cache) unlessStalled(parent context.Context, transfer func(context.Context, progress) error) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	timer := time.AfterFunc(c.Patience, cancel)
	defer timer.Stop()
	err := transfer(ctx, func() { timer.Reset(c.Patience) })
	if err != nil && ctx.Err() != nil && parent.Err() == nil {
		return fmt.Errorf("%s gave no answer for %s", c, c.Patience)
	}
	return err
}
