package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/job/update"
)

func (a *app) autoupdateCommand() *cobra.Command {
	var options update.AutoOptions
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "autoupdate [NAME...]",
		Short: "Pull a job's snapshots, build what depends on them, commit and push",
		Long: `Run the named jobs, or all of them. A job is the descriptors that share an
autoupdate.name. It makes one commit, and only if all its pulls and all the
checks downstream pass. A job that fails does not stop the others.`,
		Example: `  etl autoupdate
  etl autoupdate covid-cases-deaths --dry-run
  etl autoupdate eurostat --branch update-eurostat`,
		RunE: func(cmd *cobra.Command, names []string) error {
			options.Log = updateLog{a.stderr}
			options.Downloads = a.downloadLog()
			var results []update.Result
			eng, err := a.engine()
			if err == nil {
				results, err = a.recordedAutoupdate(cmd.Context(), eng, names, options)
			}
			if len(results) == 0 {
				annotation := buildkite.Annotation{Failed: true, Title: "No update could start", Details: err.Error()}
				a.annotate(cmd.Context(), "autoupdate", annotation)
				return err
			}
			return cmp.Or(err, a.reportJobs(cmd.Context(), results, asJSON))
		},
	}
	pushFlags(cmd, &options.Options)
	cmd.Flags().BoolVar(&options.NoBuild, "no-build", false,
		"push without first building and checking what depends on the new data")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each job's outcome as JSON")
	return cmd
}

func (a *app) reportJobs(ctx context.Context, results []update.Result, asJSON bool) error {
	var summary strings.Builder
	for _, result := range results {
		fmt.Fprintln(&summary, result)
	}
	failed := slices.ContainsFunc(results, func(r update.Result) bool { return r.Status == update.Failed })
	if buildkite.Active() {
		buildkite.OpenGroup(a.stderr, "Summary")
	}
	a.annotate(ctx, "autoupdate", buildkite.Annotation{Failed: failed, Title: "Dataset updates", Details: summary.String()})
	out := a.stdout
	if asJSON {
		if err := printJSON(a.stdout, map[string][]update.Result{"jobs": results}); err != nil {
			return err
		}
		out = a.stderr
	}
	if _, err := fmt.Fprint(out, summary.String()); err != nil || !failed {
		return err
	}
	return errReported
}
