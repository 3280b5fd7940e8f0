package sqlstep

import (
	"context"
	"strings"
)

// smallInput is the bytes of input below which a step is taken to be quick.
const smallInput = 256 << 10

// firstAllowance is the memory of a statement whose result depends on the order of rows. That order depends on
// where DuckDB starts to spill, so it must start at the same point under every memory_limit.
const firstAllowance = 250e6

// resources is what a step may use.
type resources struct {
	share      uint64 // of memory_limit
	allowance  uint64 // takes the place of share on one thread; 0 where results are not kept
	maxThreads int    // 0 for the step's share of the cores
	isPinned   bool   // whether the latest statement ran within the allowance
}

// useThreads sets the threads for work that gives the same result on any number. Small
// steps that run side by side gain nothing from more than one.
func (s *session) useThreads(ctx context.Context, parallel bool) error {
	threads := s.executor.cores()
	if !parallel || s.inputBytes < smallInput && s.task.Share > 1 {
		threads = 1
	}
	if s.maxThreads > 0 {
		threads = min(threads, s.maxThreads)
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

// withinMemory runs work in a transaction, and again while there is another way to fit it into memory.
// Every machine tries the same allowances in the same order, so all that succeed do so with the same one.
func (s *session) withinMemory(ctx context.Context, work func() error) error {
	s.allowance = firstAllowance
	for {
		s.oneThread = nil
		err := s.transaction(ctx, work)
		if err == nil || ctx.Err() != nil || !strings.Contains(err.Error(), "Out of Memory Error") {
			return err
		}
		switch threads := int(s.settings["threads"]); {
		case s.isPinned && 2*s.allowance <= s.share:
			s.allowance *= 2
		case threads > 1 && (s.maxThreads == 0 || threads <= s.maxThreads): // Each thread needs memory of its own.
			s.maxThreads = threads / 2
		default:
			return err
		}
	}
}
