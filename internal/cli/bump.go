package cli

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/scaffold"
)

func (a *app) bumpCommand() *cobra.Command {
	var version string
	var usages, dryRun bool
	var dagPath dagFlag
	cmd := &cobra.Command{
		Use:   "bump PATTERN...",
		Short: "Copy a dataset's steps to a new version, for a new release of its data",
		Long: `Copy the steps that match to a new version, and add the copies to the DAG with their
comments. The old version stays. A copied snapshot points at no file yet, so the new
release must be pulled.`,
		Example: "  etl bump wb/2024-03-11/income_groups --version 2025-07-01\n  etl bump demography --include-usages --dry-run",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, patterns []string) error {
			ws, err := a.workspace()
			if err != nil {
				return err
			}
			graph, err := dagPath.load(ws)
			if err != nil {
				return err
			}
			plan, err := scaffold.Bump(ws, graph, patterns, cmp.Or(version, time.Now().UTC().Format(time.DateOnly)), usages)
			if err != nil {
				return err
			}
			return a.carryOut(plan, dryRun)
		},
	}
	f := cmd.Flags()
	f.StringVar(&version, "version", "", "the new `VERSION` (default: today's date)")
	f.BoolVar(&usages, "include-usages", false,
		"move the steps that depend on them too: dated ones are copied, latest ones rewired")
	f.BoolVar(&dryRun, "dry-run", false, "list the files, and write none")
	dagPath.register(cmd)
	return cmd
}
