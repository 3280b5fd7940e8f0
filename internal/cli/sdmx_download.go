package cli

import (
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/sdmx/mirror"
)

func (a *app) sdmxDownloadCommand() *cobra.Command {
	var flags providerFlags
	var job mirror.Download
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "download PROVIDER DIR",
		Short: "Mirror a provider's dataflows, with their structures and categories",
		Long: `Keeps each dataflow's data and structure under DIR, as the provider sent them.
Unchanged flows are skipped, an interrupted run resumes, and a flow that fails
does not stop the rest.`,
		Example: `  etl sdmx download INSEE insee-source-data
  etl sdmx download OECD oecd --agency 'OECD.SDD.*' --limit 10 --dry-run`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			view := mirrorView{a.downloads(), a.stdout, asJSON}
			job.Dir, job.Observer = args[1], view
			if job.Client, err = a.provider(args[0], flags, view); err != nil {
				return err
			}
			outcomes, err := job.Run(cmd.Context())
			if job.DryRun {
				return view.finish(outcomes, err, mirror.WouldDownload)
			}
			return view.finish(outcomes, err, mirror.Downloaded)
		},
	}
	flags.register(cmd)
	registerFlowFilter(cmd, &job.Filter)
	cmd.Flags().StringSliceVar(&job.Structures, "structures", mirror.DefaultStructures(), "the `TYPES` of global structure to keep")
	cmd.Flags().IntVar(&job.Workers, "workers", 4, "work on `N` flows at once, within the provider's limits")
	cmd.Flags().BoolVar(&job.Force, "force", false, "download unchanged flows too")
	cmd.Flags().BoolVar(&job.DryRun, "dry-run", false, "list what would be downloaded, and write nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each flow's outcome as JSON")
	return cmd
}

func registerFlowFilter(cmd *cobra.Command, filter *mirror.Filter) {
	cmd.Flags().StringSliceVar(&filter.Agencies, "agency", nil, "only flows of these `AGENCIES`; * is any text")
	cmd.Flags().StringSliceVar(&filter.IDs, "id", nil, "only flows with these `IDS`; * is any text")
	cmd.Flags().StringSliceVar(&filter.Exclude, "exclude", nil, "no flows with these `IDS`; * is any text")
	cmd.Flags().IntVar(&filter.Limit, "limit", 0, "only the first `N` of the selected flows, by id")
}
