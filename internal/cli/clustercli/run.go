package clustercli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/cluster"
	"github.com/etl/etl/internal/platform/usage"
)

// inFlight is the default of --workers. The coordinator mostly waits, so it has nothing to do with its cores.
const inFlight = "128"

// runner is the engine.Remote of 'etl-cluster run'.
type runner struct {
	address   *cluster.Address
	heartbeat time.Duration
}

// adapt turns the command 'etl run' into 'etl-cluster run'.
func (r *runner) adapt(cmd *cobra.Command) *cobra.Command {
	cmd.Short = "Build the selected steps on the workers"
	cmd.Long = "Select and report as 'etl run' does, and have workers run the steps.\n" +
		"Private steps, pulls and the warehouse stay on this machine."
	cmd.Example = "  etl-cluster run\n  etl-cluster run covid --grapher --address temporal.internal:7233"
	workers := cmd.Flags().Lookup("workers")
	workers.Usage, workers.DefValue = "keep at most `N` steps in flight, on all workers together", inFlight
	_ = workers.Value.Set(inFlight) // a number
	cmd.Flags().DurationVar(&r.heartbeat, "heartbeat-timeout", 30*time.Second,
		"give a step to another worker once its own has been silent this long")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, patterns []string) error {
		if r.heartbeat < time.Second {
			return usage.Errorf("--heartbeat-timeout is %s; give 1s or more", r.heartbeat)
		}
		return run(cmd, patterns)
	}
	return cmd
}

// Connect implements engine.Remote.
func (r *runner) Connect(ctx context.Context, eng *engine.Engine, shared *cache.Cache, files build.Files,
	progress engine.Progress,
) (build.Executor, func(), error) {
	connection, err := cluster.Connect(ctx, *r.address, progress)
	if err != nil {
		return nil, nil, err
	}
	coordinator := &cluster.Coordinator{
		Connection: connection, Workspace: eng.Workspace, Cache: shared, Store: eng.Stores.Public, Files: files,
		Heartbeat: r.heartbeat, Output: progress.Output, Notes: progress,
	}
	return coordinator, connection.Close, nil
}
