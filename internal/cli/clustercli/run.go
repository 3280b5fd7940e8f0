package clustercli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli"
	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/executor/cache"
	"github.com/etl/etl/internal/executor/cluster"
	"github.com/etl/etl/internal/model/snapshot"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

// inFlight is the default of --workers. The coordinator mostly waits, so it has nothing to do with its cores.
const inFlight = "128"

type runner struct {
	cmd       *cobra.Command
	address   *cluster.Address
	heartbeat time.Duration
}

func (r *runner) command(program *cli.Program) *cobra.Command {
	r.cmd = program.RunCommand()
	r.cmd.Short = "Build the selected steps on the workers"
	r.cmd.Long = "Select and report as 'etl run' does, and have workers run the steps.\n" +
		"Private steps, pulls and the warehouse stay on this machine."
	r.cmd.Example = "  etl-cluster run\n  etl-cluster run covid --grapher --address temporal.internal:7233"
	workers := r.cmd.Flags().Lookup("workers")
	workers.Usage, workers.DefValue = "keep at most `N` steps in flight, on all workers together", inFlight
	_ = workers.Value.Set(inFlight) // a number
	r.cmd.Flags().DurationVar(&r.heartbeat, "heartbeat-timeout", 30*time.Second, "give a step to another worker once its own has been silent this long")
	return r.cmd
}

// remote is a cli.Remote.
func (r *runner) remote(ws *workspace.Workspace, b *build.Builder, client *cache.Client, display *progress.Display) (func(), error) {
	switch dry, _ := r.cmd.Flags().GetBool("dry-run"); {
	case client.Cache == nil:
		return nil, usage.Mark(errNoCache)
	case r.heartbeat < time.Second:
		return nil, usage.Errorf("--heartbeat-timeout is %s; give 1s or more", r.heartbeat)
	case dry:
		return func() {}, nil
	case client.ReadOnly:
		return nil, usage.Mark(errReadOnly)
	}
	stores, err := snapshot.OpenStores(ws)
	if err != nil {
		return nil, usage.Mark(err)
	}
	// Unlike a local run, this one cannot do without the cache, and should say so once.
	if _, err := client.Cache.Write(r.cmd.Context(), nil); err != nil {
		return nil, fmt.Errorf("cannot write to the cache: %w", err)
	}
	connection, err := cluster.Connect(r.cmd.Context(), *r.address, display)
	if err != nil {
		return nil, err
	}
	cluster.Route(b, client.WrapRemote(&cluster.Coordinator{
		Connection: connection, Workspace: ws, Cache: client.Cache, Store: stores.Public, Files: client.Files,
		Heartbeat: r.heartbeat, Output: display.Output, Notes: display,
	}))
	return connection.Close, nil
}
