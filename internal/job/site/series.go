package site

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/etl/etl/internal/executor/series"
	"github.com/etl/etl/internal/model/indicator"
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

// series writes a grapher table's indicators. Their folder is named after the
// table's content, so that no cache can pair a page with another build's values.
func (w *writer) series(ctx context.Context, conn *duck.Conn, job *tableJob) error {
	put := func(name string, content []byte) error {
		job.Files = append(job.Files, name)
		return w.out.put(name, content)
	}
	var part, file []byte
	listed := map[string]bool{}
	return series.Split(ctx, conn, job.t, job.path, func(d series.Data) error {
		stem := tableDir(job.e, job.t) + job.key + "/" + d.Name()
		names, parts := make([]string, len(d.Series)), make([]int, len(d.Series))
		number, from := 0, 0
		part = part[:0]
		for i, s := range d.Series {
			if len(part) > 0 {
				part = append(part, ',')
			}
			names[i] = s.Entity
			if !listed[s.Entity] {
				listed[s.Entity] = true
				job.Entities = append(job.Entities, s.Entity)
			}
			part = appendSeries(part, s)
			if len(part) < partBytes {
				continue
			}
			for number++; from <= i; from++ {
				parts[from] = number
			}
			file = fmt.Appendf(file[:0], `{"series":[%s]}`, part)
			if err := put(fmt.Sprintf("%s.%d.json", stem, number), file); err != nil {
				return err
			}
			part = part[:0]
		}
		// The rest, which is all of a small indicator, is part 0 and goes with the list.
		o := outlineOf(d, stem+".json")
		job.Indicators = append(job.Indicators, o)
		line := timelineOf(d)
		file = fmt.Appendf(file[:0], `{"entities":%s,"parts":%s,"steps":%s,"periods":%s,"frequency":%s,"opening":%d,"series":[%s]}`,
			toJSON(names), toJSON(parts), appendSteps(nil, line.times), toJSON(line.periods), toJSON(d.Frequency), line.opening, part)
		return put(o.File, file)
	})
}

// appendSteps writes times as pairs of a step and how often it is taken, starting from zero.
func appendSteps(b []byte, times []int32) []byte {
	if len(times) == 0 {
		return append(b, "[]"...)
	}
	b = fmt.Appendf(b, "[%d,1", times[0])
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
	b = appendSteps(fmt.Appendf(b, `{"entity":%s,"steps":`, toJSON(s.Entity)), s.Times)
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

func outlineOf(d series.Data, file string) outline {
	o := outline{Selector: d.Selector, File: file, Entities: len(d.Series)}
	o.Values, o.First, o.Last = d.Extent()
	for i, s := range suggest(d.Series) {
		o.Suggested = append(o.Suggested, s.Entity)
		if i == 0 {
			o.Text, o.Spark = s.Numbers == nil, spark(s)
		}
	}
	return o
}

// suggest picks the world and its continents or, where they are absent, the entities with the highest last value.
func suggest(all []series.Series) (picked []series.Series) {
	for _, name := range []string{"World", "Africa", "Asia", "Europe", "North America", "South America"} {
		if i := slices.IndexFunc(all, func(s series.Series) bool { return s.Entity == name }); i >= 0 {
			picked = append(picked, all[i])
		}
	}
	if len(picked) >= 3 {
		return picked
	}
	rank := func(s series.Series) float64 {
		if s.Entity == "World" {
			return math.Inf(1)
		} else if s.Numbers == nil {
			return 0
		}
		return s.Numbers[len(s.Numbers)-1]
	}
	picked = slices.SortedStableFunc(slices.Values(all), func(a, b series.Series) int { return cmp.Compare(rank(b), rank(a)) })
	return picked[:min(len(picked), 5)]
}

// spark gives the points of a small line, 100 wide and 24 high, through the means of equal spans of time.
func spark(s series.Series) string {
	const spans = 50
	var sums, counts [spans + 1]float64
	for i, n := range s.Numbers {
		if width := float64(s.Times[len(s.Times)-1]) - float64(s.Times[0]); width > 0 && finite(n) {
			x := int(spans * (float64(s.Times[i]) - float64(s.Times[0])) / width)
			sums[x], counts[x] = sums[x]+n, counts[x]+1
		}
	}
	low, high := 0.0, math.SmallestNonzeroFloat64
	for x, count := range counts {
		if count > 0 {
			sums[x] /= count
			low, high = min(low, sums[x]), max(high, sums[x])
		}
	}
	var points []byte
	for x, count := range counts {
		if count > 0 {
			points = fmt.Appendf(points, "%d,%.1f ", x*100/spans, 24*(high-sums[x])/(high-low))
		}
	}
	return string(points)
}
