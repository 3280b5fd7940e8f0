package cli

import (
	"bufio"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
)

type diffFlags struct {
	diff.Options
	query          dag.Query
	dagPath        dagFlag
	rev, format    string
	json, exitCode bool
}

func (a *app) diffCommand() *cobra.Command {
	var flags diffFlags
	cmd := &cobra.Command{
		Use:   "diff [PATTERN | A B]",
		Short: "Show how your edits change the data, or how two datasets differ",
		Long: `Show which rows your edits add, remove and revise in the datasets that match a pattern.
They are built twice: from your files as they are, and from a git revision. Rows are
matched by their primary key.

With two arguments, compare dataset A with dataset B. Each is a step, or a built
dataset's folder.`,
		Example: `  etl diff covid/latest/cases_deaths
  etl diff garden/covid --rev HEAD~1 --tolerance 1e-6 --format markdown
  etl diff garden/wb/2024-03-11/income_groups garden/wb/2025-07-01/income_groups`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), flags, args) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.rev, "rev", "",
		"the git `REVISION` to compare with, or a date on the main branch (default: where this branch left the remote's main branch)")
	f.Float64Var(&flags.Relative, "tolerance", 0, "numbers that moved by no more than this `SHARE`, such as 1e-6, are the same")
	f.Float64Var(&flags.Absolute, "abs-tolerance", 0, "numbers that moved by no more than this `AMOUNT` are the same")
	f.IntVar(&flags.Largest, "largest", 0, "quote the `N` largest revisions of each column (default: 1 to 5, as fits)")
	f.StringVar(&flags.format, "format", "text", "text, markdown or json")
	f.BoolVar(&flags.json, "json", false, "the same as --format json")
	f.BoolVar(&flags.exitCode, "exit-code", false, "exit with 1 if anything differs")
	f.BoolVarP(&flags.query.Downstream, "downstream", "d", false, "add the datasets that depend on the matching ones")
	f.BoolVarP(&flags.query.Private, "private", "p", false, "allow private steps and those built from them")
	flags.dagPath.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "format")
	return cmd
}

func (a *app) diff(ctx context.Context, flags diffFlags, args []string) error {
	isAmount := func(x float64) bool { return x >= 0 && !math.IsInf(x, 0) } // NaN is not.
	switch {
	case !slices.Contains([]string{"text", "markdown", "json"}, flags.format):
		return usage.Errorf("there is no format %q; give text, markdown or json", flags.format)
	case !isAmount(flags.Relative) || !isAmount(flags.Absolute) || flags.Largest < 0:
		return usage.Errorf("--tolerance, --abs-tolerance and --largest take numbers from zero up")
	case len(args) == 2 && flags.rev != "":
		return usage.Errorf("two arguments are two datasets, so --rev does not apply; to select several, write 'A|B'")
	}
	report, err := a.compare(ctx, flags, args)
	if err != nil {
		return a.showFailures(err)
	}
	out := bufio.NewWriter(a.stdout)
	switch {
	case flags.json || flags.format == "json":
		err = printJSON(out, report)
	case flags.format == "markdown":
		report.Markdown(out)
	default:
		report.Text(out)
	}
	if err := errors.Join(err, out.Flush()); err != nil {
		return err
	}
	differs := report.Has(diff.Changed, diff.Added, diff.Removed)
	if report.Has(diff.Failed) || (flags.exitCode && differs) {
		return errReported
	}
	return nil
}

func (a *app) compare(ctx context.Context, flags diffFlags, args []string) (diff.Report, error) {
	if len(args) == 2 && diff.IsFolder(args[0]) && diff.IsFolder(args[1]) {
		settings, err := workspace.FindSettings(a.dir)
		if err != nil {
			return diff.Report{}, usage.Mark(err)
		}
		flags.Memory = settings.MemoryBytes()
		return diff.Compare(ctx, []diff.Pair{{Before: args[0], After: args[1]}}, flags.Options)
	}
	eng, err := a.engine()
	if err != nil {
		return diff.Report{}, err
	}
	dagFile := flags.dagPath.file(eng.Workspace)
	if len(args) == 2 {
		return diff.Named(ctx, eng, dagFile, [2]string(args), flags.query.Private, flags.Options)
	}
	flags.query.Patterns = args
	return diff.SinceRevision(ctx, eng, dagFile, flags.rev, flags.query, flags.Options)
}
