package lineage

import (
	"cmp"
	"slices"
	"strings"
)

// Order says how far a query settles the order of its rows. Later values settle less.
type Order int

// The kinds of order.
const (
	Fixed    Order = iota // It is the same on any threads: a file's, or a sort's without ties.
	Fragile               // The SQL asks for it, but it holds only on one thread.
	Joined                // SQL leaves it open, though on one thread it mostly follows a table's.
	Shuffled              // It is that of a hash table.
)

// Rows is what is known of a relation's keys and order.
type Rows struct {
	Order Order
	// Sorted means that the rows come straight from a sort, and Streamed that they come straight from one table.
	Sorted, Streamed bool

	fragility *Hazard // why the order is Fragile
	width     int
	infer     inference
}

// InputRows describes a file's rows. Key holds the numbers of its key's columns, if it has one.
func InputRows(width int, key []int) Rows {
	return Rows{width: width, infer: remembered(func(columns []bool) agreement {
		lacks := func(i int) bool { return !columns[i] }
		return agreement{columns, len(key) > 0 && !slices.ContainsFunc(key, lacks)}
	})}
}

// Hazard is a way in which the order of rows, and so thread timing, could show in a result.
type Hazard struct {
	Cause, Advice string
	// InSort means that the cause is ties in an ORDER BY of a query, and not of a window or an aggregate.
	InSort bool
}

// Timing says whether a query gives the same result on any number of threads.
type Timing struct {
	Rows
	// Hazard is the first reason why its values might differ, or nil.
	Hazard *Hazard
	// ReadsOrder means that it takes rows as they come, with no ORDER BY at all.
	ReadsOrder bool
	// MindsSpill means that one thread is not enough, since the point at which DuckDB spills could show in its values too.
	MindsSpill bool
}

// OrderHazard is like Hazard, for a result whose order counts too.
func (t Timing) OrderHazard() *Hazard {
	if t.Order == Fragile {
		return cmp.Or(t.Hazard, t.fragility)
	}
	return t.Hazard
}

// Unique reports whether no two rows of a table agree on the columns with these numbers.
type Unique func(table string, columns []int) bool

// Timing reasons from the keys of tables, which are by TableKey. Where those
// do not settle a question, it asks unique, unless that is nil.
func (a Analysis) Timing(tables map[string]Rows, unique Unique) Timing {
	t := &timer{tables: tables, unique: unique, reads: a.Reads, root: a.root, ctes: map[int]Rows{}, excused: map[*expression]bool{}}
	t.result.Rows = t.operator(a.root)
	return t.result
}

type timer struct {
	result  Timing
	root    *operator
	tables  map[string]Rows
	reads   []string
	unique  Unique
	ctes    map[int]Rows
	excused map[*expression]bool // lists whose order nothing sees
	// isUnread means that nothing reads the columns of the operator that was entered last.
	isUnread bool
}

func (t *timer) note(h *Hazard) {
	t.result.Hazard = cmp.Or(t.result.Hazard, h)
	t.result.MindsSpill = true
}

// noteUnordered notes something that takes rows as they come.
func (t *timer) noteUnordered(what, advice string) {
	t.result.ReadsOrder = true
	t.note(&Hazard{Cause: what + " takes rows in the order in which they come", Advice: advice})
}

func newRows(width int, order Order, infer inference) Rows {
	return Rows{Order: order, width: width, infer: remembered(infer)}
}

// reshaped is rows in the same order as r, with other columns or keys.
func (r Rows) reshaped(width int, infer inference) Rows {
	r.width, r.infer = width, remembered(infer)
	return r
}

// weakened is r if only one thread keeps its order, for the given reason.
func (r Rows) weakened(cause string) Rows {
	if r.Order == Fixed {
		r.Order = Fragile
		r.fragility = &Hazard{
			Cause:  "only one thread keeps the order of rows through " + cause,
			Advice: "declare a primary_key, or end the query with ORDER BY ALL",
		}
	}
	return r
}

// rebatched is r once its rows no longer come in the batches of a sort or a table.
func (r Rows) rebatched() Rows {
	r.Sorted, r.Streamed = false, false
	return r
}

func (t *timer) child(op *operator, i int) Rows {
	if i >= len(op.Children) {
		return newRows(0, Fixed, hasOneRow)
	}
	// DuckDB scans rowid, too, where it needs no column at all.
	readsNothing := op.Type == "LOGICAL_AGGREGATE_AND_GROUP_BY" || op.Type == "LOGICAL_PROJECTION"
	for _, e := range slices.Concat(op.Groups, slices.Concat(op.Expressions...)) {
		readsNothing = readsNothing && decided(nil, e) && e.Filter == nil
	}
	t.isUnread = readsNothing
	return t.operator(&op.Children[i])
}

func (t *timer) operator(op *operator) Rows {
	expressions := slices.Concat(op.Expressions...)
	switch kind := strings.TrimPrefix(op.Type, "LOGICAL_"); kind {
	case "GET":
		return t.scan(op)
	case "DUMMY_SCAN":
		return newRows(1, Fixed, hasOneRow)
	case "EXPRESSION_GET":
		return newRows(len(op.Expressions[0]), t.child(op, 0).Order, knowsNothing)
	case "PROJECTION":
		return t.projection(op, expressions)
	case "FILTER":
		in := t.child(op, 0).through(expressions)
		in.Sorted = false
		return in.reshaped(in.width, in.infer.where(equalities(expressions...)))
	case "UNNEST":
		return unnested(t.child(op, 0), expressions)
	case "ORDER_BY":
		return sorted(t.child(op, 0), op.Orders.expressions())
	case "LIMIT":
		return t.limit(t.child(op, 0))
	case "SAMPLE":
		t.noteUnordered("a sample", "filter on hash(key) instead")
		return t.child(op, 0).rebatched()
	case "DISTINCT":
		return t.distinct(op)
	case "WINDOW":
		return t.windows(t.child(op, 0), expressions)
	case "AGGREGATE_AND_GROUP_BY":
		return t.groups(op, expressions)
	case "COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "DELIM_JOIN", "CROSS_PRODUCT", "POSITIONAL_JOIN":
		return t.join(op, kind)
	case "UNION":
		return t.union(op)
	case "INTERSECT", "EXCEPT":
		left := t.child(op, 0)
		t.child(op, 1)
		return newRows(left.width, Shuffled, knowsNothing)
	case "MATERIALIZED_CTE":
		cte := t.child(op, 0)
		if op.Materialize == "CTE_MATERIALIZE_ALWAYS" || t.root.references(op.TableIndex) > 1 {
			cte = cte.weakened("a WITH query that is materialised or read twice")
		}
		t.ctes[op.TableIndex] = cte
		return t.child(op, 1)
	case "RECURSIVE_CTE":
		if len(op.KeyTargets) > 0 {
			t.noteUnordered("USING KEY", "recurse without it, and pick each key's row afterwards")
		}
		t.ctes[op.TableIndex] = newRows(t.child(op, 0).width, Shuffled, knowsNothing)
		t.child(op, 1)
		return t.ctes[op.TableIndex]
	case "CTE_REF":
		return t.ctes[op.CTEIndex]
	case "PIVOT":
		t.excusePivotLists(op)
		t.child(op, 0)
		return newRows(len(op.Pivot.Types), Shuffled, distinctOn(op.Pivot.GroupCount, knowsNothing))
	}
	// Only DELIM_GET is left, since Analyze refuses all others. It holds the distinct values that a subquery is run for.
	return newRows(len(op.ChunkTypes), Shuffled, distinctOn(len(op.ChunkTypes), knowsNothing))
}

func (op *operator) references(cte int) (n int) {
	if op.Type == "LOGICAL_CTE_REF" && op.CTEIndex == cte {
		return 1
	}
	for i := range op.Children {
		n += op.Children[i].references(cte)
	}
	return n
}

func (t *timer) scan(op *operator) Rows {
	width := max(1, len(op.ColumnIndexes))
	if op.Function != "seq_scan" {
		in := t.child(op, 0)
		counts := op.Function == "range" || op.Function == "generate_series"
		if counts && len(op.Children) == 0 {
			return newRows(width, Fixed, distinctOn(width, knowsNothing))
		}
		return in.rebatched().reshaped(width+len(op.ProjectedInput), knowsNothing)
	}
	key := op.tableKey()
	table := t.tables[key]
	if table.Order == Fragile { // It was made on one thread, and storing it has fixed its order.
		table.Order = Fixed
	}
	columns := make([]*expression, width)
	for i := range columns {
		columns[i] = &expression{Class: "BOUND_REF", Index: table.width}
	}
	for i, c := range op.ColumnIndexes {
		if c.Index < uint64(table.width) {
			columns[i].Index = int(c.Index)
		} else if c.Index == rowID && !t.isUnread {
			t.noteUnordered("rowid", "use row_number() OVER (ORDER BY ...) with the table's key")
		}
	}
	checked := table.reshaped(table.width, func(columns []bool) agreement {
		found := table.infer(columns)
		found.sameRow = found.sameRow || t.unique != nil && t.unique(key, indexes(found.columns))
		return found
	})
	out := newRows(width, table.Order, projected(checked, columns, columns))
	out.Streamed = true
	if first := slices.Index(t.reads, key); slices.Contains(t.reads[first+1:], key) {
		return out.weakened("a table that is read twice") // DuckDB may share the work, as it does a WITH query's.
	}
	return out
}

// through is r after these expressions have been computed. DuckDB turns a long IN list into a join.
func (r Rows) through(expressions []*expression) Rows {
	const longList = 5
	for _, e := range expressions {
		if (e.Type == "COMPARE_IN" || e.Type == "COMPARE_NOT_IN") && len(e.Children) > longList {
			return r.weakened("a long IN list")
		}
		r = r.through(e.operands())
	}
	return r
}

func (t *timer) projection(op *operator, expressions []*expression) Rows {
	t.excuseSortedLists(op)
	in := t.child(op, 0).through(expressions)
	revealing := slices.Clone(expressions)
	if below := op.Children[0]; below.Type == "LOGICAL_UNNEST" {
		unnests := slices.Concat(below.Expressions...)
		for i, e := range expressions {
			if e.Class != "BOUND_CAST" || e.ReturnType.ID != "DATE" || e.Child.Class != "BOUND_REF" {
				continue
			}
			if at := e.Child.Index - (in.width - len(unnests)); at >= 0 && isSeriesOfDays(unnests[at]) {
				revealing[i] = e.Child
			}
		}
	}
	return in.reshaped(len(expressions), projected(in, expressions, revealing))
}

func unnested(in Rows, unnests []*expression) Rows {
	return in.rebatched().reshaped(in.width+len(unnests), func(columns []bool) agreement {
		found := widened(in)(columns)
		found.sameRow = found.sameRow && len(unnests) == 1 && isSeries(unnests[0]) && columns[in.width]
		return found
	})
}

func sorted(in Rows, by []*expression) Rows {
	in.Sorted, in.Streamed, in.Order = true, false, Fixed
	// Rows that are equal throughout may swap places unseen.
	if !in.agreeingOn(by).isWhole() {
		in.Order = Fragile
		in.fragility = &Hazard{Cause: "rows may tie in an ORDER BY", Advice: breakTies, InSort: true}
	}
	return in
}

func (t *timer) limit(in Rows) Rows {
	switch in.Order {
	case Fixed:
	case Fragile:
		t.note(in.fragility)
	default:
		t.noteUnordered("LIMIT", "put an ORDER BY before it")
	}
	return in.rebatched()
}

func (t *timer) distinct(op *operator) Rows {
	in := t.child(op, 0)
	targets := make([]bool, in.width)
	for _, e := range op.DistinctTargets {
		reveal(e, targets)
	}
	order := op.DistinctOrder.Orders.expressions()
	switch {
	case !slices.Contains(targets, false) || in.agreeingOn(op.DistinctTargets, order).isWhole():
	case len(order) == 0:
		t.noteUnordered("DISTINCT ON", "add an ORDER BY that says which row to keep")
	default:
		t.note(&Hazard{Cause: "rows may tie in the ORDER BY of a DISTINCT", Advice: breakTies, InSort: true})
	}
	return newRows(in.width, Shuffled, func(columns []bool) agreement {
		if decided(columns, op.DistinctTargets...) {
			return agreement{sameRow: true}
		}
		found := in.infer(columns)
		found.sameRow = found.sameRow || decided(found.columns, op.DistinctTargets...)
		return found
	})
}

func (t *timer) union(op *operator) Rows {
	var out Rows
	for i := range op.Children {
		if part := t.child(op, i); i == 0 || part.Order > out.Order {
			out = part
		}
	}
	return out.rebatched().reshaped(out.width, knowsNothing)
}

func (t *timer) join(op *operator, kind string) Rows {
	left, right := t.child(op, 0), t.child(op, 1)
	order := max(Joined, min(left.Order, right.Order))
	var on []equality
	var compared []*expression
	for _, c := range op.Conditions {
		// Rows that differ only in what must be unequal may both be the nearest match.
		if c.Right == nil || c.Comparison == "COMPARE_NOTEQUAL" || c.Comparison == "COMPARE_DISTINCT_FROM" {
			continue
		}
		compared = append(compared, c.Right)
		if isEquality(c.Comparison) {
			on = append(on, equality{c.Left, c.Right, left.width})
		}
	}
	if kind == "ASOF_JOIN" && !right.agreeingOn(compared).isWhole() {
		t.note(&Hazard{Cause: "rows on the right of an ASOF JOIN may tie", Advice: "group them by the columns that it compares"})
	}
	width := left.width + right.width
	switch {
	case kind == "POSITIONAL_JOIN":
		t.noteUnordered("POSITIONAL JOIN", "join on a key")
		return newRows(width, max(left.Order, right.Order), knowsNothing)
	case op.JoinType == "SEMI" || op.JoinType == "ANTI":
		return newRows(left.width, order, left.infer)
	case op.JoinType == "RIGHT_SEMI" || op.JoinType == "RIGHT_ANTI":
		return newRows(right.width, order, right.infer)
	case op.JoinType == "MARK":
		return newRows(left.width+1, order, widened(left))
	case op.JoinType == "SINGLE" || kind == "ASOF_JOIN" && (op.JoinType == "INNER" || op.JoinType == "LEFT"):
		return newRows(width, order, widened(left)) // A left row has at most one match.
	case op.JoinType == "LEFT":
		return newRows(width, order, leftJoined(left, right, on))
	case op.JoinType == "INNER" || kind == "CROSS_PRODUCT":
		return newRows(width, order, paired(left, right).where(on))
	}
	return newRows(width, order, knowsNothing)
}
