package sqltext

import "slices"

// Filter returns the edits that add a condition to the WHERE clause of the SELECT
// that holds the i-th token. There are none if no SELECT does, or if only some of
// its rows reach the token, since the condition would drop the others too.
func (s Statement) Filter(i int, condition string) []Edit {
	for depth := s.At(i).Depth; depth >= 0; depth-- {
		inside := func(j int) bool {
			t := s.At(j)
			return t.Depth > depth || t.Depth == depth && !t.Is("union", "except", "intersect")
		}
		start, end := i, i
		for inside(start - 1) {
			start--
		}
		for inside(end) {
			end++
		}
		if s.branches(start, i, depth) {
			return nil
		}
		// FROM makes a query without SELECT, except in extract(year FROM x), DELETE FROM and the like.
		fromFirst := s.At(start).Is("from", "with", "create", "insert", "all", "by") && !s.At(start-2).Is("trim")
		selects, where := false, -1
		for j := start; j < end; j++ {
			switch t := s.At(j); {
			case t.Depth != depth:
			case t.Is("select") || fromFirst && t.Is("from") && !s.At(j-1).Is("distinct"):
				selects = true
			case s.At(j-1).Is(".", "as", "within"): // a keyword used as a name
			case t.Is("where"):
				where = j
			case selects && s.endsWhere(j):
				end = j
			}
		}
		if !selects && s.At(start).Is("pivot", "unpivot", "values") {
			return nil // An outer SELECT has other rows.
		}
		if !selects {
			continue
		}
		last := s.At(end - 1).End
		if where < 0 {
			return []Edit{{last, last, " WHERE " + condition}}
		}
		return []Edit{{s.At(where).End, s.At(where).End, " " + condition + " AND ("}, {last, last, ")"}}
	}
	return nil
}

// endsWhere reports whether the i-th token starts a clause that comes after WHERE.
func (s Statement) endsWhere(i int) bool {
	isSample := s.At(i).Is("using") && s.At(i+1).Is("sample")
	return isSample || s.At(i).Is("group", "having", "window", "qualify", "order", "limit", "offset")
}

// branches reports whether the tokens of one depth, from start, put the i-th
// in a branch of a CASE or its kin, or in a lambda.
func (s Statement) branches(start, i, depth int) bool {
	var cases []bool // those still open, and whether each is past its first THEN
	for j := start; s.At(j).Depth >= depth; j++ {
		switch t := s.At(j); {
		case t.Depth != depth:
		case t.Is("for") && s.At(start-1).Is("["):
			return true
		case j >= i || s.At(j-1).Is(".", "as"):
		case t.Is("case"):
			cases = append(cases, false)
		case t.Is("then") && len(cases) > 0:
			cases[len(cases)-1] = true
		case t.Is("end") && len(cases) > 0:
			cases = cases[:len(cases)-1]
		case t.Is(",") && s.At(start-2).Is("if", "ifnull", "coalesce"):
			return true
		case !s.At(start).Is("select", "from", "with") && depth > 0 && (t.Is("lambda") || t.Is("-") && s.At(j+1).Is(">")):
			return true
		}
	}
	return slices.Contains(cases, true)
}
