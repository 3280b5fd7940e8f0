package store

import (
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"strings"

	"github.com/etl/etl/internal/platform/files"
)

// Blob identifies bytes. MD5 is what owid/etl's descriptors and stores use.
type Blob struct {
	MD5  string `json:"md5" yaml:"md5"`
	Size int64  `json:"size" yaml:"size"`
}

// ErrCorrupt means that bytes differ from the blob they were stored as.
var ErrCorrupt = errors.New("damaged")

// Valid reports whether b is well formed, which Key relies on.
func (b Blob) Valid() bool {
	return len(b.MD5) == 2*md5.Size && strings.Trim(b.MD5, "0123456789abcdef") == "" && b.Size >= 0
}

// Key is where a store keeps b.
func (b Blob) Key() string { return b.MD5[:2] + "/" + b.MD5[2:] }

// Sum identifies data.
func Sum(data []byte) Blob {
	sum := md5.Sum(data)
	return Blob{hex.EncodeToString(sum[:]), int64(len(data))}
}

// SumFile identifies the content of a file.
func SumFile(ctx context.Context, path string) (Blob, error) {
	f, err := os.Open(path)
	if err != nil {
		return Blob{}, err
	}
	defer f.Close()
	return SumReader(ctx, files.FromStart(f))
}

// SumReader identifies the rest of r.
func SumReader(ctx context.Context, r io.Reader) (Blob, error) {
	h := md5.New()
	size, err := io.Copy(h, files.Stoppable(ctx, r))
	return Blob{hex.EncodeToString(h.Sum(nil)), size}, err
}

// Match returns ErrCorrupt, with both identities, unless found is b.
func (b Blob) Match(found Blob) error {
	if found == b {
		return nil
	}
	return fmt.Errorf("%w: expected md5 %s and %d bytes, found %s and %d", ErrCorrupt, b.MD5, b.Size, found.MD5, found.Size)
}

// Verify returns a reader of r that fails with ErrCorrupt unless r holds b.
// It withholds the last bytes of a mismatch, so that a consumer that stops at
// b.Size sees the error too.
func (b Blob) Verify(r io.Reader) io.Reader {
	return &verifier{r: r, want: b, hash: md5.New()}
}

type verifier struct {
	r    io.Reader
	want Blob
	hash hash.Hash
	size int64
}

func (v *verifier) Read(p []byte) (int, error) {
	n, err := v.r.Read(p)
	v.hash.Write(p[:n])
	v.size += int64(n)
	if err == io.EOF || v.size >= v.want.Size {
		if bad := v.want.Match(Blob{hex.EncodeToString(v.hash.Sum(nil)), v.size}); bad != nil {
			return 0, bad
		}
	}
	return n, err
}

// Copy streams b from one place to another, verifying it on the way.
func Copy(ctx context.Context, to Store, from Source, b Blob) error {
	r, err := from.Get(ctx, b.Key())
	if err != nil {
		return err
	}
	defer r.Close()
	return to.Put(ctx, b.Key(), b.Verify(r), b.Size)
}
