package cache

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/store"
)

// grace protects a blob that no entry names: its entry may be on the way, or a worker may be about to read it.
const grace = 24 * time.Hour

// Limits say what Trim keeps. A zero one does not apply.
type Limits struct {
	Age    time.Duration // since an entry was written or last renewed
	Bytes  int64
	DryRun bool
}

// Trimmed says what Trim removed, or would, and what is left.
type Trimmed struct {
	Steps, KeptSteps int
	Bytes, KeptBytes int64
}

type listed struct {
	store.Entry
	blobs   []string
	damaged bool
}

// Trim keeps the most recently used entries that fit the limits, and the blobs
// that they name. Builds may go on meanwhile, at the risk of a miss.
func (c *Cache) Trim(ctx context.Context, limits Limits) (Trimmed, error) {
	var t Trimmed
	// Blobs are listed first, so that one that arrives meanwhile is not seen without its entry.
	blobs := map[string]store.Entry{}
	for blob, err := range c.Store.List(ctx, blobPrefix) {
		if err != nil {
			return t, err
		}
		blobs[blob.Key] = blob
	}
	entries, err := c.entries(ctx)
	if err != nil {
		return t, err
	}

	kept := map[string]bool{} // for each blob that some entry names, whether it stays
	var oldEntries, oldBlobs []string
	full := false
	for _, e := range entries {
		size := e.Size
		for _, key := range e.blobs {
			if !kept[key] {
				size += blobs[key].Size
			}
		}
		if limits.Bytes > 0 && t.KeptBytes+size > limits.Bytes {
			full = true
		}
		expired := limits.Age != 0 && time.Since(e.Written) > limits.Age
		keep := !full && !expired && !e.damaged
		for _, key := range e.blobs {
			kept[key] = kept[key] || keep
		}
		if keep {
			t.KeptSteps++
			t.KeptBytes += size
		} else {
			t.Steps++
			t.Bytes += e.Size
			oldEntries = append(oldEntries, e.Key)
		}
	}
	for key, blob := range blobs {
		keep, named := kept[key]
		switch {
		case keep:
		case !named && time.Since(blob.Written) < grace:
			t.KeptBytes += blob.Size
		default:
			t.Bytes += blob.Size
			oldBlobs = append(oldBlobs, key)
		}
	}
	if limits.DryRun {
		return t, nil
	}
	if err := parallel.Each(ctx, transfers, oldEntries, c.Store.Delete); err != nil {
		return t, err
	}
	return t, parallel.Each(ctx, transfers, oldBlobs, c.Store.Delete)
}

// entries reads every entry, and returns the newest first.
func (c *Cache) entries(ctx context.Context) ([]*listed, error) {
	var entries []*listed
	for e, err := range c.Store.List(ctx, entryPrefix) {
		if err != nil {
			return nil, err
		}
		entries = append(entries, &listed{Entry: e})
	}
	slices.SortFunc(entries, func(a, b *listed) int { return cmp.Or(b.Written.Compare(a.Written), cmp.Compare(a.Key, b.Key)) })
	return entries, parallel.Each(ctx, transfers, entries, func(ctx context.Context, e *listed) error {
		m, _, err := c.load(ctx, e.Key)
		if Lost(err) {
			e.damaged = true
			return nil
		}
		for _, f := range m.Payload() {
			e.blobs = append(e.blobs, blobPrefix+f.Key())
		}
		slices.Sort(e.blobs)
		e.blobs = slices.Compact(e.blobs)
		return err
	})
}
