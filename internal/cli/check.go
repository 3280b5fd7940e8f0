package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/check"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

func (a *app) checkCommand() *cobra.Command {
	var strict, asJSON bool
	var dagPath dagFlag
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List every problem in the workspace, without building",
		Long: `List every problem in the settings, the DAG, descriptors, metadata and SQL, with file
and line. Where a step's inputs are built, its SQL is checked against their columns.
Errors make the exit code 2; warnings do only with --strict.`,
		Example: "  etl check\n  etl check --strict --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := a.check(cmd.Context(), dagPath)
			if err != nil {
				return err
			}
			out := bufio.NewWriter(a.stdout)
			if asJSON {
				err = printJSON(out, report)
			} else {
				for _, problem := range report.Problems {
					fmt.Fprintln(out, problem)
				}
			}
			if err := errors.Join(err, out.Flush()); err != nil {
				return err
			}
			count := func(n int, noun string) string { return english.Plural(n, noun, "") }
			errs, warnings := report.Count(check.Error), report.Count(check.Warning)
			fmt.Fprintf(a.stderr, "%s and %s in %s.\n",
				count(errs, "error"), count(warnings, "warning"), count(report.Steps, "step"))
			if report.Unbound > 0 {
				fmt.Fprintf(a.stderr, "The SQL of %s was not tried, for want of valid, built inputs.\n", count(report.Unbound, "step"))
			}
			if errs > 0 || (strict && warnings > 0) {
				return usage.Mark(errReported)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the problems as JSON")
	dagPath.register(cmd)
	return cmd
}

func (a *app) check(ctx context.Context, dagPath dagFlag) (check.Report, error) {
	ws, settingsErr := workspace.Find(a.dir)
	if ws == nil {
		return check.Report{}, usage.Mark(settingsErr)
	}
	return check.Run(ctx, ws, settingsErr, dagPath.file(ws), Observer(a.screen, hidden()))
}
