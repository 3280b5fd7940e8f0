package files

import (
	"cmp"
	"context"
	"io"
)

// Stoppable returns a reader of r that fails once ctx ends, so that Ctrl-C need not wait for the end of a large file.
func Stoppable(ctx context.Context, r io.Reader) io.Reader { return stoppable{ctx, r} }

type stoppable struct {
	ctx context.Context
	r   io.Reader
}

func (s stoppable) Read(p []byte) (int, error) {
	if err := s.ctx.Err(); err != nil {
		return 0, err
	}
	return s.r.Read(p)
}

// StoppablePipe is Stoppable for a pipe or a terminal, where one read may wait for ever.
// A goroutine reads ahead, so nothing else may read r afterwards.
func StoppablePipe(ctx context.Context, r io.Reader) io.Reader {
	out, in := io.Pipe()
	stop := context.AfterFunc(ctx, func() { in.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(in, r)
		// Ctrl-C ends the program that writes too, and what it had written so far is not the whole input.
		in.CloseWithError(cmp.Or(ctx.Err(), err))
	}()
	return out
}
