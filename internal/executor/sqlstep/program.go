package sqlstep

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// program is a step's SQL, ready to run.
type program struct {
	statements []*statement
	// bindsChecks makes the dry run report mistakes in the checks too. A build finds them when it runs them.
	bindsChecks bool
	// isQuery means that its results are not kept, so their ties need no breaking.
	isQuery bool
	// traced means that the dry run found the lineage of every statement.
	traced bool
	// untraced says why not.
	untraced *lineage.Hazard
	tables   lineage.Tables
	rows     map[string]lineage.Rows // like tables
}

// statement is one statement and what is known of it.
type statement struct {
	sqltext.Statement
	table   string             // that it creates, if any
	temp    bool               // whether that is scratch
	query   *sqltext.Statement // the SELECT, if it is one or creates a table from one
	changes bool               // whether it edits a table

	plan     lineage.Analysis
	columns  []duck.Column
	timing   lineage.Timing          // as far as keys show it
	readable map[string]lineage.Rows // the tables as they are when it runs

	keepsOrder *lineage.Hazard // why its rows must stay as one thread gives them, if so
	oneThread  *lineage.Hazard // why it runs on one thread, if it does
	pinned     bool            // whether its memory is fixed too
}

// isPlainSelect reports whether the statement is a SELECT on its own.
func (st *statement) isPlainSelect() bool { return st.query != nil && st.table == "" }

// mayWriteOutput reports whether running the statement may leave a table that is not temporary.
func (st *statement) mayWriteOutput() bool {
	createsOutput := st.table != "" && !st.temp
	return createsOutput || st.changes || st.isPlainSelect()
}

func (st *statement) key() string {
	if st.temp {
		return lineage.TableKey("temp", st.table)
	}
	return lineage.TableKey("main", st.table)
}

func (s *session) read(file, text string) []sqltext.Statement {
	s.sources[file] = text
	return sqltext.Split(file, text, 1)
}

// prepare reads the step's SQL, opens what it names, and expands the helpers.
func (s *session) prepare(ctx context.Context) (*program, error) {
	text, err := s.text(ctx, s.task.Code)
	if err != nil {
		return nil, err
	}
	code := s.read(s.task.Code.Name, text)
	if len(code) == 0 {
		return nil, fmt.Errorf("%s is empty; write a SELECT", s.task.Code.Name)
	}
	for i := range code {
		if code[i], err = s.resolveSideFiles(ctx, code[i]); err != nil {
			return nil, err
		}
	}
	p := &program{}
	if err := s.setUpScope(ctx, code); err != nil {
		return nil, err
	}
	for _, text := range code {
		st, err := classify(text)
		if err != nil {
			return nil, err
		}
		p.statements = append(p.statements, st)
	}
	for _, st := range p.statements[:len(code)-1] {
		if st.isPlainSelect() {
			return nil, st.lostResult()
		}
	}
	return p, nil
}

func (st *statement) lostResult() error {
	return yamlfile.Errorf(st.File, st.Line, "the result of this SELECT would be lost; put CREATE TABLE name AS before it")
}

// storing returns the statement's text such that a plain SELECT leaves a table with the step's name.
func (st *statement) storing(step string) string {
	if st.isPlainSelect() {
		return "CREATE TABLE " + duck.Ident(step) + " AS " + st.Text
	}
	return st.Text
}

// setUpScope sets up the scope for code and the step's checks, writes out the helpers
// in both, and finds the macros that they use.
func (s *session) setUpScope(ctx context.Context, code []sqltext.Statement) error {
	checks, texts, err := s.checksInSQL(ctx)
	if err != nil {
		return err
	}
	if err := s.openScope(ctx, slices.Concat(code, checks)); err != nil {
		return err
	}
	for _, list := range [][]sqltext.Statement{s.macros, code, checks} {
		for i := range list {
			if err := refuseUnrepeatableSources(list[i]); err != nil && s.executor != nil {
				return err
			}
			if list[i], err = s.expand(ctx, list[i]); err != nil {
				return err
			}
		}
	}
	s.checks = map[string]sqltext.Statement{}
	for i, check := range checks {
		s.checks[texts[i]] = check
	}
	return nil
}

// openScope finds the macros, tables and country names that code uses.
func (s *session) openScope(ctx context.Context, code []sqltext.Statement) (err error) {
	named := mentions{}
	named.add(code...)
	if s.macros, err = s.usedMacros(ctx, named); err != nil {
		return err
	}
	s.collates = named["collate"]
	s.ownMacros = ownMacros(s.macros, code)
	s.reusedMacros = reusedMacros(slices.Concat(s.macros, code))
	if err := s.listSources(ctx, named); err != nil {
		return err
	}
	return s.loadNames(ctx, named)
}

// created returns what a CREATE statement makes, and the index of its name.
func created(st sqltext.Statement) (kind string, name int, temp bool) {
	if !st.At(0).Is("create") {
		return "", 0, false
	}
	at := 1
	for ; st.At(at).Is("or", "replace", "local", "temp", "temporary", "recursive"); at++ {
		temp = temp || st.At(at).Is("temp", "temporary")
	}
	if st.At(at+1).Is("if") && st.At(at+2).Is("not") {
		return st.At(at).Name(), at + 4, temp
	}
	return st.At(at).Name(), at + 1, temp
}

func isQuery(st sqltext.Statement) bool {
	for i, t := range st.Tokens {
		// After WITH, the statement proper follows the bracket that ends the last query.
		if i > 0 && (!st.At(0).Is("with") || t.Depth > 0 || !st.At(i-1).Is(")")) {
			continue
		}
		if t.Is("select", "from", "values", "table", "(", "pivot", "unpivot", "pivot_wider", "pivot_longer") {
			return true
		}
		if t.Is("insert", "update", "delete", "merge") {
			return false
		}
	}
	return st.At(0).Is("with") // malformed, for DuckDB to report
}

// classify also refuses every statement that could touch a file or a setting.
func classify(text sqltext.Statement) (*statement, error) {
	st := &statement{Statement: text}
	kind, at, temp := created(text)
	switch {
	case isQuery(text):
		st.query = &text
	case kind == "table":
		if text.At(at + 1).Is(".") {
			return nil, yamlfile.Errorf(text.File, text.Line, "a step makes only its own tables; write CREATE TABLE %s", text.At(at+2).Text)
		}
		st.table = text.At(at).Text
		st.temp = temp
		// With IF NOT EXISTS, the query may not be what fills the table.
		if text.At(at+1).Is("as") && !text.At(at-1).Is("exists") {
			st.query = new(text.From(at + 2))
		}
	case slices.Contains([]string{"view", "macro", "function", "type"}, kind), text.At(0).Is("drop"):
	case text.At(0).Is("insert", "update", "delete", "merge", "alter", "with"):
		st.changes = true
	default:
		return nil, yamlfile.Errorf(text.File, text.Line, "a step cannot run %s; it has SELECT, CREATE TABLE, VIEW, MACRO and TYPE, "+
			"and can change only the tables that it makes", strings.ToUpper(strings.TrimSpace(text.At(0).Text+" "+kind)))
	}
	return st, nil
}

// OutputTables lists the tables that a step's SQL writes, as far as its text shows.
// It leaves out a table that is dropped or renamed later.
func OutputTables(sql, step string) (tables []string) {
	for _, text := range sqltext.Split("", sql, 1) {
		st, err := classify(text)
		switch {
		case err != nil: // Binding the step reports it.
		case st.isPlainSelect():
			tables = append(tables, step)
		case st.table != "" && !st.temp:
			tables = append(tables, st.table)
		case st.At(0).Is("drop") || st.At(0).Is("alter") && st.Has("rename"):
			named := mentions{}
			named.add(text)
			tables = slices.DeleteFunc(tables, func(table string) bool { return named[strings.ToLower(table)] })
		}
	}
	return tables
}
