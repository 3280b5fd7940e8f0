// Package activity lets long work say what it is doing and how far it is:
//
//	work := activity.Begin(ctx, "writing pages", len(pages))
//	defer work.End()
//	for _, page := range pages {
//		write(page)
//		work.Add(1)
//	}
//
// The context carries who is watching, as it would a trace. Reporting costs next to nothing,
// and the watcher decides when work has lasted long enough to be shown.
package activity

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

// Watcher hears of work that begins and ends. It must be safe for concurrent use.
type Watcher interface {
	Began(*Work)
	Ended(*Work)
}

// Work is something under way. It is safe for concurrent use.
type Work struct {
	Step  string // the step that it is part of, or ""
	Start time.Time

	what    string
	total   int64
	done    atomic.Int64
	watcher Watcher // nil if nobody watches
}

type (
	watcherKey struct{}
	stepKey    struct{}
)

// Watch returns a context whose work is reported to w.
func Watch(ctx context.Context, w Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, w)
}

// InStep returns a context whose work is part of the named step.
func InStep(ctx context.Context, step string) context.Context {
	return context.WithValue(ctx, stepKey{}, step)
}

// Begin reports work until End is called. What it is doing is a few words, such as "loading indicators",
// and quotes no data, since logs are read widely. A total of 0 means that there is nothing to count towards.
func Begin[N int | int64](ctx context.Context, what string, total N) *Work {
	w := &Work{Start: time.Now(), what: what, total: int64(total)}
	w.Step, _ = ctx.Value(stepKey{}).(string)
	w.watcher, _ = ctx.Value(watcherKey{}).(Watcher)
	if w.watcher != nil {
		w.watcher.Began(w)
	}
	return w
}

// Add counts n more as done.
func (w *Work) Add(n int) { w.done.Add(int64(n)) }

// End takes the work off the screen. It may be called more than once.
func (w *Work) End() {
	if w.watcher != nil {
		w.watcher.Ended(w)
	}
}

// String says what the work is and how far it has come.
func (w *Work) String() string {
	done := w.done.Load()
	switch {
	case w.total > 0:
		return fmt.Sprintf("%s (%s of %s)", w.what, humanize.Comma(done), humanize.Comma(w.total))
	case done > 0:
		return fmt.Sprintf("%s (%s so far)", w.what, humanize.Comma(done))
	}
	return w.what
}
