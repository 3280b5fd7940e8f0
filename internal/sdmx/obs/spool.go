package obs

import (
	"fmt"
	"os"
	"slices"
	"unsafe"
)

// heldBytes is how much a spool keeps in memory before it starts a file.
const heldBytes = 8 << 20

// spool stores batches. Only this process reads them back, so they keep its byte order.
type spool struct {
	blocks []block
	held   int
	file   *os.File
	size   int64
	buf    []byte
}

type block struct {
	rows   int
	held   []byte
	offset int64
	length int
}

func asBytes[T uint16 | uint32 | Action](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

// put appends a section: its length, then its bytes, padded to keep the next aligned.
func put(buf, section []byte) []byte {
	buf = append(buf, asBytes([]uint32{uint32(len(section))})...)
	return append(append(buf, section...), make([]byte, -len(section)&3)...)
}

// take returns the next section, in place.
func take[T byte | uint16 | uint32 | Action](words *[]uint32) []T {
	var zero T
	length, rest := int((*words)[0]), (*words)[1:]
	*words = rest[(length+3)/4:]
	if length == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&rest[0])), length/int(unsafe.Sizeof(zero)))
}

func (s *spool) store(b *Batch) error {
	s.buf = put(put(s.buf[:0], asBytes(b.Actions)), asBytes(b.order))
	for _, v := range b.Columns {
		s.buf = put(put(put(s.buf, asBytes(v.Index)), asBytes(v.ends)), v.data)
	}
	stored := block{rows: b.Len, offset: s.size, length: len(s.buf)}
	if s.held+len(s.buf) <= heldBytes {
		stored.held = slices.Clone(s.buf)
		s.held += len(s.buf)
	} else if err := s.write(); err != nil {
		return fmt.Errorf("keeping observations in a temporary file (TMPDIR says where): %w", err)
	}
	s.blocks = append(s.blocks, stored)
	return nil
}

func (s *spool) write() (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "etl-sdmx-"); err != nil {
			return err
		}
		// Without a name it cannot outlive the process, even a killed one.
		if err := os.Remove(s.file.Name()); err != nil {
			return err
		}
	}
	s.size += int64(len(s.buf))
	_, err = s.file.Write(s.buf)
	return err
}

func (s *spool) load(i int, b *Batch) error {
	stored := s.blocks[i]
	b.buf = slices.Grow(b.buf[:0], stored.length/4)[:stored.length/4]
	if stored.held != nil {
		copy(asBytes(b.buf), stored.held)
	} else if _, err := s.file.ReadAt(asBytes(b.buf), stored.offset); err != nil {
		return fmt.Errorf("reading observations back: %w", err)
	}
	words := b.buf
	b.Len, b.Actions, b.order, b.stored = stored.rows, take[Action](&words), take[uint32](&words), b.stored[:0]
	for len(words) > 0 {
		b.stored = append(b.stored, Vector{Index: take[uint16](&words), ends: take[uint32](&words), data: take[byte](&words)})
	}
	return nil
}

func (s *spool) close() error {
	file := s.file
	*s = (spool{})
	if file == nil {
		return nil
	}
	return file.Close()
}
