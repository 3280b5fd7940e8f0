// Package query answers SQL over a workspace's built tables.
package query

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/model/readopts"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Printer writes the result of a query.
type Printer func(ctx context.Context, result sqlstep.Result, out io.Writer) error

// Formats lists the printers by name.
func Formats() map[string]Printer {
	return map[string]Printer{"table": printTable, "csv": printCSV, "json": printJSON}
}

// Options say which tables a query reads. The zero value means those that are built here.
type Options struct {
	Past Past
	// Stale allows tables that a failed run has left out of date.
	Stale bool
}

// Run prints the answer to text, and reports whether it drew on sample data.
func Run(ctx context.Context, eng *engine.Engine, text string, o Options, print Printer, out io.Writer) (sample bool, err error) {
	ws, past := eng.Workspace, o.Past
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		return false, usage.Mark(err)
	}
	reader := eng.Read()
	defer reader.Close()
	q := sqlstep.Query{SQL: text, Files: reader, Memory: ws.Settings.MemoryBytes()}
	q.Macros, err = reader.Finder().Macros()
	if err != nil {
		return false, err
	}
	done := func() {}
	if past.IsAsked() {
		done, err = past.open(ctx, eng, &q)
	} else {
		var named []*dag.Step
		q.Inputs, named, err = inputs(ws.Data, reader, graph, mentionsIn(text))
		if err == nil {
			err = checkCurrent(ctx, eng, reader, graph, named, o.Stale)
		}
	}
	if err != nil {
		return false, err
	}
	defer done()
	err = q.Run(ctx, func(result sqlstep.Result) error { return spooled(ctx, print, result, out) })
	if errors.Is(err, sqlstep.ErrNotQuery) {
		return false, usage.Mark(err)
	}
	if err != nil && past.IsAsked() {
		return false, err
	}
	if err != nil {
		return false, errors.Join(err, inCache(reader, graph, text))
	}
	return slices.ContainsFunc(q.Inputs, func(m *dataset.Manifest) bool { return m.Sample }), nil
}

// inCache explains a table that a run has restored without fetching it.
func inCache(reader *engine.Reader, graph *dag.Graph, text string) error {
	for _, step := range graph.Steps {
		for _, table := range reader.DeferredTables(step.URI) {
			name := step.URI.Channel() + "." + table
			if strings.Contains(strings.ToLower(text), strings.ToLower(name)) {
				return fmt.Errorf("%s was left in the cache; 'etl run %s' fetches it", name, step.URI)
			}
		}
	}
	return nil
}

// mentions maps each schema that a query names to the tables named in it, all in lower case.
type mentions map[string][]string

func mentionsIn(text string) mentions {
	named := mentions{}
	tokens := sqltext.Tokenize(text, 1)
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i+1].Is(".") {
			named[tokens[i].Name()] = append(named[tokens[i].Name()], tokens[i+2].Name())
		}
		needs := sqlstep.NeedsOfHelpers(map[string]bool{tokens[i].Name(): true})
		named["garden"] = append(named["garden"], needs.Tables...)
	}
	return named
}

// of lists the tables that may be a step's: those named under its channel, or under its whole path.
func (m mentions) of(u dag.URI) []string {
	if u.Kind() == dag.Snapshot {
		return slices.Concat(m["snapshot"], m["snapshot/"+strings.ToLower(u.Path())])
	}
	return slices.Concat(m[u.Channel()], m[strings.ToLower(u.Path())])
}

func anyIsAmong(tables, wanted []string) bool {
	return slices.ContainsFunc(tables, func(table string) bool { return slices.Contains(wanted, strings.ToLower(table)) })
}

// inputs opens what the SQL names, and returns those steps too. It does not read every manifest of a large workspace.
// It adds a few datasets that the SQL does not name, so that an error can list what there is.
// Those are loaded bare, and so never count as sample data.
func inputs(data string, reader *engine.Reader, graph *dag.Graph, named mentions) (found []*dataset.Manifest, steps []*dag.Step, err error) {
	var others []dag.URI
	for _, step := range graph.Steps {
		u := step.URI
		wanted := named.of(u)
		var m *dataset.Manifest
		switch {
		case u.Kind() == dag.Snapshot && len(wanted) > 0:
			m, err = namedSnapshot(reader, step, wanted)
		case u.Kind() != dag.Data:
		case len(wanted) > 0 && anyIsAmong(dataset.ListTables(dataset.Dir(data, u)), wanted):
			m, err = reader.Open(u)
		default:
			others = append(others, u)
		}
		if err != nil {
			return nil, nil, err
		}
		if m != nil {
			found, steps = append(found, m), append(steps, step)
		}
	}
	const listed = 30
	for i := 0; len(found) < listed && i < min(len(others), 10*listed); i++ {
		// These are not held open, so one that has only just gained a named table is left out.
		m, err := dataset.LoadBare(dataset.Dir(data, others[i]))
		if err == nil && !anyIsAmong(m.TableNames(), named.of(others[i])) {
			found = append(found, m)
		}
	}
	return found, steps, nil
}

// namedSnapshot returns a snapshot's manifest if one of tables may come from it, and otherwise nil.
func namedSnapshot(reader *engine.Reader, step *dag.Step, tables []string) (*dataset.Manifest, error) {
	d, err := reader.Descriptor(step)
	var read readopts.Options // A broken descriptor is reported only if the query may need it.
	if err == nil {
		read = d.Read
	}
	if !slices.ContainsFunc(tables, func(table string) bool { return read.MayGive(step.URI.Name(), table) }) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return build.SnapshotManifest(step.URI, d)
}
