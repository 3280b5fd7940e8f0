package regions

import (
	"database/sql"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/etl/etl/internal/platform/duck"
)

// sampleRow holds only the cells that are not null.
type sampleRow struct {
	country string
	year    int
	cells   map[string]float64
}

// sampleCase is a seeded table with gaps, nulls, zeros and missing members, and some rules of coverage.
type sampleCase struct {
	rows    []sampleRow
	people  map[string]float64
	members map[string][]string
	Coverage
}

func newSampleCase(r *rand.Rand) sampleCase {
	c := sampleCase{people: map[string]float64{}, members: map[string][]string{
		"Europe": {"Czechia", "Norway"}, "Africa": {"Chad", "Cote d'Ivoire"}, World: {"Chad", "Cote d'Ivoire", "Czechia", "Norway"},
	}}
	for _, country := range c.members[World] {
		if r.IntN(5) > 0 {
			c.people[country] = float64(1 + r.IntN(9))
		}
		share := []float64{0, 0.6, 0.9, 1, 1}[r.IntN(5)]
		for year := 2000; year < 2006; year++ {
			row := sampleRow{country, year, map[string]float64{}}
			for _, column := range []string{"s1", "s2", "m", "x", "w"} {
				if r.IntN(4) > 0 {
					row.cells[column] = float64(r.IntN(6) - 1)
				}
			}
			if r.Float64() < share {
				c.rows = append(c.rows, row)
			}
		}
	}
	sometimes := func(limit float64) *float64 {
		if r.IntN(4) > 0 {
			return nil
		}
		return &limit
	}
	share := func() *float64 { return sometimes(float64(r.IntN(5)) / 4) }
	count := func() *float64 { return sometimes(float64(r.IntN(3))) }
	c.Coverage = Coverage{
		MaxFracNulls: share(), MinFracCountries: share(), MinFracPopulation: share(),
		MaxNulls: count(), MinValues: count(), MinCountries: count(),
	}
	if r.IntN(4) == 0 {
		c.MustHave, c.MinFracMustHave = map[string][]string{World: {"Chad", "Norway"}}, new(float64(1+r.IntN(2))/2)
	}
	return c
}

func (c sampleCase) tables() string {
	text := `CREATE OR REPLACE TABLE t (country TEXT, year INT, s1 INT, s2 DOUBLE, m DECIMAL(4, 1), x INT, w INT, note TEXT, day DATE);
		DELETE FROM population;`
	for _, row := range c.rows {
		text += fmt.Sprintf("INSERT INTO t BY NAME SELECT %s AS country, %d AS year, 'a' AS note", duck.Literal(row.country), row.year)
		for column, value := range row.cells {
			text += fmt.Sprintf(", %v AS %s", value, column)
		}
		text += ";"
	}
	for country, people := range c.people {
		text += fmt.Sprintf("INSERT INTO population SELECT %s, range, %v FROM range(2000, 2006);", duck.Literal(country), people)
	}
	return text
}

// reference works out one region's cell with plain loops, from the rows that have all the needed columns. NaN stands for null.
func (c sampleCase) reference(region string, year int, column string, needs ...string) float64 {
	var present, reporting, above, below, covered, everyone, mustHave float64
	ever := map[string]bool{}
	for _, member := range c.members[region] {
		everyone += c.people[member]
	}
	for _, row := range c.rows {
		if !slices.Contains(c.members[region], row.country) {
			continue
		}
		counts := !slices.ContainsFunc(needs, func(need string) bool { _, has := row.cells[need]; return !has })
		if counts {
			ever[row.country] = true
		}
		if row.year == year {
			present++
		}
		if row.year != year || !counts {
			continue
		}
		reporting++
		covered += c.people[row.country]
		if slices.Contains(c.MustHave[region], row.country) {
			mustHave++
		}
		value, weight := row.cells[needs[0]], row.cells["w"]
		switch column {
		case "m":
			above, below = above+value, below+1
		case "x":
			above, below = above+value*weight, below+weight
		case "r":
			above, below = above+value, below+weight
		default:
			above, below = above+value, 1
		}
	}
	nulls := present - reporting
	fails := below == 0 ||
		c.MaxNulls != nil && nulls > *c.MaxNulls ||
		c.MaxFracNulls != nil && nulls/present > *c.MaxFracNulls ||
		c.MinValues != nil && reporting < *c.MinValues && nulls > 0 ||
		c.MinCountries != nil && reporting < *c.MinCountries ||
		c.MinFracCountries != nil && reporting/float64(len(ever)) < *c.MinFracCountries ||
		c.MinFracPopulation != nil && (covered == 0 || covered/everyone < *c.MinFracPopulation) ||
		c.MustHave[region] != nil && mustHave/2 < *c.MinFracMustHave
	if fails {
		return math.NaN()
	}
	return above / below
}

// expected gives s1, s2, m, x and r for each "entity year".
func (c sampleCase) expected() map[string][]float64 {
	want := map[string][]float64{}
	for _, row := range c.rows {
		cell := func(column string) float64 {
			if value, has := row.cells[column]; has {
				return value
			}
			return math.NaN()
		}
		ratio := cell("s1") / cell("w")
		if math.IsInf(ratio, 0) {
			ratio = math.NaN()
		}
		want[fmt.Sprint(row.country, " ", row.year)] = []float64{cell("s1"), cell("s2"), cell("m"), cell("x"), ratio}
		for region, members := range c.members {
			if slices.Contains(members, row.country) {
				want[fmt.Sprint(region, " ", row.year)] = []float64{
					c.reference(region, row.year, "s1", "s1"), c.reference(region, row.year, "s2", "s2"), c.reference(region, row.year, "m", "m"),
					c.reference(region, row.year, "x", "x", "w"), c.reference(region, row.year, "r", "s1", "w"),
				}
			}
		}
	}
	return want
}

func TestAggregatesAgreeWithPlainLoops(t *testing.T) {
	conn, atlas := open(t)
	setting := Setting{Table: "t", Year: "year", Names: &Harmonizer{Atlas: atlas}}
	setting.Population = func() (string, error) { return "population", nil }
	// Each is another way to name the same columns.
	spellings := []Aggregation{
		{Sum: []string{"s1", "s2"}, Mean: []string{"m"}, WeightedMean: map[string]string{"x": "w"}},
		{Sum: []string{"*1", "S*"}, Mean: []string{"m*"}, WeightedMean: map[string]string{"x*": "w"}},
		{Sum: []string{"*"}, Mean: []string{"m*"}, WeightedMean: map[string]string{"x": "w"}},
	}
	for seed := range 45 {
		c := newSampleCase(rand.New(rand.NewPCG(uint64(seed), 0)))
		a := spellings[seed%len(spellings)]
		a.Ratio, a.Coverage = map[string][]string{"r": {"s1", "w"}}, c.Coverage
		query, err := a.SQL(setting)
		if err == nil {
			err = conn.Exec(t.Context(), c.tables())
		}
		if err != nil {
			t.Fatal(err)
		}
		got := map[string][]float64{}
		query = "SELECT country || ' ' || year, COLUMNS('^(s1|s2|m|x|r)$')::DOUBLE::VARCHAR FROM " + query
		err = conn.EachRow(t.Context(), query, func(cells []sql.NullString) error {
			for _, cell := range cells[1:] {
				value, err := strconv.ParseFloat(cell.String, 64)
				if err != nil {
					value = math.NaN()
				}
				if strings.Contains(cell.String, "nan") {
					t.Errorf("seed %d: %s has a NaN", seed, cells[0].String)
				}
				got[cells[0].String] = append(got[cells[0].String], value)
			}
			return nil
		})
		near := func(a, b float64) bool { return math.Abs(a-b) < 1e-9 || math.IsNaN(a) && math.IsNaN(b) }
		if want := c.expected(); err != nil || !maps.EqualFunc(got, want, func(a, b []float64) bool { return slices.EqualFunc(a, b, near) }) {
			t.Fatalf("seed %d: %v\n got %v\nwant %v", seed, err, got, want)
		}
	}
}
