package series

import (
	"context"
	"fmt"
	"slices"

	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
)

// pieceBytes is the size past which an indicator is handed over in pieces.
const pieceBytes = 4 << 20

// cutter turns sorted rows into indicators and their series.
type cutter struct {
	table  string
	layout indicator.Layout
	names  names
	each   func(Data) error

	columnsDone int
	column      column
	notes       notes
	// The piece being gathered. Its series end at these offsets of rows.
	combination int32
	entities    []int32
	ends        []int
	rows        rows
	bytes       int
}

// rows holds values by column. Those that the table lacks are empty.
type rows struct {
	times                    []int32
	numbers                  []float64
	texts, statuses, periods []string
}

// cut gives each the indicators of one column.
func (c *cutter) cut(ctx context.Context, conn *duck.Conn, col column) error {
	c.column, c.combination = col, 0
	var refusal error
	err := conn.Stream(ctx, col.query, func(chunk duck.Chunk) error {
		refusal = c.take(chunk)
		return refusal
	})
	if refusal != nil {
		return refusal
	}
	if err != nil {
		return fmt.Errorf("reading %s.%s: %w", c.table, col.name, err)
	}
	// With no extra key columns, even an empty column is an indicator.
	if len(c.entities) > 0 || len(c.layout.Dimensions) == 0 {
		err = c.give(false)
	}
	c.columnsDone++
	return err
}

// take adds a chunk, one run of an entity's rows at a time.
func (c *cutter) take(chunk duck.Chunk) error {
	combinations, entities := duck.Numbers[int32](chunk, 0), duck.Numbers[int32](chunk, 1)
	source, labels := c.read(chunk)
	for from, to := 0, 0; from < chunk.Rows; from = to {
		for to < chunk.Rows && entities[to] == entities[from] && combinations[to] == combinations[from] {
			to++
		}
		if err := c.moveTo(combinations[from], entities[from]); err != nil {
			return err
		}
		c.add(source.slice(from, to))
		for i, name := range c.layout.Labels {
			if err := c.notes.label(name, labels[i][from:to]); err != nil {
				return fmt.Errorf("%s#%s: %w", c.table, c.selector().Name(), err)
			}
		}
	}
	return nil
}

// read follows the order of a column's query.
func (c *cutter) read(chunk duck.Chunk) (r rows, labels [][]string) {
	r.times = duck.Numbers[int32](chunk, 2)
	position := 2
	next := func() int {
		position++
		return position
	}
	if c.layout.Status != "" {
		r.statuses = chunk.Texts(next())
	}
	if c.layout.Period != "" {
		r.periods = chunk.Texts(next())
	}
	for range c.layout.Labels {
		labels = append(labels, chunk.Texts(next()))
	}
	if c.column.numbers {
		r.numbers = duck.Numbers[float64](chunk, next())
	}
	if c.column.texts {
		r.texts = chunk.Texts(next())
	}
	return r, labels
}

// moveTo makes a series the one being gathered, and first gives away what that completes.
func (c *cutter) moveTo(combination, entity int32) error {
	if len(c.entities) > 0 {
		sameIndicator := combination == c.combination
		if sameIndicator && entity == c.entities[len(c.entities)-1] {
			return nil
		}
		if !sameIndicator || c.bytes >= pieceBytes {
			if err := c.give(sameIndicator); err != nil {
				return err
			}
		}
	}
	c.combination = combination
	c.entities, c.ends = append(c.entities, entity), append(c.ends, 0)
	return nil
}

func (c *cutter) add(run rows) {
	r := &c.rows
	r.times, r.numbers = append(r.times, run.times...), append(r.numbers, run.numbers...)
	r.texts = append(r.texts, run.texts...)
	r.statuses, r.periods = append(r.statuses, run.statuses...), append(r.periods, run.periods...)
	c.ends[len(c.ends)-1] = len(r.times)
	c.bytes += Series{Times: run.times, Texts: run.texts, Statuses: run.statuses, Periods: run.periods}.Bytes()
}

func (c *cutter) selector() indicator.Selector {
	return indicator.Selector{Column: c.column.name, Choices: c.names.combinations[c.combination]}
}

// give hands over the piece, and starts an empty one.
func (c *cutter) give(more bool) error {
	d := Data{Selector: c.selector(), More: more, Series: make([]Series, len(c.entities))}
	from := 0
	for i, entity := range c.entities {
		r := c.rows.slice(from, c.ends[i])
		d.Series[i] = Series{c.names.entities[entity], r.times, r.numbers, r.texts, unlessEmpty(r.statuses), unlessEmpty(r.periods)}
		c.notes.periods(d.Series[i].Periods)
		from = c.ends[i]
	}
	ofCombination := 1.0
	if more {
		ofCombination = float64(c.entities[len(c.entities)-1]+1) / float64(len(c.names.entities))
	} else {
		d.Labels, d.Frequency = c.notes.finish()
	}
	ofColumn := (float64(c.combination) + ofCombination) / float64(len(c.names.combinations))
	d.Done = (float64(c.columnsDone) + ofColumn) / float64(len(c.layout.Values))

	// The receiver keeps the old arrays. The next piece is likely to be of the same size.
	r := c.rows
	c.rows = rows{like(r.times), like(r.numbers), like(r.texts), like(r.statuses), like(r.periods)}
	c.entities, c.ends, c.bytes = c.entities[:0], c.ends[:0], 0
	return c.each(d)
}

func like[T any](list []T) []T { return make([]T, 0, len(list)) }

func (r rows) slice(from, to int) rows {
	return rows{
		part(r.times, from, to), part(r.numbers, from, to),
		part(r.texts, from, to), part(r.statuses, from, to), part(r.periods, from, to),
	}
}

func part[T any](list []T, from, to int) []T {
	if len(list) == 0 {
		return nil
	}
	return slices.Clip(list[from:to])
}
