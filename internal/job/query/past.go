package query

import (
	"context"
	"os"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/job/history"
	"github.com/etl/etl/internal/platform/usage"
)

// Past asks for tables from the main branch's history. The zero value asks for those that are built here.
type Past struct {
	AsOf     string // a date, a time or a revision
	Vintages bool
	history.Options
}

// IsAsked reports whether the tables are to come from history.
func (p Past) IsAsked() bool { return p.AsOf != "" || p.Vintages }

// open gives a query its tables. Call done after the query, if there is no error.
func (p Past) open(ctx context.Context, eng *engine.Engine, q *sqlstep.Query) (done func(), err error) {
	if helper := helperWithTables(q.SQL); p.Vintages && helper != "" {
		return nil, usage.Errorf("%s reads one release of the regions, so it does not work with --vintages; use it with --as-of", helper)
	}
	scratch, err := os.MkdirTemp("", "etl-history-")
	if err != nil {
		return nil, err
	}
	names := history.Names(mentionsIn(q.SQL))
	closeTables := func() {}
	if p.Vintages {
		err = history.Vintages(ctx, eng, p.Options, names, scratch, q)
	} else {
		closeTables, err = history.AsOf(ctx, eng, p.AsOf, p.Options, names, scratch, q)
	}
	if err != nil {
		_ = os.RemoveAll(scratch)
		return nil, err
	}
	return func() {
		closeTables()
		_ = os.RemoveAll(scratch)
	}, nil
}

// helperWithTables returns the first helper that some SQL calls and that reads tables of its own, or "".
func helperWithTables(text string) string {
	tokens := sqltext.Tokenize(text, 1)
	for i := 0; i+1 < len(tokens); i++ {
		name := tokens[i].Name()
		if tokens[i+1].Is("(") && len(sqlstep.NeedsOfHelpers(map[string]bool{name: true}).Tables) > 0 {
			return name
		}
	}
	return ""
}
