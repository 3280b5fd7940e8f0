package parallel

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestEachItemRunsOnceWithinTheLimit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		workers, calls := random.IntN(9), make([]atomic.Int32, random.IntN(50))
		var running atomic.Int32
		err := For(t.Context(), workers, len(calls), func(_ context.Context, i int) error {
			defer running.Add(-1)
			if int(running.Add(1)) > max(workers, 1) {
				return errors.New("too many at once")
			}
			calls[i].Add(1)
			runtime.Gosched()
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		for i := range calls {
			if n := calls[i].Load(); n != 1 {
				t.Fatalf("item %d of %d ran %d times on %d workers", i, len(calls), n, workers)
			}
		}
	}
}

func TestAnErrorCancelsTheOthersAndSkipsTheRest(t *testing.T) {
	failure := errors.New("failed")
	var started sync.WaitGroup
	started.Add(2)
	err := Each(t.Context(), 2, []string{"waits", "fails", "skipped"}, func(ctx context.Context, item string) error {
		if item == "skipped" {
			t.Error("an item started after the failure")
			return nil
		}
		started.Done()
		started.Wait()
		if item == "fails" {
			return failure
		}
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, failure) {
		t.Errorf("got %v", err)
	}
}

func TestSkippedItemsAreAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	calls := 0
	err := For(ctx, 1, 3, func(context.Context, int) error {
		calls++
		cancel()
		return nil
	})
	if calls != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("got %d calls and %v", calls, err)
	}
}

func BenchmarkVisitTinyItems(b *testing.B) {
	items := make([]int, 10_000)
	for b.Loop() {
		Visit(b.Context(), items, func(int) {})
	}
}
