package warehouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// postgresTables changes tables in place, since views, grants and indexes would not outlive a DROP.
type postgresTables struct{ db *database }

func (postgresTables) comments() string {
	return "SELECT relname, coalesce(obj_description(c.oid, 'pg_class'), '') FROM pg_class c " +
		"JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = current_schema() AND relname = lower(relname)"
}

// oid is SQL for a table of the current schema, or null. A plain name could find one further along the search path.
func oid(name string) string {
	return "to_regclass(quote_ident(current_schema()) || '.' || " + duck.Literal(duck.Ident(name)) + ")"
}

func (p postgresTables) list(ctx context.Context, query string) (texts []string, err error) {
	var text string
	err = p.db.each(ctx, query, []any{&text}, func() { texts = append(texts, text) })
	return texts, err
}

func (p postgresTables) dependants(ctx context.Context, name string) ([]string, error) {
	return p.list(ctx, "SELECT DISTINCT ev_class::regclass::text FROM pg_depend JOIN pg_rewrite r ON r.oid = objid "+
		"WHERE classid = 'pg_rewrite'::regclass AND refobjid = "+oid(name)+" ORDER BY 1")
}

func (p postgresTables) replace(ctx context.Context, name string, t *dataset.Table, from *input) error {
	// Deleting the rows could cascade into those tables.
	referring, err := p.list(ctx, "SELECT conrelid::regclass::text FROM pg_constraint WHERE confrelid = "+oid(name))
	if err != nil {
		return err
	}
	if len(referring) > 0 {
		return fmt.Errorf("a load replaces every row, and %s has a foreign key to them; drop that key", referring[0])
	}
	before, after, err := p.reshape(ctx, name, t)
	if err != nil {
		return err
	}
	err = p.db.exec(ctx, before)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Detail != "" {
		return fmt.Errorf("its columns changed: %w\n%s\ndrop or change that, and run again", err, refusal.Detail)
	}
	if err != nil {
		return err
	}
	if err := p.copyIn(ctx, name, t, from); err != nil {
		return err
	}
	return p.db.exec(ctx, after)
}

// reshape returns the statements to run before and after the rows arrive. Where columns and key stay the same,
// that is a DELETE, which unlike TRUNCATE lets readers go on with the old rows until the commit.
func (p postgresTables) reshape(ctx context.Context, name string, t *dataset.Table) (before, after string, err error) {
	types := map[string]string{}
	var column, sqlType string
	err = p.db.each(ctx, "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute "+
		"WHERE attnum > 0 AND NOT attisdropped AND attrelid = "+oid(name), []any{&column, &sqlType}, func() { types[column] = sqlType })
	if err != nil {
		return "", "", err
	}
	var key []string
	var constraint string
	err = p.db.each(ctx, "SELECT conname, attname FROM pg_constraint, unnest(conkey) WITH ORDINALITY AS k(number, place), pg_attribute "+
		"WHERE contype = 'p' AND attrelid = conrelid AND attnum = number AND conrelid = "+oid(name)+" ORDER BY place",
		[]any{&constraint, &column}, func() { key = append(key, column) })
	if err != nil {
		return "", "", err
	}

	table := duck.Ident(name)
	before = "DELETE FROM " + table + ";"
	if len(types) == 0 {
		before = "CREATE TABLE " + table + " ();"
	}
	var changes []string
	if quotedColumns(key) != quotedColumns(t.PrimaryKey) {
		if key != nil {
			before += "ALTER TABLE " + table + " DROP CONSTRAINT " + duck.Ident(constraint) + ";"
		}
		for _, old := range key {
			before += "ALTER TABLE " + table + " ALTER " + duck.Ident(old) + " DROP NOT NULL;"
		}
		if len(t.PrimaryKey) > 0 {
			after = "ALTER TABLE " + table + " ADD PRIMARY KEY (" + quotedColumns(t.PrimaryKey) + ");"
		}
	}
	for _, c := range t.Columns {
		wanted, _ := postgresType(c.Type)
		if present, found := types[shorten(c.Name)]; !found {
			changes = append(changes, "ADD "+quotedColumn(c.Name)+" "+wanted)
		} else if present != wanted {
			changes = append(changes, "ALTER "+quotedColumn(c.Name)+" TYPE "+wanted+" USING NULL")
		}
		delete(types, shorten(c.Name))
	}
	for _, old := range slices.Sorted(maps.Keys(types)) {
		changes = append(changes, "DROP "+duck.Ident(old))
	}
	if changes != nil {
		before += "ALTER TABLE " + table + " " + strings.Join(changes, ", ")
	}
	return before, after + "ANALYZE " + table, nil
}

// postgresType gives a type of DuckDB's as format_type spells it, and SQL that turns a value {} into what COPY reads.
func postgresType(duckType string) (name, value string) {
	switch duckType {
	case "BOOLEAN", "SMALLINT", "INTEGER", "BIGINT", "DATE", "INTERVAL", "UUID", "JSON", "TIMESTAMP WITH TIME ZONE":
		return strings.ToLower(duckType), "{}"
	case "TINYINT", "UTINYINT":
		return "smallint", "{}"
	case "USMALLINT":
		return "integer", "{}"
	case "UINTEGER":
		return "bigint", "{}"
	case "UBIGINT":
		return "numeric(20,0)", "{}"
	case "FLOAT":
		return "real", "{}"
	case "DOUBLE":
		return "double precision", "{}"
	case "TIME":
		return "time without time zone", "{}"
	case "TIMESTAMP_NS":
		return "timestamp without time zone",
			"if(nanosecond({}) % 1000 <> 0, error('PostgreSQL has no nanoseconds; cast the column to TIMESTAMP or VARCHAR'), {})"
	case "BLOB":
		return "bytea", `'\x' || hex({})`
	}
	switch {
	case sqltype.IsTimestamp(duckType):
		return "timestamp without time zone", "{}"
	case sqltype.IsNumber(duckType):
		return strings.Replace(duckType, "DECIMAL", "numeric", 1), "{}"
	case strings.HasSuffix(duckType, "]") || strings.HasPrefix(duckType, "STRUCT") || strings.HasPrefix(duckType, "MAP"):
		return "jsonb", "to_json({})"
	}
	return "text", "{}"
}

// copyIn sends the rows as CSV, which DuckDB writes far faster than Go could convert them.
func (p postgresTables) copyIn(ctx context.Context, name string, t *dataset.Table, from *input) error {
	dir, err := from.reader.files.Scratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var values []string
	for i, c := range t.Columns {
		_, value := postgresType(c.Type)
		values = append(values, strings.ReplaceAll(value, "{}", fmt.Sprintf("#%d", i+1)))
	}
	path := filepath.Join(dir, "rows.csv")
	// With every value in quotes, no text can pass for a null or for the end of the data.
	err = from.read(ctx, t, func(conn *duck.Conn, parquet string) error {
		return conn.Exec(ctx, fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (FORMAT csv, HEADER false, FORCE_QUOTE *)",
			strings.Join(values, ", "), duck.ReadParquet(parquet), duck.Literal(path)))
	})
	if err != nil {
		return err
	}
	rows, err := os.Open(path)
	if err != nil {
		return err
	}
	defer rows.Close()
	statement := fmt.Sprintf("COPY %s (%s) FROM STDIN (FORMAT csv, ENCODING 'UTF8')", duck.Ident(name), quotedColumns(t.ColumnNames()))
	return p.db.conn.Raw(func(raw any) error {
		_, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, rows, statement)
		return err
	})
}
