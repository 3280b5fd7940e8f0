package mirror

import (
	"bytes"
	"context"

	"github.com/etl/etl/internal/sdmx"
	"github.com/etl/etl/internal/sdmx/obs"
)

// profile is what must be known of a column before the first series is written.
// Knowing it lets a series of any length be written as it is read.
type profile struct {
	filled         bool
	perObservation bool              // as its structure says, or because it varies within a series
	text           bool              // of OBS_VALUE: some value is neither a number nor missing
	used           map[string]string // labels of the codes that occur
	unknown        string            // the first code that the codelist lacks
}

// seriesFinder finds where each series of a sorted table starts. It compares each
// row with the one before, also across batches.
type seriesFinder struct {
	dimensions []int
	last       [][]byte // the previous batch's last row; nil in the first
	starts     []bool
}

func newSeriesFinder(columns []obs.Column) *seriesFinder {
	n := &seriesFinder{}
	for i, c := range columns {
		if c.Role == obs.Dimension {
			n.dimensions = append(n.dimensions, i)
		}
	}
	return n
}

// eachChange visits the rows whose text in a column is not that of the row before.
func (n *seriesFinder) eachChange(b *obs.Batch, column int, visit func(row int)) {
	v := &b.Columns[column]
	if n.last != nil && !bytes.Equal(n.last[column], b.Value(column, 0)) {
		visit(0)
	}
	for row := 1; row < b.Len; row++ {
		if this, before := v.Index[row], v.Index[row-1]; this != before && !bytes.Equal(v.Entry(int(this)), v.Entry(int(before))) {
			visit(row)
		}
	}
}

// each visits the batches, with the rows that start a series.
func (n *seriesFinder) each(ctx context.Context, t *obs.Table, visit func(b *obs.Batch, starts []bool) error) error {
	return t.Each(ctx, func(b *obs.Batch) error {
		n.starts = append(n.starts[:0], make([]bool, b.Len)...)
		n.starts[0] = n.last == nil
		for _, column := range n.dimensions {
			n.eachChange(b, column, func(row int) { n.starts[row] = true })
		}
		err := visit(b, n.starts)
		n.last = n.last[:0]
		for column := range b.Columns {
			n.last = append(n.last, bytes.Clone(b.Value(column, b.Len-1)))
		}
		return err
	})
}

// profileColumns reads a message once, and returns the profile of each column. Labels come from schema, which may be nil.
func profileColumns(ctx context.Context, message *sdmx.Message, schema *sdmx.Schema) ([]profile, error) {
	profiles := make([]profile, len(message.Columns))
	labels := make([]map[string]string, len(profiles))
	for i, c := range message.Columns {
		profiles[i].used, profiles[i].perObservation = map[string]string{}, c.Role == obs.Measure
		if field := message.Schema.Field(c.ID); field != nil && field.PerObservation {
			profiles[i].perObservation = true
		}
		if field := schema.Field(c.ID); field != nil && (c.Role == obs.Dimension || isAttribute(c)) {
			labels[i] = field.Codelist.Labels()
		}
	}
	n := newSeriesFinder(message.Columns)
	return profiles, n.each(ctx, message.Table, func(b *obs.Batch, starts []bool) error {
		for column, c := range message.Columns {
			f := &profiles[column]
			if c.Role == obs.Time || c.Role == obs.Extra {
				continue
			}
			if isAttribute(c) && !f.perObservation {
				n.eachChange(b, column, func(row int) { f.perObservation = f.perObservation || !starts[row] })
			}
			b.Columns[column].EachText(func(text []byte) { f.note(text, c.ID == obs.Value, labels[column]) })
		}
		return nil
	})
}

func (f *profile) note(text []byte, isValue bool, labels map[string]string) {
	f.filled = true
	if isValue {
		f.text = f.text || isText(text)
	} else if label, known := labels[string(text)]; known {
		f.used[string(text)] = label
	} else if labels != nil && f.unknown == "" {
		f.unknown = string(text)
	}
}

func isText(value []byte) bool {
	_, isNumber := obs.Number(value)
	return !isNumber && !obs.Missing(value)
}
