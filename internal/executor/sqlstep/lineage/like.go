package lineage

// likeField marks the expressions that Like writes.
const likeField = "_etl_like"

// Like is SQL for value, with the lineage of model. It is for helpers whose
// arithmetic leaves a column's title and unit true, as interpolation does.
func Like(value, model string) string {
	return "struct_extract(struct_pack(v := " + value + ", " + likeField + " := " + model + "), 'v')"
}

// modelOf returns the model of an expression that Like wrote, and nil for any other.
func modelOf(e *expression) *expression {
	if e.Name != "struct_extract" || len(e.Children) == 0 {
		return nil
	}
	pair := e.Children[0]
	if pair.Name != "struct_pack" || len(pair.Children) != 2 || pair.Children[1].Alias != likeField {
		return nil
	}
	return pair.Children[1]
}
