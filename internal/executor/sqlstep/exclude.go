package sqlstep

import (
	"slices"

	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
)

// adjustHarmonize gives effect to the exclusions in the two places where their meaning is plain. A whole column
// of a SELECT drops its rows, and in a condition an excluded name matches nothing. One that reaches
// any other call fails the step.
func adjustHarmonize(st sqltext.Statement, excludes bool, reusedMacros []string) sqltext.Statement {
	inReusedMacro := slices.Contains(reusedMacros, definedMacro(st))
	reused := map[string]bool{} // by argument, since a GROUP BY must stay the same as its column
	for nth := range harmonizeCalls(st) {
		call := harmonizeCalls(st)[nth] // Each filter moves the calls after it.
		alias, whole := st.Column(call)
		reused[call.Args[0].SQL] = reused[call.Args[0].SQL] || isReused(st, call, alias)
		if excludes && whole && filterable(st, call) {
			st = st.Apply(st.Filter(st.Clause(call.First), kept(call))...)
		}
	}
	var edits []sqltext.Edit
	for _, call := range harmonizeCalls(st) {
		name, opened, closing := st.At(call.First), st.At(call.First+1).End, st.At(call.Last).Start
		if reused[call.Args[0].SQL] || inReusedMacro {
			edits = append(edits, sqltext.Edit{Start: name.Start, End: name.End, With: harmonizeAnywhere})
		}
		// DuckDB tests conditions in any order, so a reused call may come before the filter.
		mayPrecedeFilter := reused[call.Args[0].SQL] && st.HasCondition(call.First, kept(call))
		if excludes && (st.InCondition(call.First) || mayPrecedeFilter) {
			edits = append(edits,
				sqltext.Edit{Start: opened, End: opened, With: "CASE WHEN " + kept(call) + " THEN "},
				sqltext.Edit{Start: closing, End: closing, With: " END"})
		}
	}
	return st.Apply(edits...)
}

// reusedMacros lists the macros that are called in a column whose alias is reused, and the macros that those call.
func reusedMacros(statements []sqltext.Statement) (names []string) {
	defined := ownMacros(statements)
	var add func(name string)
	add = func(name string) {
		if !slices.Contains(defined, name) || slices.Contains(names, name) {
			return
		}
		names = append(names, name)
		for _, st := range statements {
			if definedMacro(st) != name {
				continue
			}
			for _, t := range st.Tokens {
				add(t.Name())
			}
		}
	}
	for _, st := range statements {
		for i, t := range st.Tokens {
			if !slices.Contains(defined, t.Name()) {
				continue
			}
			call, isCall := st.CallAt(i)
			if !isCall {
				continue
			}
			if alias, _ := st.Column(call); isReused(st, call, alias) {
				add(t.Name())
			}
		}
	}
	return names
}

func harmonizeCalls(st sqltext.Statement) (calls []sqltext.Call) {
	for i, t := range st.Tokens {
		if t.Name() != harmonize {
			continue
		}
		if call, _ := st.CallAt(i); len(call.Args) == 1 {
			calls = append(calls, call)
		}
	}
	return calls
}

// kept is the condition that the argument of a call is not excluded.
func kept(call sqltext.Call) string { return "NOT is_excluded(" + call.Args[0].SQL + ")" }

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
	_, afterColumn := st.ColumnAround(call)
	for i := afterColumn; i < end; i++ {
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
