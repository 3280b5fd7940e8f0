// Package duck is the embedded DuckDB, set up to give the same results on any machine.
package duck

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	bindings "github.com/duckdb/duckdb-go-bindings"
	"github.com/duckdb/duckdb-go/v2"
	"github.com/dustin/go-humanize"

	"github.com/etl/etl/internal/platform/duck/floatsum"
)

// Options configure a database. The zero value is in memory, on all cores.
type Options struct {
	Path    string // a database file
	Threads int
	Memory  uint64 // bytes
	Spill   string // the folder for what does not fit in memory; without one, nothing spills
	// Confine, if set, lists the only folders that SQL can touch, and locks every
	// setting but threads, memory_limit and one that PIVOT sets for itself.
	Confine []string
}

// Conn is a database with one connection, for one goroutine at a time.
type Conn struct {
	*sql.Conn
	db *sql.DB
}

// Open starts a database.
func Open(ctx context.Context, o Options) (*Conn, error) {
	config := url.Values{
		"autoinstall_known_extensions": {"false"},
		"autoload_known_extensions":    {"false"},
		// DuckDB would remember a file by its path, and scratch paths are reused for other bytes.
		"enable_external_file_cache": {"false"},
		// Division by zero gives null. Else 0/0 is NaN, which counts as larger than every number.
		"ieee_floating_point_ops": {"false"},
	}
	if o.Threads > 0 {
		config.Set("threads", strconv.Itoa(o.Threads))
	}
	if o.Memory > 0 {
		config.Set("memory_limit", fmt.Sprintf("%dB", o.Memory))
		// By default each thread may hold on to 128 MB that it has freed, which the limit does not count.
		config.Set("allocator_flush_threshold", "32MB")
		config.Set("allocator_bulk_deallocation_flush_threshold", "64MB")
	}
	connector, err := duckdb.NewConnector(o.Path+"?"+config.Encode(), nil)
	if err != nil {
		return nil, fmt.Errorf("opening DuckDB: %w", err)
	}
	db := sql.OpenDB(connector)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	c := &Conn{conn, db}
	if err := c.Exec(ctx, o.setup()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	if err := c.makeSumsExact(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Conn) makeSumsExact(ctx context.Context) error {
	if err := c.Exec(ctx, "BEGIN"); err != nil {
		return err
	}
	err := c.native(ctx, func(conn bindings.Connection) error { return floatsum.Install(conn.Ptr, bindings.LibraryVersion()) })
	return errors.Join(err, c.Exec(ctx, "COMMIT"))
}

func (o Options) setup() string {
	setup := "SET GLOBAL TimeZone='UTC'; SET GLOBAL Calendar='gregorian'; SET temp_directory=" + Literal(o.Spill) + ";"
	if o.Confine == nil {
		return setup
	}
	var dirs []string
	for _, dir := range o.Confine {
		// DuckDB checks a glob both before and after expanding it.
		dirs = append(dirs, dir+string(filepath.Separator), escapeGlob(dir)+string(filepath.Separator))
	}
	return setup + "SET allowed_directories=[" + Literals(dirs) + "];" +
		"SET allowed_configs=['threads','memory_limit','current_transaction_invalidation_policy'];" +
		"SET enable_external_access=false; SET lock_configuration=true"
}

// Close ends the connection and its database.
func (c *Conn) Close() error { return errors.Join(c.Conn.Close(), c.db.Close()) }

// Exec runs statements, and is interrupted when ctx ends.
func (c *Conn) Exec(ctx context.Context, statements string) error {
	_, err := c.ExecContext(ctx, statements)
	return err
}

// MemoryLimit is the database's limit in bytes. Unless one was set, it is DuckDB's default for this machine.
func (c *Conn) MemoryLimit(ctx context.Context) (uint64, error) {
	var limit string
	if err := c.QueryRowContext(ctx, "SELECT current_setting('memory_limit')").Scan(&limit); err != nil {
		return 0, err
	}
	return humanize.ParseBytes(limit)
}

// WithHeadroom lowers a limit for work that joins or groups whole rows, in which DuckDB passes it by the most.
func WithHeadroom(limit uint64) uint64 { return limit - min(limit/5, 100e6) }

// IsOutOfMemory reports whether a statement failed for want of memory.
func IsOutOfMemory(err error) bool {
	return err != nil && strings.Contains(err.Error(), "Out of Memory Error")
}

// Ident quotes a name for SQL.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text for SQL.
func Literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// Idents quotes names and joins them with commas.
func Idents(names []string) string { return join(names, Ident) }

// Literals quotes texts and joins them with commas.
func Literals(texts []string) string { return join(texts, Literal) }

// File quotes a path for read_parquet and its kin, which take it as a glob.
func File(path string) string { return Literal(escapeGlob(path)) }

// ReadParquet is the SQL that reads one Parquet file as it is. By default, a folder named like a=b would add a column.
func ReadParquet(path string) string {
	return "read_parquet(" + File(path) + ", hive_partitioning=false)"
}

func escapeGlob(path string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(path)
}

func join(items []string, quote func(string) string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return strings.Join(quoted, ", ")
}

// Version is that of the linked DuckDB; a test compares them. Asking would
// mean opening a database, which a run with nothing to do never needs.
const Version = "v1.5.6"
