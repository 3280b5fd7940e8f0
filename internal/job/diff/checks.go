package diff

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
)

// releases is the build.Files of a check that reads two releases. A query asks it only for paths.
type releases struct {
	build.Files
	bySchema map[string]*dataset.Built
}

func (r releases) Path(_ context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	return r.bySchema[m.URI.Channel()].Path(f), nil
}

// checks runs those checks of a dataset that read its previous release, which no build can run.
func (c *comparer) checks(ctx context.Context, j *judged, before, after *dataset.Built) {
	if c.policy == nil || len(before.Tables) == 0 || len(after.Tables) == 0 {
		return
	}
	// A query names a table by its dataset's channel. Tables in the schema main need no such prefix.
	files := releases{bySchema: map[string]*dataset.Built{"previous": before, "main": after}}
	query := sqlstep.Query{Files: files}
	for schema, built := range files.bySchema {
		query.Inputs = append(query.Inputs, &dataset.Manifest{URI: dag.URI("data://" + schema + "/-/-/-"), Tables: built.Tables})
	}
	spec := c.policy.spec(j.uri)
	for _, table := range spec.TableNames() {
		for _, check := range spec.Tables[table].Checks {
			if !sqlstep.ReadsPrevious(check.SQL) {
				continue
			}
			query.SQL = "FROM (" + strings.TrimRight(check.SQL, "; \t\r\n") + "\n) AS main"
			var rows []string
			err := query.Run(ctx, func(result sqlstep.Result) (err error) {
				rows, err = result.Conn.Strings(ctx,
					"SELECT count(*) || ', such as ' || min(r::VARCHAR) FROM ("+result.Query+") AS r HAVING count(*) > 0")
				return err
			})
			name := cmp.Or(check.Name, check.SQL)
			if err != nil {
				j.add(table, gate.Fault{Kind: meta.KindCheck, Detail: fmt.Sprintf("the check %q cannot be run: %v", name, err)})
			} else if len(rows) > 0 {
				j.add(table, gate.Fault{Kind: meta.KindCheck, Detail: fmt.Sprintf("the check %q fails; rows: %.300s", name, rows[0])})
			}
		}
	}
}
