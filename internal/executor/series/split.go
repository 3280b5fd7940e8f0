// Package series reads a grapher table as one series for each indicator and entity.
package series

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// Series is one entity's values, in order of time and without nulls.
type Series struct {
	Entity  string
	Times   []int32
	Numbers []float64 // nil in an indicator of text
	// Texts is nil where Numbers says it all: it holds text, and numbers too long for a float64.
	Texts []string
	// Statuses, such as "Forecast value", and Periods, such as "2026-Q1", are nil where no value has one. Otherwise "" stands for none.
	Statuses, Periods []string
}

// Data is an indicator's values, in order of entity.
type Data struct {
	indicator.Selector
	Series []Series
	// Frequency is annual, quarterly and so on: see [period.Period.Frequency].
	// It is "" unless the table has a period column, and all of this indicator's periods are of one kind.
	Frequency string
}

// Extent counts the values, and gives the earliest and latest time.
func (d Data) Extent() (values int, first, last int32) {
	for i, s := range d.Series {
		from, to := s.Times[0], s.Times[len(s.Times)-1]
		if i == 0 {
			first, last = from, to
		}
		values += len(s.Times)
		first, last = min(first, from), max(last, to)
	}
	return values, first, last
}

// Split calls each for every indicator of a grapher table, whose Parquet file is
// at path. It holds the key and one column in memory at a time. A combination of
// the extra key columns in which a column has no value is no indicator.
func Split(ctx context.Context, conn *duck.Conn, t *dataset.Table, path string, each func(Data) error) error {
	layout, err := indicator.LayoutOf(t)
	if err != nil {
		return err
	}
	r := reader{conn, " FROM " + duck.ReadParquet(path), int(t.Rows)}
	k, err := r.key(ctx, layout)
	if err != nil {
		return fmt.Errorf("reading the key of table %s: %w", t.Name, err)
	}
	n, err := r.notes(ctx, layout)
	if err != nil {
		return fmt.Errorf("reading table %s: %w", t.Name, err)
	}
	for _, name := range layout.Values {
		v, err := r.values(ctx, t.Column(name))
		if err != nil {
			return fmt.Errorf("reading %s.%s: %w", t.Name, name, err)
		}
		for _, g := range k.groups {
			d := Data{Selector: indicator.Selector{Column: name, Choices: g.choices}}
			for _, rows := range g.entities {
				if s := k.series(rows, v); len(s.Times) > 0 {
					s.Statuses, s.Periods = unlessEmpty(gather(n.statuses, rows, v.valid)), unlessEmpty(gather(n.periods, rows, v.valid))
					d.Series = append(d.Series, s)
				}
			}
			if len(d.Series) == 0 && len(layout.Dimensions) > 0 {
				continue
			}
			if d.Labels, err = n.labelsOf(g, v.valid); err != nil {
				return fmt.Errorf("%s#%s: %w", t.Name, d.Name(), err)
			}
			d.Frequency = n.frequencyOf(d.Series)
			if err := each(d); err != nil {
				return err
			}
		}
	}
	return nil
}

// reader reads whole columns. DuckDB keeps the file's order, so they line up.
type reader struct {
	conn *duck.Conn
	from string
	rows int
}

func read[T int32 | float64 | string](ctx context.Context, r reader, expression string) (duck.Vector[T], error) {
	return duck.ReadVector[T](ctx, r.conn, "SELECT "+expression+r.from, r.rows)
}

// key is a table's rows, sorted into combinations and then entities.
type key struct {
	entities []string // by row
	times    []int32  // by row
	groups   []group
}

type group struct {
	choices  []indicator.Choice
	entities [][]int32 // the row numbers of each, in order of time
}

func (r reader) key(ctx context.Context, l indicator.Layout) (*key, error) {
	when := duck.Ident(l.Time)
	if l.Time == "date" {
		when = fmt.Sprintf("if(isfinite(%s), %[1]s - DATE '1970-01-01', error('a date is infinite; filter it out'))", when)
	}
	times, err := read[int32](ctx, r, "("+when+")::INTEGER")
	if err != nil {
		return nil, err
	}
	var columns [][]string // the dimensions, then the entity
	for _, name := range append(slices.Clone(l.Dimensions), l.Entity) {
		v, err := read[string](ctx, r, duck.Ident(name)+"::VARCHAR")
		if err != nil {
			return nil, err
		}
		columns = append(columns, v.Values)
	}
	dimensions := columns[:len(l.Dimensions)]
	k := &key{entities: columns[len(dimensions)], times: times.Values}
	order := make([]int32, len(k.times))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(compareRows(columns, a, b), cmp.Compare(k.times[a], k.times[b])) })

	if len(dimensions) == 0 {
		k.groups = []group{{}} // even an empty table has its indicators
	}
	for start, end := 0, 0; start < len(order); start = end {
		first := order[start]
		for end < len(order) && compareRows(columns, first, order[end]) == 0 {
			end++
		}
		newChoices := start > 0 && compareRows(dimensions, first, order[start-1]) != 0
		if len(k.groups) == 0 || newChoices {
			var g group
			for i, name := range l.Dimensions {
				g.choices = append(g.choices, indicator.Choice{Dimension: name, Value: dimensions[i][first]})
			}
			k.groups = append(k.groups, g)
		}
		g := &k.groups[len(k.groups)-1]
		g.entities = append(g.entities, order[start:end])
	}
	return k, nil
}

func compareRows(columns [][]string, a, b int32) int {
	for _, column := range columns {
		if column[a] != column[b] {
			return cmp.Compare(column[a], column[b])
		}
	}
	return 0
}

// values is a column by row. Either of numbers and texts may be nil.
type values struct {
	valid   []bool
	numbers []float64
	texts   []string
}

func (r reader) values(ctx context.Context, c *dataset.Column) (values, error) {
	var v values
	text := duck.Ident(c.Name) + "::VARCHAR"
	if sqltype.IsNumber(c.Type) {
		source := duck.Ident(c.Name)
		if c.Type != "DOUBLE" && !sqltype.IsInteger(c.Type) {
			source = text // else a FLOAT's 0.1 becomes 0.10000000149
		}
		numbers, err := read[float64](ctx, r, source+"::DOUBLE")
		v = values{valid: numbers.Valid, numbers: numbers.Values}
		limit := exactBelow(c.Type)
		losesDigits := func(n float64) bool { return math.Abs(n) >= limit }
		if err != nil || sqltype.IsFloat(c.Type) || !slices.ContainsFunc(v.numbers, losesDigits) {
			return v, err
		}
	}
	texts, err := read[string](ctx, r, text)
	v.valid, v.texts = texts.Valid, texts.Values
	return v, err
}

// exactBelow is the size from which a float64 may lose digits of an integer or decimal type.
func exactBelow(sqlType string) float64 {
	var width, scale int
	if _, err := fmt.Sscanf(sqlType, "DECIMAL(%d,%d)", &width, &scale); err == nil {
		return math.Pow10(15 - scale)
	}
	return 1 << 53
}

func (k *key) series(rows []int32, v values) Series {
	return Series{
		Entity: k.entities[rows[0]], Times: gather(k.times, rows, v.valid),
		Numbers: gather(v.numbers, rows, v.valid), Texts: gather(v.texts, rows, v.valid),
	}
}

func gather[T any](column []T, rows []int32, valid []bool) []T {
	if column == nil {
		return nil
	}
	picked := make([]T, 0, len(rows))
	for _, row := range rows {
		if valid[row] {
			picked = append(picked, column[row])
		}
	}
	return picked
}
