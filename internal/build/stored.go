package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

// unselected returns the node of a dependency that the run does not build. Its output counts as it is.
func (r *run) unselected(step *dag.Step) *node {
	m, digest, err := r.stored(step)
	return &node{step: step, digest: digest, manifest: func() (*dataset.Manifest, error) { return m, err }}
}

// isHere reports whether a step has a dataset under data/.
func (r *run) isHere(step *dag.Step) bool {
	return exists(filepath.Join(dataset.Dir(r.Files.ws.Data, step.URI), dataset.IndexFile))
}

// stored reads a step's manifest and digest from the workspace.
func (r *run) stored(step *dag.Step) (*dataset.Manifest, string, error) {
	u := step.URI
	switch u.Kind() {
	case dag.Snapshot:
		d, err := r.Files.Descriptor(step)
		if err != nil {
			return nil, "", err
		}
		m, err := SnapshotManifest(u, d)
		return m, descriptorDigest(d), err
	case dag.Grapher, dag.Warehouse:
		return &dataset.Manifest{URI: u}, "", nil
	case dag.GitHub, dag.ETag:
		return nil, "", Unpinnable(u)
	}
	deferred := r.Cached != nil && !r.isHere(step)
	dir := dataset.Dir(r.Files.root(deferred), u)
	m, err := dataset.Load(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, "", fmt.Errorf("%s is not built; run without --only", u)
	} else if err != nil {
		return nil, "", err
	}
	if err := access.CheckBuilt(step, m); err != nil {
		return nil, "", err
	}
	m.URI, m.Private, m.Deferred = u, step.Restricted, deferred
	index, err := r.Files.hints.SumFile(context.Background(), filepath.Join(dir, dataset.IndexFile))
	return m, index.MD5, err
}

// Unpinnable says why a github:// or etag:// step cannot run.
func Unpinnable(u dag.URI) error {
	return fmt.Errorf("%s can change under the same commit, so it cannot be built from; "+
		"pin it as a snapshot, with its address as url_download", u)
}
