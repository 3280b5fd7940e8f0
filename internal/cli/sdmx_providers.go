package cli

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/etl/etl/internal/platform/download"
	"github.com/etl/etl/internal/platform/usage"
	"github.com/etl/etl/internal/platform/workspace"
	"github.com/etl/etl/internal/sdmx/rest"
)

func (a *app) sdmxProvidersCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "providers",
		Short:   "List the built-in providers and those of etl.yml",
		Example: "  etl sdmx providers",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			settings, err := workspace.FindSettings(a.dir)
			if err != nil {
				return usage.Mark(err)
			}
			type item struct {
				ID string `json:"id"`
				workspace.Provider
			}
			var items []item
			for _, id := range rest.IDs(settings.Providers) {
				client, err := rest.Open(id, settings.Providers, workspace.Provider{}, nil)
				if err != nil {
					return usage.Mark(err)
				}
				client.URL = download.Shown(client.URL)
				items = append(items, item{id, client.Provider})
			}
			if asJSON {
				return printJSON(a.stdout, map[string][]item{"providers": items})
			}
			out := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
			fmt.Fprintln(out, "ID\tNAME\tAPI\tURL")
			for _, p := range items {
				fmt.Fprintf(out, "%s\t%s\t%s\t%s\n", p.ID, p.Name, p.API, p.URL)
			}
			return out.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the list as JSON")
	return cmd
}
