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
	var dryRun, loaded bool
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
			shared, limits, err := trim.load(eng, dryRun)
			if err != nil {
				return usage.Mark(err)
			}
			if err := a.collect(cmd.Context(), eng, dagPath, dryRun, loaded); err != nil || shared == nil {
				return err
			}
			return a.trim(cmd.Context(), shared, limits)
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "list what would go, and remove nothing")
	cmd.Flags().BoolVar(&loaded, "warehouse", false, "also remove from the warehouse every dataset that this DAG lacks, whoever loaded it")
	dagPath.register(cmd)
	trim.register(cmd)
	return cmd
}

func (a *app) collect(ctx context.Context, eng *engine.Engine, dagPath dagFlag, dryRun, loaded bool) error {
	ws := eng.Workspace
	verb := "Would free"
	if !dryRun {
		unlock, err := eng.Lock(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		verb = "Freed"
	}
	graph, err := dagPath.load(ws)
	if err != nil {
		return err
	}
	found, err := gc.Find(ws, graph)
	if err != nil {
		return err
	}
	var total int64
	for _, garbage := range found {
		if !dryRun {
			if err := garbage.Remove(); err != nil {
				return err
			}
		}
		name, _ := filepath.Rel(ws.Root, garbage.Path) // both are absolute
		fmt.Fprintf(a.stdout, "%s  (%s; %s)\n", name, humanize.Bytes(uint64(garbage.Bytes)), garbage.Why)
		total += garbage.Bytes
	}
	var unloaded []string
	if loaded {
		if unloaded, err = eng.CollectWarehouse(ctx, graph, dryRun); err != nil {
			return err
		}
	}
	for _, path := range unloaded {
		fmt.Fprintf(a.stdout, "%s  (in the warehouse; not in the DAG)\n", path)
	}
	if len(found)+len(unloaded) == 0 {
		fmt.Fprintln(a.stderr, "Nothing to remove.")
	} else if len(found) > 0 {
		fmt.Fprintf(a.stderr, "%s %s.\n", verb, humanize.Bytes(uint64(total)))
	}
	return nil
}
