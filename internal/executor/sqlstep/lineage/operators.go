package lineage

import (
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/meta"
)

func (w *walker) child(op *operator, i int) relation {
	if i >= len(op.Children) {
		return relation{}
	}
	return w.operator(&op.Children[i])
}

func (w *walker) operator(op *operator) relation {
	switch strings.TrimPrefix(op.Type, "LOGICAL_") {
	case "GET":
		return w.scan(op)
	case "DUMMY_SCAN":
		return relation{columns: []Column{{}}}
	case "FILTER", "ORDER_BY", "LIMIT", "SAMPLE", "DISTINCT":
		return w.child(op, 0)
	case "PROJECTION":
		in := w.child(op, 0)
		return relation{w.cells(op.Expressions, in), in.rows}
	case "WINDOW", "UNNEST":
		in := w.child(op, 0)
		return in.with(w.cells(op.Expressions, in)...)
	case "AGGREGATE_AND_GROUP_BY":
		in := w.child(op, 0)
		groups := relation{w.expressions(op.Groups, in), in.rows}
		return groups.with(w.cells(op.Expressions, in)...).with(make([]Column, len(op.GroupingFunctions))...)
	case "EXPRESSION_GET":
		in := w.child(op, 0)
		out := relation{rows: in.rows}
		for _, row := range op.Expressions {
			out = w.stack(out, relation{columns: w.expressions(row, in)})
		}
		return out
	case "COMPARISON_JOIN", "ANY_JOIN", "ASOF_JOIN", "DELIM_JOIN", "CROSS_PRODUCT", "POSITIONAL_JOIN":
		return w.join(op)
	case "DELIM_GET":
		if len(w.correlated) != len(op.ChunkTypes) {
			w.cannotFollow("a correlated subquery")
		}
		return relation{columns: w.correlated}
	case "UNION", "INTERSECT":
		var out relation
		for i := range op.Children {
			out = w.stack(out, w.child(op, i))
		}
		return out
	case "EXCEPT":
		left := w.child(op, 0)
		w.child(op, 1)
		return left
	case "MATERIALIZED_CTE":
		w.ctes[op.TableIndex] = w.child(op, 0)
		return w.child(op, 1)
	case "RECURSIVE_CTE":
		return w.recursion(op)
	case "CTE_REF":
		if cte, ok := w.ctes[op.CTEIndex]; ok {
			return cte
		}
	case "PIVOT":
		if in, n := w.child(op, 0), op.Pivot.GroupCount; n <= min(len(in.columns), len(op.Pivot.Types)) {
			values := slices.Repeat([]Column{computed(in.columns[n:]...)}, len(op.Pivot.Types)-n)
			return relation{in.columns[:n], in.rows}.with(values...)
		}
	}
	w.cannotFollow("%s", op.Type)
	return relation{}
}

func (w *walker) scan(op *operator) relation {
	width := max(1, len(op.ColumnIndexes))
	if op.Function != "seq_scan" {
		// A table function makes its columns from its arguments. The files that it can read are the step's own.
		in := w.child(op, 0)
		out := relation{slices.Repeat([]Column{computed(in.columns...)}, width), in.rows}
		for _, i := range op.ProjectedInput {
			out = out.with(w.column(in, i))
		}
		return out
	}
	key := op.tableKey()
	table, known := w.tables[key]
	if !known {
		w.cannotFollow("table %s", key)
	}
	w.Reads = append(w.Reads, key)
	out := relation{make([]Column, width), []*[]Column{&table}}
	for i, c := range op.ColumnIndexes {
		if c.Index < uint64(len(table)) {
			out.columns[i] = table[c.Index]
		} else { // rowid
			out.columns[i] = out.counted()
		}
	}
	return out
}

func (w *walker) join(op *operator) relation {
	left := w.child(op, 0)
	outer := w.correlated
	if op.Type == "LOGICAL_DELIM_JOIN" {
		w.correlated = w.expressions(op.Correlated, left)
	}
	right := w.child(op, 1)
	w.correlated = outer
	switch op.JoinType {
	case "SEMI", "ANTI":
		return left
	case "RIGHT_SEMI", "RIGHT_ANTI":
		return right
	case "MARK": // the value of IN or EXISTS
		compared := append([]Column{right.counted()}, right.columns...)
		for _, condition := range op.Conditions {
			if condition.Left != nil {
				compared = append(compared, w.expression(condition.Left, left))
			}
		}
		return left.with(computed(compared...))
	}
	return relation{slices.Concat(left.columns, right.columns), meta.Union(left.rows, right.rows...)}
}

// stack puts the rows of b under those of a, which may have no columns yet.
func (w *walker) stack(a, b relation) relation {
	out := relation{slices.Clone(b.columns), meta.Union(a.rows, b.rows...)}
	if a.columns != nil && len(a.columns) != len(b.columns) {
		w.cannotFollow("a union")
		return out
	}
	for i, c := range a.columns {
		out.columns[i] = either(c, b.columns[i])
		for _, part := range []Column{c, b.columns[i]} {
			if out.columns[i].spelled && !part.spelled && !part.Computed && len(part.From) > 0 {
				w.TextAmongNumbers = append(w.TextAmongNumbers, part.From)
			}
		}
	}
	return out
}

// recursion repeats the recursive term until no column gains a source.
func (w *walker) recursion(op *operator) relation {
	out := w.child(op, 0)
	for {
		w.ctes[op.TableIndex] = out
		next := w.stack(out, w.child(op, 1))
		same := func(a, b Column) bool { return len(a.From) == len(b.From) && a.Computed == b.Computed }
		if w.err != nil || slices.EqualFunc(out.columns, next.columns, same) {
			return next
		}
		out = next
	}
}
