package sqlstep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// Input is a table that a step may read.
type Input struct {
	From    dag.URI // empty for a file beside the step
	Name    string
	Columns []duck.Column
	Key     []string
	Query   string // gives its rows, and starts with FROM
}

// Schemas returns the short and the full schema under which SQL names the table.
func (in Input) Schemas() (short, full string) {
	switch {
	case in.From == "":
		return sideSchema, sideSchema
	case in.From.Kind() == dag.Snapshot:
		return in.From.Channel(), in.From.Channel() + "/" + in.From.Path()
	}
	return in.From.Channel(), in.From.Path()
}

// Made is an output table of a trial.
type Made struct {
	dataset.Table
	Query string // a SELECT of the rows as they would be stored
}

// Trial is a run of a step on other rows than its inputs have. It writes no dataset.
type Trial struct {
	// StandIns add to the tables of the task's inputs, or take their place.
	StandIns []Input
	// Until names temporary tables or views. If it is set, the run ends once they are all complete.
	Until []string
	// Verify also checks the outputs' keys and the step's checks.
	Verify bool
}

// addStandIns puts a trial's tables in scope.
func (s *session) addStandIns() {
	for _, in := range s.standIns {
		src := &source{name: in.Name, columns: in.Columns, key: in.Key, query: in.Query}
		src.channel, src.full = in.Schemas()
		if in.From != "" {
			src.input = &dataset.Manifest{URI: in.From}
		}
		if in.From.Kind() == dag.Data {
			src.file.Name = in.Name // Helpers look only among the tables that have a file.
		}
		replaced := func(old *source) bool { return old.name == src.name && old.from() == in.From }
		s.scope = append(slices.DeleteFunc(s.scope, replaced), src)
	}
}

func (src *source) from() dag.URI {
	if src.input == nil {
		return ""
	}
	return src.input.URI
}

// Connect lends a database that has nothing of any step in it.
func (e *Executor) Connect(ctx context.Context, use func(*duck.Conn) error) error {
	w, err := e.acquire(ctx)
	if err != nil {
		return err
	}
	defer e.release(w)
	return use(w.Conn)
}

// Inspect calls use with the tables of a task's inputs, and those of the side files that are named.
// Their queries are valid until it returns.
func (e *Executor) Inspect(ctx context.Context, task build.Task, side []string, use func(*duck.Conn, []Input) error) error {
	return e.session(ctx, task, func(s *session) error {
		named := mentions{sideSchema: true}
		for _, name := range side {
			named[name] = true
		}
		for _, input := range task.Inputs {
			named[input.URI.Channel()] = true
		}
		if err := s.listSources(ctx, named); err != nil {
			return err
		}
		var inputs []Input
		for _, src := range s.scope {
			query, err := s.rows(ctx, src)
			if err != nil {
				return err
			}
			inputs = append(inputs, Input{From: src.from(), Name: src.name, Columns: src.columns, Key: src.key, Query: query})
		}
		return use(s.Conn, inputs)
	})
}

// Try runs a trial. If the step succeeds, use gets its outputs, and a database that still has its temporary tables.
func (e *Executor) Try(ctx context.Context, task build.Task, trial Trial, use func(*duck.Conn, []Made) error) error {
	return e.session(ctx, task, func(s *session) error {
		s.standIns = trial.StandIns
		p, err := s.prepare(ctx)
		if err != nil {
			return err
		}
		if err := s.planTrial(ctx, p, trial); err != nil {
			return err
		}
		return s.transaction(ctx, func() error {
			results, err := s.try(ctx, p, trial)
			if err == nil {
				err = use(s.Conn, results)
			}
			// A view meets its unknown names only when it is read.
			return cmp.Or(s.names.Err(), err)
		})
	})
}

// planTrial does a build's dry run, which decides how ties are broken.
func (s *session) planTrial(ctx context.Context, p *program, trial Trial) error {
	err := s.dryRun(ctx, p)
	if err == nil || trial.Verify { // Some mistakes, such as two columns of one name, show only here.
		return err
	}
	// The statements that are not run may need inputs that the test does not give.
	if last := lastToFill(p.statements, trial.Until); last >= 0 {
		p.statements = p.statements[:last+1]
		err = s.dryRun(ctx, p)
	}
	if err != nil { // The real run stops at the mistake.
		p.traced = false
	}
	return nil
}

func (s *session) try(ctx context.Context, p *program, trial Trial) ([]Made, error) {
	if last := lastToFill(p.statements, trial.Until); last >= 0 {
		if err := s.mountViews(ctx); err != nil {
			return nil, err
		}
		_, err := s.runEach(ctx, p, last+1)
		return nil, err
	}
	outputs, err := s.execute(ctx, p)
	if err != nil {
		return nil, err
	}
	if trial.Verify {
		_, err := s.writeAll(ctx, outputs)
		return nil, err
	}
	var results []Made
	for _, o := range outputs {
		made, err := s.keep(ctx, o)
		if err != nil {
			return nil, err
		}
		results = append(results, made)
	}
	return results, nil
}

// keep leaves an output in the database. A final SELECT is computed whole, so that it fails wherever a build would.
func (s *session) keep(ctx context.Context, o output) (Made, error) {
	if st := o.madeBy; !o.stored {
		if err := s.execOn(ctx, st.oneThread == nil, st.pinned, st, st.storing(o.name)); err != nil {
			return Made{}, err
		}
	}
	t, err := s.layout(o)
	if err != nil {
		return Made{}, err
	}
	var list []string
	for i, c := range t.Columns {
		list = append(list, fmt.Sprintf("CAST(#%d AS %s) AS %s", i+1, c.Type, duck.Ident(c.Name)))
	}
	query := "SELECT " + strings.Join(list, ", ") + " FROM memory.main." + duck.Ident(o.name) + o.orderBy(&t)
	return Made{Table: t, Query: query}, nil
}

// lastToFill finds the last statement that creates or may change any of some temporary tables. It is -1 for none.
func lastToFill(statements []*statement, tables []string) int {
	for i, st := range slices.Backward(statements) {
		named := mentions{}
		if _, at, _ := created(st.Statement); at > 0 {
			named[st.At(at).Name()] = true
		} else if st.changes {
			named.add(st.Statement)
		}
		if slices.ContainsFunc(tables, func(table string) bool { return named[strings.ToLower(table)] }) {
			return i
		}
	}
	return -1
}

// runEach runs a program's first n statements until one fails, and says how many did not.
func (s *session) runEach(ctx context.Context, p *program, n int) (done int, err error) {
	s.listTables()
	for i, st := range p.statements[:n] {
		if err := s.assignThreads(ctx, p, st); err != nil {
			return i, err
		}
		if err := s.execOn(ctx, st.oneThread == nil, st.pinned, st, st.storing(s.task.URI.Name())); err != nil {
			return i, err
		}
		if st.table != "" {
			s.noteTable(st)
		}
	}
	return n, nil
}

// IsShapedByData reports whether rows may decide which columns a step's tables have.
func IsShapedByData(sql string) bool {
	return slices.ContainsFunc(sqltext.Split("", sql, 1), shapedByData)
}
