// Package lineage reads DuckDB's bound, unoptimised plan of a query: which
// input columns feed each output column, and whether thread timing could change
// the result. Whatever it does not understand is an error, never a guess.
package lineage

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
)

// Column is what a column's values were made from. The zero Column is a constant.
type Column struct {
	From     []dataset.Ref
	Computed bool // more than renamed, cast or summed
	null     bool // always NULL
	spelled  bool // holds numbers that were cast to text
}

// Lineage is the column as a manifest stores it.
func (c Column) Lineage() dataset.Lineage {
	return dataset.Lineage{From: c.From, Kept: len(c.From) > 0 && !c.Computed}
}

// Tables holds the columns of each table that a query may read, by TableKey.
type Tables map[string][]Column

// TableKey names a table. Temporary tables have the schema "temp".
func TableKey(schema, table string) string { return strings.ToLower(schema + "." + table) }

// Analysis is what a plan says.
type Analysis struct {
	Columns []Column
	Reads   []string // by TableKey
	// Verbatim means that the result is whole columns of one table, untouched.
	Verbatim bool
	// TextAmongNumbers has the sources of each column of text that a UNION stacks with numbers, which become text too.
	TextAmongNumbers [][]dataset.Ref

	root *operator
}

// Analyze reads the output of json_serialize_plan(query, optimize := false).
// The functions named in keepers leave a column what it was, as a cast does.
func Analyze(plan []byte, tables Tables, keepers []string) (Analysis, error) {
	var s serialized
	if err := json.Unmarshal(plan, &s); err != nil {
		return Analysis{}, err
	}
	if s.Error || len(s.Plans) != 1 {
		return Analysis{}, errors.New("no plan: " + s.Message)
	}
	w := &walker{tables: tables, keepers: keepers, ctes: map[int]relation{}}
	w.Columns = w.operator(&s.Plans[0]).columns
	w.root = &s.Plans[0]
	w.Verbatim = verbatim(&s.Plans[0])
	return w.Analysis, w.err
}

func verbatim(op *operator) bool {
	if op.Type != "LOGICAL_PROJECTION" || len(op.Children) != 1 {
		return op.Function == "seq_scan"
	}
	changed := func(e *expression) bool { return e.Class != "BOUND_REF" }
	return !slices.ContainsFunc(slices.Concat(op.Expressions...), changed) && verbatim(&op.Children[0])
}

// relation is an operator's output.
type relation struct {
	columns []Column
	rows    []*[]Column // the tables below it, which is what count(*) counts
}

type walker struct {
	Analysis
	tables     Tables
	keepers    []string
	ctes       map[int]relation
	correlated []Column // of the innermost subquery that is being walked
	err        error
}

func (w *walker) cannotFollow(format string, args ...any) {
	if w.err == nil {
		w.err = fmt.Errorf("cannot follow "+format, args...)
	}
}

// either is a column whose every value comes from one of these.
func either(columns ...Column) Column {
	out := Column{null: len(columns) > 0}
	seen := map[dataset.Ref]bool{}
	for _, c := range columns {
		out.Computed = out.Computed || c.Computed
		out.null = out.null && c.null
		out.spelled = out.spelled || c.spelled
		for _, ref := range c.From {
			if !seen[ref] {
				seen[ref] = true
				out.From = append(out.From, ref)
			}
		}
	}
	return out
}

func computed(columns ...Column) Column {
	from := either(columns...).From
	return Column{From: from, Computed: len(from) > 0}
}

func (r relation) counted() Column {
	var all []Column
	for _, table := range r.rows {
		all = append(all, *table...)
	}
	return computed(all...)
}

func (r relation) with(columns ...Column) relation {
	return relation{slices.Concat(r.columns, columns), r.rows}
}
