package build

import (
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
)

const upToDate = "up to date"

// lastRun is the hint that a step leaves when it ends well. With it, the next
// run can find the step fresh from hashes alone, and parses none of its files.
type lastRun struct {
	metadataKey string // "" if there is no hint
	sample      bool
	deferred    bool
	outputs     []string // a snapshot's path, or the names of a dataset's files with the index last
}

func (l lastRun) encode() []string {
	return append([]string{l.metadataKey, strconv.FormatBool(l.sample), strconv.FormatBool(l.deferred)}, l.outputs...)
}

func decodeLastRun(fields []string) lastRun {
	if len(fields) < 3 {
		return lastRun{}
	}
	return lastRun{metadataKey: fields[0], sample: fields[1] == "true", deferred: fields[2] == "true", outputs: fields[3:]}
}

// hashFiles hashes a step's sources, and the outputs that its last run left. It need not wait for the
// dependencies. It drops errors, because the step is then not fresh, and meets them again when it runs.
func (r *run) hashFiles(ctx context.Context, n *node) {
	u := n.step.URI
	last := decodeLastRun(r.Files.hints.Get(string(u)))
	neededNow := last.deferred && !r.mayDefer(n)
	if last.metadataKey == "" || neededNow {
		return
	}
	n.last = last
	dir := ""
	if u.Kind() != dag.Snapshot {
		dir = dataset.Dir(r.Files.root(last.deferred), u) + string(filepath.Separator)
	}
	n.outputHashes = make([]string, len(last.outputs))
	for i, path := range last.outputs {
		blob, _ := r.Files.hints.SumFile(ctx, dir+path)
		n.outputHashes[i] = blob.MD5
	}
	if u.Kind() != dag.Snapshot {
		_, _, _ = r.hashSources(ctx, n)
	} else if file, err := r.finder.File(u.Source()); err == nil {
		n.sourcesHash = file.MD5
	}
}

// hashSources finds a dataset step's files and engine, and sets its sourcesHash.
func (r *run) hashSources(ctx context.Context, n *node) (files StepFiles, engine string, err error) {
	if files, err = r.finder.Find(n.step.URI); err != nil {
		return files, "", err
	}
	if engine, err = r.engine(ctx, files.Language()); err != nil {
		return files, "", err
	}
	if files.IsOwid() {
		engine += r.OwidEngine
		descriptors, err := r.finder.descriptors(n.step)
		if err != nil {
			return files, "", err
		}
		files.Side = append(files.Side, descriptors...)
	}
	lines := []string{engine}
	if files.IsOwid() {
		lines = append(lines, files.Library.Hash)
	}
	for _, file := range files.All() {
		lines = append(lines, file.Name, file.MD5)
	}
	n.sourcesHash = digest(lines...)
	return files, engine, nil
}

// metadataKey changes with anything that could change any byte of the output, and with the output itself.
func (n *node) metadataKey() string {
	lines := append([]string{n.sourcesHash, strconv.FormatBool(n.step.Restricted)}, n.outputHashes...)
	for _, dep := range n.deps {
		lines = append(lines, string(dep.step.URI), dep.digest)
	}
	return digest(lines...)
}

// isFresh reports whether nothing has changed since a step's last run. Its dependencies must have finished.
func (r *run) isFresh(n *node) bool {
	if n.force || n.refresh || n.sourcesHash == "" || n.metadataKey() != n.last.metadataKey {
		return false
	}
	return n.step.URI.Kind() != dag.Export || r.exports.Check(n.step, nil) == nil
}

// keepLastRun ends a fresh step.
func (r *run) keepLastRun(n *node) {
	n.end(Fresh, upToDate)
	n.result.Sample = n.last.sample
	if n.step.URI.Kind() == dag.Snapshot {
		n.digest = n.sourcesHash
	} else {
		n.digest = n.outputHashes[len(n.outputHashes)-1]
	}
	n.manifest = sync.OnceValues(func() (*dataset.Manifest, error) {
		m, current, err := r.stored(n.step)
		// A dry run holds no lock and writes nothing, so it goes on with what a run beside it has just built.
		if err == nil && current != n.digest && !r.DryRun {
			return nil, fmt.Errorf("%s changed during the run; run again", n.step.URI)
		}
		return m, err
	})
}

// saveLastRun leaves the hint of a step that has just been brought up to date.
func (r *run) saveLastRun(n *node, deferred bool, outputs []dataset.File) {
	if r.DryRun {
		return
	}
	last := lastRun{sample: n.result.Sample, deferred: deferred}
	n.outputHashes = nil
	for _, file := range outputs {
		last.outputs = append(last.outputs, file.Name)
		n.outputHashes = append(n.outputHashes, file.MD5)
	}
	last.metadataKey = n.metadataKey()
	r.Files.hints.Set(string(n.step.URI), last.encode()...)
}
