package history

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/etl/etl/internal/executor/pull"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

// Summary is what a release holds, over all its tables. A format that etl does not read has an empty one.
type Summary struct {
	Rows   *int64 `json:"rows"`
	Newest string `json:"newest"` // the latest period, as the producer writes it
	// Changes is nil if this release, or the one before, cannot be read.
	*Changes
}

// Changes counts rows against the release before.
type Changes struct {
	Added   int64 `json:"added"`
	Revised int64 `json:"revised"`
	Removed int64 `json:"removed"`
}

// summarizeRun fills in the summaries of releases that come in order. It works in dir, and removes it.
func (p *past) summarizeRun(ctx context.Context, run []*change, dir string, reading *activity.Work) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	conn, err := p.database(ctx, dir)
	if err != nil {
		return err
	}
	defer conn.Close()
	sandbox, isSDMX := p.sandbox(dir), run[0].URI.Ext() == "sdmx"
	// The database holds two releases, and each new one replaces the older.
	var held *version
	var heldTables []tabular.Table
	var heldErr error
	loads := 0
	hold := func(v *version) {
		held, heldTables, heldErr = v, nil, nil
		if v != nil {
			loads++
			_, heldTables, heldErr = p.readSnapshot(ctx, sandbox, conn, v, dir)
		}
		if isSDMX { // Its other tables only add labels.
			heldTables = heldTables[:min(1, len(heldTables))]
		}
		if heldErr == nil {
			heldErr = materialize(ctx, conn, heldTables, loads%2)
		}
	}
	for _, c := range run {
		if held != c.before {
			hold(c.before)
		}
		before, beforeErr := heldTables, heldErr
		hold(c.version)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(heldErr, tabular.ErrNotTabular):
			c.Summary = &Summary{}
		case heldErr != nil:
			c.failure = heldErr
		default:
			c.summary, c.failure = summarize(ctx, conn, before, heldTables, isSDMX)
			if beforeErr != nil { // The summary is not final, since those bytes may turn up again.
				c.summary.Changes = nil
			} else if c.failure == nil {
				c.Summary = new(c.summary)
			}
		}
		reading.Add(1)
	}
	return nil
}

// materialize copies tables into the database, since each is read several times.
func materialize(ctx context.Context, conn *duck.Conn, tables []tabular.Table, slot int) error {
	for i, t := range tables {
		name := fmt.Sprintf("release_%d_%d", slot, i)
		if err := conn.Exec(ctx, "CREATE OR REPLACE TEMP TABLE "+name+" AS "+t.Query); err != nil {
			return err
		}
		tables[i].Query = "FROM " + name
	}
	return nil
}

func summarize(ctx context.Context, conn *duck.Conn, before, after []tabular.Table, isSDMX bool) (Summary, error) {
	newest, err := pull.Newest(ctx, conn, after)
	if err != nil {
		return Summary{}, err
	}
	var rows int64
	var changes Changes
	for _, t := range before {
		changes.Removed += t.Rows
	}
	for _, t := range after {
		rows += t.Rows
		at := slices.IndexFunc(before, func(old tabular.Table) bool { return old.Name == t.Name })
		if at < 0 {
			changes.Added += t.Rows
			continue
		}
		matched, revised, err := match(ctx, conn, before[at], t, isSDMX)
		if err != nil {
			return Summary{}, err
		}
		changes.Added += t.Rows - matched
		changes.Removed -= matched
		changes.Revised += revised
	}
	return Summary{Rows: &rows, Newest: newest, Changes: &changes}, nil
}

// matchRows takes a key, all the columns, and the two releases. Its last result says whether the key is unique.
const matchRows = `
SELECT coalesce(sum(least(old, new)), 0)::BIGINT, count(*) FILTER (low <> high), coalesce(max(greatest(old, new)), 0) <= 1
FROM (
	SELECT sum(1 - _etl_new) AS old, sum(_etl_new) AS new, min(hash(%[2]s)) AS low, max(hash(%[2]s)) AS high
	FROM (SELECT 0 AS _etl_new, %[3]s UNION ALL SELECT 1, %[4]s) AS both_releases
	GROUP BY (%[1]s)
)`

// match counts the rows that both releases have, and those among them that were revised.
// A file states no key, so rows are matched as the gate does. If that key is not unique, only equal rows match.
func match(ctx context.Context, conn *duck.Conn, before, after tabular.Table, isSDMX bool) (matched, revised int64, err error) {
	inferred, err := gate.InferKey(ctx, conn, gate.Releases{
		Before: gate.Table{Query: before.Query, Columns: before.Columns},
		After:  gate.Table{Query: after.Query, Columns: after.Columns},
		SDMX:   isSDMX,
	})
	if err != nil {
		return 0, 0, err
	}
	common := commonColumns(after.Columns, before.Columns)
	all := duck.Idents(columnNames(common))
	rowsOf := func(t tabular.Table) string { return asCommon(t.Columns, common) + " " + t.Query }
	for _, key := range []string{duck.Idents(inferred), all} {
		query := fmt.Sprintf(matchRows, key, all, rowsOf(before), rowsOf(after))
		isUnique := false
		err = conn.QueryRowContext(ctx, query).Scan(&matched, &revised, &isUnique)
		if err != nil || isUnique {
			break
		}
	}
	return matched, revised, err
}
