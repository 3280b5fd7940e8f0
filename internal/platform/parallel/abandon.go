package parallel

import (
	"context"
	"time"
)

// patience is how long work may go on after Ctrl-C before it is left behind.
const patience = 250 * time.Millisecond

// OrAbandon calls do and returns its error. But if ctx ends and do does not soon return, it returns
// ctx's error and leaves do running. It is for work that cannot be interrupted, and that a kill does not harm.
func OrAbandon(ctx context.Context, do func() error) error {
	done := make(chan error, 1)
	go func() { done <- do() }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
	}
	select {
	case err := <-done:
		return err
	case <-time.After(patience):
		return ctx.Err()
	}
}
