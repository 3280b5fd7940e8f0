// Package query answers SQL over a workspace's built tables.
package query

import (
	"bufio"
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
	"github.com/etl/etl/internal/platform/duck"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// Printer writes the result of a query.
type Printer func(ctx context.Context, conn *duck.Conn, query string, out io.Writer) error

// Formats lists the printers by name.
func Formats() map[string]Printer {
	return map[string]Printer{"table": printTable, "csv": printCSV, "json": printJSON}
}

// Run prints the answer to text, and reports whether it drew on sample data.
func Run(ctx context.Context, eng *engine.Engine, text string, print Printer, out io.Writer) (sample bool, err error) {
	ws := eng.Workspace
	graph, err := dag.Load(ws.Sources, workspace.DAGFile)
	if err != nil {
		return false, usage.Mark(err)
	}
	local := eng.Read()
	defer local.Close()
	q := sqlstep.Query{SQL: text, Files: local}
	if q.Macros, err = local.Finder().Macros(); err != nil {
		return false, err
	}
	if q.Inputs, sample, err = inputs(ws, local, graph, text); err != nil {
		return false, err
	}
	buffered := bufio.NewWriter(out)
	err = q.Run(ctx, func(conn *duck.Conn, query string) error { return print(ctx, conn, query, buffered) })
	if errors.Is(err, sqlstep.ErrNotQuery) {
		return false, usage.Mark(err)
	}
	if err != nil {
		return false, errors.Join(err, inCache(local, graph, text))
	}
	return sample, buffered.Flush()
}

// inCache explains a table that a run has restored without fetching it.
func inCache(local *engine.Reader, graph *dag.Graph, text string) error {
	for _, step := range graph.Steps {
		for _, table := range local.DeferredTables(step.URI) {
			if name := step.URI.Channel() + "." + table; strings.Contains(strings.ToLower(text), strings.ToLower(name)) {
				return fmt.Errorf("%s was left in the cache; 'etl run %s' fetches it", name, step.URI)
			}
		}
	}
	return nil
}

// inputs finds what the SQL names, without reading every manifest of a large
// workspace. If it names nothing that is built, some of what is are returned,
// so that the error can list them.
func inputs(ws *workspace.Workspace, local *engine.Reader, graph *dag.Graph, text string) (found []*dataset.Manifest, sample bool, err error) {
	const listed = 30
	tables := map[string][]string{}
	tokens := sqltext.Tokenize(text, 1)
	for i := 0; i+2 < len(tokens); i++ {
		if tokens[i+1].Is(".") {
			tables[tokens[i].Name()] = append(tables[tokens[i].Name()], tokens[i+2].Name())
		}
		needs := sqlstep.NeedsOfHelpers(map[string]bool{tokens[i].Name(): true})
		tables["garden"] = append(tables["garden"], needs.Tables...)
	}
	var others []string
	for _, step := range graph.Steps {
		u := step.URI
		var m *dataset.Manifest
		switch dir := dataset.Dir(ws.Data, u); {
		case u.Kind() == dag.Snapshot && len(tables["snapshot"])+len(tables["snapshot/"+strings.ToLower(u.Path())]) > 0:
			m, err = namedSnapshot(local, step, slices.Concat(tables["snapshot"], tables["snapshot/"+strings.ToLower(u.Path())]))
		case u.Kind() != dag.Data:
		case hasAny(dir, slices.Concat(tables[u.Channel()], tables[strings.ToLower(u.Path())])):
			m, err = local.Open(u)
		default:
			others = append(others, dir)
		}
		if err != nil {
			return nil, false, err
		}
		if m != nil {
			found, sample = append(found, m), sample || m.Sample
		}
	}
	for i := 0; len(found) < listed && i < min(len(others), 10*listed); i++ {
		if m, err := dataset.LoadBare(others[i]); err == nil {
			found = append(found, m)
		}
	}
	return found, sample, nil
}

func hasAny(dir string, tables []string) bool {
	if len(tables) == 0 {
		return false
	}
	return slices.ContainsFunc(dataset.ListTables(dir), func(name string) bool { return slices.Contains(tables, strings.ToLower(name)) })
}

func namedSnapshot(local *engine.Reader, step *dag.Step, tables []string) (*dataset.Manifest, error) {
	d, err := local.Descriptor(step)
	named := slices.ContainsFunc(tables, func(table string) bool {
		if strings.HasPrefix(table, strings.ToLower(step.URI.Name())) {
			return true
		}
		if err != nil {
			return false
		}
		_, listed := d.Read.Tables[table]
		return listed
	})
	if !named {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return build.SnapshotManifest(step.URI, d)
}
