package store

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestVerifyRefusesOtherBytes(t *testing.T) {
	blob := Sum([]byte("abc"))
	for text, want := range map[string]error{"abc": nil, "abd": ErrCorrupt, "ab": ErrCorrupt, "abcd": ErrCorrupt, "": ErrCorrupt} {
		if _, err := io.ReadAll(blob.Verify(iotest.OneByteReader(strings.NewReader(text)))); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}
