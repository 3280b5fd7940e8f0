package lineage

import (
	"bytes"
	"encoding/json"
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
	GroupingFunctions [][]int       `json:"grouping_functions"`

	JoinType   string `json:"join_type"`
	Conditions []struct {
		Left *expression `json:"left"`
	} `json:"conditions"`
	Correlated []*expression `json:"duplicate_eliminated_columns"`

	DistinctType string        `json:"distinct_type"`
	KeyTargets   []*expression `json:"key_targets"`
	Pivot        struct {
		GroupCount int        `json:"group_count"`
		Types      []struct{} `json:"types"`
	} `json:"bound_pivot"`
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
	Filter   *expression   `json:"filter"`
	WFilter  *expression   `json:"filters"`
	Else     *expression   `json:"else_expr"`
	Cases    []struct {
		When *expression `json:"when_expr"`
		Then *expression `json:"then_expr"`
	} `json:"case_checks"`

	Orders []struct {
		Expression *expression `json:"expression"`
	} `json:"orders"`
	FrameStart string `json:"start"`
	FrameEnd   string `json:"end"`
}
