package tabular

import (
	"context"
	"encoding/binary"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/platform/files"
)

// spool keeps rows in a file under scratch, for a format that is slow to parse and is gone through several times.
// A row is its number, its width, and then each cell's storage, length and text.
type spool struct {
	out   io.Writer
	block []byte
	cuts  []int64 // where each block starts in the file, and the last one ends
}

// spooled saves the rows that read yields, which may reuse their cells, and returns them.
func (o *opener) spooled(ctx context.Context, in *place, read rows) (rows, error) {
	s := spool{cuts: []int64{0}}
	path, err := o.save(func(out io.Writer) error {
		s.out = out
		if err := read(s.add); err != nil {
			return err
		}
		return s.flush()
	})
	o.spools = append(o.spools, path)
	return func(yield func(row) error) error { return s.replay(ctx, path, in, yield) }, err
}

func (s *spool) add(r row) error {
	b := binary.LittleEndian.AppendUint64(s.block, uint64(r.at))
	b = binary.LittleEndian.AppendUint32(b, uint32(len(r.cells)))
	for i, cell := range r.cells {
		b = append(b, byte(r.storage(i)))
		b = binary.LittleEndian.AppendUint32(b, uint32(len(cell)))
		b = append(b, cell...)
	}
	s.block = b
	if len(b) < blockSize {
		return nil
	}
	return s.flush()
}

func (s *spool) flush() error {
	n, err := s.out.Write(s.block)
	s.block, s.cuts = s.block[:0], append(s.cuts, s.cuts[len(s.cuts)-1]+int64(n))
	return err
}

func (s *spool) replay(ctx context.Context, path string, in *place, yield func(row) error) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var space cellSpace
	for i := 1; i < len(s.cuts); i++ {
		block, err := readBlock(ctx, f, s.cuts[i-1], s.cuts[i])
		if err != nil {
			return err
		}
		for block != "" {
			r := row{in: in, at: int(binary.LittleEndian.Uint64([]byte(block[:8])))}
			r.cells, r.stored = space.take(int(binary.LittleEndian.Uint32([]byte(block[8:12]))))
			block = block[12:]
			for i := range r.cells {
				end := 5 + binary.LittleEndian.Uint32([]byte(block[1:5]))
				r.stored[i], r.cells[i], block = storage(block[0]), block[5:end], block[end:]
			}
			if err := yield(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// readBlock returns a piece of a file as one string, which all of its cells can share.
func readBlock(ctx context.Context, file io.ReaderAt, start, end int64) (string, error) {
	var text strings.Builder
	text.Grow(int(end - start))
	_, err := io.CopyN(&text, files.Stoppable(ctx, io.NewSectionReader(file, start, end-start)), end-start)
	return text.String(), err
}
