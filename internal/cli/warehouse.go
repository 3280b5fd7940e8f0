package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/warehouse"
	"github.com/etl/etl/internal/workspace"
)

// withdrawPrivate takes what has become private out of the warehouse.
func (a *app) withdrawPrivate(ctx context.Context, ws *workspace.Workspace, graph *dag.Graph) error {
	w := warehouse.New(ws, nil)
	paths, err := w.Withdraw(ctx, graph)
	for _, path := range paths {
		fmt.Fprintf(a.stderr, "Removed %s from the warehouse, since it is now private.\n", path)
	}
	return errors.Join(err, w.Close())
}
