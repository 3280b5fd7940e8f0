package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/cli/buildkite"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/platform/activity"
)

func (a *app) autoupdateCommand() *cobra.Command {
	var options update.AutoOptions
	var asJSON, quiet bool
	cmd := &cobra.Command{
		Use:   "autoupdate [NAME...]",
		Short: "Fetch new data, check it, and commit and push it: what a schedule runs",
		Long: `Run the named update jobs, or all of them. A job is the snapshots whose descriptors
share an autoupdate.name. It pulls them from their producers and builds what depends
on them. Only if every pull and check passes does it make one commit, and push it.
A job that fails does not stop the others.

A release that looks wrong is held on the branch etl/NAME for a person to review.
The exit code is then 3, unless a job failed.`,
		Example: `  etl autoupdate
  etl autoupdate covid-cases-deaths --dry-run
  etl autoupdate covid-cases-deaths --accept
  etl autoupdate eurostat --branch update-eurostat`,
		RunE: func(cmd *cobra.Command, names []string) error {
			working := *a // This one shows progress.
			if quiet {
				working.stderr, working.screen = io.Discard, hidden()
			}
			options.Log = updateLog{working.screen}
			options.Downloads = working.downloads()
			var results []update.Result
			eng, err := working.engine()
			if err == nil {
				results, err = a.recordedAutoupdate(activity.Watch(cmd.Context(), working.screen), eng, names, options)
			}
			if len(results) == 0 {
				annotation := buildkite.Annotation{Failed: true, Title: "No update could start", Details: err.Error()}
				a.annotate(cmd.Context(), "autoupdate", annotation)
				return err
			}
			return cmp.Or(err, a.reportJobs(cmd.Context(), results, asJSON, quiet))
		},
	}
	pushFlags(cmd, &options.Options)
	cmd.Flags().BoolVar(&options.NoBuild, "no-build", false,
		"push without first building and checking what depends on the new data")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each job's outcome as JSON")
	cmd.Flags().BoolVar(&options.Accept, "accept", false, "push the release that is held, just as it was reviewed")
	cmd.Flags().BoolVar(&options.Reject, "reject", false, "turn down the release that is held, until the provider sends another")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "print only what needs a person")
	cmd.MarkFlagsMutuallyExclusive("accept", "reject", "branch")
	return cmd
}

func (a *app) reportJobs(ctx context.Context, results []update.Result, asJSON, quiet bool) error {
	var summary strings.Builder
	for _, result := range results {
		if !quiet || result.NeedsPerson() {
			fmt.Fprintln(&summary, result)
		}
	}
	failed := slices.ContainsFunc(results, func(r update.Result) bool { return r.Status == update.Failed })
	held := slices.ContainsFunc(results, func(r update.Result) bool { return r.Status == update.Held })
	if buildkite.Active() && summary.Len() > 0 {
		buildkite.OpenGroup(a.stderr, "Summary")
	}
	a.annotate(ctx, "autoupdate", buildkite.Annotation{Failed: failed || held, Title: "Dataset updates", Details: summary.String()})
	out := a.stdout
	if asJSON {
		if err := printJSON(a.stdout, map[string][]update.Result{"jobs": results}); err != nil {
			return err
		}
		out = a.stderr
	}
	switch _, err := fmt.Fprint(out, summary.String()); {
	case err != nil:
		return err
	case failed:
		return errReported
	case held:
		return errNeedsPerson
	}
	return nil
}
