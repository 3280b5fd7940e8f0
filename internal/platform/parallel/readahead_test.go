package parallel

import (
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"
)

func TestReadAheadGivesTheSameBytesAndError(t *testing.T) {
	text := strings.Repeat("0123456789", 30)
	for _, size := range []int{1, 7, len(text), 1000} {
		whole := ReadAhead(iotest.HalfReader(strings.NewReader(text)), size)
		if err := errors.Join(iotest.TestReader(whole, []byte(text)), whole.Close()); err != nil {
			t.Errorf("blocks of %d: %v", size, err)
		}
		cut := ReadAhead(io.MultiReader(strings.NewReader(text), iotest.ErrReader(io.ErrUnexpectedEOF)), size)
		got, err := io.ReadAll(cut)
		cut.Close()
		if string(got) != text || !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("blocks of %d: got %d bytes and %v", size, len(got), err)
		}
	}
}

func TestReadAheadStopsAnEndlessReader(t *testing.T) {
	r := ReadAhead(rand.NewChaCha8([32]byte{}), 8)
	if _, err := io.CopyN(io.Discard, r, 100); err != nil {
		t.Error(err)
	}
	r.Close()
}
