package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/changes"
	"github.com/etl/etl/internal/job/diff"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/model/dataset"
	"github.com/etl/etl/internal/platform/usage"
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
		Short: "Show what the working tree changes in the data, or how two datasets differ",
		Long: `Show what the working tree changes in the datasets that match a pattern, against a git
revision. Both sides are built first. Rows are matched by their primary key.

With two arguments, compare dataset A with dataset B. Each is a step, or a built dataset's folder.`,
		Example: `  etl diff covid/latest/cases_deaths
  etl diff garden/covid --rev HEAD~1 --tolerance 1e-6 --format markdown
  etl diff garden/wb/2024-03-11/income_groups garden/wb/2025-07-01/income_groups`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return a.diff(cmd.Context(), flags, args) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.rev, "rev", "", "the git `REVISION` to compare with (default: where this branch left the remote's main branch)")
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
	switch {
	case !slices.Contains([]string{"text", "markdown", "json"}, flags.format):
		return usage.Errorf("there is no format %q; give text, markdown or json", flags.format)
	case !(min(flags.Relative, flags.Absolute) >= 0) || math.IsInf(flags.Relative+flags.Absolute, 0) || flags.Largest < 0:
		return usage.Errorf("--tolerance, --abs-tolerance and --largest take numbers from zero up")
	case len(args) == 2 && flags.rev != "":
		return usage.Errorf("two arguments are two datasets, so --rev does not apply; to select several, write 'A|B'")
	}
	compare := a.diffRevision
	if len(args) == 2 {
		compare = a.diffDatasets
	}
	report, err := compare(ctx, flags, args)
	if err != nil {
		return err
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
	if err = errors.Join(err, out.Flush()); err != nil {
		return err
	}
	if report.Has(diff.Failed) || flags.exitCode && report.Has(diff.Changed, diff.Added, diff.Removed) {
		return errReported
	}
	return nil
}

func (a *app) diffRevision(ctx context.Context, flags diffFlags, patterns []string) (diff.Report, error) {
	eng, graph, unlock, err := a.lockedGraph(ctx, flags.dagPath)
	if err != nil {
		return diff.Report{}, err
	}
	defer unlock()
	base, err := changes.Since(eng.Workspace, graph, flags.rev)
	if err != nil {
		return diff.Report{}, usage.Mark(err)
	}
	flags.query.Patterns = patterns
	targets, err := diff.Targets(graph, base, flags.query)
	if err != nil {
		return diff.Report{}, usage.Mark(err)
	}
	withPrivate := flags.query
	withPrivate.Private = true
	if all, _ := diff.Targets(graph, base, withPrivate); len(all) > len(targets) {
		fmt.Fprintf(a.stderr, "Private datasets that may differ are left out: %d. --private compares them too.\n", len(all)-len(targets))
	}
	comparison := diff.Comparison{
		Name:    base.Name,
		Before:  diff.Version{Graph: base.Graph, Sources: base.Sources, Output: engine.Folder(diff.Folder(eng.Workspace))},
		After:   diff.Version{Graph: graph},
		Targets: targets,
	}
	return comparison.Run(ctx, eng, flags.Options)
}

func (a *app) diffDatasets(ctx context.Context, flags diffFlags, args []string) (report diff.Report, err error) {
	isFolder := func(arg string) bool {
		_, err := os.Stat(filepath.Join(arg, dataset.IndexFile))
		return err == nil
	}
	pairs := []diff.Pair{{Before: args[0], After: args[1]}}
	if !isFolder(args[0]) || !isFolder(args[1]) {
		eng, graph, unlock, err := a.lockedGraph(ctx, flags.dagPath)
		if err != nil {
			return report, err
		}
		defer unlock()
		var steps []*dag.Step
		if pairs, steps, err = diff.Resolve(eng.Workspace, graph, [2]string(args), flags.query.Private); err != nil {
			return report, usage.Mark(err)
		}
		if err := eng.Require(ctx, engine.Targets(graph, steps...)); err != nil {
			return report, a.showFailures(err)
		}
		flags.Memory = eng.Workspace.Settings.MemoryBytes()
	}
	report.Datasets, err = diff.Compare(ctx, pairs, flags.Options)
	return report, err
}
