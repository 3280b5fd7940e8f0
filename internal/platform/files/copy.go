package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
)

// LinkOrCopy makes a file appear at a new path. Neither name may be written to afterwards.
func LinkOrCopy(ctx context.Context, from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return Copy(ctx, from, to)
}

// Copy makes a new file, and fails if there is one. Some file systems share the blocks.
func Copy(ctx context.Context, from, to string) error {
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	// Copying in pieces, and not through Stoppable, leaves the work to the kernel.
	for err == nil {
		_, err = io.CopyN(out, in, 16<<20)
		err = cmp.Or(ctx.Err(), err)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, out.Close())
}
