// Package store keeps blobs by content hash, in folders and on servers.
package store

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"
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
