package lineage

import (
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/sqltype"
)

func (w *walker) cells(cells []cell, in relation) []Column {
	return w.expressions(slices.Concat(cells...), in)
}

// expressions leaves out those that are absent.
func (w *walker) expressions(list []*expression, in relation) []Column {
	columns := make([]Column, 0, len(list))
	for _, e := range list {
		if e != nil {
			columns = append(columns, w.expression(e, in))
		}
	}
	return columns
}

func (w *walker) column(in relation, i int) Column {
	if i >= len(in.columns) {
		w.cannotFollow("column %d of %d", i, len(in.columns))
		return Column{}
	}
	return in.columns[i]
}

func (w *walker) expression(e *expression, in relation) Column {
	operands := func() []Column {
		return w.expressions(append([]*expression{e.Child, e.Left, e.Right, e.Input, e.Lower, e.Upper, e.Default}, e.Children...), in)
	}
	switch e.Class {
	case "BOUND_CONSTANT":
		return Column{From: cited(e.Value.Value), null: e.Value.IsNull}
	case "BOUND_REF":
		return w.column(in, e.Index)
	case "BOUND_COLUMN_REF": // left unresolved in a table function's arguments
		return computed(in.columns...)
	case "BOUND_CAST":
		out := either(operands()...)
		out.spelled = e.ReturnType.ID == "VARCHAR" && sqltype.IsNumber(e.Child.ReturnType.ID)
		return out
	case "BOUND_CASE":
		return w.choice(e, in)
	case "BOUND_AGGREGATE", "BOUND_WINDOW":
		return w.aggregate(e, operands(), in)
	case "BOUND_OPERATOR", "BOUND_FUNCTION", "BOUND_COMPARISON", "BOUND_CONJUNCTION", "BOUND_BETWEEN", "BOUND_UNNEST":
		switch {
		case modelOf(e) != nil:
			return w.expression(modelOf(e), in)
		case e.Name == "error":
			return Column{null: true}
		case e.Type == "OPERATOR_COALESCE" || slices.Contains(w.keepers, e.Name):
			return either(operands()...)
		}
		return computed(operands()...)
	}
	w.cannotFollow("%s", e.Class)
	return Column{}
}

// choice treats a CASE that only blanks some of a column's values as a filter.
// In any other, the conditions decide the value, so they are among its sources.
func (w *walker) choice(e *expression, in relation) Column {
	results := []Column{w.expression(e.Else, in)}
	var conditions []Column
	for _, c := range e.Cases {
		results = append(results, w.expression(c.Then, in))
		conditions = append(conditions, w.expression(c.When, in))
	}
	results = slices.DeleteFunc(results, func(c Column) bool { return c.null })
	if len(results) == 1 && len(results[0].From) > 0 {
		groupings := slices.DeleteFunc(either(conditions...).From, func(ref dataset.Ref) bool { return !ref.Grouping })
		return either(results[0], Column{From: groupings})
	}
	return computed(append(results, conditions...)...)
}

func (w *walker) aggregate(e *expression, arguments []Column, in relation) Column {
	readsColumns := len(either(arguments...).From) > 0
	isSum := e.Class == "BOUND_AGGREGATE" && slices.Contains([]string{"sum", "fsum", "kahan_sum"}, e.Name)
	if isSum && readsColumns {
		return either(arguments...)
	}
	// In min(date) FILTER (rate >= 1), the rate decides the value as much as the date does.
	if e.Name == "min" || e.Name == "max" || (e.Name == "count" && readsColumns) {
		arguments = append(arguments, w.expressions([]*expression{e.Filter, e.WFilter}, in)...)
	}
	// Ranks and counts have no argument: they measure what they order or filter by, or else the rows.
	if e.Type == "WINDOW_FILL" || len(either(arguments...).From) == 0 {
		arguments = append(arguments, w.expressions([]*expression{e.Filter, e.WFilter}, in)...)
		ranks := e.Type != "WINDOW_AGGREGATE" && len(e.Orders) > 0
		for _, order := range e.Orders {
			arguments = append(arguments, w.expression(order.Expression, in))
		}
		if !ranks {
			arguments = append(arguments, in.counted())
		}
	}
	return computed(arguments...)
}
