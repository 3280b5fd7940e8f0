package cache

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
)

const (
	// retryAfter is how long a cache that failed is left alone, so that not every step waits for it.
	retryAfter = time.Minute
	// renewal is the age at which a used entry is written again, so that trimming by age spares it.
	renewal = 24 * time.Hour
)

// Client is one run's use of a cache, in which every fault is a warning and a miss.
type Client struct {
	Cache    *Cache
	Files    build.Files
	ReadOnly bool
	Warnings io.Writer

	reads, writes breaker
	peeked        sync.Map // key to the answer that Peek got, until the task runs
	reportedLost  sync.Map // the keys whose loss has had its warning, since a later pass finds it again
}

// Wrap returns an executor that restores what it can, and has next build and stage the rest.
func (c *Client) Wrap(next build.Executor) build.Executor { return executor{c, next, !c.ReadOnly} }

// WrapRemote is Wrap for an executor that saves its results in the cache itself.
func (c *Client) WrapRemote(next build.Executor) build.Executor { return executor{c, next, false} }

type executor struct {
	*Client
	next   build.Executor
	upload bool
}

func (e executor) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	if task.Private {
		return e.next.Run(ctx, task)
	}
	m, err := e.Fetch(ctx, task)
	if err == nil || ctx.Err() != nil {
		return m, ctx.Err()
	}
	// Saving skips a large blob that seems to be there. Forcing makes it replace a damaged one.
	task.Force = task.Force || Lost(err)
	m, err = e.next.Run(ctx, task)
	if err == nil && e.upload {
		e.write(ctx, func() error { return e.Cache.Save(ctx, task, m, e.Files) })
	}
	return m, err
}

var errMiss = errors.New("not in the cache")

// Peek is a build.Builder's Cached.
func (c *Client) Peek(ctx context.Context, task build.Task) (dataset.Manifest, bool) {
	a := c.lookup(ctx, task)
	c.peeked.Store(task.Key, a)
	return a.manifest, a.err == nil
}

type answer struct {
	manifest dataset.Manifest
	written  time.Time
	err      error
}

func (c *Client) lookup(ctx context.Context, task build.Task) answer {
	if a, ok := c.peeked.LoadAndDelete(task.Key); ok {
		return a.(answer)
	}
	if task.Force || task.Private || c.reads.failedLately() {
		return answer{err: errMiss}
	}
	m, written, err := c.Cache.Lookup(ctx, task.Key)
	if errors.Is(err, fs.ErrNotExist) {
		return answer{err: errMiss}
	}
	return answer{m, written, c.warn(ctx, task, err)}
}

// Fetch returns a task's cached result, and stages its files unless the task is Lazy. It is a build.Builder's Fetch.
func (c *Client) Fetch(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	a := c.lookup(ctx, task)
	m, err := a.manifest, a.err
	if err == nil && !task.Lazy {
		err = c.warn(ctx, task, c.Cache.Restore(ctx, task, m, c.Files))
	}
	if err == nil && !c.ReadOnly && time.Since(a.written) > renewal {
		c.write(ctx, func() error { return c.Cache.record(ctx, m) })
	}
	m.Restored, m.Deferred = true, task.Lazy
	return m, err
}

// warn tells of a failed read, and returns its error.
func (c *Client) warn(ctx context.Context, task build.Task, err error) error {
	switch {
	case err == nil || ctx.Err() != nil:
	case Lost(err):
		if _, reported := c.reportedLost.LoadOrStore(task.Key, true); !reported {
			fmt.Fprintf(c.Warnings, "warning: the cache's copy of %s is unusable, so it is built again: %v\n", task.URI, err)
		}
	case c.reads.trip():
		fmt.Fprintf(c.Warnings, "warning: cannot read the cache, so steps are built without it: %v\n", err)
	}
	return err
}

func (c *Client) write(ctx context.Context, put func() error) {
	if c.reads.failedLately() || c.writes.failedLately() {
		return
	}
	if err := put(); err != nil && ctx.Err() == nil && c.writes.trip() {
		fmt.Fprintf(c.Warnings, "warning: cannot write to the cache (set cache_read_only if this machine should not): %v\n", err)
	}
}

// breaker remembers the last failure, so that a cache that is down is left alone for a while.
type breaker struct{ failed atomic.Pointer[time.Time] }

func (b *breaker) failedLately() bool {
	failed := b.failed.Load()
	return failed != nil && time.Since(*failed) < retryAfter
}

// trip records a failure, and reports whether it is the first.
func (b *breaker) trip() bool { return b.failed.Swap(new(time.Now())) == nil }
