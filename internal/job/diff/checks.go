package diff

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/job/gate"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
	"github.com/etl/etl/internal/model/snapshot"
)

// releases is what a check that reads the previous release sees: two builds of its step, and the newer one's inputs and macros.
type releases struct {
	*engine.Reader
	sources  fs.FS
	step     *dag.Step
	bySchema map[string]*dataset.Built
	memory   uint64 // bytes
}

// newReleases names the two builds as a query does. Tables in the schema main need no prefix.
func newReleases(reader *engine.Reader, sources fs.FS, step *dag.Step, before, after *dataset.Built, memory uint64) releases {
	return releases{reader, sources, step, map[string]*dataset.Built{"previous": before, "main": after}, memory}
}

// Path implements build.Files.
func (r releases) Path(ctx context.Context, m *dataset.Manifest, f dataset.File) (string, error) {
	if built := r.bySchema[m.URI.Channel()]; built != nil {
		return built.Path(f), nil
	}
	return r.Reader.Path(ctx, m, f)
}

// run calls use with the result of a check's SQL.
func (r releases) run(ctx context.Context, check meta.Check, use func(sqlstep.Result) error) (err error) {
	query := sqlstep.Query{Files: r, Memory: r.memory, SQL: "FROM (" + strings.TrimRight(check.SQL, "; \t\r\n") + "\n) AS main"}
	if query.Macros, err = r.Finder().Macros(); err != nil {
		return err
	}
	for schema, built := range r.bySchema {
		query.Inputs = append(query.Inputs, &dataset.Manifest{URI: dag.URI("data://" + schema + "/-/-/-"), Tables: built.Tables})
	}
	for _, dep := range r.step.Deps {
		// An input that is not at hand matters only if the check names it, and the SQL's error then says so.
		if input, err := r.input(dep.URI); err == nil {
			query.Inputs = append(query.Inputs, input)
		}
	}
	return query.Run(ctx, use)
}

func (r releases) input(u dag.URI) (*dataset.Manifest, error) {
	if u.Kind() != dag.Snapshot {
		return r.Open(u)
	}
	d, err := snapshot.Load(r.sources, u.Source())
	if err != nil {
		return nil, err
	}
	return build.SnapshotManifest(u, d)
}

// eachCheck visits the checks that read the previous release, which no build can run.
func eachCheck(spec *meta.Spec, visit func(table string, line int, check meta.Check)) {
	for _, table := range spec.TableNames() {
		for i, check := range spec.Tables[table].Checks {
			if sqlstep.ReadsPrevious(check.SQL) {
				visit(table, spec.CheckLine(table, i), check)
			}
		}
	}
}

// checks runs those of a dataset.
func (c *comparer) checks(ctx context.Context, j *judged, before, after *dataset.Built) {
	if c.policy == nil || len(before.Tables) == 0 || len(after.Tables) == 0 {
		return
	}
	step := cmp.Or(c.policy.graph.Step(j.uri), &dag.Step{})
	both := newReleases(c.inputs, c.policy.sources, step, before, after, c.Memory)
	eachCheck(c.policy.spec(j.uri), func(table string, _ int, check meta.Check) {
		c.closeDatabase() // The check opens its own, and the two would each take the whole limit.
		var rows []string
		err := both.run(ctx, check, func(result sqlstep.Result) (err error) {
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
	})
}

// BindChecks finds the mistakes in a built step's checks that read the previous release, for which its own tables stand in.
func BindChecks(ctx context.Context, eng *engine.Engine, step *dag.Step, fail func(file string, line int, err error)) {
	sources := eng.Workspace.Sources
	spec := loadSpec(sources, step.URI)
	eachCheck(spec, func(_ string, line int, check meta.Check) {
		built, err := dataset.Open(dataset.Dir(eng.Workspace.Data, step.URI))
		if err != nil {
			return // Its tables were left in the cache, or have just been removed.
		}
		defer built.Close()
		reader := eng.Read()
		defer reader.Close()
		both := newReleases(reader, sources, step, built, built, eng.Workspace.Settings.MemoryBytes())
		err = both.run(ctx, check, func(result sqlstep.Result) error {
			_, err := result.Conn.Describe(ctx, result.Query)
			return err
		})
		if err != nil {
			fail(spec.File, line, fmt.Errorf("this check cannot be run, so it would hold every release: %s", err.Error()))
		}
	})
}
