package series

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/sdmx/period"
)

// notes holds, by row, the columns that describe a table's values. A null is "".
type notes struct {
	labelNames        []string
	labels            [][]string
	statuses, periods []string
	frequencies       map[string]string // of the periods met so far
}

func (r reader) notes(ctx context.Context, l indicator.Layout) (*notes, error) {
	var columns [][]string
	for _, name := range append([]string{l.Status, l.Period}, l.Labels...) {
		var column duck.Vector[string]
		if name != "" {
			var err error
			if column, err = read[string](ctx, r, "coalesce("+duck.Ident(name)+"::VARCHAR, '')"); err != nil {
				return nil, err
			}
		}
		columns = append(columns, column.Values)
	}
	return &notes{l.Labels, columns[2:], columns[0], columns[1], map[string]string{}}, nil
}

func unlessEmpty(texts []string) []string {
	if slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return texts
	}
	return nil
}

// labelsOf returns the one text that each label column has in those rows of a group that have a value.
func (n *notes) labelsOf(g group, valid []bool) (map[string]string, error) {
	if len(n.labels) == 0 {
		return nil, nil
	}
	labels := map[string]string{}
	for i, name := range n.labelNames {
		var texts []string
		for _, rows := range g.entities {
			texts = slices.Compact(append(texts, gather(n.labels[i], rows, valid)...))
			if len(texts) > 1 {
				return nil, fmt.Errorf("the label %s is both %q and %q; add a column that tells those rows apart to primary_key",
					name, texts[0], texts[1])
			}
		}
		if len(texts) == 1 {
			labels[name] = texts[0]
		}
	}
	return labels, nil
}

// frequencyOf returns the frequency that all periods share, or "".
func (n *notes) frequencyOf(all []Series) (shared string) {
	for _, s := range all {
		if s.Periods == nil {
			return ""
		}
		for _, text := range s.Periods {
			frequency, met := n.frequencies[text]
			if !met {
				if p, ok := period.Parse(text); ok {
					frequency = p.Frequency()
				}
				n.frequencies[text] = frequency
			}
			if frequency == "" || shared != "" && frequency != shared {
				return ""
			}
			shared = frequency
		}
	}
	return shared
}
