package site

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/indicator"
	"github.com/etl/etl/internal/platform/activity"
	"github.com/etl/etl/internal/platform/duck"
)

// partBytes is the size at which a file of series ends. A chart fetches only
// the files that hold its entities.
const partBytes = 64 << 10

// outline is what pages say of an indicator's values.
type outline struct {
	indicator.Selector
	File      string   `json:"file"` // lists its entities, and the file that holds each
	Values    int      `json:"values"`
	Entities  int      `json:"entities"`
	First     int32    `json:"first"`
	Last      int32    `json:"last"`
	Text      bool     `json:"text,omitempty"`
	Suggested []string `json:"suggested"` // the entities to show at first
	Spark     string   `json:"spark,omitempty"`
}

// seriesDir is named after the table's content, so that no cache can pair a page with another build's values.
func (t *table) seriesDir() string { return t.dir() + t.key + "/" }

// allSeries is the task of writing every indicator of a grapher table.
func (w *writer) allSeries(t *table) task {
	return task{table: t, work: func(ctx context.Context, conn *duck.Conn, path string) error {
		progress := activity.Begin(ctx, "writing indicators", 0)
		defer progress.End()
		listed := map[string]bool{}
		out := seriesWriter{table: t, out: w.out, finished: func(o outline) {
			t.Indicators = append(t.Indicators, o)
			progress.Add(1)
		}}
		return series.Stream(ctx, conn, t.t, path, func(d series.Data) error {
			for _, s := range d.Series {
				if !listed[s.Entity] {
					listed[s.Entity] = true
					t.Entities = append(t.Entities, s.Entity)
				}
			}
			return out.write(d)
		})
	}}
}

// seriesWriter writes the files of a table's indicators, piece by piece. It is the only way by which their values reach a site.
type seriesWriter struct {
	*table
	out      *folder
	finished func(outline) // is called at the end of each indicator

	current    indicatorSoFar
	part, file []byte
}

// indicatorSoFar is what is kept of an indicator's earlier pieces.
type indicatorSoFar struct {
	outline
	names     []string
	parts     []int // the file of each entity whose file is written
	lastPart  int
	tallies   tallies
	suggester suggester
}

func (w *seriesWriter) write(d series.Data) error {
	c := &w.current
	values, first, last := d.Extent()
	if c.Values > 0 {
		first, last = min(first, c.First), max(last, c.Last)
	}
	c.outline = outline{Selector: d.Selector, Values: c.Values + values, Entities: c.Entities + len(d.Series), First: first, Last: last}
	if !w.e.NoValues {
		if err := w.writeValues(d); err != nil {
			return err
		}
	}
	if !d.More {
		w.finished(c.outline)
		w.current, w.part = indicatorSoFar{}, w.part[:0]
	}
	return nil
}

func (w *seriesWriter) writeValues(d series.Data) error {
	c := &w.current
	stem := w.seriesDir() + d.Name()
	for _, s := range d.Series {
		c.names = append(c.names, s.Entity)
		c.tallies.add(s)
		c.suggester.add(s)
		if len(w.part) > 0 {
			w.part = append(w.part, ',')
		}
		w.part = appendSeries(w.part, s)
		if len(w.part) < partBytes {
			continue
		}
		c.lastPart++
		c.parts = append(c.parts, slices.Repeat([]int{c.lastPart}, len(c.names)-len(c.parts))...)
		w.file = fmt.Appendf(w.file[:0], `{"series":[%s]}`, w.part)
		if err := w.put(fmt.Sprintf("%s.%d.json", stem, c.lastPart)); err != nil {
			return err
		}
		w.part = w.part[:0]
	}
	if d.More {
		return nil
	}
	for i, s := range c.suggester.picked() {
		c.Suggested = append(c.Suggested, s.Entity)
		if i == 0 {
			c.Text, c.Spark = s.Numbers == nil, spark(s)
		}
	}
	// The rest, which is all of a small indicator, is part 0 and goes with the list.
	names, parts := append([]string{}, c.names...), make([]int, len(c.names))
	copy(parts, c.parts)
	line := c.tallies.timeline(d.Frequency)
	w.file = fmt.Appendf(w.file[:0], `{"entities":%s,"parts":%s,"steps":%s,"periods":%s,"frequency":%s,"opening":%d,"series":[%s]}`,
		toJSON(names), toJSON(parts), appendSteps(nil, line.times), toJSON(line.periods), toJSON(d.Frequency), line.opening, w.part)
	c.File = stem + ".json"
	return w.put(c.File)
}

func (w *seriesWriter) put(name string) error {
	w.Files = append(w.Files, name)
	return w.out.put(name, w.file)
}

// appendSteps writes times as pairs of a step and how often it is taken, starting from zero.
func appendSteps(b []byte, times []int32) []byte {
	if len(times) == 0 {
		return append(b, "[]"...)
	}
	b = append(strconv.AppendInt(append(b, '['), int64(times[0]), 10), ",1"...)
	gap := func(i int) int64 { return int64(times[i]) - int64(times[i-1]) }
	for i := 1; i < len(times); {
		from := i
		for i < len(times) && gap(i) == gap(from) {
			i++
		}
		b = strconv.AppendInt(append(b, ','), gap(from), 10)
		b = strconv.AppendInt(append(b, ','), int64(i-from), 10)
	}
	return append(b, ']')
}

func appendSeries(b []byte, s series.Series) []byte {
	b = append(append(b, `{"entity":`...), toJSON(s.Entity)...)
	b = appendSteps(append(b, `,"steps":`...), s.Times)
	if s.Statuses != nil {
		b = append(append(b, `,"statuses":`...), toJSON(s.Statuses)...)
	}
	if s.Numbers != nil {
		b = appendNumbers(append(b, `,"numbers":[`...), s.Numbers)
		b[len(b)-1] = ']'
	}
	if s.Texts != nil {
		b = append(append(b, `,"texts":`...), toJSON(s.Texts)...)
	}
	return append(b, '}')
}

// appendNumbers writes each exactly, and a comma after it. JSON has no NaN or infinity, so they become null.
func appendNumbers(b []byte, numbers []float64) []byte {
	last := len(b)
	for i, n := range numbers {
		start := len(b)
		switch {
		case i > 0 && n == numbers[i-1]: // common, and far quicker than formatting
			b = append(b, b[last:start-1]...)
		case !finite(n):
			b = append(b, "null"...)
		case n == math.Trunc(n) && math.Abs(n) < 1<<53:
			b = strconv.AppendInt(b, int64(n), 10)
		default:
			b = strconv.AppendFloat(b, n, 'g', -1, 64)
		}
		b, last = append(b, ','), start
	}
	return b
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }
