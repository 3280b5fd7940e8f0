package cache

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/store"
)

// transfers is how many of one step's files move at once.
const transfers = 8

// entry is a step's result. It holds its own time, because a store gives that only in a listing.
type entry struct {
	Written  time.Time       `json:"written"`
	MD5      string          `json:"md5"` // of Manifest
	Manifest json.RawMessage `json:"manifest"`
}

func entryKey(key string) string { return entryPrefix + key[:2] + "/" + key[2:] }

// Lookup returns the manifest stored under a table key, and when it was written. It checks no blob.
func (c *Cache) Lookup(ctx context.Context, key string) (dataset.Manifest, time.Time, error) {
	return c.load(ctx, entryKey(key))
}

func (c *Cache) load(ctx context.Context, name string) (m dataset.Manifest, written time.Time, err error) {
	const largest = 256 << 20
	var text bytes.Buffer
	if err := c.get(ctx, name, &text, func(r io.Reader) io.Reader { return io.LimitReader(r, largest) }); err != nil {
		return m, written, err
	}
	var e entry
	intact := json.Unmarshal(text.Bytes(), &e) == nil && store.Sum(e.Manifest).MD5 == e.MD5
	if !intact || json.Unmarshal(e.Manifest, &m) != nil || !belongsAt(m, name) {
		return dataset.Manifest{}, written, fmt.Errorf("its entry is %w", store.ErrCorrupt)
	}
	return m.Bare(), e.Written, nil
}

// belongsAt reports whether m is the manifest for an entry's name, and all its files stay inside a dataset's folder.
func belongsAt(m dataset.Manifest, name string) bool {
	unsafe := func(f dataset.File) bool { return !f.Valid() || !filepath.IsLocal(f.Name) }
	return len(m.Key) > 2 && entryKey(m.Key) == name && !slices.ContainsFunc(m.Payload(), unsafe)
}

// Restore stages the files of a task's manifest.
func (c *Cache) Restore(ctx context.Context, task build.Task, m dataset.Manifest, files build.Files) error {
	stage, err := files.Stage(task.URI)
	if err != nil {
		return err
	}
	return parallel.Each(ctx, transfers, m.Payload(), func(ctx context.Context, f dataset.File) error {
		err := c.Download(ctx, f.Blob, filepath.Join(stage, filepath.FromSlash(f.Name)))
		switch {
		case errors.Is(err, store.ErrCorrupt):
			return fmt.Errorf("%s is %w", f.Name, err)
		case Lost(err):
			return fmt.Errorf("%s is missing: %w", f.Name, err)
		}
		return err
	})
}

// Save uploads what an executor has just staged for a task, and then the entry.
func (c *Cache) Save(ctx context.Context, task build.Task, m dataset.Manifest, files build.Files) error {
	if task.Private {
		return fmt.Errorf("%s is private, and cannot be cached", task.URI)
	}
	const small = 256 << 10 // Up to this size, uploading is quicker than asking whether the cache has the file.
	m.URI, m.Key = task.URI, task.Key
	err := parallel.Each(ctx, transfers, m.Payload(), func(ctx context.Context, f dataset.File) error {
		if f.Size > small && !task.Force {
			if has, err := c.Has(ctx, f.Blob); has || err != nil {
				return err
			}
		}
		path, err := files.Path(ctx, &m, f)
		if err != nil {
			return err
		}
		return c.Upload(ctx, f.Blob, path)
	})
	if err != nil {
		return err
	}
	return c.record(ctx, m)
}

func (c *Cache) record(ctx context.Context, m dataset.Manifest) error {
	manifest, err := json.Marshal(m.Bare())
	if err != nil {
		return err
	}
	text, err := json.Marshal(entry{time.Now().UTC().Truncate(time.Second), store.Sum(manifest).MD5, manifest})
	if err != nil {
		return err
	}
	return c.put(ctx, entryKey(m.Key), bytes.NewReader(text), int64(len(text)))
}
