// Package store keeps blobs by content hash, in folders and on servers.
package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strings"
	"time"
)

// Source is a place to read from. Keys are slash-separated, and a missing one
// is an error that matches fs.ErrNotExist. Methods are safe for concurrent use.
type Source interface {
	// Get does not verify the bytes; see Blob.Verify.
	Get(ctx context.Context, key string) (io.ReadCloser, error)
	// String names the place in messages, without secrets.
	String() string
}

// Store is a Source that can be written.
type Store interface {
	Source
	// Size returns the length of what key holds.
	Size(ctx context.Context, key string) (int64, error)
	// Put makes key hold all of r's size bytes or, if r or anything else
	// fails, leaves key as it was. Once it returns, the bytes survive a crash.
	Put(ctx context.Context, key string, r io.Reader, size int64) error
}

// Open returns the store that a setting names. A relative folder starts at
// base. Nothing is contacted or created until first use.
func Open(location, base string) (Store, error) {
	scheme, _, isURL := strings.Cut(location, "://")
	switch {
	case isURL && scheme == "s3":
		return OpenS3(location)
	case isURL:
		return nil, fmt.Errorf("cannot keep blobs at %s://; give a folder or s3://bucket/prefix", scheme)
	case filepath.IsAbs(location):
		return Folder(location), nil
	}
	return Folder(filepath.Join(base, location)), nil
}

// OpenMirror is Open for a place that is only read.
func OpenMirror(location, base string) (Source, error) {
	if isWeb(location) {
		return openWeb(location), nil
	}
	return Open(location, base)
}

// Trimmable is a Store that can be listed and emptied, as a cache must be.
// Code that handles snapshots takes a Store, and so cannot delete one.
type Trimmable interface {
	Store
	// List yields each key that starts with prefix, in no order, and ends at
	// the first error. A Put that has not finished is not listed.
	List(ctx context.Context, prefix string) iter.Seq2[Entry, error]
	// Delete removes key. A missing one is no error.
	Delete(ctx context.Context, key string) error
}

// Entry describes what a key holds.
type Entry struct {
	Key     string
	Size    int64
	Written time.Time
}

// sizedReader is what Put reads. It withholds the last bytes until it has seen that
// r ends there, because the S3 client stops reading at the size it was given.
type sizedReader struct {
	ctx  context.Context
	r    io.Reader
	left int64
}

func (s *sizedReader) Read(p []byte) (int, error) {
	n, err := s.r.Read(p)
	s.left -= int64(n)
	if s.left == 0 && err == nil {
		var extra int64
		extra, err = io.CopyN(io.Discard, s.r, 1)
		s.left -= extra
	}
	switch {
	case s.ctx.Err() != nil:
		return 0, s.ctx.Err()
	case err != nil && err != io.EOF: //nolint:errorlint // a wrapped EOF is a broken connection, not the end
		// It is wrapped, since the S3 client takes a bare io.ErrUnexpectedEOF for the end.
		return 0, fmt.Errorf("%w", err)
	case s.left < 0:
		return 0, errors.New("got more bytes than announced")
	case s.left > 0 && err != nil:
		return 0, fmt.Errorf("got %d bytes fewer than announced", s.left)
	}
	return n, err
}
