package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
)

// tableEngine is what DuckDB and PostgreSQL do differently with the ordinary tables of warehouse:// steps.
type tableEngine interface {
	// comments is a query for the name and comment of everything in the schema that a table could clash with.
	comments() string
	// replace makes a table hold just the rows of a Parquet file. What users have built on it stays.
	replace(ctx context.Context, name string, t *dataset.Table, from *input) error
	// dependants names the views that keep a table from being dropped.
	dependants(ctx context.Context, name string) ([]string, error)
}

// record is a row of etl_tables.
type record struct {
	name, family, path     string
	checksum, rowsChecksum string
	rows                   int64
	private                bool
}

// tableList is what the warehouse says of its ordinary tables.
type tableList struct {
	records  []record
	comments map[string]string // by the name of a table or view, in lower case
}

func (db *database) listTables(ctx context.Context) (tableList, error) {
	c := tableList{comments: map[string]string{}}
	if db.version < tablesVersion {
		return c, nil
	}
	var r record
	err := db.each(ctx, "SELECT name, family, path, checksum, rows_checksum, row_count, is_private FROM etl_tables ORDER BY name",
		[]any{&r.name, &r.family, &r.path, &r.checksum, &r.rowsChecksum, &r.rows, &r.private},
		func() { c.records = append(c.records, r) })
	if err != nil {
		return c, err
	}
	var name, comment string
	err = db.each(ctx, db.tables.comments(), []any{&name, &comment}, func() { c.comments[strings.ToLower(name)] = comment })
	return c, err
}

// made reports whether a table is there and is etl's. The record alone would not
// tell, since someone may have dropped the table and made their own by that name.
func (c tableList) made(name string) bool { return strings.Contains(c.comments[name], signature) }

// record returns the zero record for a name that has none.
func (c tableList) record(name string) record {
	for _, r := range c.records {
		if r.name == name {
			return r
		}
	}
	return record{}
}

// whole reports whether a table still has as many rows as it was given.
func (db *database) whole(ctx context.Context, c tableList, r record) (bool, error) {
	if !c.made(r.name) {
		return false, nil
	}
	var rows int64
	err := db.conn.QueryRowContext(ctx, "SELECT count(*) FROM "+duck.Ident(r.name)).Scan(&rows)
	return rows == r.rows, err
}

// staleTables is Stale for a warehouse:// step.
func (w *Warehouse) staleTables(ctx context.Context, task build.Task) (string, error) {
	reason := "not in the warehouse"
	err := w.read(ctx, func(db *database) error {
		c, err := db.listTables(ctx)
		if err != nil {
			return err
		}
		for _, t := range task.Inputs[0].Tables {
			r := c.record(tableName(task.URI, t.Name))
			if r.checksum != task.Key {
				if r.name != "" {
					reason = "the dataset changed"
				}
				return nil
			}
			whole, err := db.whole(ctx, c, r)
			if err != nil || !whole {
				reason = "its tables were changed in the warehouse"
				return err
			}
		}
		reason = ""
		return nil
	})
	return reason, err
}

// tableLoad is one warehouse:// step's transaction.
type tableLoad struct {
	db     *database
	task   build.Task
	m      *input
	keyed  bool // the tables get their primary keys
	notes  io.Writer
	before tableList
}

func (l *tableLoad) run(ctx context.Context) (err error) {
	if l.before, err = l.db.listTables(ctx); err != nil {
		return err
	}
	family := familyOf(l.task.URI)
	var records [][]any
	loaded := map[string]bool{}
	for i := range l.m.Tables {
		t := &l.m.Tables[i]
		name := tableName(l.task.URI, t.Name)
		if loaded[name] {
			return fmt.Errorf("two of its tables would both be named %s; rename one", name)
		}
		loaded[name] = true
		if err := l.table(ctx, name, t); err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
		records = append(records, []any{
			name, family, l.task.URI.Path(), t.Name, l.m.Private, l.m.Sample, !l.m.Meta.Redistributable(),
			l.task.Key, rowsChecksum(t), t.Rows, time.Now().UTC(),
		})
	}
	for _, r := range l.before.records {
		if r.family == family && !loaded[r.name] {
			if err := l.db.dropTable(ctx, l.before, r.name); err != nil {
				return err
			}
		}
	}
	if err := l.db.exec(ctx, "DELETE FROM etl_tables WHERE family = "+duck.Literal(family)); err != nil {
		return err
	}
	return l.db.insert(ctx, "etl_tables", records)
}

func rowsChecksum(t *dataset.Table) string { return fmt.Sprint(t.MD5, t.PrimaryKey) }

func (l *tableLoad) table(ctx context.Context, name string, t *dataset.Table) error {
	r := l.before.record(name)
	if _, exists := l.before.comments[name]; exists && !l.before.made(name) {
		return fmt.Errorf("etl did not make it, or its comment has lost the words %q; rename it or drop it", signature)
	}
	if r.name != "" && r.family != familyOf(l.task.URI) {
		return fmt.Errorf("it already holds a table of %s; rename one of the two", r.path)
	}
	whole, err := l.db.whole(ctx, l.before, r)
	if err != nil {
		return err
	}
	if l.task.Force || !whole || r.rowsChecksum != rowsChecksum(t) {
		if err := l.replace(ctx, name, *t); err != nil {
			return err
		}
	}
	var keys int
	err = l.db.conn.QueryRowContext(ctx, "SELECT count(*) FROM information_schema.table_constraints WHERE table_schema = current_schema() "+
		"AND constraint_type = 'PRIMARY KEY' AND table_name = "+duck.Literal(name)).Scan(&keys)
	if err != nil {
		return err
	}
	return l.db.exec(ctx, commentsOn(name, l.m.Manifest, t, keys > 0))
}

func (l *tableLoad) replace(ctx context.Context, name string, t dataset.Table) error {
	work := activity.Begin(ctx, "loading "+humanize.Comma(t.Rows)+" rows", 0)
	defer work.End()
	if !l.keyed && len(t.PrimaryKey) > 0 {
		fmt.Fprintf(l.notes, "warning: memory_limit has no room to index a primary key on %s, so the warehouse's table has none. "+
			"Its rows are unique all the same. To get one, raise the limit and run with --force.\n", name)
		t.PrimaryKey = nil
	}
	return l.db.tables.replace(ctx, name, &t, l.m)
}

var errInUse = errors.New("views depend on it")

// dropTable removes a table and its record. It fails, having changed nothing, if that would take a user's view with it.
func (db *database) dropTable(ctx context.Context, c tableList, name string) error {
	if c.made(name) {
		views, err := db.tables.dependants(ctx, name)
		if err != nil {
			return err
		}
		if len(views) > 0 {
			return fmt.Errorf("the table %s is no longer loaded, but %w; drop or change %s, and run again",
				name, errInUse, strings.Join(views, ", "))
		}
		if err := db.exec(ctx, "DROP TABLE "+duck.Ident(name)); err != nil {
			return err
		}
	}
	return db.exec(ctx, "DELETE FROM etl_tables WHERE name = "+duck.Literal(name))
}

// purgeTable removes a table that has become private. If views depend on it, it stays for them, with no rows.
func (db *database) purgeTable(ctx context.Context, c tableList, name string) error {
	err := db.dropTable(ctx, c, name)
	if !errors.Is(err, errInUse) {
		return err
	}
	return db.exec(ctx, fmt.Sprintf("TRUNCATE %s; UPDATE etl_tables SET is_private = true, checksum = '', rows_checksum = '', "+
		"row_count = 0 WHERE name = %s", duck.Ident(name), duck.Literal(name)))
}

// strayTables lists the tables that were loaded as public and are now private, and those that no step asks for.
func (db *database) strayTables(ctx context.Context, graph *dag.Graph) (exposed, gone []string, err error) {
	c, err := db.listTables(ctx)
	if err != nil || len(c.records) == 0 {
		return nil, nil, err
	}
	asked, private := map[string]bool{}, map[string]bool{}
	for _, step := range graph.Steps {
		switch step.URI.Kind() {
		case dag.Warehouse:
			asked[familyOf(step.URI)] = true
		case dag.Data:
			private[step.URI.Path()] = step.Restricted
		}
	}
	for _, r := range c.records {
		if private[r.path] && !r.private {
			exposed = append(exposed, r.name)
		} else if !asked[r.family] {
			gone = append(gone, r.name)
		}
	}
	return exposed, gone, nil
}
