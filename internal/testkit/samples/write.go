package samples

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
)

// Write replaces the sample mirror of the workspace in dir, and renews the pins
// of descriptors that are on samples. Pins to real data stay.
func Write(dir string) error {
	if err := writeMirror(dir); err != nil {
		return err
	}
	return repin(dir, func(d *snapshot.Descriptor) bool { return d.Pin() != nil && d.Pin().Sample })
}

func writeMirror(dir string) error {
	all, err := Generate(os.DirFS(dir))
	if err != nil {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, snapshot.SampleMirror)); err != nil {
		return err
	}
	index := map[string]store.Blob{}
	for _, s := range all {
		index[s.Descriptor] = store.Sum(s.Data)
		file := filepath.Join(dir, snapshot.SampleMirror, index[s.Descriptor].Key())
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, s.Data, 0o666); err != nil {
			return err
		}
	}
	text, err := json.MarshalIndent(index, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, snapshot.SampleIndex), append(text, '\n'), 0o666)
}

// repin pins the descriptors that are wanted to their samples.
func repin(dir string, wanted func(current *snapshot.Descriptor) bool) error {
	pinned, err := snapshot.OnSamples(os.DirFS(dir))
	if err != nil {
		return err
	}
	for path, d := range pinned {
		current, err := snapshot.Load(os.DirFS(dir), path)
		if err == nil && wanted(current) {
			err = os.WriteFile(filepath.Join(dir, path), d.Text, 0o666)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
