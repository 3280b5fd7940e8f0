package diff

import (
	_ "embed"
	"fmt"
	"io"
	"reflect"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/etl/etl/internal/platform/duck"
)

//go:embed templates/report.txt
var layouts string

// page is what the layouts are given.
type page struct {
	Findings []Finding
	Sections []section
	Verdict  string
}

// section is what a report says of one dataset. It is all plain text.
type section struct {
	Title string
	Parts []part
}

// part is a list, and then a grid whose first row is its heading. Either may be empty.
type part struct {
	Facts []string
	Grid  [][]string
}

// Text writes the report for a terminal.
func (r Report) Text(out io.Writer) { r.render(out, "text") }

// Markdown writes the report for a pull request.
func (r Report) Markdown(out io.Writer) { r.render(out, "markdown") }

func (r Report) render(out io.Writer, layout string) {
	page := page{Findings: r.Findings}
	for i, d := range r.Datasets {
		s := section{d.title(), d.parts()}
		switch {
		case d.Status == Same:
			continue
		case i > 0 && d.Error != "" && d.Error == r.Datasets[i-1].Error:
			s = section{Title: s.Title + ", for the same reason"}
		case i > 0 && d.repeats(r.Datasets[i-1]) && reflect.DeepEqual(d.Metadata, r.Datasets[i-1].Metadata):
			s.Parts = []part{{Facts: []string{"the same changes as " + string(r.Datasets[i-1].URI)}}}
		}
		page.Sections = append(page.Sections, s)
	}
	page.Verdict = r.verdict(len(page.Sections))
	page.write(out, layout)
}

func (p page) write(out io.Writer, layout string) {
	functions := template.FuncMap{"plain": duck.Printable, "escape": escape, "align": align}
	_ = template.Must(template.New("").Funcs(functions).Parse(layouts)).ExecuteTemplate(out, layout, p) // the caller's writer keeps the error
}

func (r Report) verdict(differ int) string {
	text := english.Plural(differ, "dataset", "") + " differ"
	switch {
	case r.Has(Failed):
		return "The comparison is not complete."
	case differ == 0:
		text = "No dataset differs"
	case differ == 1:
		text += "s"
	}
	if r.Against != "" {
		text += " from " + r.Against
	}
	if same := len(r.Datasets) - differ; same > 0 && differ > 0 {
		text += fmt.Sprintf(", and %d more came out the same", same)
	}
	return text + "."
}

// repeats reports whether d's tables changed just as other's did, as those of a grapher step often do.
func (d Dataset) repeats(other Dataset) bool {
	return d.Status == Changed && other.Status == Changed && reflect.DeepEqual(d.Tables, other.Tables)
}

func (d Dataset) title() string {
	title := string(d.URI)
	if d.Before != "" {
		title += ", against " + string(d.Before)
	}
	if d.Status != Changed {
		title += ": " + string(d.Status)
	}
	if d.Sample {
		title += " (SAMPLE DATA)"
	}
	return title
}

func (d Dataset) parts() (parts []part) {
	for line := range strings.Lines(d.Error) {
		parts = append(parts, part{Facts: []string{strings.TrimSpace(line)}})
	}
	for _, t := range d.Tables {
		if t.Status != Same {
			parts = append(parts, part{t.facts(), t.revisions()})
		}
	}
	if len(d.Metadata) == 0 {
		return parts
	}
	rows := [][]string{{"metadata", "of", "before", "after"}}
	for _, c := range d.Metadata {
		before, after := excerpts(orNull(c.Before), orNull(c.After))
		rows = append(rows, []string{c.Field, some(c.Of, 1), before, after})
	}
	return append(parts, part{Grid: rows})
}

// facts is a table's changes in a few lines, with no value but those of its key.
func (t Table) facts() []string {
	if t.Status != Changed {
		return []string{fmt.Sprintf("%s: table %s, %s", t.Name, t.Status, rowCount(t.RowsBefore+t.RowsAfter))}
	}
	first := fmt.Sprintf("%s: %s -> %s; %s added, %s removed",
		t.Name, humanize.Comma(t.RowsBefore), rowCount(t.RowsAfter), humanize.Comma(t.Added), humanize.Comma(t.Removed))
	if len(t.Key) > 0 {
		first += ", " + humanize.Comma(t.Revised) + " revised"
	} else {
		first += " (the sides share no primary_key, so a revised row counts as both)"
	}
	facts := []string{first}
	note := func(what string, values []string) {
		if len(values) > 0 {
			facts = append(facts, what+": "+some(values, 8))
		}
	}
	note("columns added", t.ColumnsAdded)
	note("columns removed", t.ColumnsRemoved)
	for _, m := range t.Members {
		note(m.Column+" came", m.Came)
		note(m.Column+" went", m.Went)
	}
	return facts
}

func (t Table) revisions() [][]string {
	if len(t.Columns) == 0 {
		return nil
	}
	rows := [][]string{{"column", "revised", "largest, by " + strings.Join(t.Key, ", "), "before", "after"}}
	for _, c := range t.Columns {
		name, revised := c.Name, humanize.Comma(c.Revised)
		if c.Filled > 0 {
			revised += ", " + humanize.Comma(c.Filled) + " from null"
		}
		if c.Emptied > 0 {
			revised += ", " + humanize.Comma(c.Emptied) + " to null"
		}
		for _, r := range c.Largest {
			before, after := excerpts(shorten(orNull(r.Before), orNull(r.After)))
			rows = append(rows, []string{name, revised, strings.Join(r.Key, ", "), before, after})
			name, revised = "", ""
		}
	}
	return rows
}
