package cache

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/testkit"
)

const day = 24 * time.Hour

type fixture struct {
	*testing.T
	*Cache
	folder store.Folder
}

func newFixture(t *testing.T) fixture {
	folder := store.Folder(t.TempDir())
	return fixture{t, &Cache{Store: folder, Patience: time.Minute}, folder}
}

func (f fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) blob(text string, age time.Duration) store.Blob {
	b, err := f.Write(f.Context(), []byte(strings.Repeat(text, 10_000)))
	f.check(err)
	f.check(os.Chtimes(f.folder.Path(blobPrefix+b.Key()), time.Time{}, time.Now().Add(-age)))
	return b
}

func (f fixture) entry(key string, age time.Duration, files ...dataset.File) {
	manifest, err := json.Marshal(dataset.Manifest{Key: key, Files: files})
	f.check(err)
	text, err := json.Marshal(entry{time.Now().Add(-age), store.Sum(manifest).MD5, manifest})
	f.check(err)
	testkit.WriteFiles(f, string(f.folder), map[string]string{entryKey(key): string(text)})
	f.check(os.Chtimes(f.folder.Path(entryKey(key)), time.Time{}, time.Now().Add(-age)))
}

func (f fixture) client(warnings io.Writer) *Client {
	ws, err := workspace.Open(f.TempDir())
	f.check(err)
	local := build.NewLocalFiles(ws, snapshot.Stores{})
	return &Client{Cache: f.Cache, Files: local, Warnings: warnings}
}

func task(key string) build.Task { return build.Task{URI: "export://csv/x/1/a", Key: key} }

// writer stages one file.
type writer struct{ files build.Files }

func (w writer) Run(_ context.Context, task build.Task) (dataset.Manifest, error) {
	stage, err := w.files.Stage(task.URI)
	m := dataset.Manifest{Files: []dataset.File{{Name: "a.csv", Blob: store.Sum([]byte("built"))}}}
	return m, errors.Join(err, os.WriteFile(filepath.Join(stage, "a.csv"), []byte("built"), 0o666))
}

func TestTrimKeepsWhatWasUsedLast(t *testing.T) {
	for name, limits := range map[string]Limits{"age": {Age: 7 * day}, "size": {Bytes: 25_000}} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			file := func(text string) dataset.File { return dataset.File{Name: text, Blob: f.blob(text, 30*day)} }
			f.entry("recent", day, file("a"))
			f.entry("renewed", 30*day, file("a"), file("b"))
			f.entry("stale", 10*day, file("b"), file("c"))
			orphan, arriving := f.blob("d", 2*day), f.blob("e", 0)
			client := f.client(io.Discard)
			if m, err := client.Wrap(nil).Run(t.Context(), task("renewed")); err != nil || !m.Restored {
				t.Fatal(m, err)
			}

			got, err := f.Trim(t.Context(), limits)
			if f.check(err); got.Steps != 1 || got.KeptSteps != 2 {
				t.Errorf("got %+v", got)
			}
			if _, _, err := f.Lookup(t.Context(), "stale"); !errors.Is(err, fs.ErrNotExist) {
				t.Errorf("the stale entry: %v", err)
			}
			sum := func(text string) store.Blob { return store.Sum([]byte(strings.Repeat(text, 10_000))) }
			for b, want := range map[store.Blob]bool{sum("a"): true, sum("b"): true, sum("c"): false, orphan: false, arriving: true} {
				if has, err := f.Has(t.Context(), b); has != want || err != nil {
					t.Errorf("has %v: %v, %v", b, has, err)
				}
			}
		})
	}
}

func TestUnsoundEntriesAreMisses(t *testing.T) {
	for name, spoil := range map[string]func(fixture){
		"another step's": func(f fixture) {
			f.entry("keeper", 0)
			f.check(os.Rename(f.folder.Path(entryKey("keeper")), f.folder.Path(entryKey("key"))))
		},
		"edited": func(f fixture) {
			f.entry("key", 0, dataset.File{Name: "one", Blob: f.blob("a", 0)})
			text, err := os.ReadFile(f.folder.Path(entryKey("key")))
			f.check(errors.Join(err, os.WriteFile(f.folder.Path(entryKey("key")), []byte(strings.Replace(string(text), "one", "two", 1)), 0o666)))
		},
		"a name outside": func(f fixture) { f.entry("key", 0, dataset.File{Name: "../a", Blob: f.blob("a", 0)}) },
		"no hash":        func(f fixture) { f.entry("key", 0, dataset.File{Name: "a"}) },
		"no blob":        func(f fixture) { f.entry("key", 0, dataset.File{Name: "a", Blob: store.Sum([]byte("gone"))}) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			spoil(f)
			var warnings strings.Builder
			client := f.client(&warnings)
			for _, restored := range []bool{false, true} {
				if m, err := client.Wrap(writer{client.Files}).Run(t.Context(), task("key")); err != nil || m.Restored != restored {
					t.Errorf("got %+v, %v", m, err)
				}
			}
			if strings.Count(warnings.String(), "unusable") != 1 {
				t.Errorf("warned %q", warnings.String())
			}
		})
	}
}

// faulty hangs on reads, or refuses blobs.
type faulty struct {
	store.Folder
	hang bool
}

func (s faulty) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	if s.hang {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return s.Folder.Get(ctx, key)
}

func (s faulty) Put(ctx context.Context, key string, r io.Reader, size int64) error {
	if strings.HasPrefix(key, blobPrefix) {
		return errors.New("the disk is full")
	}
	return s.Folder.Put(ctx, key, r, size)
}

func TestFaultyCacheFailsNoStepAndGetsNoEntry(t *testing.T) {
	for want, hang := range map[string]bool{"gave no answer": true, "the disk is full": false} {
		f := newFixture(t)
		if f.Store = (faulty{f.folder, hang}); hang {
			f.Patience = 10 * time.Millisecond
		}
		var warnings strings.Builder
		client := f.client(&warnings)
		for _, key := range []string{"one", "two"} {
			_, err := client.Wrap(writer{client.Files}).Run(t.Context(), task(key))
			f.check(err)
		}
		if left := testkit.Sums(t, string(f.folder)); strings.Count(warnings.String(), want) != 1 || len(left) > 0 {
			t.Errorf("warned %q, and left %v", warnings.String(), left)
		}
	}
}
