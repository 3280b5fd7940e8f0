// Package parallel runs a loop on several goroutines.
package parallel

import (
	"context"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Cores is the number of workers for a loop that keeps the processor busy.
func Cores() int { return runtime.GOMAXPROCS(0) }

// For calls do with each number from 0 to n-1, in that order and at most
// workers at a time, and waits for the calls. The first error, or the end of
// ctx, cancels the calls in progress and skips the rest; For returns that error.
func For(ctx context.Context, workers, n int, do func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	// Each worker takes many items, since a goroutine costs more than a tiny item does.
	var taken atomic.Int64
	for range min(max(workers, 1), n) {
		group.Go(func() error {
			for {
				i := int(taken.Add(1)) - 1
				if i >= n {
					return nil
				}
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := do(ctx, i); err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}

// Each is [For] over the items of a slice.
func Each[T any](ctx context.Context, workers int, items []T, do func(context.Context, T) error) error {
	return For(ctx, workers, len(items), func(ctx context.Context, i int) error { return do(ctx, items[i]) })
}

// Visit is [Each] on all cores, for work that cannot fail. The end of ctx skips the remaining items.
func Visit[T any](ctx context.Context, items []T, do func(T)) {
	_ = Each(ctx, Cores(), items, func(_ context.Context, item T) error {
		do(item)
		return nil
	})
}
