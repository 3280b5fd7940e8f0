package series

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/etl/etl/internal/platform/duck"
)

// The reference below walks through real dates one period at a time, and shares nothing with the SQL.

// cell is a series, as "country sex", and the first day of a period.
type cell struct {
	series string
	day    time.Time
}

// table holds NaN for null.
type table map[cell]float64

func (t table) at(series string, day time.Time) float64 {
	if v, found := t[cell{series, day}]; found {
		return v
	}
	return math.NaN()
}

// days lists in order the periods of a series, or of all for "", whose rows pass a test.
func (t table) days(series string, keep func(cell) bool) (days []time.Time) {
	for c := range t {
		if (series == "" || c.series == series) && keep(c) {
			days = append(days, c.day)
		}
	}
	slices.SortFunc(days, time.Time.Compare)
	return days
}

func (t table) has(c cell) bool { return !math.IsNaN(t.at(c.series, c.day)) }

func monthsIn(every string) int { return map[string]int{"month": 1, "quarter": 3, "year": 12}[every] }

func step(day time.Time, every string, n int) time.Time {
	if every == "day" {
		return day.AddDate(0, 0, n)
	}
	return day.AddDate(0, n*monthsIn(every), 0)
}

func startOf(day time.Time, every string) time.Time {
	if every == "day" {
		return day
	}
	return time.Date(day.Year(), day.Month()-(day.Month()-1)%time.Month(monthsIn(every)), 1, 0, 0, 0, 0, time.UTC)
}

func written(day time.Time, every string, asDate bool) string {
	switch {
	case asDate || every == "day":
		return day.Format(time.DateOnly)
	case every == "quarter":
		return fmt.Sprintf("%d-Q%d", day.Year(), (day.Month()+2)/3)
	case every == "month":
		return day.Format("2006-01")
	}
	return day.Format("2006")
}

// sample makes series with gaps, nulls, zeros and negative values, one of them with a null dimension.
func sample(r *rand.Rand, every string) table {
	t := table{}
	length := map[string]int{"day": 800, "month": 40, "quarter": 24, "year": 24}[every]
	for i, series := range []string{"A f", "A m", "A -", "B f"} {
		holes := []float64{0, 0.3, 0.02, 0.6}[i]
		if every == "day" && i > 1 {
			length = 70
		}
		first := step(time.Date(2019, 1, 1, 0, 0, 0, 0, time.UTC), every, r.IntN(12)-8)
		if i > 0 && r.IntN(5) == 0 {
			continue
		}
		for n := range length - r.IntN(10) {
			c := cell{series, step(first, every, n)}
			switch chance := r.Float64(); {
			case chance < holes/2:
			case chance < holes:
				t[c] = math.NaN()
			default:
				t[c] = float64(r.IntN(30) - 3)
			}
		}
	}
	return t
}

func fillPeriods(t table, every string, balanced bool) table {
	out, seen := maps.Clone(t), map[string]bool{}
	for c := range t {
		if seen[c.series] {
			continue
		}
		seen[c.series] = true
		days := t.days(map[bool]string{false: c.series}[balanced], func(cell) bool { return true })
		for day := days[0]; !day.After(days[len(days)-1]); day = step(day, every, 1) {
			out[cell{c.series, day}] = t.at(c.series, day)
		}
	}
	return out
}

func interpolate(t table, every string, maxGap int) table {
	out := maps.Clone(t)
	for c := range t {
		distance := func(direction int) int {
			n := 1
			for n <= maxGap && !t.has(cell{c.series, step(c.day, every, n*direction)}) {
				n++
			}
			return n
		}
		back, ahead := distance(-1), distance(1)
		if !t.has(c) && back+ahead-1 <= maxGap {
			before, after := t.at(c.series, step(c.day, every, -back)), t.at(c.series, step(c.day, every, ahead))
			out[c] = (before*float64(ahead) + after*float64(back)) / float64(back+ahead)
		}
	}
	return out
}

func combine(tables ...table) table {
	out := table{}
	for _, t := range tables {
		for c, v := range t {
			if !out.has(c) {
				out[c] = v
			}
		}
	}
	return out
}

func splice(a, b table, method string) table {
	out := maps.Clone(a)
	for c, v := range b {
		if a.has(c) {
			continue
		}
		out[c] = math.NaN()
		own := a.days(c.series, a.has)
		both := a.days(c.series, func(c cell) bool { return a.has(c) && b.has(c) })
		if len(both) == 0 || c.day.After(own[0]) && c.day.Before(own[len(own)-1]) {
			continue
		}
		link := both[0]
		if c.day.After(link) {
			link = both[len(both)-1]
		}
		x, y := a.at(c.series, link), b.at(c.series, link)
		if method == "difference" {
			out[c] = v + x - y
		} else if x*y > 0 {
			out[c] = v * x / y
		}
	}
	return out
}

// within sums up a long period. A missing value makes each figure NaN.
func within(t table, series string, start time.Time, every, long string) map[string]float64 {
	var sum, count, last float64
	for day := start; day.Before(step(start, long, 1)); day = step(day, every, 1) {
		last = t.at(series, day)
		sum += last
		count++
	}
	return map[string]float64{"sum": sum, "mean": sum / count, "last": last + 0*sum}
}

func resample(t table, every, to, how string) table {
	out := table{}
	for c := range t {
		long := cell{c.series, startOf(c.day, to)}
		if _, done := out[long]; !done {
			out[long] = within(t, c.series, long.day, every, to)[how]
		}
	}
	return out
}

func percentOf(value, base float64) float64 {
	if base > 0 {
		return 100 * value / base
	}
	return math.NaN()
}

func growth(t table, every, over string) table {
	out := table{}
	for c, v := range t {
		before := step(c.day, every, -1)
		if over == "year" {
			before = c.day.AddDate(-1, 0, 0)
		}
		out[c] = percentOf(v, t.at(c.series, before)) - 100
		if over == "year" && before.Day() != c.day.Day() {
			out[c] = math.NaN()
		}
	}
	return out
}

func rebase(t table, every, long string, base time.Time) table {
	out, means := table{}, map[string]float64{}
	for c, v := range t {
		if _, done := means[c.series]; !done {
			means[c.series] = within(t, c.series, base, every, long)["mean"]
		}
		out[c] = percentOf(v, means[c.series])
	}
	return out
}

func open(t *testing.T) *duck.Conn {
	conn, err := duck.Open(t.Context(), duck.Options{Threads: 1})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func call(name, arguments string, tables ...string) (string, error) {
	var a Arguments
	if err := json.Unmarshal([]byte("{"+arguments+"}"), &a); err != nil {
		return "", err
	}
	at := slices.IndexFunc(Helpers(), func(h Helper) bool { return h.Name == name })
	return Helpers()[at].SQL(tables, a)
}

// trial is three seeded tables, t0 to t2, of one frequency and one type of period.
type trial struct {
	*testing.T
	conn          *duck.Conn
	every, stored string
}

func (tr trial) load(name string, t table) {
	var rows []string
	for c, v := range t { // in no order
		rows = append(rows, fmt.Sprint(c.series, " ", written(c.day, tr.every, tr.stored == "DATE"), " ", v))
	}
	err := tr.conn.Exec(tr.Context(), fmt.Sprintf(`CREATE OR REPLACE TABLE %s AS
		SELECT r[1] AS country, nullif(r[2], '-') AS "s ex", r[3]::%s AS period, nullif(r[4], 'NaN')::INTEGER AS v
		FROM (SELECT split(unnest(split('%s', ',')), ' ') AS r)`, name, tr.stored, strings.Join(rows, ",")))
	if err != nil {
		tr.Fatal(err)
	}
}

// expect compares a column of a helper's result, whose periods have the frequency to, with the reference.
func (tr trial) expect(want table, to, column, name, arguments string, tables ...string) {
	tr.Helper()
	query, err := call(name, `"by": ["country", "s ex"], "time": "period", "every": "`+tr.every+`", `+arguments, tables...)
	if err != nil {
		tr.Fatal(err)
	}
	period, asDate := "period", tr.stored == "DATE"
	if name == "resample" && to == "year" {
		period, asDate = "year", false
	}
	rows, err := tr.conn.Strings(tr.Context(), fmt.Sprintf(
		`SELECT concat(country, ' ', ifnull("s ex", '-'), ' ', %s, '=', ifnull(%s::VARCHAR, 'NaN')) FROM %s`, period, column, query))
	if err != nil || len(rows) != len(want) {
		tr.Fatalf("%s %s: %d rows, want %d; %v", name, arguments, len(rows), len(want), err)
	}
	got := map[string]string{}
	for _, row := range rows {
		key, value, _ := strings.Cut(row, "=")
		got[key] = value
	}
	for c, v := range want {
		key := c.series + " " + written(c.day, to, asDate)
		number, err := strconv.ParseFloat(got[key], 64)
		bothNull := got[key] == "NaN" && math.IsNaN(v)
		near := math.Abs(number-v) < 1e-9
		if err != nil || !bothNull && !near {
			tr.Fatalf("%s %s: %s is %q, want %v", name, arguments, key, got[key], v)
		}
	}
}

func TestHelpersAgreeWithThePlainReference(t *testing.T) {
	conn := open(t)
	all := []string{"day", "month", "quarter", "year"}
	for seed, kind := range []string{"day DATE", "day VARCHAR", "month DATE", "month VARCHAR", "quarter DATE", "quarter VARCHAR",
		"year DATE", "year VARCHAR", "year SMALLINT"} {
		t.Run(kind, func(t *testing.T) {
			every, stored, _ := strings.Cut(kind, " ")
			tr := trial{t, conn, every, stored}
			r := rand.New(rand.NewPCG(uint64(seed), 13))
			a, b, c := sample(r, every), sample(r, every), sample(r, every)
			tr.load("t0", a)
			tr.load("t1", b)
			tr.load("t2", c)
			const v = `"columns": ["v"]`
			for _, balanced := range []bool{false, true} {
				tr.expect(fillPeriods(a, every, balanced), every, "v", "fill_periods", fmt.Sprint(`"balanced": `, balanced), "t0")
			}
			for _, gap := range []int{1, 3} {
				tr.expect(interpolate(a, every, gap), every, "v", "interpolate", fmt.Sprint(v, `, "max_gap": `, gap), "t0")
			}
			tr.expect(combine(a, b, c), every, "v", "combine_sources", v, "t0", "t1", "t2")
			for _, method := range []string{"ratio", "difference"} {
				tr.expect(splice(a, b, method), every, "v", "splice", v+`, "method": "`+method+`"`, "t0", "t1")
			}
			for _, over := range []string{"period", "year"} {
				tr.expect(growth(a, every, over), every, "v_growth", "growth", v+`, "over": "`+over+`"`, "t0")
			}
			for _, long := range all[slices.Index(all, every):] {
				base := startOf(time.Date(2020, 2, 29, 0, 0, 0, 0, time.UTC), long)
				tr.expect(rebase(a, every, long, base), every, "v_index", "rebase", v+`, "base": "`+written(base, long, false)+`"`, "t0")
				for _, how := range []string{"sum", "mean", "last"} {
					if long != every {
						tr.expect(resample(a, every, long, how), long, "v", "resample", `"to": "`+long+`", "`+how+`": ["v"]`, "t0")
					}
				}
			}
		})
	}
}

func TestEveryHelperRefusesDoubtfulRows(t *testing.T) {
	conn := open(t)
	for rows, want := range map[string]string{
		"('A', DATE '2020-01-01', 1), ('A', DATE '2020-01-01', 1)": "in all): A 2020-01-01",
		"('A', DATE '2020-01-31', 1)":                              "date has 2020-01-31, which is no month",
		"('A', TIMESTAMP '2020-01-01 12:00:00', 1)":                "which is no month",
		"('A', '2020-13', 1)":                                      "date has 2020-13, which is no month",
		"('A', '2020-Q1', 1)":                                      "which is no month",
		"('A', 202001, 1)":                                         "which is no month",
		"('A', DATE '2020-01-01', 1), ('A', NULL, 1)":              "date has NULL",
	} {
		for _, h := range Helpers() {
			tables := slices.Repeat([]string{"(FROM (VALUES " + rows + ") t(country, date, v))"}, h.minTables)
			query, err := call(h.Name, `"every": "month", "columns": ["v"], "max_gap": 1, "base": 2020,
				"to": "year", "sum": ["v"]`, tables...)
			if err == nil {
				_, err = conn.Strings(t.Context(), "SELECT country FROM "+query)
			}
			if err == nil || !strings.Contains(err.Error(), h.Name+": ") || !strings.Contains(err.Error(), want) {
				t.Errorf("%s of %s: got %v, want %s", h.Name, rows, err, want)
			}
		}
	}
}

func TestWrongArgumentsSayWhatToWrite(t *testing.T) {
	for _, c := range [][3]string{
		{"growth", ``, "columns := ['gdp']"},
		{"growth", `"columns": ["Year"]`, "named twice"},
		{"growth", `"columns": ["v"], "time": "date"`, "say how often date has a value"},
		{"growth", `"columns": ["v"], "every": "week"`, "every must be"},
		{"growth", `"columns": ["v"], "over": "month"`, "over must be"},
		{"interpolate", `"columns": ["v"]`, "max_gap := 3"},
		{"splice", `"columns": ["v"]`, "it takes two tables"},
		{"resample", `"sum": ["v"], "to": "month"`, "must be longer"},
		{"rebase", `"columns": ["v"], "base": "2015-04"`, "base := '2015'"},
		{"resample", `"sum": ["v"], "to": "year", "every": "day", "by": ["year"]`, "do not list year"},
		{"rebase", `"columns": ["v"]`, "base := '2015'"},
	} {
		if _, err := call(c[0], c[1], "t"); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s(%s): got %v, want %s", c[0], c[1], err, c[2])
		}
	}
}

func TestOneSeriesAndNoRows(t *testing.T) {
	conn := open(t)
	for _, h := range Helpers() {
		for filter, want := range map[string]string{"true": "2", "false": "0"} {
			rows := "(FROM (VALUES ('2020-01', 1), ('2020-02', 1)) t(date, v) WHERE " + filter + ")"
			query, err := call(h.Name, `"by": [], "every": "month", "balanced": true, "columns": ["v"], "max_gap": 1, "base": 2020,
				"to": "year", "sum": ["v"]`, slices.Repeat([]string{rows}, h.minTables)...)
			if err != nil {
				t.Fatal(err)
			}
			if h.Name == "resample" && want == "2" {
				want = "1"
			}
			got, err := conn.Strings(t.Context(), "SELECT count(*)::VARCHAR FROM "+query)
			if err != nil || got[0] != want {
				t.Errorf("%s: got %v rows, want %s; %v", h.Name, got, want, err)
			}
		}
	}
}
