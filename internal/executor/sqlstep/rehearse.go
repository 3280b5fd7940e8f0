package sqlstep

import (
	"context"
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
)

// rehearse binds each statement on empty tables, and reads its plan.
func (s *session) rehearse(ctx context.Context, p *program) error {
	return s.transaction(ctx, func() (err error) {
		if p.tables, err = s.mountStandIns(ctx); err != nil {
			return err
		}
		if err := s.define(ctx, p); err != nil {
			return err
		}
		followed := true
		for _, st := range p.statements {
			if shapedByData(st) || st.At(0).Is("alter") { // which is not rehearsed, so later names would be wrong
				return nil
			}
			understood, err := s.bind(ctx, p, st)
			if err != nil {
				return err
			}
			followed = followed && understood
		}
		if p.followed = followed; followed {
			s.assignThreads(p)
		}
		return nil
	})
}

func (s *session) define(ctx context.Context, p *program) error {
	for _, macro := range p.macros {
		if err := s.Exec(ctx, macro.Text); err != nil {
			return s.explain(macro, err)
		}
	}
	return nil
}

// shapedByData reports whether rows decide a statement's columns or types, so
// that neither it nor what follows can be bound without them.
func shapedByData(st *statement) bool {
	if kind, _, _ := created(st.Statement); kind == "type" && st.Has("select", "from") {
		return true
	}
	for i, t := range st.Tokens {
		if !t.Is("pivot", "pivot_wider") || st.At(i+1).Is("(") && !st.At(i+2).Is("select", "from", "with", "values") {
			continue
		}
		// Each column after ON needs a list of its own.
		columns, lists := 0, 0
		for j := i + 1; st.At(j).Depth >= t.Depth; j++ {
			switch next := st.At(j); {
			case next.Depth > t.Depth:
			case next.Is("using", "group", "order", "limit") && columns > 0:
				j = len(st.Tokens)
			case next.Is("on") || next.Is(",") && columns > 0:
				columns++
			case next.Is("in") && !st.At(j+2).Is("select", "from", "with"):
				lists++
			}
		}
		if lists < columns {
			return true
		}
	}
	return false
}

func (s *session) bind(ctx context.Context, p *program, st *statement) (understood bool, err error) {
	if st.query == nil {
		if st.changes {
			return false, nil // with no rows to change, running it would show little
		}
		return st.table == "", s.explain(st.Statement, s.Exec(ctx, st.Text))
	}
	if st.columns, err = s.Describe(ctx, st.query.Text); err != nil {
		return false, s.explain(*st.query, err)
	}
	var plan string
	err = s.QueryRowContext(ctx, "SELECT json_serialize_plan("+duck.Literal(st.query.Text)+
		", optimize := false, skip_null := true, skip_empty := true)::VARCHAR").Scan(&plan)
	if err != nil {
		return false, s.explain(*st.query, err)
	}
	var lost error
	st.plan, lost = lineage.Analyze([]byte(plan), p.tables)
	understood = lost == nil && len(st.plan.Columns) == len(st.columns)
	if understood {
		p.tables[st.key()] = st.plan.Columns
	}
	if st.bare() || st == p.statements[len(p.statements)-1] {
		return understood, nil
	}
	head := st.Text[:len(st.Text)-len(st.query.Text)]
	return understood, s.explain(st.Statement, s.Exec(ctx, head+"FROM ("+st.query.Text+"\n) LIMIT 0"))
}

// assignThreads lets a statement use several threads only if that cannot show
// in any output. It works backwards, because a statement that depends on the
// order of its rows also needs the tables that it reads in a fixed order. Even
// where threads keep the order, they decide where a stored table's blocks end,
// which shows in Parquet's row groups and in samples.
func (s *session) assignThreads(p *program) {
	ordered := map[string]bool{}
	for _, st := range slices.Backward(p.statements) {
		if st.query == nil {
			continue
		}
		needsOrder := ordered[st.key()] || !st.temp && !s.keyed(st.table)
		st.parallel = !st.plan.Sensitive && !needsOrder
		for _, table := range st.plan.Reads {
			ordered[table] = ordered[table] || needsOrder || st.plan.Sensitive
		}
	}
}

// keyed reports whether an output, "" for a lone SELECT's, will be sorted by a key.
func (s *session) keyed(table string) bool {
	if table == "" {
		table = s.task.URI.Name()
	}
	return s.charted() || len(s.spec.Tables[table].PrimaryKey) > 0
}

func (s *session) charted() bool {
	return s.task.URI.Kind() == dag.Data && s.task.URI.Channel() == dag.GrapherChannel
}
