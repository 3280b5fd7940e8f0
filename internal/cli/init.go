package cli

import (
	"fmt"
	"path/filepath"

	"github.com/etl/etl"
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/scaffold"
	"github.com/etl/etl/internal/platform/duck"
)

func (a *app) initCommand() *cobra.Command {
	var empty bool
	cmd := &cobra.Command{
		Use:   "init DIR",
		Short: "Make a workspace: a folder for your datasets, with examples",
		Long: `Make a workspace with the example pipelines. They come with made-up sample data, so they
build with no network. DIR may exist, but no file in it is overwritten.`,
		Example: "  etl init my-data\n  etl init . --empty",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			dir := args[0]
			if !filepath.IsAbs(dir) {
				dir = filepath.Join(a.dir, dir)
			}
			plan, err := scaffold.Init(etl.Pipelines, dir, empty)
			if err == nil {
				err = plan.Write()
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(a.stdout, "Made a workspace in %s.\n", dir)
			fmt.Fprintln(a.stderr, "In that folder:\n"+
				"  etl run                                        builds its datasets, from made-up samples\n"+
				"  etl new NAMESPACE/VERSION/NAME --file FILE     adds one of your own\n"+
				"  git init && git add . && git commit -m Start   gives 'etl diff' something to compare with")
			return nil
		},
	}
	cmd.Flags().BoolVar(&empty, "empty", false, "keep only the reference datasets: regions, population and income groups")
	return cmd
}

// carryOut writes a plan's files, unless the run is dry, and lists them.
func (a *app) carryOut(plan *scaffold.Plan, dryRun bool) error {
	verbs := map[bool]string{false: "would create", true: "would edit  "}
	if !dryRun {
		if err := plan.Write(); err != nil {
			return err
		}
		verbs = map[bool]string{false: "created", true: "edited "}
	}
	for _, f := range plan.Files {
		fmt.Fprintln(a.stdout, verbs[f.Edited], f.Path)
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(a.stderr, duck.Printable(note))
	}
	return nil
}
