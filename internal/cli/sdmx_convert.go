package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/sdmx/mirror"
)

func (a *app) sdmxConvertCommand() *cobra.Command {
	var job mirror.Convert
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "convert SRC DST",
		Short: "Convert a mirror to the DBnomics data model",
		Long: `Writes provider.json, category_tree.json and, for each dataflow that changed,
dataset.json and series.jsonl. References are matched by id where no exact match
exists; each strict flag demands the same id, agency and version.`,
		Example: "  etl sdmx convert insee-source-data insee-json-data",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			view := mirrorView{a.downloads(), a.stdout, asJSON}
			job.Source, job.Target, job.Observer = args[0], args[1], view
			outcomes, err := job.Run(cmd.Context())
			return view.finish(outcomes, err, mirror.Converted)
		},
	}
	registerFlowFilter(cmd, &job.Filter)
	cmd.Flags().BoolVar(&job.Strict.Structures, "strict-structure-refs", false,
		"leave a dataset's labels empty unless its data structure matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Codelists, "strict-codelist-refs", false,
		"leave codes without labels unless their codelist matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Concepts, "strict-concept-identity-refs", false,
		"leave a component's label empty unless its concept matches exactly")
	cmd.Flags().BoolVar(&job.Strict.Dataflows, "strict-dataflow-refs", false,
		"fail the category tree unless each categorised dataflow matches exactly")
	cmd.Flags().IntVar(&job.Workers, "workers", min(runtime.GOMAXPROCS(0), 8), "convert `N` flows at once")
	cmd.Flags().BoolVar(&job.Force, "force", false, "convert unchanged flows too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each flow's outcome as JSON")
	return cmd
}
