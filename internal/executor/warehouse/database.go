package warehouse

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"slices"
	"strings"
)

//go:embed schema.sql
var schema string

// schemaVersion is the schema's present version, and tablesVersion the one that brought etl_tables.
const (
	schemaVersion = 3
	tablesVersion = 3
)

// purpose is what a connection is for.
type purpose int

const (
	reading purpose = iota
	writing
	writingLargeTables
)

// serves reports whether the connection need not be opened again.
func (db *database) serves(p purpose) bool { return db.local == nil || p == reading || p == db.purpose }

// database is a connection, with the little that differs between engines.
type database struct {
	conn    *sql.Conn
	name    string // for messages; it holds no password
	version int    // of the schema, once it was found whole
	begin   string // starts a transaction, and waits for other loads
	tuning  string // follows the schema
	tables  tableEngine
	// insert adds rows in bulk, each with a cell for every column that the schema gives the table.
	insert func(ctx context.Context, table string, rows [][]any) error
	// insertSeries is insert for the one table that is large.
	insertSeries func(ctx context.Context, rows []seriesRow) error
	// local is set if the database is in this process, and so shares its memory.
	local   *limited
	purpose purpose // of a local one; any other serves all
	// scrub, if set, leaves no trace of deleted rows in a file that people pass around. Only close may follow it.
	scrub func(ctx context.Context) error
	close func() error
}

func (db *database) exec(ctx context.Context, statements string) error {
	_, err := db.conn.ExecContext(ctx, statements)
	return err
}

// each scans every row of a query into targets, then calls row.
func (db *database) each(ctx context.Context, query string, targets []any, row func()) error {
	rows, err := db.conn.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		row()
	}
	return rows.Err()
}

// checkSchema reports whether the schema is all there, in any version so far. Another program's tables, or a later release's, are an error.
func (db *database) checkSchema(ctx context.Context) (ready bool, err error) {
	if db.version == schemaVersion {
		return true, nil
	}
	ours := []string{
		"etl_schema", "etl_tables", "datasets", "indicators", "entities", "origins", "indicator_origins", "series", "observations",
	}
	var found []string
	var name string
	err = db.each(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema() AND table_name IN ('"+
		strings.Join(ours, "', '")+"') ORDER BY 1", []any{&name}, func() { found = append(found, name) })
	if err != nil || len(found) == 0 {
		return false, err
	}
	if !slices.Contains(found, "etl_schema") {
		return false, fmt.Errorf("it has a table %s that etl did not make; use an empty database, or another schema with ?search_path=NAME", found[0])
	}
	var version int
	if err := db.conn.QueryRowContext(ctx, "SELECT coalesce(max(version), 0) FROM etl_schema").Scan(&version); err != nil {
		return false, err
	}
	if version > schemaVersion {
		return false, fmt.Errorf("its schema is version %d, and this etl knows only %d; upgrade etl", version, schemaVersion)
	}
	expected := len(ours)
	if version < tablesVersion {
		expected--
	}
	if len(found) < expected {
		version = 0
	}
	db.version = version
	return version > 0, nil
}

// columnsOf lists the columns that the schema gives a table.
func columnsOf(table string) (names []string) {
	_, definition, _ := strings.Cut(schema, "CREATE TABLE IF NOT EXISTS "+table+" (\n")
	definition, _, _ = strings.Cut(definition, "\n);")
	for line := range strings.Lines(definition) {
		names = append(names, strings.Fields(line)[0])
	}
	return names
}

// makeSchema makes what is missing, and migrates an older version.
func (db *database) makeSchema(ctx context.Context) error {
	if _, err := db.checkSchema(ctx); err != nil || db.version == schemaVersion {
		return err
	}
	db.version = schemaVersion // A failure closes the connection.
	return db.exec(ctx, fmt.Sprintf("%s%s DELETE FROM etl_schema; INSERT INTO etl_schema VALUES (%d)", schema, db.tuning, schemaVersion))
}
