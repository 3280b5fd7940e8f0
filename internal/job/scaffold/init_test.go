package scaffold

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"testing"

	"github.com/etl/etl"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// Whoever builds the program may have pinned its pipelines to real data, which a new user cannot reach.
func TestInitPinsToSamplesWhateverWasEmbedded(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	embedded := t.TempDir()
	must(os.CopyFS(embedded, etl.Pipelines))
	descriptors, err := snapshot.List(etl.Pipelines)
	must(err)
	for _, name := range descriptors {
		d, err := snapshot.Load(etl.Pipelines, name)
		must(err)
		d, err = d.WithPin(snapshot.Pin{Blob: store.Sum([]byte("real")), ContentHash: "c", SourceHash: "s"}, "")
		must(err)
		must(os.WriteFile(filepath.Join(embedded, name), d.Text, 0o666))
	}

	for _, empty := range []bool{false, true} {
		plan, err := Init(os.DirFS(embedded), t.TempDir(), empty)
		must(err)
		pins := 0
		for _, name := range descriptors {
			d, err := snapshot.Load(plan, name)
			if empty && errors.Is(err, fs.ErrNotExist) {
				continue
			}
			must(err)
			data, err := fs.ReadFile(plan, path.Join(snapshot.SampleMirror, d.Pin().Key()))
			must(err)
			if want := (snapshot.Pin{Blob: store.Sum(data), Path: d.Pin().Path, Sample: true}); *d.Pin() != want {
				t.Errorf("%s has the pin %+v, want %+v", name, *d.Pin(), want)
			}
			pins++
		}
		if pins == 0 {
			t.Errorf("with empty=%t there is no descriptor", empty)
		}
	}
}
