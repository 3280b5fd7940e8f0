package git

import (
	"bytes"
	"crypto/sha1"
	"iter"

	"github.com/go-git/go-git/v5/plumbing/format/index"
)

// go-git drops the index's assume-unchanged marks. People put them on files
// with local secrets, which 'git commit -a' would then take.

// Bits in the first byte of an entry's flags.
const assumeValid, extendedFlags = 0x80, 0x40

// flags yields each entry with that byte of s.data, which must be their encoding.
func (s *staging) flags() iter.Seq2[*index.Entry, *byte] {
	const header, beforeFlags = 12, 60
	return func(yield func(*index.Entry, *byte) bool) {
		at := header
		for _, entry := range s.Entries {
			flags, size := &s.data[at+beforeFlags], beforeFlags+2
			if !yield(entry, flags) {
				return
			}
			if *flags&extendedFlags != 0 {
				size += 2
			}
			if s.Version < 4 { // the name, padded with zeros
				at += (size + len(entry.Name) + 8) &^ 7
				continue
			}
			// A number of variable length, then the end of the name and a zero.
			for at += size; s.data[at] >= 0x80; {
				at++
			}
			at += 2 + bytes.IndexByte(s.data[at+1:], 0)
		}
	}
}

func (s *staging) assumedUnchanged() map[*index.Entry]bool {
	marked := map[*index.Entry]bool{}
	for entry, flags := range s.flags() {
		if *flags&assumeValid != 0 {
			marked[entry] = true
		}
	}
	return marked
}

func (s *staging) assumeUnchanged(marked map[*index.Entry]bool) {
	if len(marked) == 0 {
		return
	}
	for entry, flags := range s.flags() {
		if marked[entry] {
			*flags |= assumeValid
		}
	}
	end := len(s.data) - sha1.Size
	sum := sha1.Sum(s.data[:end])
	copy(s.data[end:], sum[:])
}
