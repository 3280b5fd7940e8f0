package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/steptest"
	"github.com/etl/etl/internal/model/dag"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) testCommand() *cobra.Command {
	var asJSON, first, restricted bool
	var dagPath dagFlag
	cmd := &cobra.Command{
		Use:   "test [PATTERN...]",
		Short: "Test SQL steps on the small inputs in their <name>.test.yml",
		Long: `Run the tests of the matching SQL steps on the rows that the tests give. Nothing is pulled,
and data/ is not changed. The exit code is 1 if a test fails, and 2 if one is not valid
or if the patterns match no test.`,
		Example: "  etl test\n  etl test covid --json\n  etl test --new garden/ecb/latest/exchange_rates",
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, patterns []string) error {
			graph, err := dagPath.load(eng.Workspace)
			switch {
			case err != nil:
				return err
			case first:
				return a.writeFirstTest(ctx, eng, graph, patterns, restricted)
			case restricted:
				return usage.Errorf("--allow-restricted needs --new")
			}
			return a.runTests(ctx, eng, graph, patterns, asJSON)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the results as JSON")
	cmd.Flags().BoolVar(&first, "new", false, "write one step's first test from a few real rows")
	cmd.Flags().BoolVar(&restricted, "allow-restricted", false, "with --new, copy rows even if they are private or non_redistributable")
	cmd.MarkFlagsMutuallyExclusive("json", "new")
	dagPath.register(cmd)
	return cmd
}

func (a *app) writeFirstTest(ctx context.Context, eng *engine.Engine, graph *dag.Graph, patterns []string, restricted bool) error {
	if len(patterns) != 1 {
		return usage.Errorf("--new needs one step, as in 'etl test --new garden/ecb/latest/exchange_rates'")
	}
	step, err := graph.OneWithCode(patterns[0])
	if err != nil {
		return usage.Mark(err)
	}
	file, err := steptest.WriteFirst(ctx, eng, graph, step, restricted)
	if err == nil {
		fmt.Fprintf(a.stdout, "Wrote %s. Check its expected rows, then run 'etl test %s'.\n", file, step.URI.Path())
	}
	return err
}

func (a *app) runTests(ctx context.Context, eng *engine.Engine, graph *dag.Graph, patterns []string, asJSON bool) error {
	// A test reads no private rows and exports nothing, so no step needs a flag.
	selection, err := graph.Select(dag.Query{Patterns: patterns, Only: true, Private: true, Export: true})
	if err != nil {
		return usage.Mark(err)
	}
	report, err := steptest.Run(ctx, eng, graph, selection.Targets)
	if err != nil {
		return err
	}
	if len(report.Tests) == 0 && len(patterns) > 0 {
		return usage.Errorf("no matching step has tests; 'etl test --new STEP' writes a first one")
	}
	if asJSON {
		err = printJSON(a.stdout, report)
	}
	for _, result := range report.Tests {
		if !asJSON && (result.Status != steptest.Passed || result.Message != "") {
			fmt.Fprintf(a.stdout, "%s\n\n", result)
		}
	}
	failed, invalid := report.Count(steptest.Failed), report.Count(steptest.Invalid)
	fmt.Fprintf(a.stderr, "%d passed, %d failed, %d invalid.\n", report.Count(steptest.Passed), failed, invalid)
	switch {
	case invalid > 0:
		return usage.Mark(errReported)
	case failed > 0:
		return errReported
	}
	return err
}
