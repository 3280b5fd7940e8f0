package cli

import (
	"cmp"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/changes"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// dagFlag is --dag-path.
type dagFlag string

func (d *dagFlag) register(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(d), "dag-path", workspace.DAGFile, "the DAG's root `FILE`, from the workspace's root")
}

// file is the DAG's root, as a path of the workspace's sources.
func (d dagFlag) file(ws *workspace.Workspace) string {
	root := filepath.Clean(cmp.Or(string(d), workspace.DAGFile))
	if relative, err := filepath.Rel(ws.Root, root); err == nil {
		root = relative
	}
	return filepath.ToSlash(root)
}

func (d dagFlag) load(ws *workspace.Workspace) (*dag.Graph, error) {
	graph, err := dag.Load(ws.Sources, d.file(ws))
	return graph, usage.Mark(err)
}

// selectionFlags are shared by the commands that pick steps.
type selectionFlags struct {
	query    dag.Query
	dagPath  dagFlag
	modified bool
	rev      string
}

func (s *selectionFlags) register(cmd *cobra.Command) {
	f := cmd.Flags()
	f.BoolVarP(&s.query.Exact, "exact-match", "x", false, "patterns are whole URIs, not regular expressions")
	f.BoolVarP(&s.query.Only, "only", "o", false, "leave out what the matching steps depend on")
	f.BoolVarP(&s.query.Downstream, "downstream", "d", false, "add the steps that depend on the matching ones")
	f.StringSliceVarP(&s.query.Exclude, "exclude", "e", nil,
		"leave out steps that match these `PATTERNS`, and all that depends on them")
	f.BoolVarP(&s.query.Private, "private", "p", false, "allow private steps and those built from them")
	f.BoolVarP(&s.query.Grapher, "grapher", "g", false, "allow grapher:// and warehouse:// steps, which load the warehouse")
	f.BoolVar(&s.query.Export, "export", false, "allow export:// steps")
	f.BoolVarP(&s.modified, "modified", "m", false,
		"match only steps changed since the remote's main branch, and those that depend on them")
	f.StringVar(&s.rev, "rev", "", "with --modified, the git `REVISION` to compare with")
	s.dagPath.register(cmd)
}

// load reads the DAG and selects from it.
func (s *selectionFlags) load(ws *workspace.Workspace, patterns []string) (*dag.Graph, dag.Selection, error) {
	if s.rev != "" && !s.modified {
		return nil, dag.Selection{}, usage.Errorf("--rev needs --modified")
	}
	graph, err := s.dagPath.load(ws)
	if err != nil {
		return nil, dag.Selection{}, err
	}
	query := s.query
	query.Patterns = patterns
	if s.modified {
		base, err := changes.Since(ws, graph, s.rev)
		if err != nil {
			return graph, dag.Selection{}, usage.Mark(err)
		}
		query.Among = base.Affected
	}
	selection, err := graph.Select(query)
	return graph, selection, usage.Mark(err)
}
