package sqlstep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/meta"
)

// Inside is a SELECT that sees what a step's last statement leaves behind, or else its last sound one.
type Inside struct {
	SQL    string
	Task   build.Task
	Files  build.Files
	Memory uint64 // bytes; 0 means DuckDB's default
	// Note hears where the step stopped, and of country names that it does not know.
	Note func(format string, args ...any)
}

// Run calls use with the query's result. The step runs on one thread, with its ties broken and
// its tables sorted, so that whatever depends on the order of rows is as in a build.
func (q Inside) Run(ctx context.Context, use func(Result) error) error {
	dir, err := os.MkdirTemp("", "etl-query-")
	if err != nil {
		return err
	}
	w, err := newWorker(ctx, dir, q.Memory, false)
	if err != nil {
		return errors.Join(err, os.Remove(dir))
	}
	defer func() { _ = w.close() }() // it holds nothing worth keeping
	if err := disableUnrepeatable(w.Conn); err != nil {
		return err
	}
	// The .meta.yml is left out, so that rows which fail its keys and checks can be looked at.
	s := &session{worker: w, files: q.Files, task: q.Task, spec: &meta.Spec{}, scratch: dir, sources: map[string]string{}}
	asked := s.read("query", q.SQL)
	if _, err := queryStatements(asked); err != nil {
		return err
	}
	if asked, err = q.enter(ctx, s, asked); err != nil {
		return err
	}
	statements, err := queryStatements(asked)
	if err != nil {
		return err
	}
	err = s.deliver(ctx, statements, func(result Result) error {
		result.allowsUnknownNames = true
		return use(result)
	})
	if unknown := s.names.Err(); unknown != nil {
		q.Note("%v", unknown)
	}
	return err
}

// enter runs as much of the step as it can, and returns the query with its helpers written out.
func (q Inside) enter(ctx context.Context, s *session, query []sqltext.Statement) ([]sqltext.Statement, error) {
	text, err := s.text(ctx, s.task.Code)
	if err != nil {
		return nil, err
	}
	all := append(s.read(s.task.Code.Name, text), query...)
	for i := range all {
		if all[i], err = s.resolveSideFiles(ctx, all[i]); err != nil {
			return nil, err
		}
	}
	if err := s.openScope(ctx, all); err != nil {
		return nil, err
	}
	code, query := all[:len(all)-len(query)], all[len(all)-len(query):]
	for _, list := range [][]sqltext.Statement{s.macros, query} {
		for i := range list {
			if list[i], err = s.expand(ctx, list[i]); err != nil {
				return nil, err
			}
		}
	}
	asked, err := queryStatements(query)
	if err != nil {
		return nil, err
	}
	// The step's own tables do not exist yet, so this follows only what the query reads from its inputs.
	if err := s.trace(ctx, asked); err != nil {
		return nil, err
	}
	statements, stop := s.soundStart(ctx, code)
	p := &program{statements: statements}
	if s.dryRun(ctx, p) != nil { // The real run stops at the mistake.
		p.traced = false
	}
	if err := s.refuseBlanksAmongNumbers(ctx, statements); err != nil {
		q.Note("A build would refuse this step:\n%v\n", err)
	}
	if err := s.mountViews(ctx); err != nil {
		return nil, err
	}
	done, err := s.runEach(ctx, p, len(statements))
	stop = cmp.Or(err, stop)
	if stop != nil && ctx.Err() == nil {
		place := fmt.Sprintf("statement %d of %d (line %d)", done+1, len(code), code[done].Line)
		q.Note("The step stopped at %s, so the query sees only what came before it:\n%v\n", place, stop)
	}
	return query, ctx.Err()
}

// soundStart prepares statements until one is refused, and returns why it was.
func (s *session) soundStart(ctx context.Context, code []sqltext.Statement) (statements []*statement, stop error) {
	for i, text := range code {
		if err := refuseUnrepeatableSources(text); err != nil {
			return statements, err
		}
		text, err := s.expand(ctx, text)
		if err != nil {
			return statements, err
		}
		st, err := classify(text)
		if err != nil {
			return statements, err
		}
		if st.isPlainSelect() && i < len(code)-1 {
			return statements, st.lostResult()
		}
		statements = append(statements, st)
	}
	return statements, nil
}
