// Package clustercli is the command line of etl-cluster. It is apart from cli so that etl never links Temporal.
package clustercli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli"
	"github.com/etl/etl/internal/executor/cluster"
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
