package warehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/dag"
)

// Tidy removes what no step would: datasets that have become private or, if graph is the main DAG, left it.
// What is missing from the DAG goes only if no other DAG is likely to have loaded it.
func (w *Warehouse) Tidy(ctx context.Context, graph *dag.Graph, main bool) (notes []string, err error) {
	exposed, gone, err := w.strays(ctx, graph)
	if err != nil {
		return nil, err
	}
	if len(gone) > 0 && (!w.own || !main) {
		notes = append(notes, fmt.Sprintf("Not in this DAG: %d of the warehouse's datasets, such as %s. "+
			"Unless another DAG loads them, remove them with 'etl gc --warehouse'.", len(gone), gone[0]))
		gone = nil
	}
	if err := w.remove(ctx, slices.Concat(exposed, gone)); err != nil {
		return notes, err
	}
	for _, path := range exposed {
		notes = append(notes, "Removed "+path+" from the warehouse, since it is now private.")
	}
	for _, path := range gone {
		notes = append(notes, "Removed "+path+" from the warehouse, since it has left the DAG.")
	}
	return notes, nil
}

// Collect removes every dataset that is not in the DAG, and returns their paths.
func (w *Warehouse) Collect(ctx context.Context, graph *dag.Graph, dryRun bool) ([]string, error) {
	_, gone, err := w.strays(ctx, graph)
	if err == nil && !dryRun {
		err = w.remove(ctx, gone)
	}
	if err != nil {
		return nil, err
	}
	return gone, nil
}

// strays lists the datasets that were loaded as public and are now private, and those that the DAG lacks.
func (w *Warehouse) strays(ctx context.Context, graph *dag.Graph) (exposed, gone []string, err error) {
	steps := map[string]*dag.Step{}
	for _, step := range graph.Steps {
		if step.URI.Kind() == dag.Grapher {
			steps[step.URI.Path()] = step
		}
	}
	err = w.read(ctx, func(db *database) error {
		var path string
		var private bool
		return db.each(ctx, "SELECT path, is_private FROM datasets ORDER BY path", []any{&path, &private}, func() {
			if step := steps[path]; step == nil {
				gone = append(gone, path)
			} else if step.Restricted && !private {
				exposed = append(exposed, path)
			}
		})
	})
	return exposed, gone, err
}

// remove deletes datasets, with the entities and origins that nothing else uses.
func (w *Warehouse) remove(ctx context.Context, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	err := w.write(ctx, func(db *database) error {
		for _, path := range paths {
			if err := db.exec(ctx, "DELETE FROM series WHERE "+within(idOf(path))+";"+forget(idOf(path))); err != nil {
				return err
			}
		}
		return db.exec(ctx, dropUnused)
	})
	if err != nil {
		return err
	}
	return w.use(ctx, true, func(db *database) error {
		if db.scrub == nil {
			return nil
		}
		if err := db.scrub(ctx); err != nil {
			return err
		}
		return w.disconnect()
	})
}
