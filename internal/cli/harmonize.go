package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/executor/sqlstep/regions"
	"github.com/etl/etl/internal/job/harmonize"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
)

type harmonizeFlags struct {
	dagPath              dagFlag
	mappings, exclusions []string
	json                 bool
}

func (a *app) harmonizeCommand() *cobra.Command {
	var flags harmonizeFlags
	cmd := &cobra.Command{
		Use:   "harmonize STEP",
		Short: "Say which country each unknown name in a step's data means",
		Long: `Run a step to find the country names that it does not know, and ask what each one means.
Each answer is saved at once in the step's .countries.json or .excluded_countries.json.
No suggestion is ever taken unasked. The exit code is 1 while names are left, except
with --json.`,
		Example: `  etl harmonize garden/covid/latest/cases_deaths
  etl harmonize fao/2027-01-15/cereals --json
  etl harmonize fao/2027-01-15/cereals --map "Untied States=United States" --drop "Other areas"`,
		Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, args []string) error {
			return a.harmonize(ctx, eng, flags, args[0])
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&flags.json, "json", false, "print the names with their ranked suggestions, and ask nothing")
	f.StringArrayVar(&flags.mappings, "map", nil,
		"map `RAW=NAME`, and ask nothing; RAW==NAME for a name that is no region; may be repeated")
	f.StringArrayVar(&flags.exclusions, "drop", nil, "drop the rows of the name `RAW`, and ask nothing; may be repeated")
	flags.dagPath.register(cmd)
	cmd.MarkFlagsMutuallyExclusive("json", "map")
	cmd.MarkFlagsMutuallyExclusive("json", "drop")
	return cmd
}

func (a *app) harmonize(ctx context.Context, eng *engine.Engine, flags harmonizeFlags, pattern string) error {
	step, unknown, err := harmonize.Unknown(ctx, eng, flags.dagPath.file(eng.Workspace), pattern)
	switch {
	case err != nil:
		return a.showFailures(err)
	case flags.json:
		proposals, err := harmonize.Propose(ctx, unknown)
		if err != nil {
			return err
		}
		return printJSON(a.stdout, struct {
			Step    dag.URI              `json:"step"`
			File    string               `json:"file"`
			Unknown []harmonize.Proposal `json:"unknown"`
		}{step, step.Source() + regions.MappingSuffix, proposals})
	case unknown == nil:
		fmt.Fprintf(a.stderr, "%s knows every name, so nothing was written.\n", step)
		return nil
	}
	left := len(unknown.Names)
	save := func(d harmonize.Decision) error {
		file, err := d.Save(eng.Workspace.Root, unknown.Stem)
		switch {
		case err != nil:
			return err
		case d.Name == "":
			fmt.Fprintf(a.stdout, "%q is dropped, in %s\n", d.Raw, file)
		default:
			fmt.Fprintf(a.stdout, "%q is %q, in %s\n", d.Raw, d.Name, file)
		}
		left--
		return nil
	}
	decisions, err := harmonize.Decide(unknown, flags.mappings, flags.exclusions)
	if err != nil {
		return usage.Mark(err)
	}
	if len(decisions) == 0 {
		err = harmonize.Ask(ctx, unknown, a.stdin, a.stderr, save)
	}
	for i := 0; i < len(decisions) && err == nil; i++ {
		err = save(decisions[i])
	}
	if err == nil && left > 0 {
		return fmt.Errorf("names that are still unknown: %d; run this again for them", left)
	}
	return err
}
