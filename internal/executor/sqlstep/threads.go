package sqlstep

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/etl/etl/internal/executor/sqlstep/lineage"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/duck"
)

// A statement runs on every core unless the order in which rows arrive could show in its result.
// If it could, the statement runs on one thread. If a spill could show too, it is pinned: its memory is fixed,
// and so are the order and the blocks of the tables that it reads.

// table is one that statements can read.
type table struct {
	sql string // its name
	// unsettled means that threads or memory decided its blocks, and perhaps its order.
	unsettled bool
	madeBy    *statement // nil for an input
}

// hazard returns the reason, if any, why a statement with this timing must run on one thread.
func (s *session) hazard(st *statement, timing lineage.Timing) *lineage.Hazard {
	if st.isPlainSelect() && s.keyed("") {
		return timing.Hazard
	}
	return timing.OrderHazard()
}

// withTiesBroken adds every column to a query's own ORDER BY. It reports false if there is none that needs them.
func withTiesBroken(query sqltext.Statement, columns int) (sqltext.Statement, bool) {
	isKeyword := func(i int, words ...string) bool {
		return query.At(i).Depth == 0 && query.At(i).Is(words...) && !query.At(i-1).Is(".")
	}
	end := 0
	for end < len(query.Tokens) && !isKeyword(end, "order") {
		end++
	}
	if end == len(query.Tokens) || query.At(end+2).Is("all", "*") {
		return query, false
	}
	for end < len(query.Tokens) && !isKeyword(end, "limit", "offset", "fetch") {
		end++
	}
	var positions strings.Builder
	for i := range columns {
		positions.WriteString(", " + strconv.Itoa(i+1))
	}
	at := query.At(end - 1).End
	return query.Apply(sqltext.Edit{Start: at, End: at, With: positions.String()}), true
}

// keepJoinedOrders finds the joins whose rows a later statement takes as they come, as one does that fills
// a column downwards. SQL promises no order there, but sorting those rows would surprise any author.
func keepJoinedOrders(p *program) {
	readers := map[string]*statement{}
	for _, st := range slices.Backward(p.statements) {
		if st.query == nil {
			continue
		}
		reader := readers[st.key()]
		delete(readers, st.key())
		if reader != nil && st.timing.Order == lineage.Joined {
			st.keepsOrder = &lineage.Hazard{
				Cause:  fmt.Sprintf("the statement at line %d takes its rows in the order in which they come", reader.Line),
				Advice: "mend that one, or end this one with an ORDER BY",
			}
		}
		for _, key := range st.plan.Reads {
			if st.timing.ReadsOrder || st.keepsOrder != nil {
				readers[key] = st
			}
		}
	}
}

// assignThreads decides whether a statement that is about to run may use every core, and prepares for it if not.
func (s *session) assignThreads(ctx context.Context, p *program, st *statement) (err error) {
	st.oneThread, st.pinned = nil, true
	switch {
	case !p.traced:
		st.oneThread = cmp.Or(p.untraced, &lineage.Hazard{}) // A test may run without a dry run.
		return nil
	case s.collates:
		st.oneThread = &lineage.Hazard{
			Cause:  "the step has a COLLATE, under which texts that differ can tie",
			Advice: "compare lower(x) or strip_accents(x) instead, or order by icu_sort_key(x, 'de')",
		}
		return nil
	}
	timing := st.timing
	if st.keepsOrder == nil && s.hazard(st, timing) != nil {
		if timing, err = s.checkedTiming(ctx, st); err != nil {
			return err
		}
	}
	st.oneThread = cmp.Or(st.keepsOrder, s.hazard(st, timing))
	st.pinned = st.keepsOrder != nil || st.oneThread != nil && (timing.MindsSpill || timing.Order == lineage.Fragile)
	if st.pinned {
		err = s.settle(ctx, st.plan.Reads)
	}
	return err
}

// checkedTiming looks in the tables themselves for the ties that keys do not rule out.
func (s *session) checkedTiming(ctx context.Context, st *statement) (lineage.Timing, error) {
	failure := s.useThreads(ctx, true)
	answers := map[string]bool{}
	timing := st.plan.Timing(st.readable, func(key string, columns []int) bool {
		hashed := []string{"0"}
		for _, i := range columns {
			hashed = append(hashed, "#"+strconv.Itoa(i+1))
		}
		// Sorting hashes costs under half as much as grouping. Two that collide only keep the statement on one thread.
		query := "FROM (SELECT hash(" + strings.Join(hashed, ", ") + ") AS h FROM " + s.tables[key].sql + ")" +
			" QUALIFY h = lag(h) OVER (ORDER BY h) LIMIT 1"
		if _, asked := answers[query]; !asked && failure == nil {
			var repeats []string
			repeats, failure = s.Strings(ctx, query)
			answers[query] = len(repeats) == 0
		}
		return answers[query]
	})
	return timing, s.explain(st.Statement, failure)
}

// settle rewrites the tables that are unsettled, so that neither their order nor their blocks depend on the machine.
func (s *session) settle(ctx context.Context, keys []string) error {
	for _, key := range keys {
		t := s.tables[key]
		if !t.unsettled {
			continue
		}
		t.unsettled = false
		rewrite := "CREATE OR REPLACE TABLE " + t.sql + " AS FROM " + t.sql
		if t.madeBy.temp {
			rewrite = "CREATE OR REPLACE TEMP TABLE " + t.sql + " AS FROM " + t.sql
		}
		if t.madeBy.timing.Order >= lineage.Joined {
			if err := s.execOn(ctx, true, false, t.madeBy, rewrite+" ORDER BY ALL"); err != nil {
				return err
			}
		}
		if err := s.execOn(ctx, false, true, t.madeBy, rewrite); err != nil {
			return err
		}
	}
	return nil
}

// execOn runs SQL on behalf of a statement, on the resources that allot gives.
func (s *session) execOn(ctx context.Context, parallel, pinned bool, st *statement, sql string) error {
	err := s.allot(ctx, parallel, pinned)
	if err == nil {
		err = s.Exec(ctx, sql)
	}
	return s.explain(st.Statement, err)
}

// listTables notes how to name each input.
func (s *session) listTables() {
	s.tables = map[string]*table{}
	for _, src := range s.scope {
		for _, schema := range src.schemas {
			s.tables[lineage.TableKey(schema, src.name)] = &table{sql: duck.Ident(schema) + "." + duck.Ident(src.name)}
		}
	}
}

// noteTable notes the table that a statement has made.
func (s *session) noteTable(st *statement) {
	catalog := "memory.main."
	if st.temp {
		catalog = "temp.main."
	}
	s.tables[st.key()] = &table{sql: catalog + duck.Ident(st.table), unsettled: !st.pinned, madeBy: st}
}

// inputRows describes the keys of the inputs.
func (s *session) inputRows() map[string]lineage.Rows {
	rows := map[string]lineage.Rows{}
	for _, src := range s.scope {
		var key []int
		for i, c := range src.columns {
			if slices.Contains(src.key, c.Name) {
				key = append(key, i)
			}
		}
		for _, schema := range src.schemas {
			rows[lineage.TableKey(schema, src.name)] = lineage.InputRows(len(src.columns), key)
		}
	}
	return rows
}

// reportOneThread notes that a statement has run on one thread since start, if it had to.
func (s *session) reportOneThread(st *statement, start time.Time) {
	if st.oneThread == nil || st.query == nil && !st.changes {
		return
	}
	s.oneThread = append(s.oneThread, dataset.OneThread{
		File: st.File, Line: st.Line, Cause: st.oneThread.Cause, Advice: st.oneThread.Advice,
		Seconds: time.Since(start).Round(time.Millisecond).Seconds(),
	})
}
