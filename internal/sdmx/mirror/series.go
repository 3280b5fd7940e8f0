package mirror

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/etl/etl/internal/sdmx/obs"
	"github.com/etl/etl/internal/sdmx/period"
)

// seriesWriter turns a sorted table into series.jsonl, with each object's keys in order.
type seriesWriter struct {
	out     io.Writer
	buf     []byte
	columns []obs.Column
	dataset string

	dimensions, seriesAttributes, rowAttributes []int
	time, value                                 int // value is -1 where there are only other measures
	names                                       []int
	hasText                                     bool
	header                                      []byte

	periods     map[string]*normalPeriod
	previous    *normalPeriod
	code        []byte
	oddPeriod   string // the first period that has no form in the data model
	mixedSeries string // the first series that mixes frequencies
}

type normalPeriod struct {
	text   string
	quoted []byte
	shape  string // its text with every digit a 0
}

func newSeriesWriter(out io.Writer, columns []obs.Column, profiles []profile, dataset string) *seriesWriter {
	w := &seriesWriter{out: out, columns: columns, dataset: dataset, value: -1, periods: map[string]*normalPeriod{}}
	w.header = []byte(`"observations":[["PERIOD","VALUE"`)
	for i, c := range columns {
		switch {
		case c.Role == obs.Dimension:
			w.dimensions = append(w.dimensions, i)
		case c.ID == obs.TimePeriod:
			w.time = i
		case c.ID == obs.Value:
			w.value, w.hasText = i, profiles[i].text
		case !isAttribute(c) || !profiles[i].filled:
		case profiles[i].perObservation:
			w.rowAttributes, w.header = append(w.rowAttributes, i), quote(append(w.header, ','), c.ID)
		default:
			w.seriesAttributes = append(w.seriesAttributes, i)
		}
	}
	if w.hasText {
		w.header = quote(append(w.header, ','), textColumn)
	}
	w.header = append(w.header, ']')
	slices.SortFunc(w.seriesAttributes, func(a, b int) int { return cmp.Compare(columns[a].ID, columns[b].ID) })
	for _, id := range []string{"TITLE_EN", "TITLE", "TITLE_FR"} {
		if at := slices.IndexFunc(w.seriesAttributes, func(i int) bool { return columns[i].ID == id }); at >= 0 {
			w.names = append(w.names, w.seriesAttributes[at])
		}
	}
	return w
}

func quote[Text string | []byte](dst []byte, text Text) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // the readers let only UTF-8 through
	return dst
}

func (w *seriesWriter) write(ctx context.Context, t *obs.Table) error {
	var periods []*normalPeriod // by entry of the batch
	err := newSeriesFinder(w.columns).each(ctx, t, func(b *obs.Batch, starts []bool) error {
		times := &b.Columns[w.time]
		periods = append(periods[:0], make([]*normalPeriod, times.Entries())...)
		for row, entry := range times.Index {
			if starts[row] {
				w.endSeries()
				w.startSeries(b, row)
			}
			if periods[entry] == nil {
				periods[entry] = w.period(times.Entry(int(entry)))
			}
			if err := w.observation(b, row, periods[entry]); err != nil {
				return err
			}
			if len(w.buf) > 256<<10 {
				if err := w.flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	w.endSeries()
	return w.flush()
}

func (w *seriesWriter) flush() error {
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

func (w *seriesWriter) startSeries(b *obs.Batch, row int) {
	buf, separator := append(w.buf, '{'), `"attributes":{`
	for _, column := range w.seriesAttributes {
		if text := b.Value(column, row); len(text) > 0 {
			buf = quote(append(quote(append(buf, separator...), w.columns[column].ID), ':'), text)
			separator = ","
		}
	}
	if separator == "," {
		buf = append(buf, "},"...)
	}

	w.code = w.code[:0]
	for i, column := range w.dimensions {
		if i > 0 {
			w.code = append(w.code, '.')
		}
		for _, c := range b.Value(column, row) {
			if c == '.' || c == '%' { // or two keys could join to one code
				w.code = fmt.Appendf(w.code, "%%%02X", c)
			} else {
				w.code = append(w.code, c)
			}
		}
	}
	if len(w.dimensions) == 0 {
		w.code = append(w.code, w.dataset...)
	}
	buf = append(quote(append(buf, `"code":`...), w.code), `,"dimensions":[`...)
	for i, column := range w.dimensions {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = quote(buf, b.Value(column, row))
	}
	buf = append(buf, "],"...)
	for _, column := range w.names {
		if name := b.Value(column, row); len(name) > 0 {
			buf = append(quote(append(buf, `"name":`...), name), ',')
			break
		}
	}
	w.buf, w.previous = append(buf, w.header...), nil
}

func (w *seriesWriter) endSeries() {
	if w.previous != nil {
		w.buf = append(w.buf, "]}\n"...)
	}
}

func (w *seriesWriter) period(text []byte) *normalPeriod {
	if p := w.periods[string(text)]; p != nil {
		return p
	}
	p := &normalPeriod{text: string(text)}
	if parsed, ok := period.Parse(p.text); ok {
		p.text = parsed.Normal
	}
	p.quoted = quote([]byte(",["), p.text)
	p.shape = strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, p.text)
	modelShapes := []string{"0000", "0000-S0", "0000-Q0", "0000-B0", "0000-00", "0000-W00", "0000-00-00"}
	if w.oddPeriod == "" && !slices.Contains(modelShapes, p.shape) {
		w.oddPeriod = strconv.Quote(p.text)
	}
	if len(w.periods) == 1<<16 {
		clear(w.periods)
	}
	w.periods[string(text)] = p
	return p
}

func (w *seriesWriter) observation(b *obs.Batch, row int, p *normalPeriod) error {
	if w.previous != nil {
		if w.previous.text == p.text {
			return fmt.Errorf("series %.200q has two observations for %s, with the period spelled in two ways; "+
				"only the provider can say which holds", w.code, p.text)
		}
		if w.previous.shape != p.shape && w.mixedSeries == "" {
			w.mixedSeries = string(w.code)
		}
	}
	w.previous = p
	var value []byte
	if w.value >= 0 {
		value = b.Value(w.value, row)
	}
	buf := appendValue(append(append(w.buf, p.quoted...), ','), value)
	for _, column := range w.rowAttributes {
		buf = quote(append(buf, ','), b.Value(column, row))
	}
	if w.hasText {
		if !isText(value) {
			value = nil
		}
		buf = quote(append(buf, ','), value)
	}
	w.buf = append(buf, ']')
	return nil
}

// appendValue keeps the provider's digits where JSON allows them.
func appendValue(dst, value []byte) []byte {
	if isDecimal(value) {
		return append(dst, value...)
	}
	if number, ok := obs.Number(value); ok {
		return jsontext.AppendFloat(dst, number, 64)
	}
	return append(dst, `"NA"`...)
}

// isDecimal matches JSON's numbers, less those with an exponent or beyond any float.
func isDecimal(text []byte) bool {
	if len(text) > 0 && text[0] == '-' {
		text = text[1:]
	}
	point := -1
	for i, c := range text {
		if c == '.' && point < 0 {
			point = i
		} else if c < '0' || c > '9' {
			return false
		}
	}
	leadingZero := len(text) > 1 && text[0] == '0' && point != 1
	pointAtAnEnd := point == 0 || point == len(text)-1
	return len(text) > 0 && len(text) < 300 && !leadingZero && !pointAtAnEnd
}

func (w *seriesWriter) warnings() (warnings []string) {
	if w.oddPeriod != "" {
		warnings = append(warnings, fmt.Sprintf("periods such as %.60s have no form in the data model, and are kept as they are",
			w.oddPeriod))
	}
	if w.mixedSeries != "" {
		warnings = append(warnings, fmt.Sprintf("series such as %.200q mix frequencies, which the data model does not allow; "+
			"every observation is kept", w.mixedSeries))
	}
	if w.value < 0 {
		warnings = append(warnings, "the dataflow has several measures and no OBS_VALUE, so each is a column of its own and VALUE is NA")
	}
	return warnings
}
