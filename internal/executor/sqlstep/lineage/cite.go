package lineage

import (
	"encoding/json"
	"strings"

	"github.com/etl/etl/internal/model/dataset"
)

const citationPrefix = "etl cites "

// Cite returns SQL that is always true. As the condition of a CASE, it makes the value cite the column
// that grouped its rows. A plan cannot show that otherwise, since join keys add no sources.
func Cite(grouping dataset.Ref) string {
	grouping.Grouping = true
	text, _ := json.Marshal(grouping) // A Ref always encodes.
	return "('" + citationPrefix + strings.ReplaceAll(string(text), "'", "''") + "' IS NOT NULL)"
}

// cited returns what a constant of the plan cites, if Cite wrote it.
func cited(constant json.RawMessage) []dataset.Ref {
	var text string
	var ref dataset.Ref
	if json.Unmarshal(constant, &text) != nil {
		return nil
	}
	text, found := strings.CutPrefix(text, citationPrefix)
	if !found || json.Unmarshal([]byte(text), &ref) != nil {
		return nil
	}
	return []dataset.Ref{ref}
}
