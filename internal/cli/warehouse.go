package cli

import (
	"context"
	"fmt"

	"github.com/etl/etl/internal/executor/warehouse"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/workspace"
)

// collectWarehouse is etl gc --warehouse.
func (a *app) collectWarehouse(ctx context.Context, ws *workspace.Workspace, graph *dag.Graph, dryRun bool) (int, error) {
	w := warehouse.New(ws, nil)
	defer w.Close()
	gone, err := w.Collect(ctx, graph, dryRun)
	for _, path := range gone {
		fmt.Fprintf(a.stdout, "%s  (in the warehouse; not in the DAG)\n", path)
	}
	return len(gone), err
}
