package warehouse

import (
	"context"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/parallel"
)

// Stale says why a task must run, or "". It may have to wait for a load, but not after Ctrl-C.
func (w *Warehouse) Stale(ctx context.Context, task build.Task) (string, error) {
	var reason string
	err := parallel.OrAbandon(ctx, func() (err error) {
		reason, err = w.stale(ctx, task)
		return err
	})
	if err != nil {
		return "", err
	}
	return reason, nil
}

// stale asks about all grapher datasets at once, the first time.
func (w *Warehouse) stale(ctx context.Context, task build.Task) (string, error) {
	if task.URI.Kind() == dag.Warehouse {
		return w.staleTables(ctx, task)
	}
	if w.first.Load() == nil {
		err := w.read(ctx, func(db *database) error {
			if w.first.Load() != nil {
				return nil
			}
			held, err := db.holdings(ctx, "TRUE")
			if err == nil {
				w.outdated.Store(db.version < schemaVersion)
				w.first.Store(&inventory{held})
			}
			return err
		})
		if err != nil {
			return "", err
		}
	}
	switch h, found := w.first.Load().of(idOf(task.URI.Path())); {
	case !found:
		return "not in the warehouse", nil
	case h.checksum != task.Key:
		return "the dataset changed", nil
	case w.outdated.Load():
		return "the warehouse's schema is older", nil
	case !h.whole:
		return "rows are missing from the warehouse", nil
	}
	return "", nil
}

// inventory is what the warehouse held at one time. It is nil for a new one.
type inventory struct{ held map[int64]holding }

func (v *inventory) of(datasetID int64) (h holding, found bool) {
	if v != nil {
		h, found = v.held[datasetID]
	}
	return h, found
}

// holding is what the warehouse says of a dataset.
type holding struct {
	checksum string
	whole    bool // no table has lost a row of it
}

// holdings reads those of the datasets d that meet a condition, by id.
func (db *database) holdings(ctx context.Context, condition string) (map[int64]holding, error) {
	held := map[int64]holding{}
	var id int64
	var h holding
	err := db.each(ctx, `SELECT d.id, d.checksum, d.row_count = count(i.id) FROM datasets d
		LEFT JOIN indicators i ON i.dataset_id = d.id LEFT JOIN (
			SELECT id AS indicator_id FROM indicators
			UNION ALL SELECT indicator_id FROM series JOIN entities e ON e.id = entity_id
			UNION ALL SELECT indicator_id FROM indicator_origins JOIN origins o ON o.id = origin_id
		) AS part ON part.indicator_id = i.id WHERE `+condition+` GROUP BY d.id, d.checksum, d.row_count`,
		[]any{&id, &h.checksum, &h.whole}, func() { held[id] = h })
	return held, err
}
