package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/etl/etl/internal/model/access"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
)

// survey is what can be learnt of a step without parsing anything, and without
// waiting for its dependencies.
type survey struct {
	sources string // a hash of its files and engine; "" if they could not be read
	last    memo
	outputs []string // the present hashes of last.outputs
}

// memo is the hint that a step's last run leaves.
type memo struct {
	seal     string // of the recipe and the outputs' hashes
	sample   bool
	deferred bool
	outputs  []string // paths; a dataset's index is the last
}

func (r *run) surveyAll(ctx context.Context) {
	parallel.Visit(ctx, r.order, func(n *node) { r.look(ctx, n) })
}

// look drops errors: the step is then not fresh, and meets them again when it runs.
func (r *run) look(ctx context.Context, n *node) {
	u := n.step.URI
	fields := r.Files.hints.Get(string(u))
	if len(fields) < 3 || len(fields) == 3 && fields[2] != "true" {
		return
	}
	n.last = memo{fields[0], fields[1] == "true", fields[2] == "true", fields[3:]}
	if n.last.deferred && !r.lazy(n) {
		n.last = memo{}
		return
	}
	dir := "" // a snapshot's output is a whole path
	if u.Kind() != dag.Snapshot {
		dir = dataset.Dir(r.Files.root(n.last.deferred), u) + string(filepath.Separator)
	}
	n.outputs = make([]string, 0, len(n.last.outputs))
	for _, path := range n.last.outputs {
		blob, _ := r.Files.hints.SumFile(dir + path)
		n.outputs = append(n.outputs, blob.MD5)
	}
	if u.Kind() == dag.Snapshot {
		if file, err := r.finder.File(u.Source()); err == nil {
			n.sources = file.MD5
		}
	} else if files, err := r.finder.Find(u); err == nil {
		if engine, err := r.engine(ctx, files.Language()); err == nil {
			n.sources = sourcesDigest(files, engine)
		}
	}
}

func sourcesDigest(files StepFiles, engine string) string {
	lines := []string{engine}
	for _, file := range files.All() {
		lines = append(lines, file.Name, file.MD5)
	}
	return digest(lines...)
}

// seal is the metadata key: it changes with anything that could change any byte of the output.
func (n *node) seal() string {
	lines := append([]string{n.sources, strconv.FormatBool(n.step.Restricted)}, n.outputs...)
	for _, dep := range n.deps {
		lines = append(lines, string(dep.step.URI), dep.digest)
	}
	return digest(lines...)
}

// settle finishes a step whose memo still holds, and reports whether it did.
func (r *run) settle(n *node) bool {
	u := n.step.URI
	if r.Force || r.Refresh && u.Kind() == dag.Snapshot || n.sources == "" || n.seal() != n.last.seal {
		return false
	}
	if u.Kind() == dag.Export && r.exports.Check(n.step, nil) != nil {
		return false
	}
	n.result.Status, n.result.Reason, n.result.Sample = Fresh, upToDate, n.last.sample
	if n.digest = n.sources; u.Kind() != dag.Snapshot {
		n.digest = n.outputs[len(n.outputs)-1]
	}
	n.manifest = sync.OnceValues(func() (*dataset.Manifest, error) {
		m, current, err := r.stored(n.step)
		if err == nil && current != n.digest {
			err = fmt.Errorf("%s changed during the run; run again", u)
		} else if err == nil {
			m.Deferred = n.last.deferred
		}
		return m, err
	})
	return true
}

const upToDate = "up to date"

// remember writes the memo of a step that has just been brought up to date.
func (r *run) remember(n *node, deferred bool, outputs []dataset.File) {
	n.outputs = nil
	var names []string
	for _, file := range outputs {
		names, n.outputs = append(names, file.Name), append(n.outputs, file.MD5)
	}
	r.Files.hints.Set(string(n.step.URI), append([]string{n.seal(), strconv.FormatBool(n.result.Sample), strconv.FormatBool(deferred)}, names...)...)
}

// outside stands for a dependency that is not selected: it counts as it is.
func (r *run) outside(step *dag.Step) *node {
	m, current, err := r.stored(step)
	n := &node{step: step, digest: current, manifest: func() (*dataset.Manifest, error) { return m, err }}
	if err == nil && m.Deferred { // fetching it takes its key, and so its inputs
		for _, dep := range step.Deps {
			if r.nodes[dep] == nil {
				r.nodes[dep] = r.outside(dep)
			}
			n.deps = append(n.deps, r.nodes[dep])
		}
	}
	return n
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
	case dag.Grapher:
		return &dataset.Manifest{URI: u}, "", nil
	case dag.GitHub, dag.ETag:
		return nil, "", unpinnable(u)
	}
	deferred := r.Cached != nil && !r.everBuilt(step)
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
	index, err := r.Files.hints.SumFile(filepath.Join(dir, dataset.IndexFile))
	return m, index.MD5, err
}

func unpinnable(u dag.URI) error {
	return fmt.Errorf("%s can change under the same commit, so it cannot be built from; pin it as a snapshot, with its address as url_download", u)
}
