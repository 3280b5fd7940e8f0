package diff

import (
	"context"
	"os"
	"path/filepath"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/changes"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/usage"
)

// SinceRevision builds and compares the datasets that match query, as the working tree and a git revision have them.
// An empty rev is where this branch left the remote's main branch.
func SinceRevision(ctx context.Context, eng *engine.Engine, dagFile, rev string, query dag.Query, o Options) (Report, error) {
	graph, unlock, err := eng.LockGraph(ctx, dagFile)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	base, err := changes.Since(eng.Workspace, graph, rev)
	if err != nil {
		return Report{}, usage.Mark(err)
	}
	targets, err := Targets(graph, base, query)
	if err != nil {
		return Report{}, usage.Mark(err)
	}
	query.Private = true
	if all, _ := Targets(graph, base, query); len(all) > len(targets) {
		eng.Note("Private datasets that may differ are left out: %d. --private compares them too.", len(all)-len(targets))
	}
	comparison := Comparison{
		Name:    base.Name,
		Before:  Version{Graph: base.Graph, Sources: base.Sources, Output: engine.Folder(Folder(eng.Workspace))},
		After:   Version{Graph: graph},
		Targets: targets,
	}
	return comparison.Run(ctx, eng, o)
}

// IsFolder reports whether an argument is a built dataset's folder, and so needs no workspace.
func IsFolder(arg string) bool {
	_, err := os.Stat(filepath.Join(arg, dataset.IndexFile))
	return err == nil
}

// Named compares what two arguments name, each a dataset's folder or steps, which are built first.
func Named(ctx context.Context, eng *engine.Engine, dagFile string, args [2]string, private bool, o Options) (Report, error) {
	graph, unlock, err := eng.LockGraph(ctx, dagFile)
	if err != nil {
		return Report{}, err
	}
	defer unlock()
	pairs, steps, err := Resolve(eng.Workspace, graph, args, private)
	if err != nil {
		return Report{}, usage.Mark(err)
	}
	if err := eng.Require(ctx, engine.Targets(graph, steps...)); err != nil {
		return Report{}, err
	}
	o.Memory = eng.Workspace.Settings.MemoryBytes()
	inputs := eng.Read()
	defer inputs.Close()
	return newComparer(o, newPolicy(graph, eng.Workspace.Sources), inputs).compare(ctx, pairs)
}
