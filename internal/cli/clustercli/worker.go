package clustercli

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/build"
	"github.com/etl/etl/internal/cli"
	"github.com/etl/etl/internal/cli/progress"
	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/cluster"
	"github.com/etl/etl/internal/platform/parallel"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

func workerCommand(address *cluster.Address) *cobra.Command {
	var slots uint16
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Run the steps that coordinators send, until stopped",
		Long: "Run the steps that coordinators send, until stopped. A worker needs no checkout: only the\n" +
			"coordinator's cache and store, from ETL_CACHE and ETL_STORE or an etl.yml in its folder.",
		Example: "  ETL_CACHE=s3://bucket/cache ETL_STORE=s3://bucket/snapshots etl-cluster worker --workers 8",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := cmd.ErrOrStderr()
			w := &cluster.Worker{
				Slots:  cmp.Or(int(slots), parallel.Cores()),
				Notify: func(r build.Result) { fmt.Fprint(log, progress.Line(r)) },
				Notes:  log,
			}
			err := configure(w, cmd.Flag("directory").Value.String())
			if err != nil {
				return usage.Mark(err)
			}
			w.Connection, err = cluster.Connect(cmd.Context(), *address, log)
			if err != nil {
				return err
			}
			defer w.Connection.Close()
			return w.Serve(cmd.Context())
		},
	}
	cmd.Flags().Uint16VarP(&slots, "workers", "w", 0, "run at most `N` steps at once (default: one for each core)")
	return cmd
}

func configure(w *cluster.Worker, dir string) error {
	root, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	ws, err := workspace.Open(root)
	if err != nil {
		return err
	}
	eng, err := engine.Open(ws, cli.Observer(w.Notes, progress.NewScreen(w.Notes)))
	if err != nil {
		return err
	}
	w.Workspace, w.Stores, w.NewExecutor = ws, eng.Stores, eng.Executor
	w.Cache, err = eng.ClusterCache(true)
	return err
}
