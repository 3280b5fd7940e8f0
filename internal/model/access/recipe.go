package access

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/workspace"
)

// recipe is one version of a workspace's sources, read only as far as privacy needs.
type recipe struct {
	sources  fs.FS
	graph    func() (*dag.Graph, error)    // empty where there is no DAG
	versions func() map[string][]*dag.Step // of a graph that loads
	// mentionsPrivate reports whether any DAG file has a private snapshot, even in a comment or a file that nothing includes.
	mentionsPrivate func() bool
}

func newRecipe(sources fs.FS) *recipe {
	r := &recipe{sources: sources}
	r.graph = sync.OnceValues(func() (*dag.Graph, error) {
		graph, err := dag.LoadOrEmpty(sources, workspace.DAGFile)
		if err != nil {
			return nil, fmt.Errorf("the DAG says which snapshots are private, and does not load: %w", err)
		}
		return graph, nil
	})
	r.versions = sync.OnceValue(func() map[string][]*dag.Step {
		graph, _ := r.graph()
		return graph.Versions()
	})
	r.mentionsPrivate = sync.OnceValue(func() (found bool) {
		_ = fs.WalkDir(sources, path.Dir(workspace.DAGFile), func(name string, _ fs.DirEntry, _ error) error {
			text, _ := fs.ReadFile(sources, name) // A folder has no text.
			found = found || bytes.Contains(text, []byte("snapshot-private://"))
			return nil
		})
		return found
	})
	return r
}

// step returns the step of the snapshot that a descriptor describes, or nil if the DAG does not name it.
func (r *recipe) step(d *snapshot.Descriptor) (*dag.Step, error) {
	graph, err := r.graph()
	if err != nil {
		return nil, err
	}
	return d.StepIn(graph), nil
}

// private is IsPrivate, which needs the DAG to load only if the descriptor does not settle it.
func (r *recipe) private(d *snapshot.Descriptor) (bool, error) {
	if d.URI.Private() {
		return true, nil
	}
	graph, err := r.graph()
	return err == nil && IsPrivate(graph, d), err
}

// privateAt is private for the recipe's own copy of d, which it need not have.
func (r *recipe) privateAt(d *snapshot.Descriptor) (bool, error) {
	own, err := snapshot.Load(r.sources, d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return r.private(d)
	}
	if err != nil {
		return false, err
	}
	return r.private(own)
}

// withholds is Guard.Withholds for one recipe. A DAG that does not load counts as a restriction.
func (r *recipe) withholds(snapshots []*snapshot.Descriptor) bool {
	graph, err := r.graph()
	return err != nil || slices.ContainsFunc(snapshot.Dependants(graph, snapshots), func(step *dag.Step) bool {
		return !declared(r.sources, step.URI).Redistributable()
	})
}

// publicVersions returns d, and the other versions of its snapshot that the recipe has as public.
func (r *recipe) publicVersions(d *snapshot.Descriptor) []*snapshot.Descriptor {
	versions := []*snapshot.Descriptor{d}
	namespace := path.Dir(path.Dir(d.Path))
	folders, _ := fs.ReadDir(r.sources, namespace) // A new namespace has none.
	for _, folder := range folders {
		other, err := snapshot.Load(r.sources, path.Join(namespace, folder.Name(), path.Base(d.Path)))
		if err != nil || other.Path == d.Path {
			continue
		}
		if private, err := r.private(other); err == nil && !private {
			versions = append(versions, other)
		}
	}
	return versions
}
