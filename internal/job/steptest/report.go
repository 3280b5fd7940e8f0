package steptest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/duck"
)

// Status is how a test ended.
type Status string

// The statuses. Invalid means that the test itself is at fault, so that it says nothing of the step.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Invalid Status = "invalid"
)

// Report lists the tests in the order of their steps and files.
type Report struct {
	Tests []Result `json:"tests"`
}

// Count says how many tests have a status.
func (r Report) Count(status Status) int {
	return len(slices.DeleteFunc(slices.Clone(r.Tests), func(t Result) bool { return t.Status != status }))
}

// Result is the outcome of one test, or of a file that could not be read.
type Result struct {
	Step        dag.URI      `json:"step"`
	Name        string       `json:"name"`
	File        string       `json:"file"`
	Line        int          `json:"line"`
	Status      Status       `json:"status"`
	Message     string       `json:"message,omitempty"`
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is how a table differs from what was expected.
type Difference struct {
	Table   string   `json:"table"`
	Columns []string `json:"columns"`
	Ordered bool     `json:"ordered"`
	Matched int      `json:"matched"`
	Missing []Row    `json:"missing"` // expected, and not there
	Extra   []Row    `json:"extra"`   // there, and not expected
}

// Row is a row as text, with nil for null. Its position counts from 1.
type Row struct {
	Position int       `json:"position"`
	Values   []*string `json:"values"`
}

func (r Result) String() string {
	var body strings.Builder
	for _, d := range r.Differences {
		body.WriteString(d.String())
	}
	body.WriteString(r.Message)
	text := strings.TrimSpace(fmt.Sprintf("%s %s:%d: %s", strings.ToUpper(string(r.Status)), r.File, r.Line, r.Name))
	for line := range strings.Lines(body.String()) {
		text += "\n    " + strings.TrimSuffix(line, "\n")
	}
	return text
}

// String is a diff, in which an expected row stands beside the actual one that starts like it.
func (d Difference) String() string {
	type line struct {
		sign, text string
		position   int
	}
	var lines []line
	for _, r := range d.Missing {
		lines = append(lines, line{"-", r.shown(), r.Position})
	}
	for _, r := range d.Extra {
		lines = append(lines, line{"+", r.shown(), r.Position})
	}
	slices.SortStableFunc(lines, func(a, b line) int {
		if d.Ordered {
			return cmp.Compare(a.position, b.position)
		}
		return cmp.Compare(firstCell(a.text), firstCell(b.text))
	})
	var out strings.Builder
	fmt.Fprintf(&out, "%s differs (- expected, + actual; rows that match: %d)\n", d.Table, d.Matched)
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, name := range d.Columns {
		fmt.Fprint(table, "\t", duck.Printable(name))
	}
	fmt.Fprintln(table)
	const shown = 40
	for _, l := range lines[:min(shown, len(lines))] {
		if d.Ordered {
			l.sign += fmt.Sprint(" row ", l.position)
		}
		fmt.Fprintf(table, "%s\t%s\n", l.sign, l.text)
	}
	_ = table.Flush() // It writes into memory.
	if len(lines) > shown {
		fmt.Fprintf(&out, "and %d more; --json lists all\n", len(lines)-shown)
	}
	return out.String()
}

func firstCell(line string) string {
	first, _, _ := strings.Cut(line, "\t")
	return first
}
