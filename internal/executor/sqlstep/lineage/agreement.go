package lineage

import (
	"fmt"
	"slices"
	"strings"
)

// agreement is what two rows of a relation are known to have in common. An order
// has no ties if rows that agree on its columns must be the same row.
type agreement struct {
	columns []bool
	sameRow bool
}

// inference works out all that follows when two rows agree on some columns.
// It may find less than is true, but never more.
type inference func(columns []bool) agreement

func (a agreement) isWhole() bool { return !slices.Contains(a.columns, false) }

func sameRow(width int) agreement { return agreement{slices.Repeat([]bool{true}, width), true} }

// remembered spares nested joins from asking the same question again and again.
func remembered(infer inference) inference {
	answers := map[string]agreement{}
	return func(columns []bool) agreement {
		question := fmt.Sprint(indexes(columns))
		answer, asked := answers[question]
		if !asked {
			answer = infer(slices.Clone(columns))
			answers[question] = answer
		}
		if answer.sameRow {
			return sameRow(len(columns))
		}
		return agreement{columns: slices.Clone(answer.columns)}
	}
}

func indexes(columns []bool) (list []int) {
	for i, agrees := range columns {
		if agrees {
			list = append(list, i)
		}
	}
	return list
}

// agreeingOn infers from the values of some expressions.
func (r Rows) agreeingOn(expressions ...[]*expression) agreement {
	columns := make([]bool, r.width)
	for _, e := range slices.Concat(expressions...) {
		reveal(e, columns)
	}
	return r.infer(columns)
}

// reveal marks the column that can be told from an expression's value, if there is one.
func reveal(e *expression, columns []bool) {
	for e.Class == "BOUND_CAST" && isLossless(e) {
		e = e.Child
	}
	if e.Class == "BOUND_REF" && e.Index < len(columns) {
		columns[e.Index] = true
	}
}

func isLossless(cast *expression) bool {
	from, to := cast.Child.ReturnType.ID, cast.ReturnType.ID
	isInteger := func(id string) bool { return strings.HasSuffix(id, "INT") || strings.HasSuffix(id, "INTEGER") }
	switch {
	case cast.TryCast:
		return false
	case isInteger(from):
		return isInteger(to) || to == "VARCHAR"
	case from == "DATE":
		return to == "TIMESTAMP" || to == "VARCHAR"
	}
	return from == "ENUM" && to == "VARCHAR"
}

// decided reports whether these columns decide the value of every expression.
func decided(columns []bool, expressions ...*expression) bool {
	for _, e := range expressions {
		isUnknown := e.Class == "BOUND_COLUMN_REF" || e.Class == "BOUND_REF" && (e.Index >= len(columns) || !columns[e.Index])
		if isUnknown || !decided(columns, e.operands()...) {
			return false
		}
	}
	return true
}

// equality says that two expressions are equal in every row. Each has its own run of the row's columns.
type equality struct {
	left, right *expression
	rightStart  int
}

// equalities finds those among conditions that all hold.
func equalities(conditions ...*expression) (found []equality) {
	for _, e := range conditions {
		switch {
		case e == nil:
		case e.Type == "CONJUNCTION_AND":
			found = append(found, equalities(e.Children...)...)
		case isEquality(e.Type):
			found = append(found, equality{left: e.Left, right: e.Right})
		}
	}
	return found
}

func isEquality(comparison string) bool {
	return comparison == "COMPARE_EQUAL" || comparison == "COMPARE_NOT_DISTINCT_FROM"
}

func (q equality) spread(columns []bool) {
	if decided(columns, q.left) {
		reveal(q.right, columns[q.rightStart:])
	}
	if decided(columns[q.rightStart:], q.right) {
		reveal(q.left, columns)
	}
}

// where is the inference for those of a relation's rows in which some equalities hold.
func (infer inference) where(holding []equality) inference {
	return func(columns []bool) agreement {
		for {
			for _, q := range holding {
				q.spread(columns)
			}
			found := infer(slices.Clone(columns))
			if found.sameRow || slices.Equal(found.columns, columns) {
				return found
			}
			columns = found.columns
		}
	}
}

func knowsNothing(columns []bool) agreement { return agreement{columns: columns} }

func hasOneRow([]bool) agreement { return agreement{sameRow: true} }

// projected is the inference for expressions over in. The expressions of revealing give the same columns as they do.
func projected(in Rows, expressions, revealing []*expression) inference {
	return func(columns []bool) agreement {
		var known []*expression
		for _, i := range indexes(columns) {
			known = append(known, revealing[i])
		}
		below := in.agreeingOn(known)
		for i, e := range expressions {
			columns[i] = columns[i] || decided(below.columns, e)
		}
		return agreement{columns, below.sameRow}
	}
}

// distinctOn is the inference for a relation in which no two rows agree on their first n columns.
func distinctOn(n int, otherwise inference) inference {
	return func(columns []bool) agreement {
		if slices.Contains(columns[:n], false) {
			copy(columns, otherwise(slices.Clone(columns[:n])).columns)
		}
		return agreement{columns, !slices.Contains(columns[:n], false)}
	}
}

// widened is the inference for the rows of in with more columns.
func widened(in Rows) inference {
	return func(columns []bool) agreement {
		below := in.infer(columns[:in.width])
		copy(columns, below.columns)
		return agreement{columns, below.sameRow}
	}
}

// paired is the inference for every pair of a left and a right row.
func paired(left, right Rows) inference {
	return func(columns []bool) agreement {
		a, b := left.infer(columns[:left.width]), right.infer(columns[left.width:])
		return agreement{slices.Concat(a.columns, b.columns), a.sameRow && b.sameRow}
	}
}

// leftJoined is the inference for a left join. Nulls that stand for no match obey none of the
// right side's keys, so those count only between rows that come from the same left row.
func leftJoined(left, right Rows, on []equality) inference {
	return func(columns []bool) agreement {
		found := widened(left)(columns)
		if !found.sameRow {
			return found
		}
		return paired(left, right).where(on)(found.columns)
	}
}

// isSeries reports whether an unnest gives values that all differ.
func isSeries(e *expression) bool {
	return e.Class == "BOUND_UNNEST" && (e.Child.Name == "generate_series" || e.Child.Name == "range")
}

// isSeriesOfDays reports whether they would also differ as dates.
func isSeriesOfDays(e *expression) bool {
	wholeDays := []string{"to_days", "to_weeks", "to_months", "to_quarters", "to_years"}
	return isSeries(e) && len(e.Child.Children) == 3 && slices.Contains(wholeDays, e.Child.Children[2].Name)
}
