package site

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/meta"
)

// stop is one step on the way back from an indicator to its snapshots.
type stop struct {
	*entry
	Columns []string
	Whole   bool     // a later step's lineage is unknown, so any of its columns may count
	Feeds   dag.URI  // where a new branch starts, the step that it joins
	Beside  []string // data files beside the step that count too
	Notes   []string // on the processing of those columns

	written []string // those notes, and the ones that it inherits
}

// trail follows a column's lineage, nearest step first.
func (c *Catalogue) trail(e *entry, table, column string) []*stop {
	stops := map[*entry]*stop{}
	at := func(e *entry) *stop {
		if stops[e] == nil {
			stops[e] = &stop{entry: e}
		}
		return stops[e]
	}
	seen := map[dataset.Ref]bool{}
	var follow func(e *entry, table, column string)
	var everything func(e *entry)
	follow = func(e *entry, table, column string) {
		ref := dataset.Ref{Input: e.URI, Table: table, Column: column}
		if seen[ref] {
			return
		}
		seen[ref] = true
		s := at(e)
		s.Columns = meta.Union(s.Columns, column)
		var from []dataset.Ref // unknown for a step that is absent, or was rebuilt since
		if t := e.Table(table); t != nil && t.Column(column) != nil {
			from = t.Column(column).From
			if t.Column(column).Meta.DescriptionProcessing != "" {
				s.written = meta.Union(s.written, t.Column(column).Meta.Readable().DescriptionProcessing)
			}
		}
		if len(from) == 0 {
			for _, input := range e.inputs {
				everything(input)
			}
		}
		for _, ref := range from {
			if input := c.byURI[ref.Input]; input != nil {
				follow(input, ref.Table, ref.Column)
			} else if ref.Input == "" {
				s.Beside = meta.Union(s.Beside, path.Base(ref.Table))
			}
		}
	}
	everything = func(e *entry) {
		if s := at(e); !s.Whole {
			s.Whole = true
			if len(e.Tables) == 0 {
				for _, input := range e.inputs {
					everything(input)
				}
			}
			for _, t := range e.Tables {
				for _, column := range t.Columns {
					follow(e, t.Name, column.Name)
				}
			}
		}
	}
	follow(e, table, column)

	// Each branch is listed to its end, and a step only after all that use it.
	var trail []*stop
	var list func(e, user *entry)
	list = func(e, user *entry) {
		if stops[e] == nil || slices.ContainsFunc(e.users, func(other *entry) bool { return stops[other] != nil }) {
			return
		}
		if user != nil && trail[len(trail)-1].entry != user {
			stops[e].Feeds = user.URI
		}
		trail = append(trail, stops[e])
		delete(stops, e)
		for _, input := range e.inputs {
			list(input, e)
		}
	}
	list(e, nil)
	addNotes(trail)
	return trail
}

// credit names the producers in a line.
func credit(origins []meta.Origin) string {
	var names []string
	for _, o := range origins {
		name := cmp.Or(o.Producer, o.Title)
		if year := year(o.DatePublished); year != "" {
			name += " (" + year + ")"
		}
		names = meta.Union(names, cmp.Or(o.Attribution, name))
	}
	return strings.Join(names, "; ")
}

// cite names one source in full sentences, with the citation that its producer asks for.
func cite(o meta.Origin) string {
	title := strings.Join(meta.Union(nil, o.Title, o.TitleSnapshot), ": ")
	if title != "" {
		title = "“" + title + "”"
	}
	sentences := meta.Union(nil, strings.Join(meta.Union(nil, o.Producer, title), ", "), strings.TrimSpace(o.CitationFull))
	if o.DateAccessed != "" {
		sentences = append(sentences, "Retrieved "+longDate(o.DateAccessed))
	}
	for i, sentence := range sentences {
		sentences[i] = strings.TrimSuffix(sentence, ".") + "."
	}
	return strings.Join(sentences, " ")
}

func year(date string) string {
	if len(date) < 4 || strings.Trim(date[:4], "0123456789") != "" {
		return ""
	}
	return date[:4]
}
