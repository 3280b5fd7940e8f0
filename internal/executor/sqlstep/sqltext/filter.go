package sqltext

import (
	"slices"
	"strings"
)

// Clause returns the index of the keyword that opens the clause around the i-th token, or -1.
func (s Statement) Clause(i int) int {
	for depth := s.At(i).Depth; i >= 0; i-- {
		depth = min(depth, s.At(i).Depth)
		opens := s.At(i).Is("select") || s.isKeyword(i, "from", "join", "on", "where") || s.endsWhere(i)
		// DISTINCT ON and IS DISTINCT FROM open nothing.
		if s.At(i).Depth == depth && opens && !s.At(i-1).Is("distinct") {
			return i
		}
	}
	return -1
}

// InCondition reports whether the i-th token is in a WHERE, or in the ON of a join.
func (s Statement) InCondition(i int) bool {
	at := s.Clause(i)
	return s.At(at).Is("where") || s.At(at).Is("on") && s.At(s.Clause(at-1)).Is("join")
}

// HasCondition reports whether the query around the i-th token has a condition in its own WHERE.
func (s Statement) HasCondition(i int, condition string) bool {
	wanted := Tokenize(condition, 1)
	same := func(a, b Token) bool { return strings.EqualFold(a.Text, b.Text) }
	at := s.Clause(i)
	start, end := s.Select(at)
	for j := max(start, 0); j+len(wanted) <= end; j++ {
		if slices.EqualFunc(s.Tokens[j:j+len(wanted)], wanted, same) && s.InCondition(j) && s.At(s.Clause(j)).Depth == s.At(at).Depth {
			return true
		}
	}
	return false
}

// Column gives the alias, if any, of the column of a SELECT that holds a call, and whether the call is all of that column.
func (s Statement) Column(call Call) (alias string, whole bool) {
	if !s.At(s.Clause(call.First)).Is("select") {
		return "", false
	}
	start, end := s.ColumnAround(call)
	if s.At(start + 1).Is(":") {
		alias, start = s.At(start).Name(), start+2
	}
	if last := s.At(end - 1); last.Name() != "" && !last.Is("end", "null") {
		alias, end = last.Name(), end-1
	}
	if s.At(end - 1).Is("as") {
		end--
	}
	return alias, start == call.First && end == call.Last+1
}

// ColumnAround returns the first token of the column that holds a call, and the one after its last.
func (s Statement) ColumnAround(call Call) (start, end int) {
	start = s.Clause(call.First) + 1
	for i := start; i < call.First; i++ {
		if s.At(i).Depth != s.At(start).Depth {
			continue
		}
		inner, isCall := s.CallAt(i)
		switch {
		case s.At(i).Is(",") || i == start && s.At(i).Is("distinct", "all"):
			start = i + 1
		case isCall && s.At(i).Is("on") && inner.Last < call.First:
			start = inner.Last + 1
		case isCall && s.At(i).Is("replace") && inner.Last > call.First && s.At(inner.Last-2).Is("as"):
			start = i + 2 // The list of a star's REPLACE holds columns too.
		}
	}
	endsColumn := func(i int) bool {
		return s.At(i).Depth == s.At(start).Depth && (s.At(i).Is(",", "from", "where") || s.endsWhere(i))
	}
	end = call.Last + 1
	for s.inSelect(end, start) && !endsColumn(end) {
		end++
	}
	return start, end
}

// Select returns the first token of the query whose SELECT is the i-th token, and the one after its last.
func (s Statement) Select(i int) (start, end int) {
	start, end = i, i
	for s.inSelect(start-1, i) {
		start--
	}
	for s.inSelect(end, i) {
		end++
	}
	return start, end
}

// Filter returns the edits that add a condition to the WHERE clause of the SELECT that is the i-th token.
// There are none if it has an outer join, since the condition would drop the other side's rows too.
func (s Statement) Filter(i int, condition string) []Edit {
	start, end := s.Select(i)
	where := -1
	for j := start; j < end; j++ {
		switch {
		case s.At(j).Depth != s.At(i).Depth:
		case s.At(j).Is("left", "right", "full", "positional") && s.At(j+1).Is("join", "outer"):
			return nil
		case s.isKeyword(j, "where"):
			where = j
		case j > i && s.endsWhere(j):
			end = j
		}
	}
	last := s.At(end - 1).End
	if where < 0 {
		return []Edit{{last, last, " WHERE " + condition}}
	}
	return []Edit{{s.At(where).End, s.At(where).End, " " + condition + " AND ("}, {last, last, ")"}}
}

// inSelect reports whether the j-th token does not yet end the query or list that holds the i-th.
func (s Statement) inSelect(j, i int) bool {
	t, depth := s.At(j), s.At(i).Depth
	return j >= 0 && j < len(s.Tokens) && (t.Depth > depth || t.Depth == depth && !t.Is("union", "except", "intersect"))
}

// endsWhere reports whether the i-th token starts a clause that comes after WHERE.
func (s Statement) endsWhere(i int) bool {
	isSample := s.At(i).Is("using") && s.At(i+1).Is("sample")
	return isSample || s.isKeyword(i, "group", "having", "window", "qualify", "order", "limit", "offset")
}

// isKeyword reports whether the i-th token is one of these words, and not used as a name.
func (s Statement) isKeyword(i int, words ...string) bool {
	return s.At(i).Is(words...) && !s.At(i-1).Is(".", "as", "within")
}
