package sqlstep

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// orderBy is the clause that sorts an output as it is stored. It is "" where the query's own order stands.
func (o output) orderBy(t *dataset.Table) string {
	switch {
	case len(t.PrimaryKey) > 0:
		return " ORDER BY " + duck.Idents(t.PrimaryKey)
	case o.madeBy != nil && o.madeBy.timing.Order >= lineage.Joined:
		return " ORDER BY ALL"
	}
	return ""
}

// copyRows writes a list of an output's columns as Parquet. Left to itself, DuckDB would end row groups wherever
// its threads happened to. So the writer gets either a sort's batches, which have a fixed number of rows, or a file's.
func (s *session) copyRows(ctx context.Context, o output, t *dataset.Table, list string) (sql.Result, error) {
	var rows lineage.Rows
	if o.madeBy != nil {
		rows = o.madeBy.timing.Rows
	}
	computes := o.madeBy != nil && !o.stored
	parallel := !computes || o.madeBy.oneThread == nil
	pinned := s.collates || computes && o.madeBy.pinned
	isMade := func(key string) bool { return s.tables[key].madeBy != nil }
	streamsFile := o.adopted || computes && rows.Streamed && !slices.ContainsFunc(o.madeBy.plan.Reads, isMade)
	isSmall := s.inputBytes < smallInput && !o.adopted

	from := " FROM (" + o.query.Text + "\n)"
	query, options := "SELECT "+list+from, "FORMAT parquet"
	followsFile := false
	switch {
	case o.orderBy(t) != "":
		query += o.orderBy(t)
	case pinned || computes && rows.Sorted:
	case streamsFile && isSmall: // One thread is enough, and always cuts alike.
	case streamsFile:
		// This makes a row group of each slice that the file is read in, and those depend on the file alone.
		options += ", ROW_GROUP_SIZE 0"
		followsFile = true
	default:
		query = "SELECT " + list + " FROM (SELECT *, row_number() OVER () AS _etl_row" + from + ") ORDER BY _etl_row"
	}
	err := s.allot(ctx, parallel && (!streamsFile || !isSmall || len(t.PrimaryKey) > 0), pinned)
	// With a single thread, DuckDB would use another writer, which knows nothing of slices.
	if err == nil && followsFile && s.settings["threads"] == 1 {
		err = s.setThreads(ctx, 2)
	}
	if err != nil {
		return nil, s.explain(o.query, err)
	}
	if computes {
		defer s.reportOneThread(o.madeBy, time.Now())
	}
	result, err := s.ExecContext(ctx, "COPY ("+query+") TO "+duck.Literal(s.written(t))+" ("+options+")")
	return result, s.explain(o.query, err)
}
