package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/model/sdmxquery"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/history"
)

func (a *app) sdmxFetchCommand() *cobra.Command {
	var override workspace.Provider
	var key string
	var params []string
	var asJSON bool
	job := history.Job{Log: &history.Log{Out: a.stderr}}
	cmd := &cobra.Command{
		Use:   "fetch PROVIDER FLOW --out-dir DIR",
		Short: "Add a dataflow's newest version to a CSV file that keeps every version",
		Long: `Keep every version of a dataflow in DIR/dataset.csv, with its time in the column
last_updated. Beside it go metadata.json and codelists/. If the provider has nothing new,
nothing is added, so it is safe to repeat, and to kill. A folder that sdmxflow wrote is
continued in place.`,
		Example: `  etl sdmx fetch ESTAT lfsa_egai2d --out-dir out/employment --json
  etl sdmx fetch ECB EXR --key M.USD+GBP.EUR.SP00.A --param startPeriod=2020 --out-dir out/exr`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if job.Dir == "" {
				return usage.Errorf("--out-dir is empty; name a folder")
			}
			job.Query.Dataflow, job.Query.Params = args[1], map[string]string{}
			if err := job.Query.AddParams(params); err != nil {
				return usage.Mark(err)
			}
			if job.Query.Key, err = sdmxquery.ParseKey(key); err != nil {
				return usage.Mark(err)
			}
			if err := job.Query.Check(); err != nil {
				return usage.Mark(err)
			}
			if job.Client, err = a.provider(args[0], override, job.Log); err != nil {
				return err
			}
			err = job.Fetch(cmd.Context(), func(result history.Result) error {
				if asJSON {
					return printJSON(a.stdout, result)
				}
				return nil
			})
			if errors.Is(err, history.ErrOtherQuery) {
				return usage.Mark(err)
			}
			return err
		},
	}
	registerProviderFlags(cmd, &override)
	cmd.Flags().StringVar(&job.Dir, "out-dir", "", "keep the history in `DIR`")
	cmd.Flags().StringVar(&job.Query.Agency, "agency", "", "the dataflow's `AGENCY`, if not the provider's own")
	cmd.Flags().StringVar(&key, "key", "", "select series by `KEY`: A.DE+FR, geo=DE+FR,sex=F or a JSON object")
	cmd.Flags().StringArrayVar(&params, "param", nil, "add a query parameter, as `NAME=VALUE`; repeatable")
	cmd.Flags().BoolVar(&job.SaveLogs, "save-logs", false, "keep this run's detailed log under DIR/logs")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	cmd.Flags().BoolVarP(&job.Log.Verbose, "verbose", "v", false, "show details between the three messages")
	_ = cmd.MarkFlagRequired("out-dir") // fails only for an unknown flag
	return cmd
}
