// Package clustercli is the command line of etl-cluster. It is apart from cli so that etl never links Temporal.
package clustercli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/cluster"
	"github.com/etl/etl/internal/platform/usage"
)

// Main runs one command line and returns its exit code.
func Main(args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	var address cluster.Address
	run := &runner{address: &address}
	root := &cobra.Command{
		Use:   "etl-cluster",
		Short: "Build a workspace's steps on many machines, through Temporal",
		Long: "Build a workspace's steps on many machines, through Temporal.\n" +
			"TEMPORAL_API_KEY, TEMPORAL_TLS_* and temporal.toml work as they do for Temporal's own command.\n" +
			"Whoever can submit to the task queue can run code on the workers.",
		Example: "  ETL_CACHE=s3://bucket/cache etl-cluster worker\n  ETL_CACHE=s3://bucket/cache etl-cluster run",
	}
	f := root.PersistentFlags()
	f.StringVar(&address.Server, "address", "", "Temporal's `HOST:PORT` (default: TEMPORAL_ADDRESS, or localhost:7233)")
	f.StringVar(&address.Namespace, "namespace", "", "Temporal's namespace (default: TEMPORAL_NAMESPACE, or default)")
	f.StringVar(&address.Queue, "queue", "etl", "the task queue")
	return cli.MainRemote(args, stdin, stdout, stderr, run, func(etlRun *cobra.Command) *cobra.Command {
		root.AddCommand(run.adapt(etlRun), workerCommand(&address))
		return root
	})
}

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
