package gate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// layout says how a table splits into series. Its exported fields are SQL.
type layout struct {
	Time     string // NULL in a table without time
	TextTime bool
	Series   string // what tells a row's series from the others
	Name     string // the same for people
	Repeats  bool   // some rows have the same series and time
	Values   []value
	Meanings []meaning
}

// value is a column of numbers. Each of them makes a series of its own for each entity.
type value struct {
	Number       int
	SQL, Name    string
	MayBeOutlier bool
}

// meaning is a column that says what the numbers measure.
type meaning struct {
	SQL, Name string
	IsLabel   bool // its wording may change, but not its figures
	IsUnit    bool // otherwise it is a dimension, which matters only if it was constant
}

func (j *judge) findLayout(ctx context.Context) error {
	columns, err := j.sharedColumns(ctx)
	if err != nil {
		return err
	}
	time := j.chooseTime(columns)
	columns = without(columns, time)
	dimensions, err := j.findDimensions(ctx, columns, time)
	labels := slices.Clone(dimensions)
	for i, name := range labels {
		if j.Before.has(name+"_LABEL") && j.After.has(name+"_LABEL") {
			labels[i] = name + "_LABEL"
		}
	}
	j.Series, j.Name = joined(dimensions, dimensions), joined(labels, dimensions)

	for _, c := range columns {
		isDimension := slices.Contains(dimensions, c.Name)
		m := meaning{duck.Ident(c.Name) + "::VARCHAR", duck.Literal(c.Name), isLabel(c.Name), isUnit(c.Name) && !isDimension}
		// A column called units or scale may just as well hold amounts.
		holdsAmounts := c.numbers && slices.Contains([]string{"unit", "units", "scale"}, c.Name)
		switch {
		case slices.Contains(j.Limits.IgnoreColumns, c.Name):
		case m.IsUnit && !holdsAmounts, j.SDMX && slices.Contains(j.Before.dimensions(), c.Name):
			j.Meanings = append(j.Meanings, m)
		case c.numbers && !isDimension:
			j.addValue(c.Name, asNumber(c.Name), time != "" && !slices.Contains(j.Computed, c.Name))
		}
	}
	j.verdict.HasSeries = time != "" && len(j.Values) > 0
	if len(j.Values) == 0 {
		// A table of text can still lose its rows, or have them blanked.
		j.addValue("rows", "0::DOUBLE", false)
		for _, c := range columns {
			if !slices.Contains(dimensions, c.Name) && !j.SDMX && !slices.Contains(j.Limits.IgnoreColumns, c.Name) {
				j.addValue(c.Name, "if("+duck.Ident(c.Name)+" IS NULL, NULL, 0::DOUBLE)", false)
			}
		}
	}
	return err
}

func without(columns []column, name string) []column {
	return slices.DeleteFunc(columns, func(c column) bool { return c.Name == name })
}

// findDimensions names the columns, besides the time, that tell one series from another.
func (j *judge) findDimensions(ctx context.Context, columns []column, time string) ([]string, error) {
	switch {
	case j.SDMX:
		return j.varyingDimensions(ctx)
	case len(j.Key) == 0:
		return j.inferDimensions(ctx, columns)
	}
	return slices.DeleteFunc(slices.Clone(j.Key), func(name string) bool { return name == time }), nil
}

func (j *judge) addValue(name, sql string, mayBeOutlier bool) {
	j.Values = append(j.Values, value{len(j.Values), sql, duck.Literal(name), mayBeOutlier})
}

// joined is SQL for the text of some columns, each with a column to fall back on.
func joined(names, fallbacks []string) string {
	parts := []string{"NULL"}
	for i, name := range names {
		parts = append(parts, fmt.Sprintf("coalesce(%s::VARCHAR, %s::VARCHAR, '')", duck.Ident(name), duck.Ident(fallbacks[i])))
	}
	return "concat_ws(' / ', " + strings.Join(parts, ", ") + ")"
}

// chooseTime returns the name of the time column, if there is one. One in the key wins over any other.
func (j *judge) chooseTime(columns []column) (name string) {
	j.Time = "NULL::INTEGER"
	best := 0.0
	for _, c := range columns {
		score := c.timeliness()
		if score > 0 && slices.Contains(j.Key, c.Name) {
			score += 10
		}
		if score > best {
			best, name = score, c.Name
		}
	}
	before, after := j.Before.typeOf(name), j.After.typeOf(name)
	switch {
	case name == "":
	case isDate(before) && isDate(after), sqltype.IsNumber(before) && sqltype.IsNumber(after):
		j.Time = duck.Ident(name)
	default:
		j.Time, j.TextTime = duck.Ident(name)+"::VARCHAR", true
	}
	return name
}

// distinct counts the combinations of some expressions in each release, and adds the two counts up.
func (j *judge) distinct(ctx context.Context, expressions ...string) (n int64, err error) {
	query := fmt.Sprintf("SELECT (SELECT count(DISTINCT hash(%s)) FROM gate_before) + (SELECT count(DISTINCT hash(%[1]s)) FROM gate_after)",
		strings.Join(expressions, ", "))
	err = j.conn.QueryRowContext(ctx, query).Scan(&n)
	return n, err
}

// varyingDimensions leaves out those with one code in each release, so that a change of it is not also a loss.
func (j *judge) varyingDimensions(ctx context.Context) (varying []string, err error) {
	for _, name := range slices.DeleteFunc(j.Before.dimensions(), func(name string) bool { return !j.After.has(name) }) {
		codes, err := j.distinct(ctx, duck.Ident(name))
		if err != nil {
			return nil, err
		}
		if codes > 2 {
			varying = append(varying, name)
		}
	}
	j.Repeats = !slices.Equal(j.Before.dimensions(), j.After.dimensions())
	return varying, nil
}

// inferDimensions finds the fewest columns that, with the time, tell the rows apart.
// So a flag or a footnote, which may change, is no part of a series' identity.
func (j *judge) inferDimensions(ctx context.Context, columns []column) ([]string, error) {
	var err error
	count := func(among []column) (n int64) {
		expressions := []string{j.Time}
		for _, c := range among {
			expressions = append(expressions, duck.Ident(c.Name))
		}
		if err == nil {
			n, err = j.distinct(ctx, expressions...)
		}
		return n
	}
	var rows int64
	err = j.conn.QueryRowContext(ctx, "SELECT (SELECT count(*) FROM gate_before) + (SELECT count(*) FROM gate_after)").Scan(&rows)
	isText := func(c column) bool { return !c.numbers && !c.periods }
	chosen := slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return !isText(c) })
	told := count(chosen)

	// Where text is not enough, whole numbers such as a month or an age may do it. The last column is taken for the value.
	const nearlyAll = 0.99
	wider := slices.Clone(chosen)
	for _, c := range columns[:max(0, len(columns)-1)] {
		if float64(told) >= nearlyAll*float64(rows) || isText(c) || sqltype.IsFloat(c.Type) {
			continue
		}
		wider = append(wider, c)
		if n := count(wider); float64(n) >= nearlyAll*float64(rows) {
			chosen, told = wider, n
		}
	}
	j.Repeats = told < rows

	// Row ids are the first to be tried without, and then the columns from right to left.
	candidates := slices.Clone(chosen)
	slices.Reverse(candidates)
	slices.SortStableFunc(candidates, func(a, b column) int { return cmp.Compare(int(b.distinct), int(a.distinct)) })
	for _, candidate := range candidates {
		fewer := slices.DeleteFunc(slices.Clone(chosen), func(c column) bool { return c == candidate })
		// The periods alone tell yearly rows from monthly ones, but they are not one series.
		isFrequency := strings.HasPrefix(strings.ToLower(candidate.Name), "freq")
		if !isFrequency && count(fewer) == told {
			chosen = fewer
		}
	}
	var names []string
	for _, c := range chosen {
		names = append(names, c.Name)
	}
	return names, err
}
