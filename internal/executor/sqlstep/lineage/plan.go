package lineage

import (
	"bytes"
	"encoding/json"
	"slices"
)

// These types are the parts of json_serialize_plan's output that matter here.

type serialized struct {
	Error   bool       `json:"error"`
	Message string     `json:"error_message"`
	Plans   []operator `json:"plans"`
}

type operator struct {
	Type        string     `json:"type"`
	Children    []operator `json:"children"`
	Expressions []cell     `json:"expressions"`
	TableIndex  int        `json:"table_index"`
	CTEIndex    int        `json:"cte_index"`
	Materialize string     `json:"materialize"`
	Orders      orders     `json:"orders"`

	Function     string `json:"name"`
	FunctionData struct {
		Catalog string `json:"catalog"`
		Schema  string `json:"schema"`
		Table   string `json:"table"`
	} `json:"function_data"`
	ColumnIndexes []struct {
		Index uint64 `json:"index"`
	} `json:"column_indexes"`
	ProjectedInput []int      `json:"projected_input"`
	ChunkTypes     []struct{} `json:"chunk_types"`

	Groups            []*expression `json:"groups"`
	GroupingSets      [][]int       `json:"grouping_sets"`
	GroupingFunctions [][]int       `json:"grouping_functions"`

	JoinType   string `json:"join_type"`
	Conditions []struct {
		Left       *expression `json:"left"`
		Right      *expression `json:"right"`
		Comparison string      `json:"comparison"`
	} `json:"conditions"`
	Correlated []*expression `json:"duplicate_eliminated_columns"`

	DistinctTargets []*expression `json:"distinct_targets"`
	DistinctOrder   orderBy       `json:"order_by"`
	KeyTargets      []*expression `json:"key_targets"`
	Pivot           struct {
		GroupCount int        `json:"group_count"`
		Types      []struct{} `json:"types"`
	} `json:"bound_pivot"`
}

// rowID stands for rowid among a scan's columns.
const rowID = 1<<64 - 1

func (op *operator) tableKey() string {
	if op.FunctionData.Catalog == "temp" {
		return TableKey("temp", op.FunctionData.Table)
	}
	return TableKey(op.FunctionData.Schema, op.FunctionData.Table)
}

type orderBy struct {
	Orders orders `json:"orders"`
}

type orders []struct {
	Expression *expression `json:"expression"`
}

func (o orders) expressions() (list []*expression) {
	for _, order := range o {
		list = append(list, order.Expression)
	}
	return list
}

// cell is one expression or, in a VALUES list, a row of them.
type cell []*expression

func (c *cell) UnmarshalJSON(text []byte) error {
	if bytes.HasPrefix(text, []byte("[")) {
		return json.Unmarshal(text, (*[]*expression)(c))
	}
	*c = cell{{}}
	return json.Unmarshal(text, (*c)[0])
}

type expression struct {
	Class      string `json:"expression_class"`
	Type       string `json:"type"`
	Name       string `json:"name"`
	Alias      string `json:"alias"`
	Index      int    `json:"index"`
	TryCast    bool   `json:"try_cast"`
	Takes      string `json:"aggregate_type"` // DISTINCT, if an aggregate takes each value once
	ReturnType struct {
		ID string `json:"id"`
	} `json:"return_type"`
	Value struct {
		IsNull bool            `json:"is_null"`
		Value  json.RawMessage `json:"value"`
	} `json:"value"`

	Children []*expression `json:"children"`
	Child    *expression   `json:"child"`
	Left     *expression   `json:"left"`
	Right    *expression   `json:"right"`
	Input    *expression   `json:"input"`
	Lower    *expression   `json:"lower"`
	Upper    *expression   `json:"upper"`
	Default  *expression   `json:"default_expr"`
	Offset   *expression   `json:"offset_expr"`
	Filter   *expression   `json:"filter"`
	WFilter  *expression   `json:"filters"`
	Else     *expression   `json:"else_expr"`
	Cases    []struct {
		When *expression `json:"when_expr"`
		Then *expression `json:"then_expr"`
	} `json:"case_checks"`

	OrderBys   orderBy       `json:"order_bys"`  // an aggregate's
	ArgOrders  orders        `json:"arg_orders"` // a window's, among its arguments
	Orders     orders        `json:"orders"`
	Partitions []*expression `json:"partitions"`
	FrameStart string        `json:"start"`
	FrameEnd   string        `json:"end"`
}

// operands lists the expressions whose values go into this one's.
func (e *expression) operands() []*expression {
	all := append([]*expression{e.Child, e.Left, e.Right, e.Input, e.Lower, e.Upper, e.Default, e.Offset, e.Else}, e.Children...)
	for _, c := range e.Cases {
		all = append(all, c.When, c.Then)
	}
	return slices.DeleteFunc(all, func(operand *expression) bool { return operand == nil })
}
