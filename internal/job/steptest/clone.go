package steptest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/tabular"
)

// adviceForClone says what a test that passes here lacks to pass in a fresh clone, where no input's columns are known.
// It is "" if the test lacks nothing. standIns are those of t.given, in the same order.
func (r *runner) adviceForClone(ctx context.Context, s subject, t test, standIns []sqlstep.Input) string {
	var remedies []string
	for _, in := range s.empty() {
		at := slices.IndexFunc(standIns, func(other sqlstep.Input) bool { return other.From == in.From && other.Name == in.Name })
		forHelpers := sqlstep.NeedsOfHelpers(t.named).Reads(in.Name)
		if at < 0 && !forHelpers && !t.named[strings.ToLower(in.Name)] {
			continue
		}
		var types []string
		for _, c := range in.Columns {
			mayBeRead := forHelpers || t.named[strings.ToLower(c.Name)]
			if mayBeRead && (at < 0 || !t.given[at].has(c)) {
				types = append(types, fmt.Sprintf("%s: %q", c.Name, c.Type))
			}
		}
		switch list := strings.Join(types, ", "); {
		case list == "":
		case at < 0:
			remedies = append(remedies, fmt.Sprintf("Give %s: {rows: [], types: {%s}}", label(in), list))
		default:
			remedies = append(remedies, fmt.Sprintf("Put the rows of %s under rows, and add types: {%s}", label(in), list))
		}
	}
	if len(remedies) == 0 {
		return ""
	}
	// The SQL may name a column of another table, or in a statement that this test never reaches.
	var inClone Result
	r.run(ctx, s.inClone(), t, &inClone)
	if inClone.Status == Passed {
		return ""
	}
	return "This test would fail in a fresh clone, where its inputs' columns are not known.\n" + strings.Join(remedies, "\n")
}

// has reports whether the test itself names a column.
func (g given) has(c duck.Column) bool {
	_, typed := g.types[c.Name]
	isIt := func(name string) bool { return strings.EqualFold(name, c.Name) || tabular.SnakeCase(name) == c.Name }
	return typed || slices.ContainsFunc(g.rows.columns, isIt)
}

// inClone returns the subject as it is where nothing is pulled or built.
func (s subject) inClone() subject {
	clone := subject{task: s.task}
	for _, found := range s.shapes {
		bare := *found
		if bare.reference == nil {
			bare.known, bare.tables = false, slices.Clone(found.tables)
			for i := range bare.tables {
				bare.tables[i].Columns = nil
			}
		}
		clone.shapes = append(clone.shapes, &bare)
	}
	return clone
}
