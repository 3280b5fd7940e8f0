package warehouse

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

//go:embed postgres.sql
var postgresTuning string

func openPostgres(ctx context.Context, address string) (*database, error) {
	config, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	pool := stdlib.OpenDB(*config)
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("warehouse %s: %w\ncheck that the server runs and has that database, "+
			"and the address and password in warehouse, ETL_WAREHOUSE or PGPASSWORD", name, err), pool.Close())
	}
	copyRows := func(ctx context.Context, table string, rows pgx.CopyFromSource) error {
		return conn.Raw(func(raw any) error {
			// By name, since users may have added columns of their own.
			_, err := raw.(*stdlib.Conn).Conn().CopyFrom(ctx, pgx.Identifier{table}, columnsOf(table), rows)
			return err
		})
	}
	db := &database{
		conn: conn, name: name, tuning: postgresTuning,
		begin: fmt.Sprintf("BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL standard_conforming_strings = on; "+
			"SELECT pg_advisory_xact_lock(%d)", idOf("etl")),
		close: func() error { return errors.Join(conn.Close(), pool.Close()) },
		insert: func(ctx context.Context, table string, rows [][]any) error {
			return copyRows(ctx, table, pgx.CopyFromRows(rows))
		},
		insertSeries: func(ctx context.Context, rows []seriesRow) error {
			return copyRows(ctx, "series", pgx.CopyFromSlice(len(rows), func(i int) ([]any, error) {
				r := rows[i] // A nil list is a null.
				return []any{r.indicator, r.entity, r.Times, r.Numbers, r.Texts, r.Statuses, r.Periods}, nil
			}))
		},
	}
	db.tables = postgresTables{db}
	return db, nil
}

// parseAddress keeps the address out of its errors. It refuses one in which an
// unescaped password could pass for a host or a database, which errors do name.
func parseAddress(address string) (*pgx.ConnConfig, error) {
	_, rest, _ := strings.Cut(address, "://")
	user := rest[:max(strings.LastIndex(rest, "@"), 0)]
	u, err := url.Parse(address)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil || strings.ContainsAny(user, "/?#@") {
		return nil, errors.New("the warehouse URL is malformed; write postgres://user:password@host:5432/db, " +
			"percent-encoding any of @ / ? # % & in a name or password, or put the password in PGPASSWORD")
	}
	config, err := pgx.ParseConfig(address)
	if err != nil {
		return nil, errors.New("the warehouse URL or a PG* variable has a setting that is not valid; check the port, sslmode and any certificate files")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 30 * time.Second
	}
	// Each statement runs once, so preparing it is a wasted round trip, and poolers refuse it.
	config.DefaultQueryExecMode = pgx.QueryExecModeExec
	return config, nil
}
