// Package warehouse loads datasets into DuckDB or PostgreSQL: as indicators for a
// grapher:// step, and as ordinary tables for a warehouse:// step.
//
// Both get the same schema and statements. A dataset loads in one transaction
// that also records its checksum, so the warehouse alone says what it holds.
package warehouse

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/workspace"
)

// DefaultFile is the warehouse under data/, where none is set.
const DefaultFile = "warehouse.duckdb"

// Warehouse runs the loading steps of one run. It connects on first use, and does one thing at a time.
type Warehouse struct {
	ws    *workspace.Workspace
	files build.Files

	mu     sync.Mutex
	db     *database
	held   map[int64]holding // as Stale first found it
	reader *limited          // for Parquet files
	memory uint64            // for all steps together; it is known once there is a reader
}

// New returns the warehouse that a workspace's settings name.
func New(ws *workspace.Workspace, files build.Files) *Warehouse {
	return &Warehouse{ws: ws, files: files}
}

func (w *Warehouse) connect(ctx context.Context, write bool) (*database, error) {
	setting := w.ws.Settings.Warehouse
	path := filepath.Join(w.ws.Data, DefaultFile)
	switch {
	case setting == "":
	case strings.HasPrefix(setting, "postgres://") || strings.HasPrefix(setting, "postgresql://"):
		return openPostgres(ctx, setting)
	case w.ws.Settings.WarehouseIsFile():
		path = w.ws.Path(setting)
	default:
		// It is not quoted, since it may hold a password.
		return nil, errors.New("the warehouse setting is neither postgres://user@host/db nor a file ending in .duckdb; " +
			"correct it in etl.yml or ETL_WAREHOUSE")
	}
	var options duck.Options
	if limit := w.ws.Settings.MemoryBytes(); limit > 0 {
		options.Memory = max(limit, threadBytes)
	}
	if write { // A dry run leaves no folder.
		spill, err := w.files.Scratch()
		if err != nil {
			return nil, err
		}
		options.Spill = spill
	}
	return openDuckDB(ctx, path, write, options)
}

// Close ends its connections.
func (w *Warehouse) Close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.reader != nil {
		return errors.Join(w.reader.Close(), w.disconnect())
	}
	return w.disconnect()
}

func (w *Warehouse) disconnect() error {
	db := w.db
	w.db = nil
	if db == nil {
		return nil
	}
	return db.close()
}

// use calls f with a connection. A failure closes it, which also rolls back whatever f began.
func (w *Warehouse) use(ctx context.Context, write bool, f func(*database) error) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.db != nil && write && w.db.readOnly {
		if err := w.disconnect(); err != nil {
			return err
		}
	}
	if w.db == nil {
		if w.db, err = w.connect(ctx, write); err != nil {
			return err
		}
	}
	db := w.db
	if err = f(db); err != nil {
		err = fmt.Errorf("warehouse %s: %w", db.name, err)
		_ = w.disconnect()
	}
	return err
}

// read calls f unless the warehouse is new, or lacks a table.
func (w *Warehouse) read(ctx context.Context, f func(*database) error) error {
	err := w.use(ctx, false, func(db *database) error {
		if ready, err := db.checkSchema(ctx); err != nil || !ready {
			return err
		}
		return f(db)
	})
	if errors.Is(err, errNoFile) {
		return nil
	}
	return err
}

var errNoFile = fmt.Errorf("no warehouse yet: %w", fs.ErrNotExist)

// write calls f in a transaction that no other load runs beside.
func (w *Warehouse) write(ctx context.Context, f func(*database) error) error {
	return w.use(ctx, true, func(db *database) error {
		if err := db.exec(ctx, db.begin); err != nil {
			return err
		}
		if err := db.makeSchema(ctx); err != nil {
			return err
		}
		if err := f(db); err != nil {
			return err
		}
		return db.exec(ctx, "COMMIT")
	})
}

const dropUnused = `DELETE FROM origins WHERE NOT EXISTS (SELECT 1 FROM indicator_origins WHERE origin_id = origins.id);
	DELETE FROM entities WHERE NOT EXISTS (SELECT 1 FROM series WHERE entity_id = entities.id)`

// Stale says why a task must run, or "". It asks about all datasets at once, the first time.
func (w *Warehouse) Stale(ctx context.Context, task build.Task) (string, error) {
	if task.URI.Kind() == dag.Warehouse {
		return w.staleTables(ctx, task)
	}
	reason := "not in the warehouse"
	err := w.read(ctx, func(db *database) (err error) {
		if w.held == nil {
			if w.held, err = db.holdings(ctx, "TRUE"); err != nil {
				return err
			}
		}
		switch h, found := w.held[idOf(task.URI.Path())]; {
		case !found:
		case h.checksum != task.Key:
			reason = "the dataset changed"
		case db.version < schemaVersion:
			reason = "the warehouse's schema is older"
		case !h.whole:
			reason = "rows are missing from the warehouse"
		default:
			reason = ""
		}
		return nil
	})
	return reason, err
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

func within(datasetID int64) string {
	return fmt.Sprintf("indicator_id IN (SELECT id FROM indicators WHERE dataset_id = %d)", datasetID)
}

// Run implements build.Executor.
func (w *Warehouse) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	m := task.Inputs[0]
	err := w.write(ctx, func(db *database) error {
		if err := w.shareMemory(ctx, db, task); err != nil {
			return err
		}
		if task.URI.Kind() == dag.Warehouse {
			l := &tableLoad{db: db, files: w.files, reader: w.reader.Conn, task: task, m: m, keyed: w.keyBytes(task) > 0}
			return l.run(ctx)
		}
		l := &load{db: db, files: w.files, reader: w.reader.Conn, task: task, m: m, id: idOf(task.URI.Path())}
		return l.run(ctx)
	})
	return dataset.Manifest{URI: task.URI}, withRemedy(err)
}

// forget deletes all of a dataset but its values.
func forget(datasetID int64) string {
	return fmt.Sprintf("DELETE FROM indicator_origins WHERE %s; "+
		"DELETE FROM indicators WHERE dataset_id = %d; DELETE FROM datasets WHERE id = %[2]d",
		within(datasetID), datasetID)
}

// idOf makes an id from a name, so that it is the same in every warehouse and
// outlives a reload. It has 53 bits, which JavaScript holds exactly. Two names
// with one id would break a primary key, not mix.
func idOf(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 11)
}
