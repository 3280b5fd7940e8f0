package lineage

import (
	"cmp"
	"slices"
	"strings"
)

const breakTies = "order by more columns, until no two rows tie; " +
	"if none do, select the rows and what orders them into a TEMP table first, where etl can check that"

// orderFree reports whether an aggregate gives the same value for the same rows in any order. It lists what is known to.
func orderFree(e *expression) bool {
	switch e.Name {
	case "count", "count_star", "count_if", "countif", "bit_or", "bit_and", "bit_xor", "bitstring_agg",
		"min", "max", "bool_and", "bool_or",
		"median", "quantile", "quantile_cont", "quantile_disc", "histogram":
		return true
	case "sum", "fsum", "kahan_sum", "sumkahan", "avg", "mean", "favg":
		return true // Those of floats are exact too; see duck/floatsum.
	}
	return false
}

// picksByValue is true of arg_max and its kin, whose second argument picks a row.
func picksByValue(e *expression) bool {
	name := strings.ReplaceAll(e.Name, "_", "")
	return strings.HasPrefix(name, "argmax") || strings.HasPrefix(name, "argmin") || name == "maxby" || name == "minby"
}

// collects is true of aggregates that pick or gather values, and do no arithmetic on them.
func collects(e *expression) bool {
	return slices.Contains([]string{
		"first", "last", "any_value", "arbitrary", "list", "array_agg", "string_agg", "group_concat", "listagg",
	}, e.Name)
}

func (t *timer) groups(op *operator, aggregates []*expression) Rows {
	in := t.child(op, 0)
	width := len(op.Groups) + len(aggregates) + len(op.GroupingFunctions)
	isPlain := len(op.GroupingSets) <= 1
	for _, e := range aggregates {
		if isPlain {
			t.aggregate(e, in, op.Groups)
		} else {
			t.aggregate(e, in, nil)
		}
	}
	switch {
	case !isPlain:
		return newRows(width, Shuffled, knowsNothing)
	case len(op.Groups) == 0:
		return newRows(width, Fixed, hasOneRow)
	}
	return newRows(width, Shuffled, distinctOn(len(op.Groups), projected(in, op.Groups, op.Groups)))
}

// aggregate notes a hazard, unless the rows of a group that tie would all give the function the same values.
func (t *timer) aggregate(e *expression, in Rows, groups []*expression) {
	if orderFree(e) || t.excused[e] || t.result.MindsSpill && !collects(e) {
		return
	}
	in = in.reshaped(in.width, in.infer.where(equalities(e.Filter, e.WFilter)))
	order := e.OrderBys.Orders.expressions()
	if picksByValue(e) {
		order = append(order, e.Children[1])
	}
	tied := in.agreeingOn(groups, order)
	switch {
	case tied.sameRow:
	case decided(tied.columns, e.Children...) && (len(order) > 0 || collects(e)):
	case picksByValue(e):
		t.note(&Hazard{
			Cause:  "rows may tie in the second argument of " + e.Name,
			Advice: "say which of them to pick, as in " + e.Name + "(x, y ORDER BY x)",
		})
	case len(order) > 0:
		t.note(&Hazard{Cause: "rows may tie in the ORDER BY of " + e.Name, Advice: "add its arguments to that ORDER BY"})
	case collects(e):
		// A spill keeps the rows of each group in the order in which they came.
		mindsSpill := t.result.MindsSpill || in.Order != Fixed || e.Takes == "DISTINCT"
		t.noteUnordered(e.Name, "say which order you mean, and end it with the argument, as in "+e.Name+"(x ORDER BY year, x)")
		t.result.MindsSpill = mindsSpill
	default:
		t.note(&Hazard{
			Cause:  "the result of " + e.Name + " can depend on the order of rows",
			Advice: "order it by its own arguments, as in " + e.Name + "(x ORDER BY x)",
		})
	}
}

func (t *timer) windows(in Rows, windows []*expression) Rows {
	onlyNumbers := !slices.ContainsFunc(windows, func(e *expression) bool { return e.Type != "WINDOW_ROW_NUMBER" || !e.isOverAll() })
	// DuckDB numbers rows as they stream by, one after another, however many threads it has.
	isSafe := onlyNumbers && in.Order == Fixed
	// A window that takes rows as they come leaves them in that order.
	isInOrder := slices.ContainsFunc(windows, (*expression).seesPositions)
	out := in.rebatched()
	for _, e := range windows {
		if !isSafe {
			t.window(e, in)
		}
		switch {
		case !e.isOverAll():
			out.Order = Shuffled
		case !isInOrder:
			out.Order = max(out.Order, Joined)
		}
	}
	return out.reshaped(in.width+len(windows), func(columns []bool) agreement {
		found := widened(in)(columns)
		for i, e := range windows {
			isNumbered := e.Type == "WINDOW_ROW_NUMBER" && len(e.ArgOrders) == 0 && columns[in.width+i]
			found.sameRow = found.sameRow || isNumbered && decided(found.columns, e.Partitions...)
		}
		return found
	})
}

// isOverAll is true of OVER ().
func (e *expression) isOverAll() bool { return len(e.Partitions)+len(e.Orders)+len(e.ArgOrders) == 0 }

// seesPositions is true of a window whose values depend on where each row stands among those that tie with it.
func (e *expression) seesPositions() bool {
	if e.Type == "WINDOW_AGGREGATE" {
		return strings.HasSuffix(e.FrameStart, "_ROWS") || strings.HasSuffix(e.FrameEnd, "_ROWS")
	}
	return !slices.Contains([]string{"WINDOW_RANK", "WINDOW_RANK_DENSE", "WINDOW_PERCENT_RANK", "WINDOW_CUME_DIST"}, e.Type)
}

func (t *timer) window(e *expression, in Rows) {
	name := cmp.Or(e.Name, strings.ToLower(strings.TrimPrefix(e.Type, "WINDOW_")))
	isAggregate := e.Type == "WINDOW_AGGREGATE"
	isUntied := func(order []*expression) bool {
		return slices.ContainsFunc(order, isMarkedUntied) || in.agreeingOn(e.Partitions, order).sameRow
	}
	order := e.Orders.expressions()
	switch {
	case isAggregate && picksByValue(e) && !isUntied(e.Children[1:2]):
		t.note(&Hazard{
			Cause:  "rows may tie in the second argument of " + name,
			Advice: "join the rows to a GROUP BY that has " + name + "(x, y ORDER BY x)",
		})
	case isAggregate && !picksByValue(e) && !orderFree(e):
		// Even without ties, threads decide which partial results are combined first.
		t.result.ReadsOrder = t.result.ReadsOrder || collects(e) && len(order) == 0
		t.note(&Hazard{
			Cause:  "the result of " + name + " in a window can depend on the order of rows",
			Advice: "use first_value or last_value, or join the rows to a GROUP BY that has " + name + "(x ORDER BY x)",
		})
	case len(e.ArgOrders) > 0 && !isAggregate:
		t.note(&Hazard{Cause: name + " has an ORDER BY among its arguments", Advice: "move it into OVER (...)"})
	case !e.seesPositions() || isUntied(order):
	case len(order) == 0:
		t.noteUnordered("the window of "+name, "give the window an ORDER BY in which no two rows tie")
	default:
		t.note(&Hazard{Cause: "rows may tie in the window of " + name, Advice: breakTies})
	}
}

// excuseSortedLists finds the lists that a projection only sorts. That is how DuckDB plans list(x ORDER BY x).
func (t *timer) excuseSortedLists(op *operator) {
	var readers []*expression
	for op.Type == "LOGICAL_PROJECTION" && readers == nil || op.Type == "LOGICAL_WINDOW" || op.Type == "LOGICAL_FILTER" {
		readers = append(readers, slices.Concat(op.Expressions...)...)
		op = &op.Children[0]
	}
	if op.Type != "LOGICAL_AGGREGATE_AND_GROUP_BY" {
		return
	}
	for i, e := range slices.Concat(op.Expressions...) {
		if e.Name == "list" || e.Name == "array_agg" {
			t.excused[e] = t.excused[e] || !readsUnsorted(readers, len(op.Groups)+i)
		}
	}
}

func readsUnsorted(readers []*expression, column int) bool {
	return slices.ContainsFunc(readers, func(e *expression) bool {
		if e.Name == "list_sort" && e.Children[0].Class == "BOUND_REF" {
			return false
		}
		within := slices.Concat(e.operands(), e.Partitions, e.Orders.expressions(), e.ArgOrders.expressions())
		if e.WFilter != nil {
			within = append(within, e.WFilter)
		}
		return e.Class == "BOUND_REF" && e.Index == column || readsUnsorted(within, column)
	})
}

// excusePivotLists finds the lists in which a wide PIVOT gathers each row's cells. It looks them up by name.
func (t *timer) excusePivotLists(op *operator) {
	for op.Type != "LOGICAL_AGGREGATE_AND_GROUP_BY" && len(op.Children) > 0 {
		op = &op.Children[0]
	}
	for _, e := range slices.Concat(op.Expressions...) {
		t.excused[e] = e.Name == "list"
	}
}

// untiedField marks the expressions that Untied writes.
const untiedField = "_etl_untied"

// Untied is SQL for a value by which a window is ordered, or arg_max picks. It is for helpers that fail
// the whole query if two rows of a partition have the same one.
func Untied(value string) string {
	return "struct_extract(struct_pack(" + untiedField + " := " + value + "), '" + untiedField + "')"
}

func isMarkedUntied(e *expression) bool {
	return e.Name == "struct_extract" && e.Children[0].Name == "struct_pack" && e.Children[0].Children[0].Alias == untiedField
}
