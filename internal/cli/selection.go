package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/dag"
	"github.com/etl/etl/internal/workspace"
)

// selectionFlags are shared by the commands that pick steps.
type selectionFlags struct {
	query   dag.Query
	dagPath string
}

func (s *selectionFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVarP(&s.query.Exact, "exact-match", "x", false, "patterns are whole URIs, not regular expressions")
	f.BoolVarP(&s.query.Only, "only", "o", false, "leave out what the matching steps depend on")
	f.BoolVarP(&s.query.Downstream, "downstream", "d", false, "add the steps that depend on the matching ones")
	f.StringSliceVarP(&s.query.Exclude, "exclude", "e", nil, "leave out steps that match these `PATTERNS`, and all that depends on them")
	f.BoolVarP(&s.query.Private, "private", "p", false, "allow private steps and those built from them")
	f.BoolVarP(&s.query.Grapher, "grapher", "g", false, "allow grapher:// steps, which load the warehouse")
	f.BoolVar(&s.query.Export, "export", false, "allow export:// steps")
	f.StringVar(&s.dagPath, "dag-path", workspace.DAGFile, "the DAG's root `FILE`, from the workspace's root")
}

// load reads the DAG and selects from it.
func (s *selectionFlags) load(ws *workspace.Workspace, patterns []string) (*dag.Graph, dag.Selection, error) {
	root := filepath.Clean(s.dagPath)
	if relative, err := filepath.Rel(ws.Root, root); err == nil {
		root = relative
	}
	graph, err := dag.Load(ws.Sources, filepath.ToSlash(root))
	if err != nil {
		return nil, dag.Selection{}, invalid(err)
	}
	query := s.query
	query.Patterns = patterns
	selection, err := graph.Select(query)
	return graph, selection, invalid(err)
}
