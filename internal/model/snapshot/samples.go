package snapshot

import (
	"encoding/json"
	"fmt"
	"io/fs"

	"github.com/etl/etl/internal/platform/store"
)

// SampleMirror holds the made-up data of the pipelines that ship with etl.
// SampleIndex says which of its blobs belongs to which descriptor, because the
// descriptors stop saying so once they are pinned to real data.
const (
	SampleMirror = "snapshots/samples"
	SampleIndex  = SampleMirror + "/index.json"
)

// OnSamples returns each descriptor that has a sample, by path, pinned to that sample.
func OnSamples(sources fs.FS) (map[string]*Descriptor, error) {
	text, err := fs.ReadFile(sources, SampleIndex)
	if err != nil {
		return nil, err
	}
	var index map[string]store.Blob
	if err := json.Unmarshal(text, &index); err != nil {
		return nil, fmt.Errorf("%s: %w", SampleIndex, err)
	}
	pinned := map[string]*Descriptor{}
	for path, blob := range index {
		d, err := Load(sources, path)
		if err != nil {
			return nil, err
		}
		if pinned[path], err = d.WithPin(Pin{Blob: blob, Sample: true}, ""); err != nil {
			return nil, err
		}
	}
	return pinned, nil
}
