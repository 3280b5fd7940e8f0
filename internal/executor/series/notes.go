package series

import (
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/sdmx/period"
)

// noteColumns lists the columns that describe a table's values.
func noteColumns(l indicator.Layout) []string {
	return slices.DeleteFunc(append([]string{l.Status, l.Period}, l.Labels...), func(name string) bool { return name == "" })
}

func unlessEmpty(texts []string) []string {
	if slices.ContainsFunc(texts, func(text string) bool { return text != "" }) {
		return texts
	}
	return nil
}

// notes gathers what the rows of one indicator say of it as a whole.
type notes struct {
	labels      map[string]string
	frequency   string
	mixed       bool              // a period is missing, or of another frequency
	frequencies map[string]string // of the periods met so far, in any indicator
}

// label checks that a label column has one text in all of the indicator's rows.
func (n *notes) label(name string, texts []string) error {
	if n.labels == nil {
		n.labels = map[string]string{}
	}
	first, met := n.labels[name]
	if !met {
		first = texts[0]
		n.labels[name] = first
	}
	for _, text := range texts {
		if text != first {
			return fmt.Errorf("the label %s is both %q and %q; add a column that tells those rows apart to primary_key",
				name, first, text)
		}
	}
	return nil
}

// periods takes those of one series.
func (n *notes) periods(texts []string) {
	n.mixed = n.mixed || texts == nil
	for i := 0; i < len(texts) && !n.mixed; i++ {
		frequency := n.frequencyOf(texts[i])
		n.mixed = frequency == "" || n.frequency != "" && frequency != n.frequency
		n.frequency = frequency
	}
}

func (n *notes) frequencyOf(text string) string {
	frequency, met := n.frequencies[text]
	if met {
		return frequency
	}
	if p, ok := period.Parse(text); ok {
		frequency = p.Frequency()
	}
	if n.frequencies == nil {
		n.frequencies = map[string]string{}
	}
	n.frequencies[text] = frequency
	return frequency
}

// finish returns the labels, and the frequency that all periods share or "". It then starts on the next indicator.
func (n *notes) finish() (labels map[string]string, frequency string) {
	labels = n.labels
	if !n.mixed {
		frequency = n.frequency
	}
	*n = notes{frequencies: n.frequencies}
	return labels, frequency
}
