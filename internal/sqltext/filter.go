package sqltext

// Filter returns the edits that add a condition to the WHERE clause of the
// SELECT that holds the i-th token, or none if no SELECT does.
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
		selects, where := false, -1
		for j := start; j < end; j++ {
			switch t := s.At(j); {
			case t.Depth != depth:
			case t.Is("select"):
				selects = true
			case s.At(j-1).Is(".", "as", "within"): // a keyword used as a name
			case t.Is("where"):
				where = j
			case selects && (t.Is("group", "having", "window", "qualify", "order", "limit", "offset") || t.Is("using") && s.At(j+1).Is("sample")):
				end = j
			}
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
