package files

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"runtime"
)

// LinkOrCopy makes a file appear at a new path. Neither name may be written to afterwards.
func LinkOrCopy(ctx context.Context, from, to string) error {
	if os.Link(from, to) == nil {
		return nil
	}
	return Copy(ctx, from, to)
}

// FromStart reads all of a plain file without using or moving its position. On macOS, all who open
// a path under /dev/fd share one position, so each would otherwise get only a part of the file.
func FromStart(file *os.File) io.Reader { return io.NewSectionReader(file, 0, math.MaxInt64) }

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
	// On Linux, copying the file itself in pieces, and not through another reader, leaves the work to the kernel.
	var content io.Reader = in
	if runtime.GOOS != "linux" {
		content = FromStart(in)
	}
	for err == nil {
		_, err = io.CopyN(out, content, 16<<20)
		err = cmp.Or(ctx.Err(), err)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return errors.Join(err, out.Close())
}
