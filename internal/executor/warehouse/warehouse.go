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
	"io"
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/workspace"
)

// DefaultFile is the warehouse under data/, where none is set.
const DefaultFile = "warehouse.duckdb"

// Warehouse runs the loading steps of one run. It connects on first use, and writes one dataset at a time.
type Warehouse struct {
	ws    *workspace.Workspace
	files build.Files
	notes io.Writer // for what a user should know of a load that worked

	reader reader

	// These are read without waiting for a load.
	first    atomic.Pointer[inventory] // as Stale first found it
	outdated atomic.Bool               // its schema is older, and no load has migrated it yet

	mu sync.Mutex
	db *database
}

// New returns the warehouse that a workspace's settings name.
func New(ws *workspace.Workspace, files build.Files, notes io.Writer) *Warehouse {
	return &Warehouse{ws: ws, files: files, notes: notes, reader: reader{files: files, limit: ws.Settings.MemoryBytes()}}
}

func (w *Warehouse) connect(ctx context.Context, purpose purpose) (*database, error) {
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
	if purpose == reading { // A dry run leaves no folder.
		return openDuckDB(ctx, path, purpose, "")
	}
	spill, err := w.files.Scratch()
	if err != nil {
		return nil, err
	}
	return openDuckDB(ctx, path, purpose, spill)
}

// Close ends its connections. Once ctx has ended, it does not wait for a load that Run left behind.
func (w *Warehouse) Close(ctx context.Context) error {
	return parallel.OrAbandon(ctx, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		return errors.Join(w.reader.close(), w.disconnect())
	})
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
func (w *Warehouse) use(ctx context.Context, purpose purpose, f func(*database) error) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.db != nil && !w.db.serves(purpose) {
		if err := w.disconnect(); err != nil {
			return err
		}
	}
	if w.db == nil {
		if w.db, err = w.connect(ctx, purpose); err != nil {
			return err
		}
	}
	db := w.db
	if err := f(db); err != nil {
		_ = w.disconnect()
		return fmt.Errorf("warehouse %s: %w", db.name, err)
	}
	return nil
}

// read calls f unless the warehouse is new, or lacks a table.
func (w *Warehouse) read(ctx context.Context, f func(*database) error) error {
	err := w.use(ctx, reading, func(db *database) error {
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
func (w *Warehouse) write(ctx context.Context, purpose purpose, f func(*database) error) error {
	return w.use(ctx, purpose, func(db *database) error {
		if err := db.exec(ctx, db.begin); err != nil {
			return err
		}
		if err := db.makeSchema(ctx); err != nil {
			return err
		}
		if err := f(db); err != nil {
			return err
		}
		if err := db.exec(ctx, "COMMIT"); err != nil {
			return err
		}
		w.outdated.Store(false)
		return nil
	})
}

const dropUnused = `DELETE FROM origins WHERE NOT EXISTS (SELECT 1 FROM indicator_origins WHERE origin_id = origins.id);
	DELETE FROM entities WHERE NOT EXISTS (SELECT 1 FROM series WHERE entity_id = entities.id)`

// ofDataset is an SQL condition for the rows of a dataset's indicators.
func ofDataset(datasetID int64) string {
	return fmt.Sprintf("indicator_id IN (SELECT id FROM indicators WHERE dataset_id = %d)", datasetID)
}

// Run implements build.Executor.
func (w *Warehouse) Run(ctx context.Context, task build.Task) (dataset.Manifest, error) {
	// DuckDB cannot be interrupted while it builds an index or commits. A load is one transaction, so it is safe to exit meanwhile.
	err := parallel.OrAbandon(ctx, func() error { return w.load(ctx, task) })
	return dataset.Manifest{URI: task.URI}, withRemedy(err)
}

func (w *Warehouse) load(ctx context.Context, task build.Task) error {
	memory, err := w.reader.open(ctx)
	if err != nil {
		return err
	}
	b := budget{memory, task}
	in := &input{Manifest: task.Inputs[0], reader: &w.reader, allowance: b.reader()}
	id := idOf(task.URI.Path())
	// Of a dataset that the warehouse has, only the load can tell which tables must be read.
	if _, held := w.first.Load().of(id); task.URI.Kind() == dag.Grapher && isSmall(in.Manifest) && (task.Force || !held) {
		in.splitAhead(ctx)
	}
	purpose := writing
	if task.URI.Kind() == dag.Warehouse && !isSmall(in.Manifest) {
		purpose = writingLargeTables
	}
	return w.write(ctx, purpose, func(db *database) error {
		run := (&load{db: db, task: task, m: in, id: id}).run
		if task.URI.Kind() == dag.Warehouse {
			run = (&tableLoad{db: db, task: task, m: in, keyed: db.local == nil || b.fitsKeys(), notes: w.notes}).run
		}
		if db.local == nil {
			return run(ctx)
		}
		return db.local.within(ctx, b.warehouse(), run)
	})
}

// forget deletes all of a dataset but its values.
func forget(datasetID int64) string {
	return fmt.Sprintf("DELETE FROM indicator_origins WHERE %s; "+
		"DELETE FROM indicators WHERE dataset_id = %d; DELETE FROM datasets WHERE id = %[2]d",
		ofDataset(datasetID), datasetID)
}

// idOf makes an id from a name, so that it is the same in every warehouse and
// outlives a reload. It has 53 bits, which JavaScript holds exactly. Two names
// with one id would break a primary key, not mix.
func idOf(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 11)
}
