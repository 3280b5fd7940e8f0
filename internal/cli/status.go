package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/status"
	"github.com/etl/etl/internal/job/update"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) statusCommand() *cobra.Command {
	var options status.Options
	var asJSON, notify bool
	cmd := &cobra.Command{
		Use:   "status [NAME...]",
		Short: "Show how each update job is doing",
		Long: `Show whether the named jobs, or all of them, are ok, held, failing, overdue,
paused or never-run. It works in any clone, since runs are recorded in the store.
The exit code is 3 if a job is held, failing or overdue.`,
		Example: `  etl status
  etl status covid-cases-deaths --json
  etl status --notify`,
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, names []string) error {
			if notify && eng.Workspace.Settings.Notify == "" {
				return usage.Errorf("--notify needs an address; write 'notify: ${ALERT_WEBHOOK}' in etl.yml, and export that variable")
			}
			board, err := status.Open(ctx, eng, options)
			if err != nil {
				return err
			}
			if board.Unreachable != nil {
				fmt.Fprintln(a.stderr, "Warning: going by the last fetch:", board.Unreachable)
			}
			var unsent error
			if notify {
				unsent = board.Notify(ctx, names)
			}
			jobs, err := board.Read(ctx, names)
			if err == nil {
				err = a.printStatus(jobs, asJSON)
			}
			err = cmp.Or(err, unsent)
			if err == nil && slices.ContainsFunc(jobs, func(j status.Job) bool { return j.State.NeedsPerson() }) {
				return errNeedsPerson
			}
			return err
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&asJSON, "json", false, "print each job's state as JSON")
	f.BoolVar(&notify, "notify", false, "also post each change of state that no run has posted")
	f.BoolVar(&options.Offline, "offline", false, "go by the last fetch, and do not contact the git remote")
	f.StringVar(&options.Branch, "branch", "", "show the runs that push to the branch `NAME`")
	return cmd
}

func (a *app) printStatus(jobs []status.Job, asJSON bool) error {
	switch {
	case asJSON:
		return printJSON(a.stdout, map[string][]status.Job{"jobs": jobs})
	case len(jobs) == 0:
		_, err := fmt.Fprintln(a.stderr, "There are no jobs; "+update.HowToMakeAJob)
		return err
	}
	return statusTable(a.stdout, jobs)
}

func statusTable(w io.Writer, jobs []status.Job) error {
	when := func(t *time.Time, layout string) string {
		if t == nil {
			return "-"
		}
		return t.UTC().Format(layout)
	}
	var reasons strings.Builder
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "JOB\tSTATE\tLAST SUCCESS\tLAST CHANGE\tNEWEST")
	for _, j := range jobs {
		state := string(j.State)
		if j.State == status.Failing && j.Failures > 1 {
			state += fmt.Sprintf(" (%d runs)", j.Failures)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n",
			j.Name, state, when(j.LastSuccess, "2006-01-02 15:04Z"), when(j.LastChange, time.DateOnly), cmp.Or(j.Newest, "-"))
		if j.Reason != "" {
			fmt.Fprintf(&reasons, "\n%s: %s", j.Name, j.Reason)
		}
	}
	if reasons.Len() > 0 {
		fmt.Fprintln(table, reasons.String())
	}
	return table.Flush()
}
