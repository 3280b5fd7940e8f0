package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/testkit"
)

func open(t *testing.T, location string) store.Trimmable {
	t.Helper()
	s, err := store.Open(location, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return s.(store.Trimmable)
}

func TestFolderConforms(t *testing.T) {
	conforms(t, func(t *testing.T) store.Trimmable { return open(t, filepath.Join("not", "yet", "made")) })
}

func TestS3Conforms(t *testing.T) {
	testkit.StartMinIO(t, "bucket").Setenv(t)
	// A neighbour whose name starts like the others' must stay out of their lists.
	put(t, open(t, "s3://bucket/"+t.Name()+"/lists-too"), "ab/neighbour", []byte("x"))
	conforms(t, func(t *testing.T) store.Trimmable { return open(t, "s3://bucket/"+t.Name()) })

	refused := func(location, want string) {
		t.Helper()
		_, err := open(t, location).Get(t.Context(), "ab/c")
		if err == nil || errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q and no mere miss", location, err, want)
		}
	}
	refused("s3://absent", `no bucket "absent"`)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "not-the-password")
	refused("s3://bucket", "check AWS_ACCESS_KEY_ID")
}

func TestBadS3Locations(t *testing.T) {
	for location, want := range map[string]string{
		"s3://":                            "s3://bucket/prefix",
		"s3://key:hunter2@bucket/x":        "AWS_ACCESS_KEY_ID",
		"s3://bucket?secret=hunter2":       `unknown option "secret"`,
		"s3://bucket?endpoint=host:9000":   "https://host",
		"s3://bucket?endpoint=https://h/b": "without the bucket",
	} {
		_, err := store.Open(location, "")
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", location, err, want)
		}
	}
}

func put(t *testing.T, s store.Store, key string, data []byte) {
	t.Helper()
	if err := s.Put(t.Context(), key, store.Sum(data).Verify(bytes.NewReader(data)), int64(len(data))); err != nil {
		t.Error(err)
	}
}

func holds(t *testing.T, s store.Store, key string, want []byte) {
	t.Helper()
	r, err := s.Get(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if got, err := store.SumReader(t.Context(), r); err != nil || got != store.Sum(want) {
		t.Errorf("%s holds %v (%v), want %v", key, got, err, store.Sum(want))
	}
	if size, err := s.Size(t.Context(), key); err != nil || size != int64(len(want)) {
		t.Errorf("%s has size %d (%v), want %d", key, size, err, len(want))
	}
}

func lists(t *testing.T, s store.Trimmable, prefix string, want map[string]int64) {
	t.Helper()
	got := map[string]int64{}
	for entry, err := range s.List(t.Context(), prefix) {
		if err != nil || time.Since(entry.Written).Abs() > time.Hour {
			t.Fatal(entry, err)
		}
		got[entry.Key] = entry.Size
	}
	if !maps.Equal(got, want) {
		t.Errorf("under %q: got %v, want %v", prefix, got, want)
	}
}

// conforms checks what the comments of Source, Store and Trimmable promise.
func conforms(t *testing.T, empty func(*testing.T) store.Trimmable) {
	large := make([]byte, 17<<20) // two parts on S3
	_, _ = rand.NewChaCha8([32]byte{1}).Read(large)
	samples := [][]byte{nil, []byte("a,b\n1,2\n"), large}

	t.Run("misses", func(t *testing.T) {
		s := empty(t)
		_, getErr := s.Get(t.Context(), "ab/c")
		_, sizeErr := s.Size(t.Context(), "ab/c")
		if !errors.Is(getErr, fs.ErrNotExist) || !errors.Is(sizeErr, fs.ErrNotExist) {
			t.Errorf("got %v and %v", getErr, sizeErr)
		}
		lists(t, s, "", nil)
	})
	t.Run("replaces", func(t *testing.T) {
		s := empty(t)
		for _, data := range samples {
			put(t, s, "ab/c", data)
			holds(t, s, "ab/c", data)
		}
	})
	t.Run("survives-failed-puts", func(t *testing.T) {
		s := empty(t)
		put(t, s, "ab/c", []byte("old"))
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for _, data := range samples {
			size := int64(len(data))
			then := func(r io.Reader) io.Reader { return io.MultiReader(bytes.NewReader(data), r) }
			other := store.Blob{MD5: store.Sum([]byte("other")).MD5, Size: size}
			corrupt := s.Put(t.Context(), "ab/c", other.Verify(bytes.NewReader(data)), size)
			if !errors.Is(corrupt, store.ErrCorrupt) {
				t.Errorf("%d damaged bytes: got %v", size, corrupt)
			}
			for name, err := range map[string]error{
				"short":     s.Put(t.Context(), "ab/c", bytes.NewReader(data), size+1),
				"long":      s.Put(t.Context(), "ab/c", then(strings.NewReader("x")), size),
				"cut off":   s.Put(t.Context(), "ab/c", then(iotest.ErrReader(io.ErrUnexpectedEOF)), size),
				"cancelled": s.Put(cancelled, "ab/c", bytes.NewReader(data), size),
			} {
				if err == nil {
					t.Errorf("%d bytes, %s: no error", size, name)
				}
			}
		}
		holds(t, s, "ab/c", []byte("old"))
		lists(t, s, "", map[string]int64{"ab/c": 3})
	})
	t.Run("is-concurrent", func(t *testing.T) {
		s := empty(t)
		var writers sync.WaitGroup
		for i := range 8 {
			writers.Go(func() { put(t, s, fmt.Sprint("ab/", i%2), samples[1]) })
		}
		writers.Wait()
		holds(t, s, "ab/0", samples[1])
		holds(t, s, "ab/1", samples[1])
	})
	t.Run("lists", func(t *testing.T) {
		s := empty(t)
		for _, key := range []string{"ab/c", "ab/d/e", "abc/f"} {
			put(t, s, key, []byte(key))
		}
		lists(t, s, "", map[string]int64{"ab/c": 4, "ab/d/e": 6, "abc/f": 5})
		lists(t, s, "ab/", map[string]int64{"ab/c": 4, "ab/d/e": 6})
		lists(t, s, "ab/d", map[string]int64{"ab/d/e": 6})
		lists(t, s, "zz/", nil)
		for range s.List(t.Context(), "") {
			break // a list that went on would panic
		}
		if err := errors.Join(s.Delete(t.Context(), "ab/c"), s.Delete(t.Context(), "ab/c")); err != nil {
			t.Error(err)
		}
		lists(t, s, "ab", map[string]int64{"ab/d/e": 6, "abc/f": 5})
	})
}
