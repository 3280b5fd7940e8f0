package warehouse

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/dag"
)

// contents names some of what a warehouse holds: grapher datasets by their paths, and ordinary tables.
type contents struct{ datasets, tables []string }

func (c contents) names() []string { return slices.Concat(c.datasets, c.tables) }

// Tidy removes what no step would: datasets and tables that have become private or, if graph is the main DAG, left it.
// What is missing from the DAG goes only if no other DAG is likely to have loaded it.
func (w *Warehouse) Tidy(ctx context.Context, graph *dag.Graph, main bool) (notes []string, err error) {
	exposed, gone, err := w.strays(ctx, graph)
	if err != nil {
		return nil, err
	}
	if names := gone.names(); len(names) > 0 && (!w.ws.Settings.OwnsWarehouse() || !main) {
		notes = append(notes, fmt.Sprintf("Not in this DAG: %d of the warehouse's datasets, such as %s. "+
			"Unless another DAG loads them, remove them with 'etl gc --warehouse'.", len(names), names[0]))
		gone = contents{}
	}
	if err := w.remove(ctx, exposed, gone); err != nil {
		return notes, err
	}
	for _, name := range exposed.names() {
		notes = append(notes, "Removed "+name+" from the warehouse, since it is now private.")
	}
	for _, name := range gone.names() {
		notes = append(notes, "Removed "+name+" from the warehouse, since it has left the DAG.")
	}
	return notes, nil
}

// Collect removes every dataset and table that is not in the DAG, and returns their paths and names.
func (w *Warehouse) Collect(ctx context.Context, graph *dag.Graph, dryRun bool) ([]string, error) {
	_, gone, err := w.strays(ctx, graph)
	if err == nil && !dryRun {
		err = w.remove(ctx, contents{}, gone)
	}
	if err != nil {
		return nil, err
	}
	return gone.names(), nil
}

// strays lists what was loaded as public and is now private, and what the DAG lacks.
func (w *Warehouse) strays(ctx context.Context, graph *dag.Graph) (exposed, gone contents, err error) {
	steps := map[string]*dag.Step{}
	for _, step := range graph.Steps {
		if step.URI.Kind() == dag.Grapher {
			steps[step.URI.Path()] = step
		}
	}
	err = w.read(ctx, func(db *database) (err error) {
		if exposed.tables, gone.tables, err = db.strayTables(ctx, graph); err != nil {
			return err
		}
		var path string
		var private bool
		return db.each(ctx, "SELECT path, is_private FROM datasets ORDER BY path", []any{&path, &private}, func() {
			if step := steps[path]; step == nil {
				gone.datasets = append(gone.datasets, path)
			} else if step.Restricted && !private {
				exposed.datasets = append(exposed.datasets, path)
			}
		})
	})
	return exposed, gone, err
}

// remove deletes datasets and tables, with the entities and origins that nothing else uses.
func (w *Warehouse) remove(ctx context.Context, exposed, gone contents) error {
	if len(exposed.names())+len(gone.names()) == 0 {
		return nil
	}
	err := w.write(ctx, writing, func(db *database) error {
		c, err := db.listTables(ctx)
		if err != nil {
			return err
		}
		for _, name := range exposed.tables {
			if err := db.purgeTable(ctx, c, name); err != nil {
				return err
			}
		}
		for _, name := range gone.tables {
			if err := db.dropTable(ctx, c, name); err != nil {
				return err
			}
		}
		for _, path := range slices.Concat(exposed.datasets, gone.datasets) {
			if err := db.exec(ctx, "DELETE FROM series WHERE "+ofDataset(idOf(path))+";"+forget(idOf(path))); err != nil {
				return err
			}
		}
		return db.exec(ctx, dropUnused)
	})
	if err != nil {
		return err
	}
	return w.use(ctx, writing, func(db *database) error {
		if db.scrub == nil {
			return nil
		}
		if err := db.scrub(ctx); err != nil {
			return err
		}
		return w.disconnect()
	})
}
