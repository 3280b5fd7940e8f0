package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/gc"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) gcCommand() *cobra.Command {
	var options gc.Options
	var dagPath dagFlag
	var trim trimFlags
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Remove the outputs of steps that left the DAG, and leftovers of killed runs",
		Long: "Remove the outputs of steps that left the DAG, leftovers of killed runs, and the tables that\n" +
			"'etl diff' keeps. The snapshot store is never touched, nor is a file that etl did not write.\n" +
			"The shared cache is trimmed only with --cache-max-age or --cache-max-size.",
		Example: "  etl gc --dry-run\n  etl gc\n  etl gc --cache-max-age 30d --cache-max-size 200GB",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			eng, err := a.engine()
			if err != nil {
				return err
			}
			shared, limits, err := trim.load(eng, options.DryRun)
			if err != nil {
				return usage.Mark(err)
			}
			options.DAGFile = dagPath.file(eng.Workspace)
			if err := a.collect(cmd.Context(), eng, options); err != nil || shared == nil {
				return err
			}
			return a.trim(cmd.Context(), shared, limits)
		},
	}
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "list what would go, and remove nothing")
	cmd.Flags().BoolVar(&options.Warehouse, "warehouse", false,
		"also remove from the warehouse every dataset that this DAG lacks, whoever loaded it")
	dagPath.register(cmd)
	trim.register(cmd)
	return cmd
}

func (a *app) collect(ctx context.Context, eng *engine.Engine, options gc.Options) error {
	report, err := gc.Run(ctx, eng, options)
	var total uint64
	for _, garbage := range report.Folders {
		name, _ := filepath.Rel(eng.Workspace.Root, garbage.Path) // Both are absolute.
		fmt.Fprintf(a.stdout, "%s  (%s; %s)\n", name, humanize.Bytes(uint64(garbage.Bytes)), garbage.Why)
		total += uint64(garbage.Bytes)
	}
	for _, path := range report.Unloaded {
		fmt.Fprintf(a.stdout, "%s  (in the warehouse; not in the DAG)\n", path)
	}
	switch {
	case err != nil:
		return err
	case len(report.Folders) > 0 && options.DryRun:
		fmt.Fprintf(a.stderr, "Would free %s.\n", humanize.Bytes(total))
	case len(report.Folders) > 0:
		fmt.Fprintf(a.stderr, "Freed %s.\n", humanize.Bytes(total))
	case len(report.Unloaded) == 0:
		fmt.Fprintln(a.stderr, "Nothing to remove.")
	}
	return nil
}
