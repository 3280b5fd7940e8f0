package pull

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/sdmx/period"
	"github.com/etl/etl/internal/tabular"
)

// Coverage is the span of time that a snapshot's data covers.
type Coverage struct {
	// Oldest and Newest are periods as the producer writes them. They are empty in data without time.
	Oldest string `json:"oldest,omitempty"`
	Newest string `json:"newest,omitempty"`
	// NewestStart is the day on which Newest begins.
	NewestStart time.Time `json:"newest_start,omitzero"`
	// StepDays is the usual distance between the latest periods, or 0 if there are fewer than two.
	StepDays int `json:"step_days,omitempty"`
	// Numbers changes when the numbers do, and not with a label. It is empty for a format that etl does not read.
	Numbers string `json:"numbers,omitempty"`
}

// Coverage describes the data that d pins. It reads the pinned file, unless a pull has just done so.
func (p *Puller) Coverage(ctx context.Context, d *snapshot.Descriptor, private bool) (Coverage, error) {
	s, err := p.shapeOf(ctx, d, private)
	if err != nil {
		return Coverage{}, err
	}
	return s.Coverage, nil
}

// Newest returns the latest period in a snapshot's tables, as Coverage has it.
func Newest(ctx context.Context, conn *duck.Conn, tables []tabular.Table) (string, error) {
	seen := periods{}
	for _, t := range tables {
		if _, err := scanTable(ctx, conn, t, seen); err != nil {
			return "", err
		}
	}
	return seen.coverage("").Newest, nil
}

const day = 24 * time.Hour

// periods holds the latest spelling of a period for each day on which one starts.
type periods map[time.Time]string

// add ignores text that is no period.
func (ps periods) add(text string) {
	p, ok := period.Parse(text)
	if !ok && len(text) > len(time.DateOnly) { // DuckDB writes a time zone in a way of its own.
		p, ok = period.Parse(text[:len(time.DateOnly)])
	}
	if ok {
		start := p.Start.Truncate(day)
		ps[start] = max(ps[start], text)
	}
}

// addHeaders takes the periods of a wide table, which has a column for each. A lone one may be any number.
func (ps periods) addHeaders(columns []duck.Column) {
	headers := periods{}
	for _, c := range columns {
		headers.add(strings.ToUpper(strings.ReplaceAll(strings.Trim(c.Name, "_"), "_", "-")))
	}
	if len(headers) > 1 {
		maps.Copy(ps, headers)
	}
}

func (ps periods) coverage(numbers string) Coverage {
	c := Coverage{Numbers: numbers}
	starts := slices.SortedFunc(maps.Keys(ps), time.Time.Compare)
	if len(starts) == 0 {
		return c
	}
	c.NewestStart = starts[len(starts)-1]
	c.Oldest, c.Newest = ps[starts[0]], ps[c.NewestStart]

	// Only the latest periods count, since many series were once sparser. The median ignores weekends and holidays.
	const latest = 12
	var steps []int
	for i := max(1, len(starts)-latest); i < len(starts); i++ {
		steps = append(steps, int(starts[i].Sub(starts[i-1])/day))
	}
	if len(steps) > 0 {
		slices.Sort(steps)
		c.StepDays = steps[len(steps)/2]
	}
	return c
}

// sums are sums of hashes: of a table's numbers alone, and of its whole rows.
type sums struct{ numbers, rows uint64 }

// scanTable adds a table's periods to ps, and hashes its contents.
func scanTable(ctx context.Context, conn *duck.Conn, t tabular.Table, ps periods) (total sums, err error) {
	when, group := "NULL", "NULL::VARCHAR"
	if c, found := TimeColumn(t.Columns); found {
		when, group = duck.Ident(c.Name), duck.Ident(c.Name)
		if isDate(c) {
			group += "::DATE"
		}
	} else {
		ps.addHeaders(t.Columns)
	}
	hashed := []string{when}
	isNumber := regexp.MustCompile(`^(\w*INT|INTEGER|DOUBLE|FLOAT|DECIMAL.*)$`)
	for _, c := range t.Columns {
		if isNumber.MatchString(c.Type) {
			hashed = append(hashed, duck.Ident(c.Name))
		}
	}
	const scan = `SELECT max(%s)::VARCHAR, (sum(hash(%s)) %% 4294967296)::BIGINT,
		(sum(hash(hash(*COLUMNS(*)))) %% 18446744073709551616)::UBIGINT FROM (%s) GROUP BY %s`
	err = conn.EachRow(ctx, fmt.Sprintf(scan, when, strings.Join(hashed, ", "), t.Query, group), func(cells []sql.NullString) error {
		ps.add(cells[0].String)
		var sum sums
		_, err := fmt.Sscan(cells[1].String+" "+cells[2].String, &sum.numbers, &sum.rows)
		total.numbers += sum.numbers
		total.rows += sum.rows
		return err
	})
	return total, err
}

func isDate(c duck.Column) bool { return c.Type == "DATE" || strings.HasPrefix(c.Type, "TIMESTAMP") }

// TimeColumn finds the column that says when an observation is of: the first date or year, else periods
// such as 2026-Q3 in text. A column such as last_updated dates the file, and moves even when the data does not.
func TimeColumn(columns []duck.Column) (duck.Column, bool) {
	datesTheFile := regexp.MustCompile(`(?i)updat|modif|retriev|extract|download|access`)
	namesAPeriod := regexp.MustCompile(`(?i)^(time|time_period|period|date|ref_date|year|quarter|month|week)$`)
	at := slices.IndexFunc(columns, func(c duck.Column) bool {
		isYear := strings.EqualFold(c.Name, "year") && strings.HasSuffix(c.Type, "INT")
		return isYear || isDate(c) && !datesTheFile.MatchString(c.Name)
	})
	if at < 0 {
		at = slices.IndexFunc(columns, func(c duck.Column) bool { return namesAPeriod.MatchString(c.Name) })
	}
	if at < 0 {
		return duck.Column{}, false
	}
	return columns[at], true
}
