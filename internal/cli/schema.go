package cli

import (
	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/job/schema"
)

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema (dag | descriptor | meta | settings | test)",
		Short:     "Print a JSON Schema, so that an editor can check etl's YAML files",
		Example:   "  etl schema meta > .vscode/meta.schema.json",
		ValidArgs: schema.Names(),
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE:      func(_ *cobra.Command, args []string) error { return printJSON(a.stdout, schema.Named(args[0])) },
	}
}
