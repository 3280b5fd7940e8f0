package sqlstep

import (
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
)

// adjustHarmonize gives effect to the exclusions in the two places where their meaning is plain. A whole column
// of a SELECT drops its rows, and in a condition an excluded name matches nothing. One that reaches
// any other call fails the step.
func adjustHarmonize(st sqltext.Statement, excludes bool) sqltext.Statement {
	for i := 0; i < len(st.Tokens); i++ {
		if st.At(i).Name() != harmonize {
			continue
		}
		call, ok := st.CallAt(i)
		if !ok || len(call.Args) != 1 {
			continue
		}
		var edits []sqltext.Edit
		kept := "NOT is_excluded(" + call.Args[0].SQL + ")"
		alias, whole := st.Column(call)
		if excludes && whole && filterable(st, call) {
			edits = st.Filter(st.Clause(i), kept)
		}
		reused := whole && isReused(st, call, alias)
		// DuckDB tests conditions in any order, so a reused call may come before the filter.
		if excludes && st.InCondition(i) || reused && len(edits) > 0 {
			start, end := st.At(i+1).End, st.At(call.Last).Start
			edits = append(edits,
				sqltext.Edit{Start: start, End: start, With: "CASE WHEN " + kept + " THEN "},
				sqltext.Edit{Start: end, End: end, With: " END"})
		}
		if reused {
			edits = append(edits, sqltext.Edit{Start: st.At(i).Start, End: st.At(i).End, With: harmonizeAnywhere})
		}
		st = st.Apply(edits...)
	}
	return st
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

// isReused reports whether a later column or a condition of the call's SELECT names its alias.
// If the argument has that name too, it is a column of the input, which DuckDB prefers.
func isReused(st sqltext.Statement, call sqltext.Call, alias string) bool {
	isAlias := func(t sqltext.Token) bool { return t.Name() == alias }
	if alias == "" || slices.ContainsFunc(st.Tokens[call.First:call.Last], isAlias) {
		return false
	}
	at := st.Clause(call.First)
	_, end := st.Select(at)
	for i := call.Last + 2; i < end; i++ {
		if !isAlias(st.At(i)) || st.At(i-1).Is("as", ".") {
			continue
		}
		clause := st.At(st.Clause(i))
		if clause.Depth == st.At(at).Depth && clause.Is("select", "where", "having", "qualify") {
			return true
		}
	}
	return false
}
