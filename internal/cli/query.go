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
	var format string
	cmd := &cobra.Command{
		Use:   "query SQL",
		Short: "Run a SELECT over built tables, named as in steps",
		Example: `  etl query "SELECT country, max(total_cases) FROM garden.cases_deaths GROUP BY ALL"` + "\n" +
			`  etl query "FROM snapshot.population LIMIT 5" --format json`,
		Args: cobra.ExactArgs(1),
		RunE: a.withEngine(func(ctx context.Context, eng *engine.Engine, args []string) error {
			printer, known := query.Formats()[format]
			if !known {
				return usage.Errorf("there is no format %q; give table, csv or json", format)
			}
			sample, err := query.Run(ctx, eng, args[0], printer, a.stdout)
			if sample {
				fmt.Fprintln(a.stderr, "SAMPLE DATA: these numbers are made up.")
			}
			return err
		}),
	}
	cmd.Flags().StringVar(&format, "format", "table", "table, csv or json")
	return cmd
}
