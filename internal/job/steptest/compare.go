package steptest

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/sqltype"
)

// compare returns how a query's rows differ from the expected ones, or nil.
func (e expected) compare(ctx context.Context, conn *duck.Conn, query string) (*Difference, error) {
	columns, err := conn.Describe(ctx, query)
	if err == nil && len(e.rows.columns) > 0 {
		columns, err = e.rows.among(e.table, columns)
	}
	if err != nil {
		return nil, err
	}
	d := &Difference{Table: e.table, Ordered: e.Ordered}
	for _, c := range columns {
		d.Columns = append(d.Columns, c.Name)
	}
	query = fmt.Sprintf("SELECT %s FROM (%s) WHERE (%s\n) LIMIT %d", duck.Idents(d.Columns), query, cmp.Or(e.Where, "true"), maxRows+1)
	got, err := fetch(ctx, conn, duck.AsText(query))
	if err != nil {
		return nil, err
	}
	if len(got) > maxRows {
		return nil, fmt.Errorf("%s has over %d rows; pick some with where", e.table, maxRows)
	}
	want, err := e.rows.spelled(ctx, conn, columns)
	if err != nil {
		return nil, err
	}
	// A value that does not fit the column's type stays as it was written, and shows in the diff.
	for i, cells := range e.rows.cells {
		for j, c := range cells {
			if c.valid && !want[i][j].Valid {
				want[i][j] = sql.NullString{String: c.text, Valid: true}
			}
		}
	}
	m := newMatcher(columns, e.Tolerance, want, got)
	missing, extra := m.inOrder()
	if !e.Ordered && len(missing)+len(extra) > 0 {
		missing, extra = m.inAnyOrder()
	}
	if len(missing)+len(extra) == 0 {
		return nil, nil
	}
	d.Matched, d.Missing, d.Extra = len(want)-len(missing), pick(want, missing), pick(got, extra)
	return d, nil
}

// matcher pairs expected rows with actual ones.
type matcher struct {
	want, got []splitRow
	relative  []float64 // for each of a row's numbers
	absolute  float64
}

// splitRow is a row split into what must be equal and what must be close.
type splitRow struct {
	exact   string
	numbers []float64
}

func newMatcher(columns []duck.Column, tolerance float64, want, got []row) matcher {
	m := matcher{absolute: tolerance}
	// Floating-point arithmetic is off in its last digits, which no author should have to copy.
	rounding := map[string]float64{floatType: 1e-9, "FLOAT": 1e-6}
	for _, c := range columns {
		m.relative = append(m.relative, rounding[c.Type])
	}
	split := func(rows []row) (all []splitRow) {
		for _, r := range rows {
			parts := splitRow{numbers: make([]float64, len(r))}
			for i, value := range r {
				number, err := strconv.ParseFloat(value.String, 64)
				inexact := sqltype.IsFloat(columns[i].Type) || sqltype.IsNumber(columns[i].Type) && tolerance > 0
				switch {
				case inexact && err == nil && !math.IsInf(number, 0) && !math.IsNaN(number):
					parts.numbers[i] = number
					parts.exact += "number,"
				case inexact && math.IsNaN(number): // DuckDB also spells it -nan.
					parts.exact += "nan,"
				case value.Valid:
					parts.exact += strconv.Quote(value.String) + ","
				default:
					parts.exact += "null,"
				}
			}
			all = append(all, parts)
		}
		return all
	}
	m.want, m.got = split(want), split(got)
	return m
}

func (m matcher) same(w, g int) bool {
	for i, a := range m.want[w].numbers {
		b := m.got[g].numbers[i]
		size := max(math.Abs(a), math.Abs(b))
		// The last term keeps a difference of just the tolerance within it, as with 0.3 and 0.4.
		if math.Abs(a-b) > max(m.relative[i]*size, m.absolute+1e-15*size) {
			return false
		}
	}
	return m.want[w].exact == m.got[g].exact
}

// inOrder returns the positions at which the rows differ.
func (m matcher) inOrder() (missing, extra []int) {
	for i := range max(len(m.want), len(m.got)) {
		if i < len(m.want) && i < len(m.got) && m.same(i, i) {
			continue
		}
		if i < len(m.want) {
			missing = append(missing, i)
		}
		if i < len(m.got) {
			extra = append(extra, i)
		}
	}
	return missing, extra
}

// inAnyOrder pairs as many rows as possible, and returns the others. Within a tolerance a row may fit several,
// so one that finds no free partner asks an earlier row to take another (Kuhn's algorithm).
func (m matcher) inAnyOrder() (missing, extra []int) {
	const free = -1
	candidates := map[string][]int{}
	for g, r := range m.got {
		candidates[r.exact] = append(candidates[r.exact], g)
	}
	partner := slices.Repeat([]int{free}, len(m.got))
	asked := make([]bool, len(m.got))
	var place func(w int) bool
	place = func(w int) bool {
		list := candidates[m.want[w].exact]
		at := slices.IndexFunc(list, func(g int) bool { return partner[g] == free && m.same(w, g) })
		for i := 0; at < 0 && i < len(list); i++ {
			if g := list[i]; !asked[g] && m.same(w, g) {
				asked[g] = true
				if place(partner[g]) {
					at = i
				}
			}
		}
		if at >= 0 {
			partner[list[at]] = w
		}
		return at >= 0
	}
	for w := range m.want {
		if place(w) {
			clear(asked)
		} else {
			missing = append(missing, w)
		}
	}
	for g, w := range partner {
		if w == free {
			extra = append(extra, g)
		}
	}
	return missing, extra
}

func pick(rows []row, positions []int) []Row {
	picked := []Row{}
	for _, at := range positions {
		r := Row{Position: at + 1, Values: make([]*string, len(rows[at]))}
		for i, value := range rows[at] {
			if value.Valid {
				r.Values[i] = &value.String
			}
		}
		picked = append(picked, r)
	}
	return picked
}

// shown spells a row for the diff, so that null, empty text and stray spaces can be told apart.
func (r Row) shown() string {
	texts := make([]string, len(r.Values))
	for i, value := range r.Values {
		switch {
		case value == nil:
			texts[i] = "NULL"
		case *value == "" || *value == "NULL" || *value != strings.TrimSpace(*value) || *value != duck.Printable(*value):
			texts[i] = strconv.Quote(*value)
		default:
			texts[i] = *value
		}
	}
	return strings.Join(texts, "\t")
}
