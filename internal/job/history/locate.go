package history

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/executor/sqlstep/sqltext"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/textfile"
	"github.com/etl/etl/internal/platform/workspace"
)

// Names maps each schema that a query names to the tables named in it, all in lower case.
type Names map[string][]string

// fullSchema is the schema that names one step and no other.
func fullSchema(u dag.URI) string {
	if u.Kind() == dag.Snapshot {
		return "snapshot/" + strings.ToLower(u.Path())
	}
	return strings.ToLower(u.Path())
}

// locate finds the steps that may make a table. It goes by their code, since a fresh clone has built nothing.
func locate(ws *workspace.Workspace, graph *dag.Graph, schema, table string) []*dag.Step {
	finder := build.NewFinder(ws, nil)
	asWord := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(table) + `\b`)
	var likely, possible []*dag.Step
	for _, step := range graph.Steps {
		u := step.URI
		switch {
		case u.Kind() != dag.Data && u.Kind() != dag.Snapshot:
		case schema == fullSchema(u):
			return []*dag.Step{step}
		case schema != u.Channel():
		case strings.EqualFold(u.Name(), table):
			likely = append(likely, step)
		case u.Kind() == dag.Snapshot && listsTable(ws.Sources, u, table):
			likely = append(likely, step)
		case u.Kind() == dag.Snapshot:
			if strings.HasPrefix(table, strings.ToLower(u.Name())) {
				possible = append(possible, step)
			}
		default:
			listing, _ := finder.List(u) // A step whose files cannot be read makes no table.
			for _, name := range listing.Code {
				raw, _ := fs.ReadFile(ws.Sources, name)
				code, _, _ := textfile.Decode(name, raw)
				isSQL := strings.HasSuffix(name, "."+build.SQL)
				if isSQL && asWord.Match(code) && creates(string(code), table) {
					likely = append(likely, step)
				} else if !isSQL && asWord.Match(code) {
					possible = append(possible, step)
				}
			}
		}
	}
	if len(likely) > 0 {
		return likely
	}
	return possible
}

func listsTable(sources fs.FS, u dag.URI, table string) bool {
	d, err := snapshot.Load(sources, u.Source())
	if err != nil {
		return false
	}
	_, listed := d.Read.Tables[table]
	return listed
}

// creates reports whether some SQL makes a lasting table of that name.
func creates(code, table string) bool {
	return slices.ContainsFunc(sqltext.Split("", code, 1), func(st sqltext.Statement) bool {
		at := slices.IndexFunc(st.Tokens, func(t sqltext.Token) bool { return t.Is("table") })
		if at < 0 || !st.At(0).Is("create") || st.At(at-1).Is("temp", "temporary") {
			return false
		}
		if st.At(at + 1).Is("if") {
			at += 3 // IF NOT EXISTS
		}
		return st.At(at+1).Name() == table
	})
}
