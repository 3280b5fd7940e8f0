package watch

import (
	"context"
	"fmt"
	"io"
)

// Repeat calls run, and calls it again after each save, until ctx ends. Run is expected to call Follow.
func (w *Watcher) Repeat(ctx context.Context, notes io.Writer, run func()) error {
	for ctx.Err() == nil {
		run()
		if ctx.Err() == nil {
			fmt.Fprintln(notes, "Watching for changes; Ctrl-C stops.")
		}
		saved, err := w.Wait(ctx)
		if err == nil {
			fmt.Fprintf(notes, "\n%s changed.\n", saved)
		} else if ctx.Err() == nil {
			return err
		}
	}
	return nil
}
