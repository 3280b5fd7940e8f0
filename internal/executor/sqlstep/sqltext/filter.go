package sqltext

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

// Column reports whether a call is by itself a whole column of a SELECT, and gives its alias, if any.
func (s Statement) Column(call Call) (alias string, whole bool) {
	at := s.Clause(call.First)
	before := call.First - 1
	list := before // the token that opens the list around the call
	for list > at && s.At(list).Depth >= s.At(call.First).Depth {
		list--
	}
	inReplace := s.At(list-1).Is("replace") && s.At(call.Last+1).Is("as")
	if !s.At(at).Is("select") || s.At(at).Depth != s.At(call.First).Depth && !inReplace {
		return "", false
	}
	if s.At(before).Is(":") {
		alias = s.At(before - 1).Name()
	}
	endsColumn := func(i int) bool {
		return s.At(i).Is(",", "from", "where") || s.endsWhere(i) || !s.inSelect(i, call.First)
	}
	end := call.Last + 1
	if s.At(end).Is("as") {
		alias, end = s.At(end+1).Name(), end+2
	} else if !endsColumn(end) {
		alias, end = s.At(end).Name(), end+1
	}
	return alias, s.At(before).Is("select", "distinct", "all", ",", "(", ")", ":") && endsColumn(end)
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
