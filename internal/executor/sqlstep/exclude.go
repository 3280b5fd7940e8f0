package sqlstep

import "github.com/etl/etl/internal/executor/sqlstep/sqltext"

// dropExcluded filters each SELECT that calls harmonize. Where that cannot be
// done, an excluded name that reaches the call fails the step.
func dropExcluded(st sqltext.Statement) sqltext.Statement {
	for done := 0; ; done++ {
		var calls []sqltext.Call
		for i, t := range st.Tokens {
			if t.Name() != harmonize {
				continue
			}
			if call, ok := st.CallAt(i); ok && len(call.Args) == 1 {
				calls = append(calls, call)
			}
		}
		if done >= len(calls) {
			return st
		}
		call := calls[done]
		if !filterable(st, call) {
			continue
		}
		kept := "NOT is_excluded(" + call.Args[0].SQL + ")"
		edits := st.Filter(call.First, kept)
		if len(edits) > 0 && inCondition(st, call.First) {
			// DuckDB tests conditions in any order, so the call may come before the filter.
			start, end := st.At(call.First+1).End, st.At(call.Last).Start
			edits = append(edits,
				sqltext.Edit{Start: start, End: start, With: "CASE WHEN " + kept + " THEN "},
				sqltext.Edit{Start: end, End: end, With: " END"})
		}
		st = st.Apply(edits...)
	}
}

// filterable reports whether a WHERE clause can hold the argument of a call.
func filterable(st sqltext.Statement, call sqltext.Call) bool {
	for i := call.First + 1; i < call.Last; i++ {
		t := st.At(i)
		aggregates := t.Is("min", "max", "first", "last", "any_value", "mode", "arg_min", "arg_max", "min_by", "max_by")
		forbiddenCall := st.At(i+1).Is("(") && (aggregates || t.Is(harmonize, "unnest"))
		if forbiddenCall || t.Is("over") {
			return false
		}
	}
	return true
}

// inCondition reports whether the i-th token is in a WHERE or an ON.
func inCondition(st sqltext.Statement, i int) bool {
	for depth := st.At(i).Depth; i >= 0; i-- {
		t := st.At(i)
		depth = min(depth, t.Depth)
		if t.Depth == depth && t.Is("where", "on", "select", "by", "having", "qualify") {
			return t.Is("where", "on") && !st.At(i-1).Is("distinct")
		}
	}
	return false
}
