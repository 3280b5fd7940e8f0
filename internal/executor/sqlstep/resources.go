package sqlstep

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/platform/duck"
)

// smallInput is the bytes of input below which a step is taken to be quick.
const smallInput = 256 << 10

// firstAllowance is the memory of a statement whose result depends on the order of rows. That order depends on
// where DuckDB starts to spill, so it must start at the same point under every memory_limit.
const firstAllowance = 250e6

// resources is what a step may use.
type resources struct {
	share       uint64 // of memory_limit
	allowance   uint64 // takes the place of share on one thread; 0 where results are not kept
	leanThreads int    // takes the place of the step's share of the cores, once memory has run out
	isPinned    bool   // whether the latest statement ran within the allowance
}

// useThreads sets the threads for work that gives the same result on any number. Small
// steps that run side by side gain nothing from more than one.
func (s *session) useThreads(ctx context.Context, parallel bool) error {
	threads := 1
	switch {
	case !parallel:
	case s.leanThreads > 0:
		threads = s.leanThreads
	case s.executor != nil && (s.inputBytes >= smallInput || s.task.Share <= 1):
		threads = s.executor.cores()
	}
	s.isPinned = false
	if err := s.set(ctx, "memory_limit", s.share, "B"); err != nil {
		return err
	}
	return s.setThreads(ctx, threads)
}

// pin prepares for work whose result depends on the order of rows, so that it is the same on any machine.
func (s *session) pin(ctx context.Context) error {
	if s.allowance == 0 {
		return s.useThreads(ctx, false)
	}
	s.isPinned = true
	if err := s.setThreads(ctx, 1); err != nil {
		return err
	}
	return s.set(ctx, "memory_limit", s.allowance, "B")
}

// allot prepares for work that is pinned, or else may use every core or only one.
func (s *session) allot(ctx context.Context, parallel, pinned bool) error {
	if pinned {
		return s.pin(ctx)
	}
	return s.useThreads(ctx, parallel)
}

// withinMemory runs work in a transaction, and again while there is another way to fit it into memory.
// Every machine tries the same allowances in the same order, so all that succeed do so with the same one.
// The last is the first that reaches the share, so that whatever fits in the share can run.
func (s *session) withinMemory(ctx context.Context, work func() error) error {
	s.allowance = firstAllowance
	var untried []int
	for {
		s.oneThread = nil
		err := s.transaction(ctx, work)
		if ctx.Err() != nil || !duck.IsOutOfMemory(err) {
			return err
		}
		if s.leanThreads == 0 {
			untried = leanerThreads(int(s.settings["threads"]))
		}
		switch {
		case s.isPinned && s.allowance < s.share:
			s.allowance *= 2
		case !s.isPinned && len(untried) > 0:
			s.leanThreads, untried = untried[0], untried[1:]
		default:
			return err
		}
	}
}

// onLeanerThreads runs a part of a query, and again on other threads for as long as memory runs out.
func (s *session) onLeanerThreads(ctx context.Context, work func() error) error {
	err := work()
	for _, threads := range leanerThreads(int(s.settings["threads"])) {
		if !duck.IsOutOfMemory(err) {
			break
		}
		if err = s.setThreads(ctx, threads); err == nil {
			err = work()
		}
	}
	return err
}

// leanerThreads lists the numbers of threads on which work may need less memory. Each thread needs some of its own, so
// fewer is the rule. But DuckDB lets each of one or two threads gather eight times as many groups as each of three.
func leanerThreads(threads int) (list []int) {
	for n := threads / 2; n > 0; n /= 2 {
		list = append(list, n)
	}
	if threads != 3 && !slices.Contains(list, 3) {
		list = append(list, 3)
	}
	return list
}
