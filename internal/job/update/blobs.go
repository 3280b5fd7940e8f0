package update

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/store"
	"github.com/etl/etl/internal/platform/workspace"
)

// loadGraph returns nil for a workspace without a DAG.
func loadGraph(sources fs.FS) (*dag.Graph, error) {
	if _, err := fs.Stat(sources, workspace.DAGFile); errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return dag.Load(sources, workspace.DAGFile)
}

// stepOf returns d's step, or nil if nothing uses it.
func stepOf(graph *dag.Graph, d *snapshot.Descriptor) *dag.Step {
	if graph == nil {
		return nil
	}
	if step := graph.Step(dag.URI("snapshot-private://" + d.URI.Path())); step != nil {
		return step
	}
	return graph.Step(dag.URI("snapshot://" + d.URI.Path()))
}

// isPrivate takes either the descriptor's word or the DAG's.
func isPrivate(graph *dag.Graph, d *snapshot.Descriptor) bool {
	step := stepOf(graph, d)
	return d.URI.Private() || step != nil && step.URI.Private()
}

// samePrivacy keeps a checkout with an older DAG from putting private bytes in the public store.
func (t *target) samePrivacy(graph *dag.Graph, d *snapshot.Descriptor) error {
	if !isPrivate(graph, d) && isPrivate(t.graph(), d) {
		return errors.New("someone made it private in the DAG")
	}
	return nil
}

// needStore fails unless there is a store that other checkouts can read.
func (u *updater) needStore(private bool) error {
	if shared := u.stores.Shared(private); shared != nil && shared != store.Store(store.Folder(u.ws.Blobs)) {
		return nil
	}
	setting, variable := "store", "ETL_STORE"
	if private {
		setting, variable = "private_store", "ETL_PRIVATE_STORE"
	}
	return fmt.Errorf("no %s is configured, so the pinned bytes would exist only in this checkout and no other could build from them; "+
		"set %[1]s in etl.yml (or %s) to a shared folder or s3://bucket/prefix", setting, variable)
}

// confirm makes sure that the store has d's bytes or, in a dry run, that it could.
func (u *updater) confirm(ctx context.Context, d *snapshot.Descriptor, private bool) error {
	if d.Pin() == nil {
		return nil
	}
	blob := d.Pin().Blob
	err := u.needStore(private)
	switch {
	case err != nil:
	case !u.DryRun:
		err = u.stores.Publish(ctx, blob, private)
	default:
		if size, missing := u.stores.Shared(private).Size(ctx, blob.Key()); missing != nil || size != blob.Size {
			_, err = u.stores.Get(ctx, blob, private)
		}
	}
	if err != nil {
		return fmt.Errorf("%s was not pushed: %w", d.Path, err)
	}
	return nil
}
