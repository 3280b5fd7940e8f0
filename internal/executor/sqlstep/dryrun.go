package sqlstep

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/yamlfile"
)

// dryRun binds each statement on empty tables, and reads its plan.
func (s *session) dryRun(ctx context.Context, p *program) error {
	return s.transaction(ctx, func() (err error) {
		if p.tables, err = s.mountEmptyTables(ctx); err != nil {
			return err
		}
		p.rows = s.inputRows()
		for _, st := range p.statements {
			// The columns that these leave are not known yet, so later statements cannot be bound.
			if shapedByData(st.Statement) || st.At(0).Is("alter") {
				p.loseTrace(st)
				return nil
			}
			understood, err := s.bind(ctx, p, st)
			if err != nil {
				return err
			}
			if !understood {
				p.loseTrace(st)
			}
		}
		p.traced = p.untraced == nil
		keepJoinedOrders(p)
		s.orderFreeChecks = map[string]bool{}
		for _, text := range slices.Sorted(maps.Keys(s.checks)) {
			plan, err := s.plan(ctx, s.checks[text])
			if err != nil && p.bindsChecks {
				return err
			}
			if p.traced && !s.collates {
				s.traceCheck(p, text, plan)
			}
		}
		return nil
	})
}

// loseTrace notes a statement whose plan cannot be followed. Nothing is then known to be safe on several threads.
func (p *program) loseTrace(st *statement) {
	advice := "make each table with one CREATE TABLE ... AS SELECT, and read files as step.<table> or snapshot.<table>"
	if shapedByData(st.Statement) {
		advice = "list the values, as in PIVOT t ON year IN (2020, 2021) or ENUM ('a', 'b')"
	}
	p.untraced = cmp.Or(p.untraced, &lineage.Hazard{
		Cause: fmt.Sprintf("etl cannot follow the plan of the statement at line %d", st.Line), Advice: advice,
	})
}

// shapedByData reports whether rows decide a statement's columns or types, so
// that neither it nor what follows can be bound without them.
func shapedByData(st sqltext.Statement) bool {
	if kind, _, _ := created(st); kind == "type" && st.Has("select", "from") {
		return true
	}
	for i, t := range st.Tokens {
		// The standard form, t PIVOT (sum(x) FOR ...), always lists its columns.
		standardForm := st.At(i+1).Is("(") && !st.At(i+2).Is("select", "from", "with", "values")
		if !t.Is("pivot", "pivot_wider") || standardForm {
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

// bind checks one statement, and leaves behind an empty version of what it creates.
// It reports whether the statement's lineage is known.
func (s *session) bind(ctx context.Context, p *program, st *statement) (understood bool, err error) {
	if st.changes {
		_, err := s.plan(ctx, st.Statement) // With no rows to change, running it would show little.
		return false, err
	}
	if st.query == nil {
		return st.table == "", s.explain(st.Statement, s.Exec(ctx, st.Text))
	}
	if st.columns, err = s.Describe(ctx, st.query.Text); err != nil {
		return false, s.explain(*st.query, err)
	}
	head := st.Text[:len(st.Text)-len(st.query.Text)]
	if understood, err = s.analyze(ctx, p, st); err != nil {
		return false, err
	}
	// With its ties broken, a query's own ORDER BY is safe on any number of threads.
	if hazard := s.hazard(st, st.timing); hazard != nil && hazard.InSort && !p.isQuery {
		if query, changed := withTiesBroken(*st.query, len(st.columns)); changed {
			st.Statement = st.Apply(sqltext.Edit{Start: len(head), End: len(st.Text), With: query.Text})
			st.query = &query
			if understood, err = s.analyze(ctx, p, st); err != nil {
				return false, err
			}
		}
	}
	if understood {
		p.tables[st.key()], p.rows[st.key()] = st.plan.Columns, st.timing.Rows
	}
	if st == p.statements[len(p.statements)-1] && len(s.checks) == 0 {
		return understood, nil
	}
	if st.isPlainSelect() {
		head = "CREATE TABLE IF NOT EXISTS " + duck.Ident(s.task.URI.Name()) + " AS "
	}
	return understood, s.explain(st.Statement, s.Exec(ctx, head+"FROM ("+st.query.Text+"\n) LIMIT 0"))
}

// analyze reads the plan of a statement's query, and reports whether it could be followed.
func (s *session) analyze(ctx context.Context, p *program, st *statement) (understood bool, err error) {
	plan, err := s.plan(ctx, *st.query)
	if err != nil {
		return false, err
	}
	var lost error
	st.plan, lost = lineage.Analyze(plan, p.tables, helperNames(func(h helper) bool { return h.keepsMetadata }))
	understood = lost == nil && len(st.plan.Columns) == len(st.columns)
	if understood {
		st.readable = maps.Clone(p.rows)
		st.timing = st.plan.Timing(st.readable, nil)
	}
	return understood, nil
}

// plan returns a statement's bound plan as JSON, or DuckDB's reason for having none.
// Of those reasons, only the call of an unrepeatable function is an error here.
func (s *session) plan(ctx context.Context, st sqltext.Statement) ([]byte, error) {
	var plan string
	query := "SELECT json_serialize_plan(" + duck.Literal(st.Text) +
		", optimize := false, skip_null := true)::VARCHAR"
	if err := s.QueryRowContext(ctx, query).Scan(&plan); err != nil {
		return nil, s.explain(st, err)
	}
	var failure struct {
		Message string `json:"error_message"`
	}
	if strings.HasPrefix(plan, `{"error":true`) && json.Unmarshal([]byte(plan), &failure) == nil {
		if problem := unrepeatableCall(failure.Message); problem != "" {
			return nil, yamlfile.Errorf(st.File, lineOfCall(st, failure.Message), "%s", problem)
		}
	}
	return []byte(plan), nil
}

// keyed reports whether an output, "" for a lone SELECT's, will be sorted by a key.
func (s *session) keyed(table string) bool {
	return s.isGrapher() || len(s.spec.Tables[cmp.Or(table, s.task.URI.Name())].PrimaryKey) > 0
}

func (s *session) isGrapher() bool {
	return s.task.URI.Kind() == dag.Data && s.task.URI.Channel() == dag.GrapherChannel
}
