package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/history"
	"github.com/etl/etl/internal/job/query"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) logCommand() *cobra.Command {
	var options history.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "log [PATTERN...]",
		Short: "List each time that a producer's data changed, newest first",
		Long: `List each commit of the main branch that gave a matching snapshot new data. Each line has
its rows, its newest period, and the rows that it added, revised and removed. This reads
git and the store, and asks no producer.`,
		Example: "  etl log covid/latest/cases_deaths\n  etl log --since 2026-03-01 --json",
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, patterns []string) error {
			releases, err := history.Log(ctx, eng, patterns, options)
			switch {
			case releases == nil:
				return err
			case asJSON:
				return errors.Join(err, printJSON(a.stdout, map[string][]history.Release{"releases": releases}))
			case len(releases) == 0:
				fmt.Fprintln(a.stderr, "No releases.")
				return err
			}
			return errors.Join(err, printReleases(a.stdout, releases))
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the releases as JSON")
	registerHistory(cmd, &options)
	return cmd
}

func printReleases(out io.Writer, releases []history.Release) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(w, "DATE (UTC)\tCOMMIT\tROWS\tNEWEST\tADDED\tREVISED\tREMOVED\tSNAPSHOT")
	for _, r := range releases {
		rows, changes, remark := "-", "-\t-\t-", ""
		if r.Rows != nil {
			rows = humanize.Comma(*r.Rows)
		}
		if r.Changes != nil {
			changes = humanize.Comma(r.Added) + "\t" + humanize.Comma(r.Revised) + "\t" + humanize.Comma(r.Removed)
		}
		if r.Sample {
			remark = " (SAMPLE DATA)"
		}
		fmt.Fprintf(w, "%s\t%.10s\t%s\t%s\t%s\t%s%s\n",
			r.Date.Format(time.DateTime), r.Commit, rows, cmp.Or(r.Newest, "-"), changes, r.URI.Path(), remark)
	}
	return w.Flush()
}

// registerHistory adds the flags that log and query share.
func registerHistory(cmd *cobra.Command, options *history.Options) {
	f := cmd.Flags()
	f.StringVar(&options.Since, "since", "", "leave out the releases before `WHEN`: a date, a time or a commit")
	f.BoolVar(&options.AllowGaps, "allow-gaps", false, "go on without the releases that cannot be read or built")
	f.BoolVarP(&options.Private, "private", "p", false, "allow past data that was private then, or is now")
}

// registerPast adds the flags with which query reads history.
func registerPast(cmd *cobra.Command, past *query.Past) {
	f := cmd.Flags()
	f.StringVar(&past.AsOf, "as-of", "", "read tables as the main branch built them at `WHEN`: the end of a date (UTC), or a revision")
	f.BoolVar(&past.Vintages, "vintages", false, "read every release of each table, with its time in the column vintage")
	registerHistory(cmd, &past.Options)
	cmd.MarkFlagsMutuallyExclusive("as-of", "vintages")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		switch {
		case f.Changed("as-of") && past.AsOf == "": // An unset shell variable must not give today's numbers.
			return usage.Errorf("--as-of is empty; give a date such as 2026-03-31, or a revision")
		case !past.Vintages && (past.Since != "" || past.AllowGaps):
			return usage.Errorf("--since and --allow-gaps go with --vintages")
		}
		return nil
	}
}
