package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/engine"
	"github.com/etl/etl/internal/job/query"
	"github.com/etl/etl/internal/platform/usage"
)

func (a *app) queryCommand() *cobra.Command {
	var format, output, step string
	var options query.Options
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Query the built tables with SQL",
		Long: `Run a SELECT, DESCRIBE or SUMMARIZE in DuckDB's SQL. Tables are named as in steps, such as
garden.cases_deaths. Give - as the SQL to read it from standard input.`,
		Example: `  etl query "SELECT country, max(total_cases) FROM garden.cases_deaths GROUP BY ALL"` + "\n" +
			`  etl query "FROM snapshot.population LIMIT 5" --format json` + "\n" +
			`  etl query --as-of 2026-03-03 "FROM garden.cases_deaths"` + "\n" +
			`  etl query - -o report.xlsx < report.sql`,
		Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, args []string) error {
			printer, known := query.Formats()[format]
			if !known {
				return usage.Errorf("there is no format %q; give table, csv or json", format)
			}
			text, err := query.Text(ctx, args[0], a.stdin)
			if err == nil && output != "" {
				printer, err = query.ToFile(output)
			}
			if err != nil {
				return err
			}
			var sample bool
			if step != "" {
				sample, err = query.InStep(ctx, eng, step, text, printer, a.stdout)
			} else {
				sample, err = query.Run(ctx, eng, text, options, printer, a.stdout)
			}
			if sample {
				fmt.Fprintln(a.stderr, "SAMPLE DATA: these numbers are made up.")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write to this .parquet, .xlsx, .csv or .json `file`")
	cmd.MarkFlagsMutuallyExclusive("format", "output")
	cmd.Flags().StringVar(&step, "step", "", "run inside `STEP`, with its inputs, temporary tables, macros and country files")
	cmd.Flags().BoolVar(&options.Stale, "stale", false, "read tables even if a failed run has left them out of date")
	registerPast(cmd, &options.Past)
	cmd.MarkFlagsMutuallyExclusive("step", "as-of", "vintages")
	return cmd
}
