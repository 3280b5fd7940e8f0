package cli

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) commitCommand() *cobra.Command {
	var options update.CommitOptions
	cmd := &cobra.Command{
		Use:   "commit -m MESSAGE FILE...",
		Short: "Commit and push the named snapshots' descriptors, and nothing else",
		Long: `Publish new data that you or a script have pulled. The listed descriptors (.dvc files)
go in one commit on top of the remote's branch, which is pushed once their data is in
the store. Other edits and unpushed commits stay behind.
With --check, the exit code is 3 if the release is held, rejected or paused.`,
		Example: `  etl commit -m "Update COVID-19 cases" snapshots/covid/latest/cases_deaths.csv.dvc
  etl commit -m "Update population" --branch population snapshots/demography/*/*.dvc`,
		Args: cobra.MinimumNArgs(1),
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, files []string) error {
			if strings.TrimSpace(options.Message) == "" {
				return usage.Errorf("the commit needs a message; give one with -m")
			}
			if !options.Check {
				// Collecting garbage more often saves memory and costs little, since most of the heap is pack indexes.
				debug.SetGCPercent(30)
			}
			options.Log = updateLog{a.screen}
			result, err := a.recordedCommit(ctx, eng, files, options)
			if err != nil {
				options.Log.Failed()
				return err
			}
			// The working tree still has what was not pushed, so a script must hear of it.
			if result.Status == update.Held || result.Status == update.Paused || result.Rejected {
				fmt.Fprintln(a.stdout, result)
				return errNeedsPerson
			}
			if result.Warning != "" {
				options.Log.Note("Warning: " + result.Warning)
			}
			_, err = fmt.Fprintln(a.stdout, result.Push)
			return err
		}),
	}
	cmd.Flags().StringVarP(&options.Message, "message", "m", "", "the commit's `MESSAGE`")
	cmd.Flags().BoolVar(&options.Check, "check", false,
		"first build and compare what depends on the files, and hold a release that looks wrong")
	pushFlags(cmd, &options.Options)
	return cmd
}

func pushFlags(cmd *cobra.Command, options *update.Options) {
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "say what would be pushed, but store and push nothing")
	cmd.Flags().StringVar(&options.Branch, "branch", "", "push to the review branch `NAME`, which is made if need be")
}
