package tabular

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/duck"
)

const (
	maxRemedies = 12 // refusals that one proposal settles in turn
	maxChoices  = 12 // sheets or members that it tries
)

// Proposal is a guess at how to read a file. It has been tried, and gives a table.
type Proposal struct {
	Read    readopts.Options // the keys that were given, and those that were guessed
	LeftOut []LeftOut
	// Questions are the doubts that only a person can settle. Read holds the likeliest answer to each.
	Questions []error
}

// LeftOut is a run of rows that are no part of the table.
type LeftOut struct {
	Where string // such as "lines 1 to 4"
	First string // the start of the first row, in quotes
}

// Propose works out the keys that a file needs besides those that it has. Only 'etl new'
// calls it, while a person is looking: a build never guesses.
func Propose(ctx context.Context, conn *duck.Conn, scratch string, f File) (Proposal, error) {
	if len(f.Read.Tables) > 0 {
		return Proposal{Read: f.Read}, nil
	}
	o := opener{File: f, conn: conn, scratch: scratch, blockSize: blockSize}
	done, err := o.start()
	if err != nil {
		return Proposal{}, err
	}
	defer done()
	t, err := o.settle(ctx, trial{layout: f.Read.Layout})
	return Proposal{Read: readopts.Options{Layout: t.layout}, LeftOut: t.leftOut, Questions: t.questions}, err
}

// trial is a proposal on its way.
type trial struct {
	layout             readopts.Layout
	hasRows, hasValues bool // which guesses have been made
	sparse             *int // a column whose labels are to be filled down
	leftOut            []LeftOut
	questions          []error
	cells              int64 // of numbers, in the table that it gave
}

// settle guesses, reads, and follows the reader's own advice until there is a table.
func (o *opener) settle(ctx context.Context, t trial) (trial, error) {
	var err error
	for range maxRemedies {
		err = o.try(ctx, &t)
		refusal, ok := errors.AsType[*remedied](err)
		if !ok || len(refusal.choices) == 0 {
			return t, err
		}
		if refusal.ask {
			t.questions = append(slices.Clone(t.questions), refusal.error)
		}
		if len(refusal.choices) > 1 {
			return o.settleBest(ctx, t, refusal)
		}
		before := t.layout
		refusal.choices[0](&t.layout)
		if reflect.DeepEqual(before, t.layout) || overrides(t.layout, o.Read.Layout) {
			break
		}
	}
	return t, err
}

// settleBest takes the sheet or member with the most numbers.
func (o *opener) settleBest(ctx context.Context, t trial, refusal *remedied) (trial, error) {
	best, err := trial{cells: -1}, error(refusal)
	var failed trial
	var firstFailure error
	for _, choose := range refusal.choices[:min(len(refusal.choices), maxChoices)] {
		chosen := t
		choose(&chosen.layout)
		chosen, failure := o.settle(ctx, chosen)
		if failure == nil && chosen.cells > best.cells {
			best, err = chosen, nil
		}
		if failure != nil && firstFailure == nil {
			failed, firstFailure = chosen, failure
		}
	}
	// If all that reads is words, such as a legend, the data is in one that does not.
	if best.cells == 0 && firstFailure != nil {
		return failed, errors.Join(refusal.error, firstFailure)
	}
	return best, err
}

// overrides reports whether a guess has changed a key that a person gave.
func overrides(l, given readopts.Layout) bool {
	differs := func(guessed, stated string) bool { return stated != "" && guessed != stated }
	return given.Footer != nil && *l.Footer != *given.Footer || differs(l.Decimal, given.Decimal) ||
		differs(l.DateFormat, given.DateFormat) || differs(l.Delimiter, given.Delimiter)
}

func (o *opener) try(ctx context.Context, t *trial) error {
	o.unpacked = 0 // The limit is for one reading.
	parts, err := o.parts(ctx, t.layout)
	if err != nil {
		return err
	}
	if parts[0].format.id == "json" && t.layout.Records == "" {
		if err := askForRecords(ctx, parts[0]); err != nil {
			return err
		}
	}
	hasCells := parts[0].format.takes("range")
	var k *sketch
	if hasCells {
		if k, err = o.guessRows(ctx, parts, t); err != nil {
			return err
		}
	}
	if hasCells && !t.hasValues {
		s := newTableScan(o.Label, t.layout)
		if err := o.addParts(ctx, s, parts); err != nil {
			return err
		}
		if err := guessValues(ctx, s, &t.layout); err != nil {
			return err
		}
		if t.sparse != nil && *t.sparse < len(s.columns) {
			t.layout.Fill = []string{s.columns[*t.sparse].name}
		}
		t.hasValues = true
	}
	table, err := o.table(ctx, t.layout)
	t.cells = 0
	for _, c := range table.Columns {
		if c.Type != typeText {
			t.cells += table.Rows
		}
	}
	if err == nil && k != nil {
		t.leftOut = k.leftOut(t.layout)
	}
	return err
}

// leftOut lists the runs of rows that a layout does not read.
func (k *sketch) leftOut(l readopts.Layout) (runs []LeftOut) {
	a, _ := parseRange(l.Range)
	rows := slices.DeleteFunc(slices.Clone(k.rows), func(r row) bool { return r.isComment(l) || r.at > a.bottom })
	if len(rows) == 0 {
		return nil
	}
	top := max(a.top, rows[0].at)
	if l.Header != nil {
		top = *l.Header
	} else if a.top == 0 {
		top = rows[countTitles(rows[:min(len(rows), headRows)])].at
	}
	last := rows[len(rows)-1].at
	if l.Footer != nil {
		last = rows[max(len(rows)-1-*l.Footer, 0)].at
	}
	isRead := func(r row) bool {
		inHeader := top > 0 && r.at >= top && r.at < top+max(l.HeaderRows, 1)
		return !r.isComment(l) && (inHeader || r.at >= max(top, a.top) && r.at <= last)
	}
	for rest := k.rows; len(rest) > 0; {
		n := slices.IndexFunc(rest, isRead)
		if n < 0 {
			n = len(rest)
		}
		if n > 0 {
			where := fmt.Sprintf("%ss %d to %d", rest[0].in.unit, rest[0].at, rest[n-1].at)
			if n == 1 {
				where = fmt.Sprintf("%s %d", rest[0].in.unit, rest[0].at)
			}
			runs = append(runs, LeftOut{where, rest[0].excerpt()})
		}
		rest = rest[min(n+1, len(rest)):]
	}
	return runs
}
