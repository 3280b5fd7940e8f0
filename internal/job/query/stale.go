package query

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/model/dag"
)

// checkCurrent makes sure that no old table passes for a new one. A dataset that only waits for a run
// gets a note. If a run has tried to bring it up to date and failed, that is an error, unless allowStale is set.
func checkCurrent(ctx context.Context, eng *engine.Engine, reader *engine.Reader, graph *dag.Graph, read []*dag.Step, allowStale bool) error {
	read = slices.DeleteFunc(slices.Clone(read), func(step *dag.Step) bool { return step.URI.Kind() != dag.Data })
	if len(read) == 0 {
		return nil
	}
	current, err := eng.Current(ctx, graph, read)
	if err != nil {
		return err
	}
	for _, step := range read {
		if current[step.URI] {
			continue
		}
		for _, upstream := range graph.Upstream([]*dag.Step{step}) {
			// A failure whose cause was undone is over, even if nothing has run since.
			failure := reader.LastFailure(upstream.URI)
			if failure != nil && !current[upstream.URI] && !allowStale {
				cause, _, _ := strings.Cut(failure.Error, "\n")
				return fmt.Errorf("%s is out of date, because the last run of %s failed:\n  %s\n"+
					"Mend that and run '%s', or add --stale to query the old tables", step.URI, upstream.URI, cause, engine.RunCommand(step))
			}
		}
		eng.Note("%s may be out of date, and is read as it was last built; '%s' updates it.", step.URI, engine.RunCommand(step))
	}
	// A pull that fails leaves the old pin, so the tables are current, but not with what the producer has now.
	for _, upstream := range graph.Upstream(read) {
		if upstream.URI.Kind() == dag.Snapshot && current[upstream.URI] && reader.LastFailure(upstream.URI) != nil {
			eng.Note("The last run could not update %s, so this is the data that was pinned before.", upstream.URI)
		}
	}
	return nil
}
