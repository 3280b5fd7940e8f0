package sqlstep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// output is a table that is ready to be written.
type output struct {
	name    string
	query   sqltext.Statement
	columns []duck.Column
	lineage []lineage.Column // nil where it is not known
	madeBy  *statement       // nil if a script wrote it, or the step could not be traced
	stored  bool             // in the database, under its name
	copies  *source          // the input table whose columns it only passes on, if any

	adopted  bool     // written by a script, so its columns' names are settled
	key      []string // the key that the script gave it, unless .meta.yml gives one
	finished string   // a Parquet file to keep as it is, if any
}

// execute runs the statements. A final SELECT is left to stream straight into its file.
func (s *session) execute(ctx context.Context, p *program) ([]output, error) {
	if err := s.mountViews(ctx); err != nil {
		return nil, err
	}
	s.listTables()
	var outputs []output
	hasStoredOutput := false
	for i, st := range p.statements {
		if err := s.assignThreads(ctx, p, st); err != nil {
			return nil, cmp.Or(s.names.Err(), err)
		}
		if st.isPlainSelect() && p.traced {
			outputs = append(outputs, output{
				name: s.task.URI.Name(), query: st.Statement, columns: st.columns,
				lineage: st.plan.Columns, madeBy: st, copies: s.copied(st),
			})
			continue
		}
		hasStoredOutput = hasStoredOutput || st.mayWriteOutput()
		start := time.Now()
		work := activity.Begin(ctx, fmt.Sprintf("statement %d of %d, at line %d", i+1, len(p.statements), st.Line), 0)
		err := s.execOn(ctx, st.oneThread == nil, st.pinned, st, st.storing(s.task.URI.Name()))
		work.End()
		if err != nil {
			// Unknown names often cause the next error, and are the better message.
			return nil, cmp.Or(s.names.Err(), err)
		}
		s.reportOneThread(st, start)
		if st.table != "" {
			s.noteTable(st)
		}
	}
	if hasStoredOutput {
		stored, err := s.storedOutputs(ctx, p)
		if err != nil {
			return nil, err
		}
		outputs = append(stored, outputs...)
	}
	last := p.statements[len(p.statements)-1]
	if len(outputs) == 0 {
		return nil, fmt.Errorf("%s makes no table; end it with a SELECT, or a CREATE TABLE without TEMP", last.File)
	}
	earlier, final := outputs[:len(outputs)-1], outputs[len(outputs)-1]
	if slices.ContainsFunc(earlier, func(o output) bool { return strings.EqualFold(o.name, final.name) }) {
		return nil, yamlfile.Errorf(last.File, last.Line,
			"this SELECT would be named %s like an earlier table; make that one TEMP", s.task.URI.Name())
	}
	return outputs, nil
}

func (s *session) storedOutputs(ctx context.Context, p *program) ([]output, error) {
	names, err := s.Strings(ctx, "SELECT table_name FROM duckdb_tables() WHERE NOT temporary AND schema_name = 'main' ORDER BY 1")
	if err != nil {
		return nil, err
	}
	var outputs []output
	for _, name := range names {
		o := output{name: name, stored: true}
		o.query = sqltext.Statement{File: s.task.Code.Name, Text: "FROM memory.main." + duck.Ident(name)}
		if o.columns, err = s.Describe(ctx, o.query.Text); err != nil {
			return nil, err
		}
		if p.traced {
			key := lineage.TableKey("main", name)
			o.lineage, o.madeBy = p.tables[key], s.tables[key].madeBy
		}
		outputs = append(outputs, o)
	}
	return outputs, nil
}

// copied returns the dataset table that a statement selects as it is, or nil.
func (s *session) copied(st *statement) *source {
	if !st.plan.Verbatim {
		return nil
	}
	for _, src := range s.scope {
		read := func(schema string) bool { return lineage.TableKey(schema, src.name) == st.plan.Reads[0] }
		same := func(c lineage.Column, in duck.Column) bool { return len(c.From) == 1 && c.From[0].Column == in.Name }
		if src.file.Name != "" && slices.ContainsFunc(src.schemas, read) && slices.EqualFunc(st.plan.Columns, src.columns, same) {
			return src
		}
	}
	return nil
}
